//! What a generated element holds.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Annotations, Content, Element};

/// The characters of a [`Shape`](super::Shape)'s text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Text {
    /// Words with nothing to escape.
    Ascii,
    /// Characters of three bytes, and up to two letters that make up the length.
    Cjk,
    /// Quotes, backslashes, line breaks and control characters, in turn.
    Escapes,
    /// Quotes and backslashes. A byte is 2 in an answer and 4 on the wire, which is the most wire
    /// for an answer's size.
    Quotes,
    /// Control characters. A byte is 6 in an answer and 7 on the wire, which is the most for an
    /// element's size.
    Controls,
}

impl Text {
    /// Every kind.
    pub const ALL: [Self; 5] =
        [Self::Ascii, Self::Cjk, Self::Escapes, Self::Quotes, Self::Controls];

    /// Text of exactly `bytes` bytes. `seed` changes it, but not its length as JSON.
    pub fn generate(self, bytes: usize, seed: usize) -> String {
        // One column for each place in a cycle. A column's characters all escape to one length.
        let columns: &[&[char]] = match self {
            Self::Ascii => &[CONSONANTS, VOWELS, CONSONANTS, VOWELS, CONSONANTS, &[' ']],
            Self::Cjk => &[&['文', '脈', '選', '択', 'の', '窓', '한', '글', '页', '面', '語']],
            Self::Escapes => &[QUOTES, &['\n', '\t', '\r'], QUOTES, CONTROLS],
            Self::Quotes => &[QUOTES],
            Self::Controls => &[CONTROLS],
        };
        let mut text = String::with_capacity(bytes);
        for (place, column) in columns.iter().cycle().enumerate() {
            let next = column[seed.wrapping_add(place) % column.len()];
            if text.len() + next.len_utf8() > bytes {
                break;
            }
            text.push(next);
        }
        while text.len() < bytes {
            text.push(VOWELS[seed % VOWELS.len()]);
        }
        text
    }

    fn char_bytes(self) -> usize {
        if self == Self::Cjk { 3 } else { 1 }
    }
}

const CONSONANTS: &[char] = &['t', 'n', 's', 'r', 'h', 'l', 'd', 'c', 'm', 'f', 'p', 'g', 'w'];
const VOWELS: &[char] = &['e', 'a', 'o', 'i', 'u'];
const QUOTES: &[char] = &['"', '\\'];
const CONTROLS: &[char] = &['\0', '\u{1}', '\u{7}', '\u{1b}', '\u{1f}'];

/// Where a [`Shape`](super::Shape) puts an element's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Filling {
    /// One text block.
    Text,
    /// The title.
    Title,
    /// A text block for each character.
    Blocks,
    /// A text block for each character, each with annotations.
    AnnotatedBlocks,
    /// Many attributes, each a short name and a digit.
    Attributes,
    /// One attribute: a list of digits.
    Numbers,
    /// One attribute: a list of the smallest objects that hold something.
    Records,
}

impl Filling {
    /// Every kind.
    pub const ALL: [Self; 7] = [
        Self::Text,
        Self::Title,
        Self::Blocks,
        Self::AnnotatedBlocks,
        Self::Attributes,
        Self::Numbers,
        Self::Records,
    ];

    /// Adds at most `bytes` to `element`.
    pub(super) fn fill(
        self,
        mut element: Element,
        text: Text,
        bytes: usize,
        seed: usize,
    ) -> Element {
        let digit = |n: usize| seed.wrapping_add(n) % 10;
        let letter = |n| Content::text(text.generate(text.char_bytes(), seed.wrapping_add(n)));
        match self {
            _ if bytes == 0 => {}
            Self::Text => return element.text(text.generate(bytes, seed)),
            Self::Title => element.title = text.generate(bytes, seed),
            Self::Blocks => element.content = (0..bytes / text.char_bytes()).map(letter).collect(),
            Self::AnnotatedBlocks => {
                let blocks = 0..bytes / (text.char_bytes() + r#"{"priority":0.5}"#.len());
                let annotated = |n| letter(n).annotations(Annotations::new().priority(0.5));
                element.content = blocks.map(annotated).collect();
            }
            Self::Attributes => {
                let mut used = "{".len();
                for n in 0.. {
                    // No reserved name is a hexadecimal number.
                    let name = format!("{n:x}");
                    used += name.len() + r#""":0,"#.len();
                    if used > bytes {
                        break;
                    }
                    element.attributes.insert(name, digit(n).into());
                }
            }
            Self::Numbers => return with_list(element, bytes, "0,", |n| digit(n).into()),
            Self::Records => {
                return with_list(element, bytes, r#"{"":0},"#, |n| json!({ "": digit(n) }));
            }
        }
        element
    }
}

/// Adds one attribute, a list of as many items, each as long as `pattern`, as fit in `bytes`.
fn with_list(
    element: Element,
    bytes: usize,
    pattern: &str,
    item: impl Fn(usize) -> Value,
) -> Element {
    match bytes.saturating_sub(r#"{"v":[}"#.len()) / pattern.len() {
        0 => element,
        items => element.attribute("v", (0..items).map(item).collect::<Value>()),
    }
}
