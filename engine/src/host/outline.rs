//! An answer's tree, element by element, read as leniently as the protocol asks of a host.

use super::{Answer, Error};
use crate::Role;
use crate::wire::parse::{Json, Padded, Parser};

/// The deepest nesting that is walked, in levels of JSON: a tree of depth 511.
const MAX_LEVELS: usize = 1_024;

/// One element of an answer. A field that is missing or malformed is empty, or false.
#[non_exhaustive]
pub struct Entry<'a> {
    /// How deep it is; the root is at depth 1.
    pub depth: usize,
    /// Whether no sibling follows it.
    pub last: bool,
    /// Its id.
    pub id: &'a str,
    /// Its role. One that is not known is read as `Group`.
    pub role: Role,
    /// The app's own word for it.
    pub subrole: &'a str,
    /// A line for a person.
    pub title: &'a str,
    /// Its address.
    pub url: &'a str,
    /// Its content, less any block of a type that is not known.
    pub content: Vec<Block<'a>>,
    /// Whether it is on the focus path.
    pub focused: bool,
    /// Whether it is selected.
    pub selected: bool,
    /// Whether the pointer is over it.
    pub hovered: bool,
    /// Whether it is visible, if it says so itself.
    pub visible: Option<bool>,
    /// Whether the provider cut its text or its children.
    pub cut: bool,
    /// On the root of a helper's answer, how the helper came by it.
    pub via: &'a str,
}

/// What a content block shows a person.
#[non_exhaustive]
pub enum Block<'a> {
    /// Text.
    Text(&'a str),
    /// An image or a sound, by its media type.
    Media(&'a str),
    /// A link to a resource, or an embedded one, by its URI.
    Resource(&'a str),
}

impl Answer {
    /// Calls `visit` with each element, parents first, in the app's order. It takes time and
    /// memory in proportion to the answer's length, and no stack in proportion to its depth.
    ///
    /// # Errors
    ///
    /// The answer nests over 1,024 levels of JSON, or holds a number out of range, in which case
    /// nothing is visited; or `visit` fails.
    pub fn walk<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&Entry<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut buffer = Vec::new();
        let text = Padded::copy(self.json().as_bytes(), &mut buffer);
        let walked = Parser::new(MAX_LEVELS).parse(text, |answer| {
            let mut pending = Vec::from_iter(answer.get("root").map(|root| (root, 1, true)));
            while let Some((element, depth, last)) = pending.pop() {
                visit(&entry(element, depth, last))?;
                let first = pending.len();
                let children = list(element, "children").filter(|child| child.is_object());
                pending.extend(children.map(|child| (child, depth + 1, false)));
                pending[first..].reverse();
                if let Some((_, _, last)) = pending.get_mut(first) {
                    *last = true;
                }
            }
            Ok(())
        });
        walked.map_err(|why| Error::Malformed(why.to_string()))?
    }

    /// Whether the tree has a focus path. It costs a [`walk`](Self::walk).
    pub fn has_focus(&self) -> bool {
        let mut found = false;
        let walked = self.walk(|entry| {
            found |= entry.focused && entry.depth == 2;
            Ok::<(), Error>(())
        });
        found && walked.is_ok()
    }
}

fn entry(element: Json<'_>, depth: usize, last: bool) -> Entry<'_> {
    let flag = |of: Json<'_>, name| of.get(name).and_then(Json::as_bool);
    let attributes = element.get("attributes");
    Entry {
        depth,
        last,
        id: text(element, "id"),
        role: Role::from_name(text(element, "role")).unwrap_or(Role::Group),
        subrole: text(element, "subrole"),
        title: text(element, "title"),
        url: text(element, "url"),
        content: list(element, "content").filter_map(block).collect(),
        focused: flag(element, "focused") == Some(true),
        selected: flag(element, "selected") == Some(true),
        hovered: flag(element, "hovered") == Some(true),
        visible: flag(element, "visible"),
        cut: attributes.and_then(|attributes| flag(attributes, "cut")) == Some(true),
        via: attributes.filter(|_| depth == 1).map_or("", |attributes| text(attributes, "via")),
    }
}

fn block(block: Json<'_>) -> Option<Block<'_>> {
    Some(match text(block, "type") {
        "text" => Block::Text(text(block, "text")),
        "image" | "audio" => Block::Media(text(block, "mimeType")),
        "resource_link" => Block::Resource(text(block, "uri")),
        "resource" => Block::Resource(text(block.get("resource")?, "uri")),
        _ => return None,
    })
}

fn text<'a>(object: Json<'a>, name: &str) -> &'a str {
    object.get(name).and_then(Json::as_str).unwrap_or_default()
}

fn list<'a>(object: Json<'a>, name: &str) -> impl Iterator<Item = Json<'a>> + use<'a> {
    object.get(name).and_then(Json::items).unwrap_or_default()
}
