//! The ids that stay locatable after they leave the tree.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::state::Slot;

#[derive(Default)]
pub(super) struct Kept {
    ages: HashMap<Slot, u64>,
    by_age: BTreeMap<u64, Slot>,
    /// Each kept id that has left the tree, after its last parent.
    hanging: BTreeSet<(Slot, Slot)>,
    clock: u64,
}

impl Kept {
    pub fn holds(&self, slot: Slot) -> bool {
        self.ages.contains_key(&slot)
    }

    /// Makes `slot` the newest kept id. If that makes more than `most`, returns the oldest.
    pub fn mark(&mut self, slot: Slot, most: usize) -> Option<Slot> {
        self.unmark(slot);
        self.clock += 1;
        self.ages.insert(slot, self.clock);
        self.by_age.insert(self.clock, slot);
        let oldest = self.by_age.values().next().copied().filter(|_| self.ages.len() > most)?;
        self.unmark(oldest);
        Some(oldest)
    }

    pub fn unmark(&mut self, slot: Slot) {
        if let Some(age) = self.ages.remove(&slot) {
            self.by_age.remove(&age);
        }
    }

    /// Notes that `slot` lasts only as long as `parent` does.
    pub fn hang(&mut self, slot: Slot, parent: Slot) {
        self.hanging.insert((parent, slot));
    }

    pub fn unhang(&mut self, slot: Slot, parent: Slot) {
        self.hanging.remove(&(parent, slot));
    }

    pub fn hanging_from(&self, parent: Slot) -> impl Iterator<Item = Slot> {
        self.hanging.range((parent, 0)..=(parent, Slot::MAX)).map(|&(_, slot)| slot)
    }
}
