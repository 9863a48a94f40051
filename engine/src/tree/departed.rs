//! Remembers, in bounded memory, the ids that answer `gone`.

use std::hash::{BuildHasher, RandomState};
use std::mem;

use super::table::Table;

/// At least this many of the latest ids to leave after a read are remembered.
const READ_IDS: usize = 262_144;
/// At least this many of the latest ids to leave are remembered, whether read or not.
const RECENT_IDS: usize = 1_024;

/// Ids that have left, as keyed 63-bit fingerprints: an id that was never issued is taken for one
/// of them less than once in 10^13 lookups.
///
/// Whether a read overlapped an id's time in the tree is known only once the snapshot without it
/// is out. So each id goes among the recent ones at once, and among the read ones afterwards.
#[derive(Clone, Default)]
pub(super) struct Departed {
    keys: RandomState,
    recent: Generations,
    read: Generations,
}

impl Departed {
    pub fn contains(&self, id: &[u8]) -> bool {
        let print = self.fingerprint(id);
        self.recent.contains(print) || self.read.contains(print)
    }

    pub fn fingerprint(&self, id: &[u8]) -> u64 {
        self.keys.hash_one(id) | 1
    }

    /// Adds all the ids that one batch removed. They stay at least until the next batch is out.
    pub fn add_recent(&mut self, prints: impl Iterator<Item = u64>) {
        self.recent.age_at(RECENT_IDS);
        prints.for_each(|print| self.recent.young.insert(print));
    }

    pub fn add_read(&mut self, print: u64) {
        self.read.age_at(READ_IDS);
        self.read.young.insert(print);
    }

    #[inline]
    pub fn catch_up(&mut self, newer: &Self) {
        for (ours, theirs) in [(&mut self.recent, &newer.recent), (&mut self.read, &newer.read)] {
            ours.young.catch_up(&theirs.young);
            ours.old.catch_up(&theirs.old);
        }
    }
}

/// A set that forgets its older half all at once, and so needs no order.
#[derive(Clone, Default)]
struct Generations {
    young: Table,
    old: Table,
}

impl Generations {
    fn contains(&self, print: u64) -> bool {
        [&self.young, &self.old].iter().any(|set| set.find(print, |word| word == print).is_some())
    }

    fn age_at(&mut self, len: usize) {
        if self.young.len() >= len {
            // Cloned, since its list of writes is against the young table and not the old one.
            self.old = mem::take(&mut self.young).clone();
        }
    }
}
