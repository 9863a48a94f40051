use serde::{Deserialize, Serialize};

use crate::wire::parse::{Json, Padded, Parser};
use crate::{Error, Snapshot};

/// The figures of one answer, with nothing of its content.
///
/// The first four are in the units of the [`Limits`](crate::Limits) of the same names: limits set
/// to them let the answer through whole, and one less in any of them cuts it.
///
/// ```
/// use ambient_engine::sizes::Sizes;
///
/// let answer = r#"{"root":{"id":"app","title":"Éd","children":[{"id":"a"},{"id":"b"}]}}"#;
/// let sizes = Sizes::of_answer(answer)?;
/// assert_eq!((sizes.elements, sizes.depth, sizes.element_bytes), (3, 2, 3));
/// assert_eq!(sizes.answer_bytes, answer.len());
/// # Ok::<(), ambient_engine::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sizes {
    /// How many elements, the root included.
    pub elements: usize,
    /// The deepest element; the root is at depth 1.
    pub depth: usize,
    /// The bytes of the largest element.
    pub element_bytes: usize,
    /// The bytes of the answer's JSON text, with no optional space or escape.
    pub answer_bytes: usize,
    /// The sum of every element's bytes.
    pub content_bytes: usize,
    /// The most children of one element.
    pub most_children: usize,
    /// How many elements are selected.
    pub selected: usize,
    /// How many elements their provider has marked as cut.
    pub cut: usize,
}

impl Sizes {
    /// Measures a `current` answer from any provider, at any depth, in time and memory in step with
    /// its length. It need not be valid: a member of the wrong type counts only in `answer_bytes`.
    ///
    /// # Errors
    ///
    /// `answer` is not a JSON object whose `root` is an object. The error quotes nothing from it.
    pub fn of_answer(answer: &str) -> Result<Self, Error> {
        Self::visit(answer, |_| {})
    }

    /// Also shows `id` each element's id, if it is going to succeed.
    pub(super) fn visit(answer: &str, id: impl FnMut(&str)) -> Result<Self, Error> {
        let mut buffer = Vec::new();
        let text = Padded::copy(answer.as_bytes(), &mut buffer);
        let sizes = Parser::new(usize::MAX).parse(text, |answer| {
            let root = answer.get("root").filter(|root| root.is_object())?;
            Some(Self { answer_bytes: json_bytes(answer), ..Self::of_tree(root, id) })
        });
        sizes
            .map_err(|cause| Error::Invalid(cause.to_string()))?
            .ok_or_else(|| Error::Invalid("not an answer: its `root` is not an object".into()))
    }

    fn of_tree(root: Json<'_>, mut id: impl FnMut(&str)) -> Self {
        let mut sizes = Self::default();
        let mut pending = vec![(root, 1)];
        while let Some((element, depth)) = pending.pop() {
            let mut bytes = 0;
            let before = pending.len();
            for (name, value) in element.members() {
                let objects = || value.items().into_iter().flatten().filter(|v| v.is_object());
                match name {
                    "id" => value.as_str().into_iter().for_each(&mut id),
                    "subrole" | "title" | "url" => bytes += value.as_str().map_or(0, str::len),
                    "content" => bytes += objects().map(block_bytes).sum::<usize>(),
                    "attributes" => {
                        bytes += attribute_bytes(value, depth == 1);
                        sizes.cut += usize::from(value.get("cut").is_some_and(is_true));
                    }
                    "selected" => sizes.selected += usize::from(is_true(value)),
                    "children" => pending.extend(objects().map(|child| (child, depth + 1))),
                    _ => {}
                }
            }
            sizes.elements += 1;
            sizes.depth = sizes.depth.max(depth);
            sizes.element_bytes = sizes.element_bytes.max(bytes);
            sizes.content_bytes += bytes;
            sizes.most_children = sizes.most_children.max(pending.len() - before);
        }
        sizes
    }
}

impl Snapshot {
    /// The figures of this snapshot's answer, as a host would measure them. It builds and parses
    /// the answer, so keep it off the UI thread.
    ///
    /// ```
    /// use ambient_engine::{App, Provider};
    ///
    /// let provider = Provider::builder(App::new("org.example.editor", "Editor", "1.0")).build()?;
    /// assert_eq!(provider.snapshot().sizes()?.element_bytes, "Editor".len());
    /// # Ok::<(), ambient_engine::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The answer is over 4 GiB, which the default limits rule out.
    pub fn sizes(&self) -> Result<Sizes, Error> {
        Sizes::of_answer(&self.answer())
    }
}

fn is_true(value: Json<'_>) -> bool {
    value.as_bool() == Some(true)
}

/// The engine's own marks are outside an element's bytes, so that a cut never causes another.
fn attribute_bytes(attributes: Json<'_>, is_root: bool) -> usize {
    let is_mark = |name, value| name == "cut" && is_true(value) || name == "via" && is_root;
    let members = attributes.members().filter(|(name, value)| !is_mark(*name, *value));
    match members.map(|(name, value)| string_bytes(name) + json_bytes(value) + ":,".len()).sum() {
        0 => 0,
        bytes => bytes + "{}".len() - ",".len(),
    }
}

fn block_bytes(block: Json<'_>) -> usize {
    let bytes = |value: Json<'_>| value.as_str().map_or_else(|| json_bytes(value), str::len);
    let is_resource = block.get("type").and_then(Json::as_str) == Some("resource");
    let member = |(name, value): (&str, Json<'_>)| match name {
        "type" => 0,
        "resource" if is_resource => value.members().map(|(_, inner)| bytes(inner)).sum(),
        _ => bytes(value),
    };
    block.members().map(member).sum()
}

/// The length of `value` as compact JSON, so that how a file was saved changes nothing.
fn json_bytes(value: Json<'_>) -> usize {
    let mut bytes = 0;
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        let before = pending.len();
        if let Some(text) = value.as_str() {
            bytes += string_bytes(text);
            continue;
        } else if value.is_object() {
            for (name, member) in value.members() {
                bytes += string_bytes(name) + ":".len();
                pending.push(member);
            }
        } else if let Some(items) = value.items() {
            pending.extend(items);
        } else {
            bytes += value.to_value().to_string().len();
            continue;
        }
        // Two brackets, and the commas.
        bytes += 2 + (pending.len() - before).saturating_sub(1);
    }
    bytes
}

fn string_bytes(text: &str) -> usize {
    let escaped = |byte| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c => r"\n".len(),
        0..0x20 => r"\u0000".len(),
        _ => 1,
    };
    2 + text.bytes().map(escaped).sum::<usize>()
}
