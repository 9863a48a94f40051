//! An element's own bytes, as they are stored and sent.

use std::borrow::Cow;

use serde_json::Value;
use triomphe::ThinArc;

use super::pieces::{ALSO_CUT, CUT};
use super::{Blocks, Encoder, Fields, Piece, Room, unescape};
use crate::model::{Content, Role};

/// What starts every element; its id comes next.
pub(super) const OPENING: Piece = Piece::new(r#"{\"id\":\""#);

/// An element's id, role, subrole, title, url, content and attributes, in that order, checked,
/// cut to size and twice escaped. It is one allocation, shared by every snapshot that holds it.
///
/// Its states, its children and its closing brace are not in it, since they change without it.
#[derive(Clone, PartialEq)]
pub(crate) struct Encoded(ThinArc<Layout, u8>);

/// Where things are in an element's bytes, and what they cost.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Layout {
    pub content_at: u32,
    pub attributes_at: u32,
    /// Where the last attribute other than `cut` ends.
    pub mark_at: u32,
    /// The length of all the bytes in the answer's own JSON, and of the content's part of that.
    pub plain_len: u32,
    pub content_plain_len: u32,
    /// How much of the element's byte limit is left for its content.
    pub content_room: u32,
    pub id_len: u8,
    pub content_levels: u8,
    pub attribute_levels: u8,
    /// Whether content was lost, and whether anything else was or the app set `cut` itself.
    pub content_cut: bool,
    pub fields_cut: bool,
}

impl Encoded {
    pub(super) fn new(layout: Layout, bytes: &[u8]) -> Self {
        Self(ThinArc::from_header_and_slice(layout, bytes))
    }

    #[inline]
    pub(super) fn layout(&self) -> &Layout {
        &self.0.header.header
    }

    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        &self.0.slice
    }

    #[inline]
    pub fn id_bytes(&self) -> &[u8] {
        &self.bytes()[OPENING.bytes.len()..][..usize::from(self.layout().id_len)]
    }

    pub fn id(&self) -> &str {
        str::from_utf8(self.id_bytes()).expect("an id is ASCII")
    }

    /// How many levels of JSON nest inside it, children aside.
    #[inline]
    pub fn levels(&self) -> usize {
        self.layout().content_levels.max(self.layout().attribute_levels).into()
    }

    /// The bytes to send, in two parts. `cut` says that it has lost children.
    #[inline]
    pub fn served(&self, cut: bool) -> (&[u8], &'static [u8]) {
        let layout = self.layout();
        if !(cut | layout.content_cut | layout.fields_cut) {
            return (self.bytes(), &[]);
        }
        let mark = if layout.mark_at == layout.attributes_at { CUT } else { ALSO_CUT };
        (&self.bytes()[..layout.mark_at as usize], mark.bytes)
    }

    /// The length of what [`served`](Self::served) gives, in the answer's own JSON.
    pub fn plain_len(&self, cut: bool) -> usize {
        let (kept, mark) = self.served(cut);
        let plain = |bytes: &[u8]| {
            let mut plain = Vec::new();
            unescape(bytes, &mut plain);
            plain.len()
        };
        let whole = self.unmarked_len();
        if mark.is_empty() {
            whole
        } else {
            whole - plain(&self.bytes()[kept.len()..]) + plain(mark)
        }
    }

    /// Its length in the answer's own JSON, if it has no mark.
    #[inline]
    pub fn unmarked_len(&self) -> usize {
        self.layout().plain_len as usize
    }

    /// The most that [`shortened`](Self::shortened) can't take away: id, role, mark and `via`.
    pub fn least_plain_len(&self, is_root: bool) -> usize {
        let via = if is_root { r#""via":"","#.len() + 32 } else { 0 };
        r#"{"id":"","role":"Application""#.len() + self.id_bytes().len() + CUT.plain_len + via
    }

    /// Its id alone, for an element that has left the tree but can still be located.
    pub fn without_fields(&self) -> Self {
        let id_len = self.layout().id_len;
        let end = OPENING.bytes.len() + usize::from(id_len);
        Self::new(Layout { id_len, ..Layout::default() }, &self.bytes()[..end])
    }

    /// A marked copy with as much as fits in `levels` of JSON and `plain_len` bytes. It decodes
    /// and encodes again, which only a tree that is over its limits pays for.
    pub fn shortened(&self, levels: usize, plain_len: usize) -> Self {
        let mut plain = Vec::new();
        unescape(self.bytes(), &mut plain);
        plain.push(b'}');
        let mut element: Value = serde_json::from_slice(&plain).expect("the encoder wrote JSON");
        let content = match element["content"].take() {
            Value::Array(blocks) => blocks.into_iter().map(Content::from_json).collect(),
            _ => Vec::new(),
        };
        let text = |name: &str| element[name].as_str().unwrap_or_default();
        let fields = Fields {
            id: self.id(),
            role: Role::from_name(text("role")),
            subrole: text("subrole"),
            title: text("title"),
            url: text("url"),
            content: Blocks::List(content.into()),
            attributes: element["attributes"].as_object().map(Cow::Borrowed),
        };
        let root = (fields.role == Some(Role::Application)).then_some(("", None));
        let mut encoder = Encoder::default();
        let mut within = |bytes: usize| {
            encoder.encode(&fields, Room { bytes, levels, root });
            encoder.mark();
            encoder.finish()
        };
        // A byte of text takes one to six in the answer, so the most that fits is searched for.
        let (mut fits, mut too_many) = (0, plain.len().min(plain_len) + 1);
        let mut best = within(too_many - 1);
        if best.plain_len(true) > plain_len {
            best = within(0);
            while too_many - fits > 1 + fits / 64 {
                let bytes = fits.midpoint(too_many);
                match within(bytes) {
                    shorter if shorter.plain_len(true) <= plain_len => {
                        (fits, best) = (bytes, shorter)
                    }
                    _ => too_many = bytes,
                }
            }
        }
        best
    }
}
