//! An element's own bytes, as they are stored and sent.

use serde_json::Value;
use triomphe::ThinArc;

use super::encode::MAX_LEVELS;
use super::parse::{Padded, Parser};
use super::pieces::{ALSO_CUT, CUT};
use super::{Attributes, Blocks, Encoder, Fields, Piece, Room, Sink, plain_len, unescape};
use crate::model::{Content, Role};

const ID: Piece = Piece::new(r#"{\"id\":\""#);
const ROLE: Piece = Piece::new(r#"\",\"role\":\""#);
// Each of these closes the string before it, and leaves one open.
const SUBROLE: Piece = Piece::new(r#"\",\"subrole\":\""#);
const TITLE: Piece = Piece::new(r#"\",\"title\":\""#);
const URL: Piece = Piece::new(r#"\",\"url\":\""#);
const QUOTE: Piece = Piece::new(r#"\""#);
/// What stands around content that starts and ends with plain text, as nearly all does.
pub(super) const BEFORE_TEXT: Piece = Piece::new(r#",\"content\":[{\"type\":\"text\",\"text\":\""#);
pub(super) const AFTER_TEXT: Piece = Piece::new(r#"\"}]"#);

/// An element's id, role, subrole, title, url, content and attributes: checked, cut to size and
/// twice escaped. It is one allocation, shared by every snapshot that holds it.
///
/// It holds the values end to end. The names around them, which would be two thirds of its size,
/// are put in when it is written; so are its states and children, which change without it.
#[derive(Clone, PartialEq)]
pub(crate) struct Encoded(ThinArc<Layout, u8>);

/// Where each value ends in an element's bytes. The attributes take the rest.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Layout {
    pub id_end: u8,
    pub subrole_end: u32,
    pub title_end: u32,
    pub url_end: u32,
    pub content_end: u32,
    /// Where the last attribute other than `cut` ends.
    pub mark_at: u32,
    /// How much of the element's byte limit is left for its content.
    pub content_room: u32,
    pub role: Role,
    pub content_levels: u8,
    pub attribute_levels: u8,
    /// Whether the content lacks [`BEFORE_TEXT`] and [`AFTER_TEXT`].
    pub is_text: bool,
    /// Whether content was lost, and whether anything else was or the app set `cut` itself.
    pub content_cut: bool,
    pub fields_cut: bool,
    /// Whether it is known that each value is just the string that the app gave.
    pub is_verbatim: bool,
}

impl Layout {
    pub fn new(id: &[u8], role: Role) -> Self {
        let end = id.len() as u32;
        Self {
            id_end: end as u8,
            subrole_end: end,
            title_end: end,
            url_end: end,
            content_end: end,
            mark_at: end,
            content_room: 0,
            role,
            content_levels: 0,
            attribute_levels: 0,
            is_text: false,
            content_cut: false,
            fields_cut: false,
            is_verbatim: false,
        }
    }

    #[inline]
    pub fn levels(&self) -> usize {
        self.content_levels.max(self.attribute_levels).into()
    }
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
        &self.bytes()[..usize::from(self.layout().id_end)]
    }

    pub fn id(&self) -> &str {
        str::from_utf8(self.id_bytes()).expect("an id is ASCII")
    }

    /// The subrole, title, url and content.
    #[inline(always)]
    fn values(&self) -> [&[u8]; 4] {
        let (layout, bytes) = (self.layout(), self.bytes());
        let part = |from: u32, to: u32| &bytes[from as usize..to as usize];
        [
            part(layout.id_end.into(), layout.subrole_end),
            part(layout.subrole_end, layout.title_end),
            part(layout.title_end, layout.url_end),
            part(layout.url_end, layout.content_end),
        ]
    }

    /// How many levels of JSON nest inside it, children aside.
    #[inline]
    pub fn levels(&self) -> usize {
        self.layout().levels()
    }

    /// `true` means that encoding `fields`, which have its id, would give this again. It spares a
    /// publish from encoding most of what has not changed.
    #[inline(always)]
    pub fn is_verbatim(&self, fields: &Fields<'_>) -> bool {
        let layout = self.layout();
        if !layout.is_verbatim || fields.role != Some(layout.role) || fields.attributes.is_some() {
            return false;
        }
        let text = match fields.content {
            Blocks::None => None,
            Blocks::Text(text) => Some(text),
            _ => return false,
        };
        let same = |ours: &[u8], given: &str| {
            ours.len() == given.len() && (given.is_empty() || ours == given.as_bytes())
        };
        let [subrole, title, url, content] = self.values();
        layout.is_text == text.is_some()
            && same(content, text.unwrap_or_default())
            && same(subrole, fields.subrole)
            && same(title, fields.title)
            && same(url, fields.url)
    }

    /// Its attributes as they are sent, in two parts. `cut` says that it has lost children.
    #[inline(always)]
    fn attributes(&self, cut: bool) -> (&[u8], &'static [u8]) {
        let layout = self.layout();
        let start = layout.content_end as usize;
        if !(cut | layout.content_cut | layout.fields_cut) {
            return (&self.bytes()[start..], &[]);
        }
        let mark = if layout.mark_at == layout.content_end { CUT } else { ALSO_CUT };
        (&self.bytes()[start..layout.mark_at as usize], mark.bytes)
    }

    /// Whether a host would get the same from both.
    pub fn is_served_like(&self, other: &Self) -> bool {
        if self.0.heap_ptr() == other.0.heap_ptr() {
            return true;
        }
        let form = |own: &Self| (own.layout().role, own.layout().is_text);
        // From the end, as it is mostly the content that differs.
        self.values().iter().rev().eq(other.values().iter().rev())
            && (form(self), self.attributes(false)) == (form(other), other.attributes(false))
    }

    /// Writes it from its opening brace to its last attribute.
    #[inline(always)]
    pub fn write(&self, cut: bool, out: &mut impl Sink) {
        let [subrole, title, url, content] = self.values();
        let Layout { role, is_verbatim, is_text, .. } = *self.layout();
        out.put(ID.bytes);
        out.put_value(self.id_bytes(), true);
        out.put(ROLE.bytes);
        out.put_value(role.name().as_bytes(), true);
        out.put_after(SUBROLE, subrole, is_verbatim);
        out.put_after(TITLE, title, is_verbatim);
        out.put_after(URL, url, is_verbatim);
        out.put(QUOTE.bytes);
        if is_text {
            out.put(BEFORE_TEXT.bytes);
            out.put_value(content, is_verbatim);
            out.put(AFTER_TEXT.bytes);
        } else {
            out.put_any(content);
        }
        let (attributes, mark) = self.attributes(cut);
        out.put_any(attributes);
        out.put_any(mark);
    }

    /// The most that [`write`](Self::write) writes, whichever fields it has.
    #[inline(always)]
    pub fn most_len(&self) -> usize {
        let names = [ID, ROLE, SUBROLE, TITLE, URL, QUOTE, BEFORE_TEXT, AFTER_TEXT, CUT];
        let names: usize = names.iter().map(|name| name.bytes.len()).sum();
        self.bytes().len() + names + Role::Application.name().len()
    }

    /// About what [`write`](Self::write) writes, and never less than its plain length, a mark
    /// aside. It is cheap enough to keep a total of.
    #[inline]
    pub fn rough_len(&self) -> usize {
        let layout = self.layout();
        let names = [
            (layout.subrole_end > layout.id_end.into(), SUBROLE.bytes.len()),
            (layout.title_end > layout.subrole_end, TITLE.bytes.len()),
            (layout.url_end > layout.title_end, URL.bytes.len()),
            (layout.is_text, BEFORE_TEXT.bytes.len() + AFTER_TEXT.bytes.len()),
        ];
        let always = ID.plain_len + ROLE.plain_len + "Application".len() + QUOTE.plain_len;
        self.bytes().len()
            + always
            + names.map(|(has, len)| usize::from(has) * len).iter().sum::<usize>()
    }

    /// The length of what [`write`](Self::write) writes, in the answer's own JSON.
    pub fn plain_len(&self, cut: bool) -> usize {
        struct Plain(usize);
        impl Sink for Plain {
            #[inline(always)]
            fn put(&mut self, escaped: &[u8]) {
                self.0 += plain_len(escaped);
            }

            #[inline(always)]
            fn put_value(&mut self, escaped: &[u8], has_no_escape: bool) {
                self.0 += if has_no_escape { escaped.len() } else { plain_len(escaped) };
            }
        }
        let mut len = Plain(0);
        self.write(cut, &mut len);
        len.0
    }

    /// The most that [`shortened`](Self::shortened) can't take away: id, role, mark and `via`.
    pub fn least_plain_len(&self, is_root: bool) -> usize {
        let via = if is_root { r#""via":"","#.len() + 32 } else { 0 };
        r#"{"id":"","role":"Application""#.len() + self.id_bytes().len() + CUT.plain_len + via
    }

    /// Its id alone, for an element that has left the tree but can still be located.
    pub fn without_fields(&self) -> Self {
        Self::new(Layout::new(self.id_bytes(), Role::Group), self.id_bytes())
    }

    /// A marked copy with as much as fits in `levels` of JSON and `plain_len` bytes. It decodes
    /// and encodes again, which only a tree that is over its limits pays for.
    pub fn shortened(&self, levels: usize, plain_len: usize) -> Self {
        let (mut escaped, mut plain) = (Vec::new(), Vec::new());
        self.write(false, &mut escaped);
        unescape(&escaped, &mut plain);
        plain.push(b'}');
        let whole_len = plain.len();
        // Not with serde_json, which keeps some members' names for itself and would refuse them.
        let parsed =
            Parser::new(1 + MAX_LEVELS).parse(Padded::extend(&mut plain), |json| json.to_value());
        let mut element = parsed.unwrap_or_default();
        let content: Vec<_> = match element["content"].take() {
            Value::Array(blocks) => blocks.into_iter().map(Content::from_json).collect(),
            _ => Vec::new(),
        };
        let text = |name: &str| element[name].as_str().unwrap_or_default();
        let mut fields = Fields {
            id: self.id(),
            role: Some(self.layout().role),
            subrole: text("subrole"),
            title: text("title"),
            url: text("url"),
            content: Blocks::of(&content),
            attributes: element["attributes"].as_object().map(Attributes::Object),
        };
        let root = (fields.role == Some(Role::Application)).then_some(("", None));
        let mut encoder = Encoder::default();
        let mut within = |fields: Fields<'_>, bytes: usize| {
            encoder.encode(fields, Room { bytes, levels, root });
            encoder.mark();
            Some(encoder.finish()).filter(|shorter| shorter.plain_len(true) <= plain_len)
        };
        // A byte of text takes one to six in the answer, so the most that fits is searched for.
        let (mut fits, mut too_many) = (0, whole_len.min(plain_len));
        if let Some(whole) = within(fields, too_many) {
            return whole;
        }
        let mut best = within(fields, 0);
        if best.is_none() {
            // Empty blocks cost nothing of an element's bytes, but do take room in an answer.
            fields.content = Blocks::None;
            best = within(fields, 0);
        }
        while best.is_some() && too_many - fits > 1 + fits / 64 {
            let bytes = fits.midpoint(too_many);
            match within(fields, bytes) {
                Some(shorter) => (fits, best) = (bytes, Some(shorter)),
                None => too_many = bytes,
            }
        }
        best.unwrap_or_else(|| encoder.finish())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cheap_lengths_bound_what_is_written_whichever_fields_there_are() {
        let attributes = crate::model::Object::from_iter([("a".into(), "\"".into())]);
        for (fields, role) in (0..32).flat_map(|fields| Role::ALL.map(|role| (fields, role))) {
            let has = |field: u8| fields >> field & 1 == 1;
            let text = |field| if has(field) { "x" } else { "" };
            let fields = Fields {
                id: "e",
                role: Some(role),
                subrole: text(0),
                title: text(1),
                url: text(2),
                content: if has(3) { Blocks::Text("x") } else { Blocks::None },
                attributes: has(4).then_some(Attributes::Object(&attributes)),
            };
            let root = (role == Role::Application).then_some(("", None));
            let mut encoder = Encoder::default();
            encoder.encode(fields, Room { bytes: 100, levels: 9, root });
            let (own, mut marked_len) = (encoder.finish(), 0);
            own.write(true, &mut marked_len);
            assert!(own.plain_len(false) <= own.rough_len() && marked_len <= own.most_len());
        }
    }
}
