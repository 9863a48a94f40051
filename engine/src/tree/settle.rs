//! The end of a batch: who has left, and what has changed.

use std::mem;

use super::batch::Batch;
use super::plan::Plan;
use super::state::{NONE, Node, Slot};
use crate::model::{RepairKind, Report};

/// The most entries that a scratch list keeps room for between batches.
pub(super) const RETAINED_SLOTS: usize = 256;

impl Batch<'_> {
    /// Leaves the tree well formed and ready to publish.
    #[inline]
    pub(super) fn settle(mut self) -> Report {
        if !self.ledger.leaving.is_empty() {
            self.settle_leavers();
        }
        if self.tree.head.focus == self.tree.head.root {
            self.tree.head.focus = NONE;
        }
        self.compare();
        if self.tree.is_withheld(self.settings) {
            if self.publishes || !self.before.head.sensitive {
                self.problem("", RepairKind::Sensitive);
            }
        } else if self.publishes && (self.too_deep || Plan::may_be_needed(self.tree, self.settings))
        {
            for (slot, limit) in Plan::of(self.tree, self.settings).iter().flat_map(Plan::cuts) {
                self.report.add(self.tree.node(slot).own().id(), RepairKind::Limit(limit));
            }
        }
        self.ledger.encoder.trim();
        self.report
    }

    fn settle_leavers(&mut self) {
        let mut leaving = mem::take(&mut self.ledger.leaving);
        let (tree, before) = (&mut *self.tree, self.before);
        leaving.retain(|&slot| !tree.node(slot).in_tree);

        let survivor = tree.lineage(tree.head.focus).find(|&slot| tree.node(slot).in_tree);
        tree.head.focus = survivor.unwrap_or(NONE);
        if !tree.node(tree.head.hover).in_tree {
            tree.head.hover = NONE;
        }
        // `display` may name what has left.
        if !self.sets_display && leaving.iter().any(|&slot| before.node(slot).in_tree) {
            tree.display = None;
        }

        leaving.retain(|&slot| !self.try_to_keep(slot));
        while let Some(slot) = leaving.pop() {
            leaving.extend(self.ledger.kept.hanging_from(slot));
            self.free(slot);
        }
        if !self.ledger.departures.is_empty() {
            self.tree.departed.add_recent(self.ledger.departures.iter().map(|&(print, _)| print));
        }
        leaving.shrink_to(RETAINED_SLOTS);
        self.ledger.leaving = leaving;
    }

    /// If `slot` is kept, lets go of its text and ties it to its last parent.
    fn try_to_keep(&mut self, slot: Slot) -> bool {
        let node = self.tree.node(slot);
        let is_kept = node.parent != NONE && self.ledger.kept.holds(slot);
        if is_kept {
            let (parent, own) = (node.parent, node.own().without_fields());
            self.ledger.kept.hang(slot, parent);
            self.replace_own(slot, Some(own));
            self.node_mut(slot).visible = None;
        }
        is_kept
    }

    /// Forgets an id, but for its fingerprint. The slot may be free already.
    fn free(&mut self, slot: Slot) {
        let Some(own) = self.replace_own(slot, None) else { return };
        let node = self.node_mut(slot);
        let parent = mem::replace(node, Node { stamp: node.stamp, ..Node::default() }).parent;
        self.tree.index.remove(self.tree.index_word(own.id_bytes(), slot));
        if self.tree.placements.get(slot).is_some() {
            *self.tree.placements.get_mut(slot, 0) = None;
        }
        self.ledger.kept.unmark(slot);
        self.ledger.kept.unhang(slot, parent);
        self.ledger.free.push(slot);
        let departure = (self.tree.departed.fingerprint(own.id_bytes()), self.note(slot).birth);
        self.ledger.departures.push(departure);
    }

    /// Brings the tree's totals up to date, and moves the counters that readers go by. It compares
    /// outcomes, so steps that undo each other change nothing.
    #[inline]
    fn compare(&mut self) {
        let (tree, before) = (&*self.tree, self.before);
        let mut head = tree.head;
        let depth = self.settings.limits.depth;
        let (mut changed, mut reshaped, mut inherits) = (false, false, false);
        for slot in self.ledger.touched.drain(..) {
            self.ledger.notes[slot as usize].is_touched = false;
            let (old, new) = (before.node(slot), tree.node(slot));
            head.elements = head.elements + usize::from(new.in_tree) - usize::from(old.in_tree);
            if !(old.in_tree && new.in_tree) {
                reshaped |= old.in_tree || new.in_tree;
                continue;
            }
            let shape =
                |node: &Node| (node.parent, node.first_child, node.next_sibling, node.selected);
            reshaped |= shape(old) != shape(new);
            inherits |=
                (old.parent, old.visible) != (new.parent, new.visible) && new.first_child != NONE;
            changed = changed
                || reshaped
                || before.sent_visibility(old, depth) != tree.sent_visibility(new, depth);
        }
        changed = changed
            || reshaped
            || (head.focus, head.sensitive) != (before.head.focus, before.head.sensitive)
            || tree.display != before.display
            || tree.any_written(|slot| {
                let (old, new) = (before.node(slot), tree.node(slot));
                old.in_tree && !old.own().is_served_like(new.own())
            });
        head.revision += u64::from(changed);
        head.shape += u64::from(reshaped);
        head.inheritance += u64::from(inherits);
        self.tree.head = head;
        self.ledger.touched.shrink_to(RETAINED_SLOTS);
    }
}
