//! Makes the tree, or a part of it, into what the app gave, and writes only what differs.

use foldhash::HashSet;

use super::batch::Batch;
use super::state::{NONE, Slot};
use crate::model::{RepairKind, is_valid_id};
use crate::wire::{Given, Room, Source};

/// A parent whose children are being matched.
struct Level<C> {
    parent: Slot,
    /// The child that was placed last.
    previous: Slot,
    rest: C,
}

/// The innermost element of the first branch that is marked focused, or hovered.
#[derive(Clone, Copy, Default)]
struct Mark {
    slot: Slot,
    /// How many levels were above it.
    level: usize,
}

impl Mark {
    /// Moves to `slot`, under `levels`, unless that is on another branch.
    fn deepen<C>(&mut self, slot: Slot, levels: &[Level<C>]) -> bool {
        let is_inside = levels.get(self.level).is_some_and(|level| level.parent == self.slot);
        let moves = self.slot == NONE || is_inside;
        if moves {
            *self = Self { slot, level: levels.len() };
        }
        moves
    }
}

impl Batch<'_> {
    /// Replaces the whole tree, its focus and its hover, and clears `display`.
    pub fn publish<'s, S: Source<'s>>(&mut self, root: S) {
        let mut given = root.read(&mut self.ledger.encoder.problems);
        if !is_valid_id(given.fields.id) {
            given.fields.id = "app";
            self.report.add("app", RepairKind::InvalidId);
        }
        given.children.get_or_insert_default();
        let slot =
            self.tree.find(given.fields.id).unwrap_or_else(|| self.allocate(given.fields.id));
        let mut orphans = Vec::new();
        if slot != self.tree.head.root {
            orphans.extend(Some(self.tree.head.root).filter(|&old| old != NONE));
            self.unlink(slot);
            self.adopt(slot, NONE);
            self.tree.head.root = slot;
        }
        self.publishes = true;
        (self.tree.head.focus, self.tree.head.hover) = self.reconcile::<S>(slot, given, orphans);
        self.tree.display = None;
    }

    /// Replaces one element's own fields, and its children if they are given. With `parent`, it
    /// is inserted or moved there.
    pub fn set<'s, S: Source<'s>>(
        &mut self,
        element: S,
        parent: Option<&str>,
        index: Option<usize>,
    ) {
        let given = element.read(&mut self.ledger.encoder.problems);
        let Some(slot) = self.make_way(element, &given, parent, index) else {
            return self.ledger.encoder.problems.clear();
        };
        let gives_children = given.children.is_some();
        let (focus, hover) = self.reconcile::<S>(slot, given, Vec::new());
        // Its new children may have been its earlier siblings.
        if gives_children && slot != self.tree.head.root {
            self.position(slot, self.tree.node(slot).parent, index);
        }
        if focus != NONE && !self.is_within(self.tree.head.focus, focus) {
            self.tree.head.focus = focus;
        }
        if hover != NONE {
            self.tree.head.hover = hover;
        }
    }

    /// Checks a `set`, and puts its element where it belongs. `None` means that it is skipped.
    fn make_way<'s, S: Source<'s>>(
        &mut self,
        element: S,
        given: &Given<'s, S::Children>,
        parent: Option<&str>,
        index: Option<usize>,
    ) -> Option<Slot> {
        let id = given.fields.id;
        if !is_valid_id(id) {
            self.problem(parent.unwrap_or_default(), RepairKind::InvalidId);
            return None;
        }
        let (slot, under) = match parent {
            Some(parent) => (self.tree.find(id), self.require(parent)?),
            None => self.require(id).map(|slot| (Some(slot), self.tree.node(slot).parent))?,
        };
        let enters_itself =
            parent.is_some() && slot.is_some_and(|slot| self.is_within(under, slot));
        if enters_itself || (given.children.is_some() && self.holds_ancestor(element, under)) {
            self.problem(id, RepairKind::Cycle);
            return None;
        }
        let slot = slot.unwrap_or_else(|| self.allocate(id));
        if under != NONE {
            self.position(slot, under, index);
        }
        Some(slot)
    }

    /// Whether `parent` or an ancestor of it would be placed somewhere under `element`.
    fn holds_ancestor<'s, S: Source<'s>>(&self, element: S, parent: Slot) -> bool {
        let (tree, mut ignored) = (&*self.tree, Vec::new());
        let top = element.read(&mut ignored);
        let mut met = HashSet::from_iter([top.fields.id]);
        let mut ancestors: Option<HashSet<Slot>> = None;
        let mut levels = Vec::from_iter(top.children);
        while let Some(siblings) = levels.last_mut() {
            let Some(child) = siblings.next() else {
                levels.pop();
                continue;
            };
            let Given { fields, children, .. } = child.read(&mut ignored);
            if !(is_valid_id(fields.id) && met.insert(fields.id)) {
                continue;
            }
            // The walk to the root is put off until an element that could be on it turns up.
            let could_be = |&slot: &Slot| slot == parent || tree.node(slot).first_child != NONE;
            if let Some(slot) = tree.find(fields.id).filter(could_be)
                && ancestors.get_or_insert_with(|| tree.lineage(parent).collect()).contains(&slot)
            {
                return true;
            }
            levels.extend(children);
        }
        false
    }

    /// Writes `given` into `top`, which is in place, and returns what it marks focused and
    /// hovered. An element that loses its place is an orphan until the end, as it may turn up
    /// further on.
    fn reconcile<'s, S: Source<'s>>(
        &mut self,
        top: Slot,
        given: Given<'s, S::Children>,
        mut orphans: Vec<Slot>,
    ) -> (Slot, Slot) {
        self.ledger.pass = self.ledger.pass.checked_add(1).unwrap_or_else(|| {
            self.ledger.notes.iter_mut().for_each(|note| note.pass = 0);
            1
        });
        let mut marks = [Mark::default(); 2];
        let mut levels: Vec<Level<S::Children>> = Vec::new();
        self.write(top, &given, &levels, &mut marks);
        levels.extend(given.children.map(|rest| Level { parent: top, previous: NONE, rest }));

        while let Some(level) = levels.last_mut() {
            let expected = self.after(level.parent, level.previous);
            let Some(child) = level.rest.next() else {
                self.orphan(expected, NONE, &mut orphans);
                levels.pop();
                continue;
            };
            let given = child.read(&mut self.ledger.encoder.problems);
            // Nearly every element is where it was, and looking each one up would double the cost.
            let slot = match self.tree.node(expected).has_id(given.fields.id) {
                true => Some(expected),
                false => self.fetch(given.fields.id, level.parent, level.previous, &mut orphans),
            };
            let Some(slot) = slot else {
                self.ledger.encoder.problems.clear();
                continue;
            };
            level.previous = slot;
            let has_children = self.write(slot, &given, &levels, &mut marks);
            if has_children || given.children.is_some() {
                let rest = given.children.unwrap_or_default();
                levels.push(Level { parent: slot, previous: NONE, rest });
            }
        }

        for slot in orphans {
            if !self.note(slot).linked && self.tree.node(slot).in_tree {
                self.evict(slot);
            }
        }
        (marks[0].slot, marks[1].slot)
    }

    /// Brings `id` to follow `previous` under `parent`, from wherever it is or from nowhere.
    fn fetch(
        &mut self,
        id: &str,
        parent: Slot,
        previous: Slot,
        orphans: &mut Vec<Slot>,
    ) -> Option<Slot> {
        if !is_valid_id(id) {
            self.report.add(self.tree.node(parent).own().id(), RepairKind::InvalidId);
            return None;
        }
        let slot = self.tree.find(id).unwrap_or_else(|| self.allocate(id));
        if self.note(slot).pass == self.ledger.pass {
            self.report.add(id, RepairKind::DuplicateId);
            return None;
        }
        if self.note(slot).linked && self.tree.node(slot).parent == parent {
            // The siblings before it were most likely removed; those after it then match again.
            self.orphan(self.after(parent, previous), slot, orphans);
        } else {
            self.unlink(slot);
            self.link(slot, parent, previous);
        }
        Some(slot)
    }

    /// Unlinks the siblings from `from` up to, and not including, `until`.
    #[inline]
    fn orphan(&mut self, mut from: Slot, until: Slot, orphans: &mut Vec<Slot>) {
        while from != until {
            let next = self.tree.node(from).next_sibling;
            self.unlink(from);
            orphans.push(from);
            from = next;
        }
    }

    /// Writes one element's own fields and states, and says whether it has children so far.
    #[inline(always)]
    fn write<C>(
        &mut self,
        slot: Slot,
        given: &Given<'_, C>,
        levels: &[Level<C>],
        marks: &mut [Mark; 2],
    ) -> bool {
        let (settings, id) = (self.settings, given.fields.id);
        let limits = &settings.limits;
        self.note(slot).pass = self.ledger.pass;
        let (node, depth) = (self.tree.node(slot), levels.len() + 1);
        let (has_children, states) = (node.first_child != NONE, (node.selected, node.visible));
        let is_root = slot == self.tree.head.root;
        let is_plain = !is_root && self.ledger.encoder.problems.is_empty();
        let own_levels = if let Some(own) = &node.own
            && is_plain
            && own.is_verbatim(&given.fields)
        {
            own.levels()
        } else {
            let root = is_root.then_some((settings.app.name.as_str(), settings.via.as_deref()));
            let room = Room { bytes: limits.element_bytes, levels: limits.levels_at(1), root };
            self.ledger.encoder.encode(given.fields, room);
            self.store_encoded(slot, id);
            self.ledger.encoder.levels()
        };
        self.too_deep |= depth > limits.depth || own_levels > limits.levels_at(depth);
        if states != (given.selected, given.visible) {
            let node = self.node_mut(slot);
            (node.selected, node.visible) = (given.selected, given.visible);
        }
        if given.focused && !marks[0].deepen(slot, levels) {
            self.report.add(id, RepairKind::Focus);
        }
        if given.hovered && !marks[1].deepen(slot, levels) {
            self.report.add(id, RepairKind::Hover);
        }
        has_children
    }
}
