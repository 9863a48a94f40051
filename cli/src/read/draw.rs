//! Draws an answer's tree for a person.
//!
//! The first two columns are ours alone: `>` marks the focus path and `*` a selection. A
//! provider's text never starts a line, so it can't forge either.

use std::io::{self, Write};

use ambient_engine::host::{Answer, Block, Entry};
use anstyle::{AnsiColor, Style};

use super::output;
use crate::terminal::inert;

const FOCUS: Style = AnsiColor::Cyan.on_default().bold();
const SELECTION: Style = AnsiColor::Yellow.on_default().bold();
const FAINT: Style = Style::new().dimmed();
const PLAIN: Style = Style::new();

/// The most characters shown of one line of text, a title or a url.
const MAX_LINE_CHARS: usize = 160;
/// The most lines shown of one block of text, and of one that is selected.
const MAX_LINES: usize = 6;
const MAX_SELECTED_LINES: usize = 40;
/// The deepest indentation. Past it, the drawing would grow with the square of the depth.
const MAX_INDENT: usize = 64;

/// Draws `answer` on standard output, in colour if that is a terminal.
pub fn print(answer: &Answer) -> anyhow::Result<()> {
    let (mut out, colour) = output::styled_stdout();
    tree(answer, &mut out, colour)?;
    Ok(out.flush()?)
}

/// Draws `answer`: its `display`, then a line for each element, with any longer text below it.
pub fn tree(answer: &Answer, out: &mut impl Write, colour: bool) -> anyhow::Result<()> {
    let mut pen = Pen { out, colour, rails: String::new(), rail_ends: vec![0] };
    answer.walk(|entry| {
        if entry.depth == 1 {
            pen.heading(answer)?;
        }
        anyhow::Ok(pen.element(entry)?)
    })
}

struct Pen<'a, W> {
    out: &'a mut W,
    colour: bool,
    /// The lines that lead down to later siblings of the last element and of its ancestors.
    rails: String,
    /// How much of `rails` stands before the children of an element at each depth, from 1.
    rail_ends: Vec<usize>,
}

