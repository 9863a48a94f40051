//! Puts elements into their parents' lists of children, and takes them out.

use super::batch::{Batch, Note};
use super::order::Order;
use super::state::{NONE, Slot};

/// How far a list is walked to find a position before the parent gets an [`Order`].
const SHORT_WALK: usize = 64;

impl Batch<'_> {
    /// A slot for a new id. The caller links it and stores its bytes.
    pub(super) fn allocate(&mut self, id: &str) -> Slot {
        let slot = self.ledger.free.pop().unwrap_or_else(|| {
            let notes = &mut self.ledger.notes;
            if notes.len() == notes.capacity() {
                // Doubling would leave up to half of it idle.
                notes.reserve_exact(notes.len() / 8 + 16);
            }
            notes.push(Note::default());
            (notes.len() - 1) as Slot
        });
        self.tree.head.slots = self.ledger.notes.len();
        *self.note(slot) = Note { birth: self.birth, ..Note::default() };
        self.tree.index.insert(self.tree.index_word(id.as_bytes(), slot));
        slot
    }

    /// Moves `slot` to `index` among the children of `parent`. With no index it goes last, or
    /// stays put if it is among them already.
    pub(super) fn position(&mut self, slot: Slot, parent: Slot, index: Option<usize>) {
        if index.is_none() && self.note(slot).linked && self.tree.node(slot).parent == parent {
            return;
        }
        self.unlink(slot);
        let previous = match index {
            Some(0) => Some(NONE),
            Some(index) => self.child_at(parent, index - 1),
            None => None,
        };
        let previous = previous.unwrap_or(self.note(parent).last_child);
        self.link(slot, parent, previous);
    }

    fn child_at(&mut self, parent: Slot, index: usize) -> Option<Slot> {
        let Self { tree, ledger, .. } = self;
        let children = || tree.siblings(tree.node(parent).first_child);
        if !ledger.notes[parent as usize].has_order {
            let near = children().nth(index.min(SHORT_WALK));
            if index <= SHORT_WALK || near.is_none() {
                return near;
            }
            ledger.orders.insert(parent, Order::new(children(), &mut ledger.notes));
            ledger.notes[parent as usize].has_order = true;
        }
        ledger.orders[&parent].at(index)
    }

    /// Brings `slot`, which is in no list, into the tree under `parent`; with none, as the root.
    pub(super) fn adopt(&mut self, slot: Slot, parent: Slot) {
        let node = self.node_mut(slot);
        let (last_parent, was_out) = (node.parent, !node.in_tree);
        (node.parent, node.in_tree) = (parent, true);
        if was_out {
            self.ledger.kept.unhang(slot, last_parent);
        }
    }

    /// Puts `slot`, which is in no list, after `previous` among the children of `parent`.
    pub(super) fn link(&mut self, slot: Slot, parent: Slot, previous: Slot) {
        let next = self.after(parent, previous);
        self.adopt(slot, parent);
        self.join(parent, slot, next);
        self.join(parent, previous, slot);
        self.note(slot).linked = true;
        if self.note(parent).has_order
            && let Some(order) = self.ledger.orders.get_mut(&parent)
        {
            order.insert(slot, previous, &mut self.ledger.notes);
        }
    }

    /// Takes `slot` out of its parent's list, if it is in it. It keeps its own children.
    pub(super) fn unlink(&mut self, slot: Slot) {
        let Note { linked: true, previous_sibling, chunk, .. } = *self.note(slot) else { return };
        let node = self.node_mut(slot);
        let (parent, next) = (node.parent, node.next_sibling);
        node.next_sibling = NONE;
        self.join(parent, previous_sibling, next);
        self.note(slot).linked = false;
        if self.note(parent).has_order
            && let Some(order) = self.ledger.orders.get_mut(&parent)
        {
            order.remove(slot, chunk);
            if order.is_worn() {
                self.forget_order(parent);
            }
        }
    }

    /// The child of `parent` that follows `previous`; after none, the first.
    #[inline]
    pub(super) fn after(&self, parent: Slot, previous: Slot) -> Slot {
        match previous {
            NONE => self.tree.node(parent).first_child,
            _ => self.tree.node(previous).next_sibling,
        }
    }

    /// Makes two children of `parent` neighbours. Either may be none, for an end of the list.
    fn join(&mut self, parent: Slot, left: Slot, right: Slot) {
        match left {
            NONE => self.node_mut(parent).first_child = right,
            _ => self.node_mut(left).next_sibling = right,
        }
        match right {
            NONE => self.note(parent).last_child = left,
            _ => self.note(right).previous_sibling = left,
        }
    }

    pub(super) fn forget_order(&mut self, parent: Slot) {
        if std::mem::take(&mut self.note(parent).has_order) {
            self.ledger.orders.remove(&parent);
        }
    }

    /// Takes `top`, which is in no list, and everything under it out of the tree. Whether their
    /// ids are gone is judged when the batch ends.
    pub(super) fn evict(&mut self, top: Slot) {
        let mut done = self.ledger.leaving.len();
        self.ledger.leaving.push(top);
        while let Some(&slot) = self.ledger.leaving.get(done) {
            done += 1;
            self.ledger.leaving.extend(self.tree.siblings(self.tree.node(slot).first_child));
            let node = self.node_mut(slot);
            (node.in_tree, node.first_child, node.next_sibling) = (false, NONE, NONE);
            self.forget_order(slot);
            let note = self.note(slot);
            (note.linked, note.last_child) = (false, NONE);
        }
    }
}
