//! The steps of an edit.

use std::mem;

use foldhash::HashMap;
use triomphe::Arc;

use super::kept::Kept;
use super::order::Order;
use super::state::{NONE, Node, Slot, Tree};
use crate::model::{Caption, Frame, Placement, RepairKind, Report, Settings, is_valid_id};
use crate::wire::{Encoded, Encoder};

/// Steps on their way to being one snapshot. A step that can't apply is skipped and reported.
pub(crate) struct Batch<'a> {
    pub(super) tree: &'a mut Tree,
    /// The snapshot that this one will replace.
    pub(super) before: &'a Tree,
    pub(super) ledger: &'a mut Ledger,
    pub(super) settings: &'a Settings,
    pub(super) report: Report,
    pub(super) birth: u32,
    pub(super) sets_display: bool,
    pub(super) publishes: bool,
    /// Whether a publish met an element that is too deep to serve whole.
    pub(super) too_deep: bool,
}

/// What only the writer needs to know, and so no snapshot pays for.
pub(super) struct Ledger {
    /// By slot.
    pub notes: Vec<Note>,
    pub free: Vec<Slot>,
    /// For wide parents that have been asked for a child by position.
    pub orders: HashMap<Slot, Order>,
    pub kept: Kept,
    pub encoder: Encoder,
    /// The slot that a step last named. It may have another id by now, or none.
    pub named: Slot,
    /// Counts publishes and `set` steps.
    pub pass: u32,
    /// The slots whose links or states this batch has written.
    pub touched: Vec<Slot>,
    /// The slots whose ids may be gone when this batch ends.
    pub leaving: Vec<Slot>,
    /// The fingerprint and birth of each id that this batch made gone.
    pub departures: Vec<(u64, u32)>,
}

/// The writer's notes on one slot.
#[derive(Clone, Copy, Default)]
pub(super) struct Note {
    /// The last pass that placed it; to meet it again in that pass is to meet a duplicate.
    pub pass: u32,
    pub previous_sibling: Slot,
    pub last_child: Slot,
    /// Which chunk of its parent's [`Order`] it is in.
    pub chunk: u32,
    pub birth: u32,
    /// Whether it is in a parent's list of children.
    pub linked: bool,
    pub has_order: bool,
    /// Whether it is in [`Ledger::touched`].
    pub is_touched: bool,
}

impl Ledger {
    pub fn new() -> Self {
        Self {
            notes: vec![Note::default()],
            free: Vec::new(),
            orders: HashMap::default(),
            kept: Kept::default(),
            encoder: Encoder::default(),
            named: NONE,
            pass: 0,
            touched: Vec::new(),
            leaving: Vec::new(),
            departures: Vec::new(),
        }
    }
}

impl<'a> Batch<'a> {
    pub(super) fn new(
        tree: &'a mut Tree,
        before: &'a Tree,
        ledger: &'a mut Ledger,
        settings: &'a Settings,
        birth: u32,
    ) -> Self {
        tree.head.stamp += 1;
        let report = Report::default();
        let (sets_display, publishes, too_deep) = (false, false, false);
        Self { tree, before, ledger, settings, report, birth, sets_display, publishes, too_deep }
    }

    #[inline]
    pub fn set_text(&mut self, id: &str, text: &str) {
        let Some(slot) = self.require(id) else { return };
        self.ledger.encoder.replace_content(self.tree.node(slot).own(), text);
        self.store_encoded(slot, id);
    }

    pub fn move_to(&mut self, id: &str, parent: &str, index: usize) {
        let (Some(slot), Some(parent)) = (self.require(id), self.require(parent)) else { return };
        if self.is_within(parent, slot) {
            return self.problem(id, RepairKind::Cycle);
        }
        self.position(slot, parent, Some(index));
    }

    pub fn remove(&mut self, id: &str) {
        let Some(slot) = self.require(id) else { return };
        if slot == self.tree.head.root {
            return self.problem(id, RepairKind::Root);
        }
        self.unlink(slot);
        self.evict(slot);
    }

    pub fn focus(&mut self, id: Option<&str>) {
        if let Some(slot) = id.map_or(Some(NONE), |id| self.require(id)) {
            self.tree.head.focus = slot;
        }
    }

    pub fn hover(&mut self, id: Option<&str>) {
        if let Some(slot) = id.map_or(Some(NONE), |id| self.require(id)) {
            self.tree.head.hover = slot;
        }
    }

    pub fn display(&mut self, display: Option<Caption>) {
        self.sets_display = true;
        let display = display.filter(|caption| !caption.title.is_empty() && !self.settings.pinned);
        if self.tree.display.as_deref() != display.as_ref() {
            self.tree.display = display.map(Arc::new);
        }
    }

