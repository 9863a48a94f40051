//! Typing, as an editor with one element to a line would tell it to the engine.

use ambient_engine::sizes::Text;
use ambient_engine::{Element, Provider, Role};
use ambient_peers::Node;
use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::servers::clean;

/// A document's history, starting from one empty line, `line-0`.
pub struct Trace {
    /// Its name in tables.
    pub name: String,
    /// Its edits in order.
    pub keystrokes: Vec<Keystroke>,
    /// The text that they end in.
    pub end: String,
}

/// What one keystroke or paste does to the lines.
pub type Keystroke = Vec<Step>;

/// One step of an edit.
#[expect(missing_docs, reason = "each is the engine's step of that name")]
pub enum Step {
    SetText { id: String, text: String },
    Insert { index: usize, id: String, text: String },
    Remove { id: String },
    Focus { id: String },
}

/// A position, a count of deleted code points and the inserted text.
type Patch = (usize, usize, String);

/// The format of the `editing-traces` collection.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Recording {
    start_content: String,
    end_content: String,
    txns: Vec<Transaction>,
}

#[derive(Deserialize)]
struct Transaction {
    patches: Vec<Patch>,
}

impl Trace {
    /// Reads a recording.
    pub fn parse(name: String, json: &str) -> Result<Self> {
        let Recording { start_content, end_content, txns } = serde_json::from_str(json)?;
        let opening = (!start_content.is_empty()).then(|| vec![(0, 0, start_content)]);
        Self::new(name, opening.into_iter().chain(txns.into_iter().map(|t| t.patches)), end_content)
    }

    /// Seeded typing: mostly letters, with some backspaces, new lines and jumps.
    pub fn generated(keystrokes: usize) -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut text, mut caret, mut patches) = (String::new(), 0, Vec::new());
        for letter in Text::Ascii.generate(keystrokes, 0).chars() {
            let (at, deleted, inserted) = match random.u8(..100) {
                0 => (random.usize(..=text.len()), 0, letter.into()),
                1..=2 => (caret, 0, "\n".into()),
                3..=12 if caret > 0 => (caret - 1, 1, String::new()),
                _ => (caret, 0, letter.into()),
            };
            text.replace_range(at..at + deleted, &inserted);
            caret = at + inserted.len();
            patches.push(vec![(at, deleted, inserted)]);
        }
        Self::new("generated".into(), patches, text)
    }

    fn new(name: String, edits: impl IntoIterator<Item = Vec<Patch>>, end: String) -> Result<Self> {
        let first = Line { number: 0, text: String::new(), chars: 0 };
        let mut buffer = Buffer { lines: vec![first], made: 1, focus: None };
        let mut keystrokes = Vec::new();
        for patches in edits {
            let mut steps = Vec::new();
            patches.iter().try_for_each(|patch| buffer.apply(patch, &mut steps))?;
            keystrokes.push(steps);
        }
        let text = buffer.lines.iter().map(|line| line.text.as_str());
        ensure!(text.eq(end.split('\n')), "its patches do not give its end content");
        Ok(Self { name, keystrokes, end })
    }
}

/// The id of the element that holds the lines.
const DOCUMENT: &str = "doc";

impl Trace {
    /// The tree that every trace starts from.
    pub fn start() -> Element {
        let line = Element::new("line-0", Role::Text).text("");
        Element::application("app", "Editor")
            .child(Element::new(DOCUMENT, Role::Document).child(line))
    }

    /// Checks that an answer holds the text that the trace ends in.
    pub fn verify(&self, answer: &str) -> Result<()> {
        let root = super::root_of(answer)?;
        let document = root.children.first().context("the document is gone")?;
        let lines = document.children.iter().map(Node::text);
        ensure!(lines.eq(self.end.split('\n').map(Some)), "{} ends in other text", self.name);
        Ok(())
    }
}

/// Makes one keystroke one snapshot.
pub fn press(provider: &Provider, keystroke: &Keystroke) -> Result<()> {
    clean(provider.edit(|tree| {
        for step in keystroke {
            match step {
                Step::SetText { id, text } => tree.set_text(id, text),
                Step::Insert { index, id, text } => {
                    tree.insert(DOCUMENT, *index, Element::new(id, Role::Text).text(text));
                }
                Step::Remove { id } => tree.remove(id),
                Step::Focus { id } => tree.focus(id),
            }
        }
    }))
}

struct Buffer {
    lines: Vec<Line>,
    made: usize,
    focus: Option<usize>,
}

struct Line {
    number: usize,
    text: String,
    chars: usize,
}

impl Line {
    fn new(number: usize, text: &str) -> Self {
        Self { number, text: text.into(), chars: text.chars().count() }
    }

    fn id(&self) -> String {
        format!("line-{}", self.number)
    }
}

impl Buffer {
    /// The first line touched keeps its id, the others that were touched leave, and each line
    /// break that is typed makes a new one.
    fn apply(&mut self, (at, deleted, inserted): &Patch, steps: &mut Vec<Step>) -> Result<()> {
        let ((first, from), (last, to)) =
            (self.find(*at)?, self.find(at.saturating_add(*deleted))?);
        let joined =
            [&self.lines[first].text[..from], inserted, &self.lines[last].text[to..]].concat();
        steps.extend(self.lines.drain(first + 1..last + 1).map(|l| Step::Remove { id: l.id() }));
        let mut caret = first;
        for (index, text) in (first..).zip(joined.split('\n')) {
            if index == first {
                self.lines[index] = Line::new(self.lines[index].number, text);
                steps.push(Step::SetText { id: self.lines[index].id(), text: text.into() });
            } else {
                self.lines.insert(index, Line::new(self.made, text));
                self.made += 1;
                steps.push(Step::Insert { index, id: self.lines[index].id(), text: text.into() });
            }
            caret = index;
        }
        let line = &self.lines[caret];
        if self.focus.replace(line.number) != Some(line.number) {
            steps.push(Step::Focus { id: line.id() });
        }
        Ok(())
    }

    /// The line of a position, and the byte in that line.
    fn find(&self, mut position: usize) -> Result<(usize, usize)> {
        let index = self.lines.iter().position(|line| {
            position.checked_sub(line.chars + 1).map(|rest| position = rest).is_none()
        });
        let index = index.context("a patch reaches past the end of the text")?;
        let text = &self.lines[index].text;
        Ok((index, text.char_indices().nth(position).map_or(text.len(), |(byte, _)| byte)))
    }
}