impl<W: Write> Pen<'_, W> {
    fn heading(&mut self, answer: &Answer) -> io::Result<()> {
        if let Some((title, detail)) = answer.display() {
            self.put(PLAIN.bold(), &["   ", &inert(title)])?;
            if let Some(detail) = detail {
                self.put(PLAIN, &[" · ", &inert(detail)])?;
            }
            self.put(PLAIN, &["\n"])?;
        }
        if answer.is_sensitive() {
            self.put(AnsiColor::Red.on_default(), &["   (sensitive)"])?;
            self.put(PLAIN, &["\n"])?;
        }
        Ok(())
    }

    fn element(&mut self, entry: &Entry<'_>) -> io::Result<()> {
        let style = match entry {
            Entry { selected: true, .. } => SELECTION,
            Entry { focused: true, .. } => FOCUS,
            _ => PLAIN,
        };
        self.branch(entry)?;
        self.put(style, &[entry.role.name()])?;
        self.field(style, "/", entry.subrole, "")?;
        self.field(style, " ", entry.title, "")?;
        let inline = match entry.content[..] {
            [Block::Text(text)] if !text.contains('\n') => Some(text),
            _ => None,
        };
        self.field(style, " \"", inline.unwrap_or_default(), "\"")?;
        self.field(FAINT, " <", entry.url, ">")?;
        self.field(FAINT, " #", entry.id, "")?;
        self.states(entry)?;
        self.put(PLAIN, &["\n"])?;
        if inline.is_none() {
            entry.content.iter().try_for_each(|block| self.block(entry, block))?;
        }
        Ok(())
    }

    /// Starts an element's line, and leaves `rails` as its children and its text need them.
    fn branch(&mut self, entry: &Entry<'_>) -> io::Result<()> {
        self.put(FOCUS, &[if entry.focused { ">" } else { " " }])?;
        self.put(SELECTION, &[if entry.selected { "* " } else { "  " }])?;
        if entry.depth == 1 {
            return Ok(());
        }
        self.rail_ends.truncate(entry.depth.min(MAX_INDENT) - 1);
        self.rails.truncate(self.rail_ends.last().copied().unwrap_or_default());
        self.under_rails(if entry.last { "└ " } else { "├ " })?;
        self.rails.push_str(if entry.last { "  " } else { "│ " });
        self.rail_ends.push(self.rails.len());
        Ok(())
    }

    fn states(&mut self, entry: &Entry<'_>) -> io::Result<()> {
        let states = [
            (entry.focused, FOCUS, " [focused]"),
            (entry.selected, SELECTION, " [selected]"),
            (entry.hovered, PLAIN, " [hovered]"),
            (entry.visible == Some(false), FAINT, " [not visible]"),
            (entry.visible == Some(true), FAINT, " [visible]"),
            (entry.cut, FAINT, " [cut]"),
        ];
        for (_, style, word) in states.into_iter().filter(|(holds, ..)| *holds) {
            self.put(style, &[word])?;
        }
        if entry.depth > MAX_INDENT {
            self.put(FAINT, &[&format!(" [depth {}]", entry.depth)])?;
        }
        self.field(FAINT, " [via ", entry.via, "]")
    }

    fn block(&mut self, entry: &Entry<'_>, block: &Block<'_>) -> io::Result<()> {
        let text = match block {
            Block::Text(text) => text,
            Block::Media(kind) => return self.content_line(entry, FAINT, &format!("({kind})")),
            Block::Resource(uri) => return self.content_line(entry, FAINT, &format!("<{uri}>")),
            _ => return Ok(()),
        };
        let (style, most) =
            if entry.selected { (SELECTION, MAX_SELECTED_LINES) } else { (PLAIN, MAX_LINES) };
        let mut lines = text.lines();
        for line in lines.by_ref().take(most) {
            self.content_line(entry, style, line)?;
        }
        match lines.count() {
            0 => Ok(()),
            1 => self.content_line(entry, FAINT, "… 1 more line"),
            more => self.content_line(entry, FAINT, &format!("… {more} more lines")),
        }
    }

    fn content_line(&mut self, entry: &Entry<'_>, style: Style, line: &str) -> io::Result<()> {
        self.put(SELECTION, &[if entry.selected { " * " } else { "   " }])?;
        self.under_rails("┆")?;
        // Indented code would be hard to read with its tabs as escapes.
        self.field(style, " ", &line.replace('\t', "    "), "")?;
        self.put(PLAIN, &["\n"])
    }

    fn under_rails(&mut self, end: &str) -> io::Result<()> {
        paint(self.out, FAINT, self.colour, &[&self.rails, end])
    }

    /// Writes a provider's text, if there is any, made inert and cut to a line.
    fn field(&mut self, style: Style, before: &str, text: &str, after: &str) -> io::Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        let (shown, more) = shorten(text);
        self.put(style, &[before, &inert(shown), more, after])
    }

    fn put(&mut self, style: Style, pieces: &[&str]) -> io::Result<()> {
        paint(self.out, style, self.colour, pieces)
    }
}

fn paint(out: &mut impl Write, style: Style, colour: bool, pieces: &[&str]) -> io::Result<()> {
    let styled = colour && pieces.iter().any(|piece| !piece.trim().is_empty());
    if styled {
        style.write_to(out)?;
    }
    pieces.iter().try_for_each(|piece| out.write_all(piece.as_bytes()))?;
    if styled { style.write_reset_to(out) } else { Ok(()) }
}