    pub fn sensitive(&mut self, sensitive: bool) {
        self.tree.head.sensitive = sensitive;
    }

    pub fn place(&mut self, id: &str, mut placement: Placement) {
        let placeable = |&slot: &Slot| self.tree.node(slot).in_tree || self.ledger.kept.holds(slot);
        let Some(slot) = self.tree.find(id).filter(placeable) else { return self.unknown(id) };
        if placement.repair() {
            self.problem(id, RepairKind::InvalidField("rectangle"));
        }
        if self.tree.placements.get(slot).as_deref() != Some(&placement) {
            *self.tree.placements.get_mut(slot, 0) = Some(Arc::new(placement));
        }
    }

    pub fn frame(&mut self, name: &str, mut frame: Option<Frame>) {
        let bad_origin = frame.take_if(|f| !(f.x.is_finite() && f.y.is_finite())).is_some();
        let bad_clip =
            frame.as_mut().and_then(|f| f.clip.take_if(|clip| !clip.is_valid())).is_some();
        if bad_origin || bad_clip {
            self.problem("", RepairKind::InvalidField("frame"));
        }
        self.tree.frames.set(name, frame);
    }

    pub fn keep(&mut self, id: &str) {
        let Some(slot) = self.tree.find(id) else { return self.unknown(id) };
        let displaced = self.ledger.kept.mark(slot, self.settings.limits.kept_ids);
        self.ledger.leaving.extend(displaced);
    }

    pub fn release(&mut self, id: &str) {
        let Some(slot) = self.tree.find(id) else { return self.unknown(id) };
        self.ledger.kept.unmark(slot);
        self.ledger.leaving.push(slot);
    }

    /// Reports a repair under `id`, or under the root's if `id` is not valid and so might be
    /// anything, the user's text included.
    #[cold]
    pub fn problem(&mut self, id: &str, kind: RepairKind) {
        let root = self.tree.node(self.tree.head.root).own.as_ref();
        let id = if is_valid_id(id) { id } else { root.map_or("app", |own| own.id()) };
        self.report.add(id, kind);
    }

    #[cold]
    pub(super) fn unknown(&mut self, id: &str) {
        let kind = if is_valid_id(id) { RepairKind::UnknownId } else { RepairKind::InvalidId };
        self.problem(id, kind);
    }

    /// The slot of an id that is in the tree. Any other id is reported.
    #[inline]
    pub(super) fn require(&mut self, id: &str) -> Option<Slot> {
        // Typing names the same element again and again, which then needs no hash and no search.
        if !self.tree.node(self.ledger.named).has_id(id) {
            self.ledger.named = self.tree.find(id).unwrap_or(NONE);
        }
        let slot = Some(self.ledger.named).filter(|&slot| self.tree.node(slot).in_tree);
        if slot.is_none() {
            self.unknown(id);
        }
        slot
    }

    /// Whether `slot` is `ancestor`, or somewhere under it.
    pub(super) fn is_within(&self, slot: Slot, ancestor: Slot) -> bool {
        let has_children = self.tree.node(ancestor).first_child != NONE;
        slot == ancestor || (has_children && self.tree.lineage(slot).any(|up| up == ancestor))
    }

    /// Stores what the encoder holds, unless the slot has just that, and reports its repairs.
    #[inline(always)]
    pub(super) fn store_encoded(&mut self, slot: Slot, id: &str) {
        let encoder = &mut self.ledger.encoder;
        while !encoder.problems.is_empty() {
            self.report.add(id, encoder.problems.remove(0));
        }
        if !self.tree.node(slot).own.as_ref().is_some_and(|own| encoder.matches(own)) {
            let own = encoder.finish();
            self.replace_own(slot, Some(own));
        }
    }

    #[inline(always)]
    pub(super) fn replace_own(&mut self, slot: Slot, own: Option<Encoded>) -> Option<Encoded> {
        self.tree.head.own_bytes += own.as_ref().map_or(0, Encoded::rough_len);
        let old = mem::replace(&mut self.tree.node_mut(slot).own, own);
        self.tree.head.own_bytes -= old.as_ref().map_or(0, Encoded::rough_len);
        old
    }

    /// For a write to anything but an element's own bytes.
    #[inline]
    pub(super) fn node_mut(&mut self, slot: Slot) -> &mut Node {
        if !mem::replace(&mut self.note(slot).is_touched, true) {
            self.ledger.touched.push(slot);
        }
        self.tree.node_mut(slot)
    }

    #[inline]
    pub(super) fn note(&mut self, slot: Slot) -> &mut Note {
        &mut self.ledger.notes[slot as usize]
    }
}
