//! Checks an element's own fields, cuts them to size and encodes them.

use super::encoded::{Layout, OPENING};
use super::escape::{Position, piece};
use super::{Blocks, Encoded, Escaper, Fields, Piece};
use crate::model::{Block, Limit, RepairKind, Role};

/// The most levels of JSON inside any element: those that a root has under the default limits.
const MAX_LEVELS: usize = 123;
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
#[derive(Default)]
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

impl Encoder {
    /// Encodes `fields`, whose id the caller has checked.
    #[inline]
    pub fn encode(&mut self, fields: &Fields<'_>, room: Room<'_>) {
        self.out.rewind(Position::default());
        self.layout = Layout { id_len: fields.id.len() as u8, ..Layout::default() };
        self.left = room.bytes;
        let levels = room.levels.min(MAX_LEVELS);

        let role = match (fields.role, room.root) {
            (_, Some(_)) => Role::Application,
            (None | Some(Role::Application), None) => Role::Group,
            (Some(role), None) => role,
        };
        if fields.role != Some(role) {
            self.problem(RepairKind::Role);
        }
        self.out.piece(OPENING);
        self.out.word(fields.id);
        self.out.piece(piece!(r#"\",\"role\":\""#));
        self.out.word(role.name());
        self.out.piece(piece!(r#"\""#));

        let title = match room.root {
            Some((name, _)) if fields.title.is_empty() => name,
            _ => fields.title,
        };
        self.text_field(piece!(r#",\"subrole\":\""#), fields.subrole);
        self.text_field(piece!(r#",\"title\":\""#), title);
        if fields.url.len() <= self.left {
            self.text_field(piece!(r#",\"url\":\""#), fields.url);
        } else {
            self.cut_field(Limit::ElementBytes);
        }

        let has_attributes = fields.attributes.is_some() || room.root.is_some();
        let mark_from = match has_attributes {
            true => self.prepare_attributes(fields.attributes.as_deref(), room.root, levels),
            false => 0,
        };
        self.layout.content_room = self.left as u32;
        self.content(&fields.content, levels);
        if has_attributes {
            self.out.escaped(self.attributes.bytes(), self.attributes.plain_len());
        }
        self.close(mark_from);
    }

    /// Encodes `old` with one block of text in place of its content. The rest is copied as it is.
    #[inline]
    pub fn replace_content(&mut self, old: &Encoded, text: &str) {
        let was = *old.layout();
        self.out.rewind(Position::default());
        self.layout = Layout { content_levels: 0, content_cut: false, ..was };
        self.left = was.content_room as usize;
        let before = &old.bytes()[..was.content_at as usize];
        let after = &old.bytes()[was.attributes_at as usize..];
        // Only the sum of the two parts' plain lengths is known, and only the sum is needed.
        self.out.escaped(before, before.len());
        self.content(&Blocks::Text(text), MAX_LEVELS);
        self.out.escaped(after, after.len());
        self.close((was.mark_at - was.attributes_at) as usize);
        self.layout.plain_len =
            was.plain_len - was.content_plain_len + self.layout.content_plain_len;
    }

    /// Whether what was just encoded is `old` again.
    #[inline]
    pub fn matches(&self, old: &Encoded) -> bool {
        self.out.bytes() == old.bytes() && self.layout == *old.layout()
    }

    /// What was just encoded.
    pub fn finish(&self) -> Encoded {
        Encoded::new(self.layout, self.out.bytes())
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
    pub(super) fn spend<'t>(&mut self, text: &'t str) -> &'t str {
        if text.len() <= self.left {
            self.left -= text.len();
            return text;
        }
        let kept = &text[..text.floor_char_boundary(self.left)];
        self.left = 0;
        kept
    }

    #[inline(always)]
    fn text_field(&mut self, opening: Piece, text: &str) {
        if text.is_empty() {
            return;
        }
        let kept = self.spend(text);
        if kept.len() < text.len() {
            self.cut_field(Limit::ElementBytes);
        }
        if !kept.is_empty() {
            self.out.piece(opening);
            self.out.text(kept);
            self.out.piece(piece!(r#"\""#));
        }
    }

    #[inline]
    fn content(&mut self, content: &Blocks<'_>, levels: usize) {
        self.layout.content_at = self.out.bytes().len() as u32;
        let plain_start = self.out.plain_len();
        match content {
            Blocks::Text(text) => drop(self.text_block(text)),
            Blocks::List(blocks) => {
                for block in blocks.iter() {
                    let is_whole = match &block.0 {
                        Block::Text(text) => self.text_block(text),
                        Block::Json(block) => self.json_block(block, levels),
                    };
                    if !is_whole {
                        break;
                    }
                }
            }
        }
        if self.layout.content_levels > 0 {
            self.out.word("]");
        }
        self.layout.attributes_at = self.out.bytes().len() as u32;
        self.layout.content_plain_len = (self.out.plain_len() - plain_start) as u32;
    }

    /// Writes as much of `text` as fits, and says whether that was all of it.
    #[inline(always)]
    fn text_block(&mut self, text: &str) -> bool {
        let kept = self.spend(text);
        let is_whole = kept.len() == text.len();
        if !is_whole {
            self.cut_content(Limit::ElementBytes);
        }
        if is_whole || !kept.is_empty() {
            self.open_block(2);
            self.out.piece(piece!(r#"\"text\",\"text\":\""#));
            self.out.text(kept);
            self.out.piece(piece!(r#"\"}"#));
        }
        is_whole
    }

    /// Writes up to the value of a block's `type`. `levels` counts the list that it is in.
    #[inline(always)]
    pub(super) fn open_block(&mut self, levels: usize) {
        match self.layout.content_levels {
            0 => self.out.piece(piece!(r#",\"content\":[{\"type\":"#)),
            _ => self.out.piece(piece!(r#",{\"type\":"#)),
        }
        self.layout.content_levels = self.layout.content_levels.max(levels as u8);
    }

    /// `mark_from` is where the mark goes, from the start of the attributes.
    #[inline]
    fn close(&mut self, mark_from: usize) {
        self.layout.mark_at = self.layout.attributes_at + mark_from as u32;
        self.layout.plain_len = self.out.plain_len() as u32;
    }
}