/// As much of `text` as is shown on a line, and the mark to put after it.
pub fn shorten(text: &str) -> (&str, &'static str) {
    match text.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => (&text[..end], "…"),
        None => (text, ""),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::terminal::is_active;

    fn drawn(root: impl ToString, display: Value, colour: bool) -> String {
        let root = root.to_string();
        let json =
            format!(r#"{{"protocol":"0.2.4","instance":"i","root":{root},"display":{display}}}"#);
        let mut out = Vec::new();
        tree(&Answer::parse(json).unwrap(), &mut out, colour).unwrap();
        String::from_utf8(out).unwrap()
    }

    fn text(text: &str) -> Value {
        json!([{"type": "text", "text": text}])
    }

    fn editor(colour: bool) -> String {
        let selection = text("thirty years\r\n\tor more");
        let root = json!({"id": "app", "role": "Application", "title": "Editor", "children": [
            {"id": "w", "role": "Window", "focused": true, "children": [
                {"id": "a", "role": "Document", "url": "file:///a", "focused": true, "children": [
                    {"id": "s", "role": "Text", "selected": true, "content": selection},
                ]},
                {"id": "b", "role": "Image", "subrole": "cover", "visible": false,
                 "content": [{"type": "image", "data": "AA==", "mimeType": "image/png"}]},
            ]},
            {"id": "t", "role": "Text", "content": text("Saved"), "attributes": {"cut": true}},
        ]});
        drawn(root, json!({"title": "a", "detail": "2 lines"}), colour)
    }

    #[test]
    fn focus_and_selection_show_without_colour() {
        let expected = r#"
   a · 2 lines
   Application Editor #app
>  ├ Window #w [focused]
>  │ ├ Document <file:///a> #a [focused]
 * │ │ └ Text #s [selected]
 * │ │   ┆ thirty years
 * │ │   ┆     or more
   │ └ Image/cover #b [not visible]
   │   ┆ (image/png)
   └ Text "Saved" #t [cut]
"#;
        assert_eq!(editor(false), expected[1..]);
    }

    #[test]
    fn colour_changes_no_text() {
        let coloured = editor(true);
        assert!(coloured.contains(&format!("{SELECTION} thirty years{SELECTION:#}")));
        assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), editor(false));
    }

    #[test]
    fn no_field_drives_the_terminal_or_forges_a_mark() {
        let bad = "\u{1b}]0;x\u{7}\u{9b}2J\r\u{202e}\n>* forged";
        let root = json!({
            "id": bad, "role": bad, "subrole": bad, "title": bad, "url": bad,
            "attributes": {"via": bad},
            "content": [
                {"type": "text", "text": bad},
                {"type": "audio", "mimeType": bad},
                {"type": "resource", "resource": {"uri": bad}},
            ],
        });
        let drawing = drawn(root, json!({"title": bad, "detail": bad}), false);
        assert_eq!(drawing.matches(r"\u{1b}]0;x").count(), 10);
        for line in drawing.split_terminator('\n') {
            assert!(line.starts_with("   ") && !line.contains(is_active), "{line:?}");
        }
    }

    #[test]
    fn long_text_is_shortened_and_says_so() {
        let lines = |count| {
            drawn(json!({"id": "a", "content": text(&"x\n".repeat(count))}), json!(0), false)
        };
        assert!(!lines(MAX_LINES).contains('…'));
        assert!(lines(MAX_LINES + 1).ends_with("… 1 more line\n"));
        let title = |chars| drawn(json!({"id": "a", "title": "😀".repeat(chars)}), json!(0), false);
        assert_eq!(title(100_000), title(MAX_LINE_CHARS).replace(" #a", "… #a"));
    }

    #[test]
    fn indentation_stops_growing_with_depth() {
        let root = r#"{"id":"a","children":["#.repeat(500) + &"]}".repeat(500);
        let drawing = drawn(root, json!(0), false);
        assert_eq!(drawing.lines().count(), 500);
        assert!(drawing.ends_with("└ Group #a [depth 500]\n"));
        assert!(drawing.lines().all(|line| line.chars().count() < 2 * MAX_INDENT + 30));
    }
}
