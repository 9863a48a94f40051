//! Checks an element's own fields, cuts them to size and encodes them.

use super::data::by_name;
use super::encoded::{AFTER_TEXT, BEFORE_TEXT, Layout};
use super::escape::piece;
use super::{Attributes, Blocks, Encoded, Escaper, Fields};
use crate::model::{Block, Limit, RepairKind, Role};

/// The most levels of JSON inside any element: those that a root has under the default limits.
pub(super) const MAX_LEVELS: usize = 123;
/// The buffer that an encoder keeps between batches.
const RETAINED_BYTES: usize = 256 << 10;

/// What one element may take.
#[derive(Clone, Copy)]
pub(crate) struct Room<'a> {
    /// Its byte limit.
    pub bytes: usize,
    /// The levels of JSON that may nest inside it.
    pub levels: usize,
    /// For the root: the title that it has if it gives none, and a helper's `via`.
    pub root: Option<(&'a str, Option<&'a str>)>,
}

/// Encodes one element at a time into a buffer of its own, so that one that turns out to be
/// unchanged costs no allocation.
pub(crate) struct Encoder {
    pub(super) out: Escaper,
    /// The attributes take their share of the limit before the content, but are written after it.
    pub(super) attributes: Escaper,
    pub(super) layout: Layout,
    /// What is left of the element's byte limit.
    pub(super) left: usize,
    /// What was repaired. The caller empties it.
    pub problems: Vec<RepairKind>,
}

impl Default for Encoder {
    fn default() -> Self {
        let (out, attributes, problems) = Default::default();
        Self { out, attributes, layout: Layout::new(&[], Role::Group), left: 0, problems }
    }
}

impl Encoder {
    /// Encodes `fields`, whose id the caller has checked.
    pub fn encode(&mut self, fields: Fields<'_>, room: Room<'_>) {
        let role = match (fields.role, room.root) {
            (_, Some(_)) => Role::Application,
            (None | Some(Role::Application), None) => Role::Group,
            (Some(role), None) => role,
        };
        if fields.role != Some(role) {
            self.problem(RepairKind::Role);
        }
        self.layout = Layout::new(fields.id.as_bytes(), role);
        self.left = room.bytes;
        self.out.bytes.clear();
        self.out.word(fields.id);

        let title = match room.root {
            Some((name, _)) if fields.title.is_empty() => name,
            _ => fields.title,
        };
        self.layout.subrole_end = self.text_field(fields.subrole);
        self.layout.title_end = self.text_field(title);
        let url_fits = fields.url.len() <= self.left;
        if !url_fits {
            self.cut_field(Limit::ElementBytes);
        }
        self.layout.url_end = self.text_field(if url_fits { fields.url } else { "" });
        let given_len = fields.id.len() + fields.subrole.len() + title.len() + fields.url.len();

        let levels = room.levels.min(MAX_LEVELS);
        let has_attributes = fields.attributes.is_some() || room.root.is_some();
        let mark_from = match fields.attributes {
            None if room.root.is_none() => 0,
            None => self.prepare_attributes(by_name(None), room.root, levels),
            Some(Attributes::Object(given)) => {
                self.prepare_attributes(by_name(Some(given)), room.root, levels)
            }
            #[cfg(feature = "lines")]
            Some(Attributes::Json(given)) => {
                self.prepare_attributes(super::data::Data::by_name(given), room.root, levels)
            }
        };
        self.layout.content_room = self.left as u32;
        // An escape only lengthens, so what is uncut and as long as it was given has none.
        self.layout.is_verbatim =
            !(has_attributes || self.layout.fields_cut) && self.out.bytes.len() == given_len;
        match fields.content {
            Blocks::None => {}
            Blocks::Text(text) => self.only_text(text),
            Blocks::List(blocks) => self.blocks(blocks.iter(), |this, block| match &block.0 {
                Block::Text(text) => this.text_block(text),
                Block::Json(block) => this.json_block(&**block, levels),
            }),
            #[cfg(feature = "lines")]
            Blocks::Json(blocks) => {
                self.blocks(blocks, |this, block| match block.as_plain_text() {
                    Some(text) => this.text_block(text),
                    None => this.json_block(block, levels),
                })
            }
        }
        self.end_content(mark_from as u32);
        if has_attributes {
            self.out.bytes.extend_from_slice(&self.attributes.bytes);
        }
    }

    /// Encodes `old` with one block of text in place of its content. The rest is copied as it is.
    #[inline]
    pub fn replace_content(&mut self, old: &Encoded, text: &str) {
        let was = *old.layout();
        self.layout = Layout { content_levels: 0, is_text: false, content_cut: false, ..was };
        self.left = was.content_room as usize;
        self.out.bytes.clear();
        self.out.bytes.extend_from_slice(&old.bytes()[..was.url_end as usize]);
        self.only_text(text);
        self.end_content(was.mark_at - was.content_end);
        self.out.bytes.extend_from_slice(&old.bytes()[was.content_end as usize..]);
    }

