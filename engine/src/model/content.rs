use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value;

use super::Object;

/// One MCP content block: text, an image, audio, a [`Link`] or a [`Resource`].
///
/// ```
/// use ambient_engine::{Annotations, Content, Element, Link, Role};
///
/// let figure = Element::new("fig-1", Role::Image)
///     .content(Content::text("Sales by month").annotations(Annotations::new().priority(0.9)))
///     .content(Link::new("file:///report/sales.png", "sales.png").mime_type("image/png"));
/// assert_eq!(figure.content.len(), 2);
/// ```
///
/// `Debug` shows nothing of what it holds.
#[derive(Clone, PartialEq)]
pub struct Content(pub(crate) Block);

#[derive(Clone, PartialEq)]
pub(crate) enum Block {
    /// Text with no optional field, which is nearly all content.
    Text(String),
    /// Any block, as JSON. It is checked when it is encoded.
    Json(Box<Value>),
}

fn object<const N: usize>(fields: [(&str, String); N]) -> Object {
    fields.into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect()
}

impl Content {
    /// A block of text.
    pub fn text(text: impl Into<String>) -> Self {
        Self(Block::Text(text.into()))
    }

    /// An image, from the bytes of its file. Prefer a [`Link`] for a large one.
    pub fn image(bytes: impl AsRef<[u8]>, mime_type: impl Into<String>) -> Self {
        Self::media("image", bytes.as_ref(), mime_type.into())
    }

    /// Audio, from the bytes of its file. Prefer a [`Link`] for a long recording.
    pub fn audio(bytes: impl AsRef<[u8]>, mime_type: impl Into<String>) -> Self {
        Self::media("audio", bytes.as_ref(), mime_type.into())
    }

    /// A block that is already in MCP's JSON form. A malformed one is left out when it is
    /// published, and reported.
    pub fn from_json(block: impl Into<Value>) -> Self {
        Self(Block::Json(Box::new(block.into())))
    }

    /// Sets the block's annotations.
    #[must_use]
    pub fn annotations(self, annotations: Annotations) -> Self {
        self.change(|block| {
            block.insert("annotations".into(), annotations.0.into());
        })
    }

    /// Sets one member of the block's `_meta`.
    #[must_use]
    pub fn meta(self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.change(|block| set_meta(block, name.into(), value.into()))
    }

    fn media(kind: &str, bytes: &[u8], mime_type: String) -> Self {
        let data = BASE64_STANDARD.encode(bytes);
        Self::from_json(object([("type", kind.into()), ("data", data), ("mimeType", mime_type)]))
    }

    fn change(self, change: impl FnOnce(&mut Object)) -> Self {
        let mut block = match self.0 {
            Block::Text(text) => object([("type", "text".into()), ("text", text)]).into(),
            Block::Json(block) => *block,
        };
        if let Value::Object(fields) = &mut block {
            change(fields);
        }
        Self::from_json(block)
    }
}

fn set_meta(fields: &mut Object, name: String, value: Value) {
    let meta = fields.entry("_meta").or_insert_with(|| Object::new().into());
    if let Value::Object(meta) = meta {
        meta.insert(name, value);
    }
}

impl fmt::Debug for Content {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Content").finish_non_exhaustive()
    }
}

/// Defines builder methods that each set one member of a JSON object.
macro_rules! setters {
    ($($(#[$doc:meta])* $method:ident($kind:ty) => $member:literal,)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $method(mut self, value: impl Into<$kind>) -> Self {
            self.0.insert($member.into(), Value::from(value.into()));
            self
        }
    )*};
}

/// A `resource_link` block: something that a host can fetch, in place of its bytes.
#[derive(Clone)]
pub struct Link(Object);

impl Link {
    /// A link to `uri`, under a name for programs.
    pub fn new(uri: impl Into<String>, name: impl Into<String>) -> Self {
        Self(object([("type", "resource_link".into()), ("uri", uri.into()), ("name", name.into())]))
    }

    setters! {
        /// Sets its name for people.
        title(String) => "title",
        /// Says what it is.
        description(String) => "description",
        /// Sets its media type.
        mime_type(String) => "mimeType",
        /// Sets its icons: MCP `Icon` objects, each with at least a `src`.
        icons(Vec<Value>) => "icons",
    }

    /// Sets its size in bytes.
    #[must_use]
    pub fn size(mut self, bytes: u64) -> Self {
        self.0.insert("size".into(), bytes.into());
        self
    }
}

impl From<Link> for Content {
    fn from(link: Link) -> Self {
        Self::from_json(link.0)
    }
}

/// A `resource` block: a thing's address together with its contents.
#[derive(Clone)]
pub struct Resource(Object);

impl Resource {
    /// A resource that is text.
    pub fn text(uri: impl Into<String>, text: impl Into<String>) -> Self {
        Self(object([("uri", uri.into()), ("text", text.into())]))
    }

    /// A resource that is bytes.
    pub fn blob(uri: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        Self(object([("uri", uri.into()), ("blob", BASE64_STANDARD.encode(bytes))]))
    }

    setters! {
        /// Sets its media type.
        mime_type(String) => "mimeType",
    }

    /// Sets one member of the `_meta` of the resource itself, as against its block's.
    #[must_use]
    pub fn meta(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        set_meta(&mut self.0, name.into(), value.into());
        self
    }
}

impl From<Resource> for Content {
    fn from(resource: Resource) -> Self {
        let mut block = object([("type", "resource".into())]);
        block.insert("resource".into(), resource.0.into());
        Self::from_json(block)
    }
}

/// MCP's hints on how to use a block.
#[derive(Clone, Default)]
pub struct Annotations(Object);

impl Annotations {
    /// No hints yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says who the block is for.
    #[must_use]
    pub fn audience(mut self, audience: impl IntoIterator<Item = Audience>) -> Self {
        let names = audience.into_iter().map(|who| match who {
            Audience::User => "user",
            Audience::Assistant => "assistant",
        });
        self.0.insert("audience".into(), names.collect());
        self
    }

    setters! {
        /// Says how much it matters, from 0 to 1.
        priority(f64) => "priority",
        /// Says when it last changed, in ISO 8601.
        last_modified(String) => "lastModified",
    }
}

/// Who a block is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// The person.
    User,
    /// The model.
    Assistant,
}
