//! What a snapshot holds.

use std::hash::{BuildHasher, Hasher};
use std::iter;

use triomphe::Arc;

use super::departed::Departed;
use super::frames::Frames;
use super::paged::Paged;
use super::table::Table;
use crate::model::{Caption, Placement, Settings};
use crate::wire::Encoded;

/// An element's place in a snapshot's arrays. It keeps it for as long as its id is known.
pub(crate) type Slot = u32;
/// No element. Slot 0 is never used.
pub(crate) const NONE: Slot = 0;

/// One state of the app's whole tree, uncut. Once published it is well formed and never changes.
#[derive(Clone, Default)]
pub(crate) struct Tree {
    pub head: Head,
    pub display: Option<Arc<Caption>>,
    pub(super) nodes: Paged<Node>,
    /// For each known id, its hash and its slot in one word.
    pub(super) index: Table,
    /// Not foldhash's `fast`: under a rare seed it bunches numbered ids into runs of hundreds.
    hasher: foldhash::quality::SeedableRandomState,
    pub(super) placements: Paged<Option<Arc<Placement>>>,
    pub(super) frames: Frames,
    pub(super) departed: Departed,
}

/// What is true of a tree as a whole.
#[derive(Clone, Copy, Default)]
pub(crate) struct Head {
    pub root: Slot,
    /// The innermost focused element. Never the root, which is not marked.
    pub focus: Slot,
    pub hover: Slot,
    pub sensitive: bool,
    /// How many elements are in the tree.
    pub elements: usize,
    /// The sum of [`Encoded::rough_len`] over them and the kept ids.
    pub own_bytes: usize,
    /// One more than the highest slot ever used.
    pub slots: usize,
    /// Counts batches.
    pub stamp: u64,
    /// Moves when the uncut answer changes, hover aside.
    pub revision: u64,
    /// Moves when the order, nesting or selection of elements changes.
    pub shape: u64,
    /// Moves when an untouched element may have come to inherit another visibility.
    pub inheritance: u64,
}

/// One element. Its links are slots, so changing one element touches no ancestor, and no walk or
/// drop recurses.
#[derive(Clone, Default)]
pub(crate) struct Node {
    /// `None` in a free slot.
    pub own: Option<Encoded>,
    /// The batch that last wrote it.
    pub stamp: u64,
    /// Once it has left the tree, its last parent.
    pub parent: Slot,
    pub first_child: Slot,
    pub next_sibling: Slot,
    pub visible: Option<bool>,
    pub selected: bool,
    pub in_tree: bool,
}

impl Node {
    #[inline]
    pub fn own(&self) -> &Encoded {
        self.own.as_ref().expect("no link leads to a free slot")
    }

    #[inline]
    pub(super) fn has_id(&self, id: &str) -> bool {
        self.own.as_ref().is_some_and(|own| own.id_bytes() == id.as_bytes())
    }
}

impl Tree {
    #[inline]
    pub fn node(&self, slot: Slot) -> &Node {
        self.nodes.get(slot)
    }

    /// Every write to a node goes through here, which is how readers learn what is stale.
    #[inline(always)]
    pub(super) fn node_mut(&mut self, slot: Slot) -> &mut Node {
        let node = self.nodes.get_mut(slot, self.head.stamp);
        node.stamp = self.head.stamp;
        node
    }

    /// The slot of an id that is in the tree or kept.
    #[inline]
    pub(super) fn find(&self, id: &str) -> Option<Slot> {
        let like = self.index_word(id.as_bytes(), NONE);
        self.index.find(like, |word| self.node(word as Slot).has_id(id)).map(|word| word as Slot)
    }

    #[inline]
    pub(super) fn index_word(&self, id: &[u8], slot: Slot) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(id);
        hasher.finish() & !u64::from(Slot::MAX) | u64::from(slot)
    }

    /// `slot`, its parent, and so on up to the root.
    pub fn lineage(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        self.follow(slot, |node| node.parent)
    }

    /// `slot` and the siblings after it.
    pub fn siblings(&self, slot: Slot) -> impl Iterator<Item = Slot> {
        self.follow(slot, |node| node.next_sibling)
    }

    fn follow(&self, from: Slot, link: impl Fn(&Node) -> Slot) -> impl Iterator<Item = Slot> {
        let some = |slot: Slot| (slot != NONE).then_some(slot);
        iter::successors(some(from), move |&slot| some(link(self.node(slot))))
    }

    /// The root, and the focus path under it.
    pub fn focus_path(&self) -> Vec<Slot> {
        let mut path: Vec<_> = self.lineage(self.head.focus).collect();
        if path.is_empty() {
            path.push(self.head.root);
        }
        path.reverse();
        path
    }

    /// Whether `slot` is visible: the nearest flag among its first `most` ancestors wins.
    pub(super) fn is_visible(&self, slot: Slot, most: usize) -> bool {
        self.lineage(slot).take(most).find_map(|slot| self.node(slot).visible).unwrap_or(true)
    }

    /// The `visible` that is sent for a node within `depth` of the root.
    #[inline]
    pub fn sent_visibility(&self, node: &Node, depth: usize) -> Option<bool> {
        node.visible.filter(|&visible| visible != self.is_visible(node.parent, depth))
    }

    /// The slots that batches after `stamp` wrote.
    pub fn written_since(&self, stamp: u64) -> impl Iterator<Item = Slot> {
        self.nodes
            .written_since(stamp)
            .filter(move |(_, node)| node.stamp > stamp)
            .map(|(slot, _)| slot)
    }

    /// Whether `holds` is true of any slot that the open batch has written.
    #[inline]
    pub(super) fn any_written(&self, holds: impl Fn(Slot) -> bool) -> bool {
        match self.nodes.written() {
            // The list is quicker, but may name one slot many times.
            Some(slots) if slots.len() <= 4 => slots.iter().copied().any(holds),
            _ => self.written_since(self.head.stamp - 1).any(holds),
        }
    }

    /// Whether a bare root is served in its place, as its mark can't be sent.
    pub fn is_withheld(&self, settings: &Settings) -> bool {
        self.head.sensitive && settings.pinned
    }

    /// Makes this equal to `newer`, which is one batch ahead of it.
    #[inline]
    pub(super) fn catch_up(&mut self, newer: &Self) {
        self.head = newer.head;
        if self.display.as_ref().map(Arc::as_ptr) != newer.display.as_ref().map(Arc::as_ptr) {
            self.display.clone_from(&newer.display);
        }
        self.nodes.catch_up(&newer.nodes, newer.head.stamp);
        self.index.catch_up(&newer.index);
        self.placements.catch_up(&newer.placements, 0);
        self.frames.catch_up(&newer.frames);
        self.departed.catch_up(&newer.departed);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use foldhash::SharedSeed;
    use foldhash::quality::SeedableRandomState;

    use super::*;

    #[test]
    fn numbered_ids_spread_over_the_index_under_seeds_that_bunch_a_weaker_hash() {
        // With foldhash's `fast`, these take from 54 to 73 probes an id.
        for seed in [42_436, 159_888, 160_196] {
            let hasher = SeedableRandomState::with_seed(seed, SharedSeed::global_fixed());
            let tree = Tree { hasher, ..Tree::default() };
            let (mut taken, mut probes) = (BTreeSet::new(), 0);
            for number in 0..2_000 {
                let home = tree.index_word(format!("paragraph-{number}").as_bytes(), NONE) >> 32;
                probes += 1 + (home..).take_while(|at| !taken.insert(at % 4_096)).count();
            }
            assert!(probes < 2 * 2_000, "{probes} probes under seed {seed}");
        }
    }
}