    /// Whether what was just encoded is `old` again.
    #[inline]
    pub fn matches(&self, old: &Encoded) -> bool {
        self.out.bytes == old.bytes() && self.layout == *old.layout()
    }

    /// The [`Encoded::levels`] of what was just encoded.
    #[inline]
    pub fn levels(&self) -> usize {
        self.layout.levels()
    }

    /// What was just encoded.
    pub fn finish(&self) -> Encoded {
        Encoded::new(self.layout, &self.out.bytes)
    }

    /// Gives back the memory that a very large element took.
    pub fn trim(&mut self) {
        self.out.trim(RETAINED_BYTES);
        self.attributes.trim(RETAINED_BYTES);
    }

    /// Marks what was just encoded as cut.
    pub(super) fn mark(&mut self) {
        self.layout.fields_cut = true;
    }

    #[cold]
    pub(super) fn problem(&mut self, kind: RepairKind) {
        if !self.problems.contains(&kind) {
            self.problems.push(kind);
        }
    }

    pub(super) fn cut_field(&mut self, limit: Limit) {
        self.mark();
        self.problem(RepairKind::Limit(limit));
    }

    pub(super) fn cut_content(&mut self, limit: Limit) {
        self.layout.content_cut = true;
        self.problem(RepairKind::Limit(limit));
    }

    /// As much of `text` as is left, which it then uses up.
    #[inline(always)]
    fn spend<'t>(&mut self, text: &'t str) -> &'t str {
        if text.len() <= self.left {
            self.left -= text.len();
            return text;
        }
        let kept = &text[..text.floor_char_boundary(self.left)];
        self.left = 0;
        kept
    }

    /// Returns where the field ends.
    #[inline(always)]
    fn text_field(&mut self, text: &str) -> u32 {
        if !text.is_empty() {
            let kept = self.spend(text);
            if kept.len() < text.len() {
                self.cut_field(Limit::ElementBytes);
            }
            self.out.text(kept);
        }
        self.out.bytes.len() as u32
    }

    /// As much of a block's text as fits; `None` if it is cut to nothing.
    #[inline(always)]
    pub(super) fn spend_on_block<'t>(&mut self, text: &'t str) -> Option<&'t str> {
        let kept = self.spend(text);
        if kept.len() < text.len() {
            self.cut_content(Limit::ElementBytes);
        }
        (text.is_empty() || !kept.is_empty()).then_some(kept)
    }

    #[inline(always)]
    fn only_text(&mut self, text: &str) {
        if let Some(kept) = self.spend_on_block(text) {
            self.out.text(kept);
            (self.layout.is_text, self.layout.content_levels) = (true, 2);
        }
        let len = self.out.bytes.len() - self.layout.url_end as usize;
        self.layout.is_verbatim &= !self.layout.content_cut && len == text.len();
    }

    /// Writes blocks with `write`, up to the first that it says is not whole.
    fn blocks<B>(&mut self, blocks: impl Iterator<Item = B>, write: impl Fn(&mut Self, B) -> bool) {
        for block in blocks {
            if !write(self, block) {
                break;
            }
        }
        if self.layout.content_levels > 0 {
            self.out.word("]");
        }
        // Whatever can be stored as text is, so that equal content always has equal bytes.
        let (start, bytes) = (self.layout.url_end as usize, &mut self.out.bytes);
        let inside = bytes[start..].strip_prefix(BEFORE_TEXT.bytes);
        self.layout.is_text = inside.is_some_and(|inside| inside.ends_with(AFTER_TEXT.bytes));
        self.layout.is_verbatim = false;
        if self.layout.is_text {
            bytes.truncate(bytes.len() - AFTER_TEXT.bytes.len());
            bytes.drain(start..start + BEFORE_TEXT.bytes.len());
        }
    }

    /// Writes as much of `text` as fits, and says whether that was all of it.
    fn text_block(&mut self, text: &str) -> bool {
        let Some(kept) = self.spend_on_block(text) else { return false };
        self.open_block(2);
        self.out.piece(piece!(r#"\"text\",\"text\":\""#));
        self.out.text(kept);
        self.out.piece(piece!(r#"\"}"#));
        kept.len() == text.len()
    }

    /// Writes up to the value of a block's `type`. `levels` counts the list that it is in.
    pub(super) fn open_block(&mut self, levels: usize) {
        match self.layout.content_levels {
            0 => self.out.piece(piece!(r#",\"content\":[{\"type\":"#)),
            _ => self.out.piece(piece!(r#",{\"type\":"#)),
        }
        self.layout.content_levels = self.layout.content_levels.max(levels as u8);
    }

    /// `mark_from` is where the mark goes, from the start of the attributes.
    #[inline]
    fn end_content(&mut self, mark_from: u32) {
        self.layout.content_end = self.out.bytes.len() as u32;
        self.layout.mark_at = self.layout.content_end + mark_from;
    }
}
