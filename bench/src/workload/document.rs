//! The app's own state, which changes between runs and says what an answer must hold.

use ambient_engine::{Content, Element, Role};
use ambient_peers::{Answer, Block, Node};
use anyhow::{Context, Result, bail, ensure};

use super::Workload;

/// An edit overwrites this much of a text with a stamp that no earlier edit had.
const STAMP_BYTES: usize = 8;

/// One tree, kept alike in the peers' type and in the engine's.
pub struct Document {
    /// The tree for a peer, and the model that answers are compared with.
    pub model: Node,
    /// The tree for the engine.
    pub element: Element,
    /// The paths of the leaves whose text can take a stamp, in document order.
    texts: Vec<Vec<usize>>,
    elements: usize,
    random: fastrand::Rng,
    stamps: u32,
    /// Something that an answer holds only if it has the latest change.
    witness: String,
}

/// How much of a tree changes between two runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    /// Nothing.
    Nothing,
    /// The text of one element, picked at random.
    One,
    /// The text of one element in a hundred, picked at random.
    Percent,
    /// A field of every element.
    All,
    /// The id of every element, so that nothing can be shared.
    Ids,
}

/// An element whose text has changed.
pub struct Retyped<'a> {
    /// The way to it from the root.
    pub path: &'a [usize],
    /// Its id.
    pub id: &'a str,
    /// Its new text.
    pub text: &'a str,
}

impl Document {
    /// A copy of a workload's tree.
    pub fn new(workload: &Workload) -> Self {
        let model = workload.root.clone();
        let element = element_of(&model);
        let mut texts = Vec::new();
        find_texts(&model, &mut Vec::new(), &mut texts);
        let (random, witness) = (fastrand::Rng::with_seed(1), model.id.clone());
        Self { model, element, texts, elements: workload.elements, random, stamps: 0, witness }
    }

    /// Keeps later edits to the first of this many equal parts of the tree.
    pub fn edit_only_first_of(&mut self, parts: usize) {
        self.texts.truncate(self.texts.len().div_ceil(parts));
    }

    /// Changes the text of one random element, keeping its length.
    pub fn retype(&mut self) -> Result<Retyped<'_>> {
        let pick = self.pick()?;
        Ok(self.stamp(pick))
    }

    fn pick(&mut self) -> Result<usize> {
        ensure!(!self.texts.is_empty(), "the tree has no leaf with {STAMP_BYTES} bytes of text");
        Ok(self.random.usize(..self.texts.len()))
    }

    fn stamp(&mut self, pick: usize) -> Retyped<'_> {
        self.stamps += 1;
        self.witness = format!("~{:07x}", self.stamps);
        let path = &self.texts[pick];
        let node = self.model.at_mut(path);
        let text = &mut node.content[0].text;
        text.replace_range(..text.ceil_char_boundary(STAMP_BYTES), &self.witness);
        let element = path.iter().fold(&mut self.element, |at, &child| &mut at.children[child]);
        element.content[0] = Content::text(&*text);
        Retyped { path, id: &node.id, text }
    }

    /// Makes a change.
    pub fn change(&mut self, change: Change) -> Result<()> {
        match change {
            Change::Nothing => {}
            Change::One => _ = self.retype()?,
            Change::Percent => {
                let picks = self.random.choose_multiple(0..self.texts.len(), self.elements / 100);
                picks.into_iter().skip(1).for_each(|pick| _ = self.stamp(pick));
                self.retype()?;
            }
            Change::All => {
                visit(&mut self.model, &mut self.element, &retouch);
                self.retype()?;
            }
            Change::Ids => {
                visit(&mut self.model, &mut self.element, &rename);
                self.witness.clone_from(&self.model.children.last().unwrap_or(&self.model).id);
            }
        }
        Ok(())
    }

    /// Checks, without parsing it, that a reply has the latest change.
    pub fn check(&self, reply: &[u8]) -> Result<()> {
        let found = memchr::memmem::find(reply, self.witness.as_bytes());
        found.map(drop).context("the reply lacks the latest change")
    }

    /// Checks that an answer holds exactly this tree.
    pub fn verify(&self, answer: &str) -> Result<()> {
        same_tree(&root_of(answer)?, &self.model)
    }
}

/// The tree in an answer.
pub fn root_of(answer: &str) -> Result<Node> {
    let answer: Answer<Node> = serde_json::from_str(answer).context("the answer is malformed")?;
    Ok(answer.root)
}

/// Checks that two trees are equal, and otherwise names the first element that is not.
pub fn same_tree(served: &Node, expected: &Node) -> Result<()> {
    if served == expected {
        return Ok(());
    }
    for (served, expected) in served.children.iter().zip(&expected.children) {
        same_tree(served, expected)?;
    }
    bail!("element {:?} is not served as it was given", expected.id)
}

fn element_of(node: &Node) -> Element {
    let role = Role::from_name(&format!("{:?}", node.role)).expect("both have the same roles");
    let block = |block: &Block| match block.annotations {
        None => Content::text(&block.text),
        Some(_) => Content::from_json(serde_json::json!(block)),
    };
    let mut element =
        Element::new(&node.id, role).subrole(&node.subrole).title(&node.title).url(&node.url);
    element.content = node.content.iter().map(block).collect();
    (element.selected, element.focused) = (node.selected, node.focused);
    (element.hovered, element.visible) = (node.hovered, node.visible);
    element.attributes.clone_from(&node.attributes);
    element.children = node.children.iter().map(element_of).collect();
    element
}

fn find_texts(node: &Node, path: &mut Vec<usize>, found: &mut Vec<Vec<usize>>) {
    if node.children.is_empty() && node.text().is_some_and(|text| text.len() >= STAMP_BYTES) {
        found.push(path.clone());
    }
    for (index, child) in node.children.iter().enumerate() {
        path.push(index);
        find_texts(child, path, found);
        path.pop();
    }
}

fn visit(node: &mut Node, element: &mut Element, change: &impl Fn(&mut Node, &mut Element)) {
    change(node, element);
    for (node, element) in node.children.iter_mut().zip(&mut element.children) {
        visit(node, element, change);
    }
}

/// Changes the first character of an element's text, or else of its title or subrole.
fn retouch(node: &mut Node, element: &mut Element) {
    let flip = |text: &mut String| {
        let letter = if text.starts_with('x') { "y" } else { "x" };
        text.replace_range(..text.ceil_char_boundary(1), letter);
    };
    if node.text().is_some() {
        flip(&mut node.content[0].text);
        element.content[0] = Content::text(&node.content[0].text);
    } else if node.title.is_empty() {
        flip(&mut node.subrole);
        flip(&mut element.subrole);
    } else {
        flip(&mut node.title);
        flip(&mut element.title);
    }
}

/// Swaps the case of an id's letters, which keeps ids apart and keeps their lengths.
fn rename(node: &mut Node, element: &mut Element) {
    let swap =
        |c: char| if c.is_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
    node.id = node.id.chars().map(swap).collect();
    element.id.clone_from(&node.id);
}
