//! The hash table that snapshots are made of.

use std::mem;

use super::paged::Paged;

/// A set of nonzero words in a [`Paged`] array, by linear probing. A word's high half is its hash.
/// A published table is never written, so looking in it takes no lock.
#[derive(Clone, Default)]
pub(super) struct Table {
    words: Paged<u64>,
    /// One less than the capacity, which is a power of two.
    mask: u32,
    len: usize,
}

fn hash_of(word: u64) -> u32 {
    (word >> 32) as u32
}

impl Table {
    pub fn len(&self) -> usize {
        self.len
    }

    /// The first word that has the high half of `like`, and that `accept` takes.
    #[inline(always)]
    pub fn find(&self, like: u64, accept: impl Fn(u64) -> bool) -> Option<u64> {
        let at = self.probe(like, |word| hash_of(word) == hash_of(like) && accept(word));
        Some(*self.words.get(at)).filter(|&word| word != 0)
    }

    /// Where the search for `like` meets a word that `accept` takes, or else an empty place.
    #[inline(always)]
    fn probe(&self, like: u64, accept: impl Fn(u64) -> bool) -> u32 {
        let mut at = hash_of(like) & self.mask;
        loop {
            let word = *self.words.get(at);
            if word == 0 || accept(word) {
                return at;
            }
            at = (at + 1) & self.mask;
        }
    }

    pub fn insert(&mut self, word: u64) {
        if (self.len + 1) * 3 > self.mask as usize * 2 {
            self.grow();
        }
        let at = self.probe(word, |other| other == word);
        self.len += usize::from(mem::replace(self.words.get_mut(at, 0), word) == 0);
    }

    #[cold]
    fn grow(&mut self) {
        let mask = (self.mask * 2 + 1).max(31);
        let old = mem::replace(self, Self { mask, ..Self::default() });
        for word in (0..=old.mask).map(|at| *old.words.get(at)).filter(|&word| word != 0) {
            self.insert(word);
        }
    }

    /// Removes a word that is there. Later words move back into the gap, so that churn leaves no
    /// tombstones to slow lookups down.
    pub fn remove(&mut self, word: u64) {
        let mut gap = self.probe(word, |other| other == word);
        let mut at = gap;
        loop {
            at = (at + 1) & self.mask;
            let later = *self.words.get(at);
            if later == 0 {
                break;
            }
            if at.wrapping_sub(hash_of(later)) & self.mask >= at.wrapping_sub(gap) & self.mask {
                *self.words.get_mut(gap, 0) = later;
                gap = at;
            }
        }
        *self.words.get_mut(gap, 0) = 0;
        self.len -= 1;
    }

    #[inline(always)]
    pub fn catch_up(&mut self, newer: &Self) {
        self.words.catch_up(&newer.words, 0);
        (self.mask, self.len) = (newer.mask, newer.len);
    }
}
