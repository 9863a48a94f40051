//! Chooses what to serve of a tree that is over its limits.

use std::collections::BTreeMap;

use super::state::{NONE, Slot, Tree};
use crate::model::{Limit, Settings};
use crate::wire::Encoded;
use crate::wire::pieces::{self, CHILDREN, CUT, FOCUSED, HIDDEN, HOVERED, SELECTED, VISIBLE};

/// The most that an element adds to its own bytes: states, mark, brackets and a comma.
const MOST_OVERHEAD: usize = SELECTED.plain_len
    + FOCUSED.plain_len
    + HIDDEN.plain_len
    + CUT.plain_len
    + CHILDREN.plain_len
    + "]},".len();
/// The most that an answer adds to its elements, a `display` full of escapes included.
const MOST_HEAD: usize = 1_024;

/// Which elements are served, and which of them are marked. It is a pure function of the tree and
/// the limits, so edits and the equal publish give the same answer.
#[derive(PartialEq)]
pub(crate) struct Plan {
    /// By slot.
    fates: Vec<Fate>,
    /// What is served in place of elements that are too deep or too long.
    shortened: BTreeMap<Slot, (Encoded, Limit)>,
    pub has_display: bool,
    counts_bytes: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    LeftOut,
    Served,
    LostChildren(Limit),
}

impl Plan {
    /// `false` means that the tree is surely inside the count and byte limits. Takes no walk.
    pub fn may_be_needed(tree: &Tree, settings: &Settings) -> bool {
        tree.head.elements > settings.limits.elements || Self::may_be_too_long(tree, settings)
    }

    pub fn may_be_too_long(tree: &Tree, settings: &Settings) -> bool {
        let most = MOST_HEAD + tree.head.own_bytes + tree.head.elements * MOST_OVERHEAD;
        most > settings.limits.answer_bytes
    }

    /// `None` if the whole tree fits. Walks the tree.
    pub fn of(tree: &Tree, settings: &Settings) -> Option<Self> {
        Planner::new(tree, settings).plan()
    }

    pub fn serves(&self, slot: Slot) -> bool {
        self.fates[slot as usize] != Fate::LeftOut
    }

    pub fn lost_children(&self, slot: Slot) -> bool {
        matches!(self.fates[slot as usize], Fate::LostChildren(_))
    }

    pub fn shortened(&self, slot: Slot) -> Option<&Encoded> {
        self.shortened.get(&slot).map(|(own, _)| own)
    }

    /// Whether a change to nothing but an element's own bytes could change it.
    pub fn depends_on_bytes(&self) -> bool {
        self.counts_bytes || !self.shortened.is_empty()
    }

    /// Each element that is marked, with the limit that cut it.
    pub(super) fn cuts(&self) -> impl Iterator<Item = (Slot, Limit)> {
        let parents = (0..).zip(&self.fates).filter_map(|(slot, fate)| match fate {
            Fate::LostChildren(limit) => Some((slot, *limit)),
            _ => None,
        });
        parents.chain(self.shortened.iter().map(|(&slot, &(_, limit))| (slot, limit)))
    }
}

/// An element and its depth.
type Placed = (Slot, usize);

struct Planner<'a> {
    tree: &'a Tree,
    settings: &'a Settings,
    focus_path: Vec<Slot>,
    plan: Plan,
    elements_left: usize,
    bytes_left: usize,
}

impl<'a> Planner<'a> {
    fn new(tree: &'a Tree, settings: &'a Settings) -> Self {
        let fates = vec![Fate::LeftOut; tree.head.slots];
        Self {
            tree,
            settings,
            focus_path: tree.focus_path(),
            plan: Plan {
                fates,
                shortened: BTreeMap::new(),
                has_display: true,
                counts_bytes: false,
            },
            elements_left: settings.limits.elements,
            bytes_left: usize::MAX,
        }
    }

    fn plan(mut self) -> Option<Plan> {
        let (tree, limits) = (self.tree, &self.settings.limits);
        let eligible = self.eligible();
        let mut selected = Vec::new();
        for &(slot, depth) in &eligible {
            let (node, levels) = (tree.node(slot), limits.levels_at(depth));
            if node.own().levels() > levels {
                let shallow = node.own().shortened(levels, usize::MAX);
                self.plan.shortened.insert(slot, (shallow, Limit::JsonLevels));
            }
            if node.selected {
                selected.push((slot, depth));
            }
        }
        if Plan::may_be_too_long(tree, self.settings) && self.is_too_long(&eligible) {
            // `display` only describes the tree, so it may not crowd the tree out.
            self.plan.has_display = self.head_len(true) <= limits.answer_bytes / 3;
            self.plan.counts_bytes = true;
            let fixed = self.head_len(self.plan.has_display) + HOVERED.plain_len;
            self.bytes_left = limits.answer_bytes.saturating_sub(fixed);
        } else if eligible.len() == tree.head.elements
            && eligible.len() <= limits.elements
            && self.plan.shortened.is_empty()
        {
            return None;
        }

        self.admit_marked(selected);
        for &element in &eligible {
            if !self.plan.serves(element.0) {
                let cost = self.cost(element);
                if self.elements_left == 0 || cost > self.bytes_left {
                    break;
                }
                self.admit(element.0, cost);
            }
        }
        self.mark_parents(&eligible);
        Some(self.plan)
    }

    /// The elements inside the depth limit, in document order.
    fn eligible(&self) -> Vec<Placed> {
        let mut all = Vec::with_capacity(self.tree.head.elements);
        let mut later = vec![(self.tree.head.root, 1)];
        while let Some((mut slot, mut depth)) = later.pop() {
            while slot != NONE {
                all.push((slot, depth));
                let node = self.tree.node(slot);
                if node.first_child != NONE && depth < self.settings.limits.depth {
                    later.push((node.next_sibling, depth));
                    (slot, depth) = (node.first_child, depth + 1);
                } else {
                    slot = node.next_sibling;
                }
            }
        }
        all
    }

    fn head_len(&self, with_display: bool) -> usize {
        let display = self.tree.display.as_deref().filter(|_| with_display);
        let head = pieces::head(self.settings.protocol(), "", display, self.tree.head.sensitive);
        head.plain_len() + pieces::INSTANCE_LEN + "}".len()
    }

    /// Whether the answer would be past its byte limit if every eligible element were served.
    fn is_too_long(&self, eligible: &[Placed]) -> bool {
        let each = eligible.iter().map(|&(slot, depth)| {
            let node = self.tree.node(slot);
            let is_parent = node.first_child != NONE;
            let is_cut = is_parent && depth == self.settings.limits.depth;
            self.own(slot).plain_len(is_cut)
                + self.states_len((slot, depth))
                + usize::from(slot == self.tree.head.hover) * HOVERED.plain_len
                + usize::from(is_parent && !is_cut) * (CHILDREN.plain_len + "]".len())
                + usize::from(node.next_sibling != NONE)
                + "}".len()
        });
        let mut all = [self.head_len(true)].into_iter().chain(each);
        all.try_fold(self.settings.limits.answer_bytes, usize::checked_sub).is_none()
    }

    fn own(&self, slot: Slot) -> &Encoded {
        self.plan.shortened(slot).unwrap_or_else(|| self.tree.node(slot).own())
    }

    fn states_len(&self, (slot, depth): Placed) -> usize {
        let node = self.tree.node(slot);
        let is_focused = depth > 1 && self.focus_path.get(depth - 1) == Some(&slot);
        let visible = self.tree.sent_visibility(node, depth);
        usize::from(node.selected) * SELECTED.plain_len
            + usize::from(is_focused) * FOCUSED.plain_len
            + visible.map_or(0, |visible| if visible { VISIBLE } else { HIDDEN }.plain_len)
    }

    /// The most that an element adds to its own bytes, whichever of its children are served.
    fn overhead(&self, element: Placed) -> usize {
        let is_parent = self.tree.node(element.0).first_child != NONE;
        self.states_len(element) + "},".len() + usize::from(is_parent) * (CHILDREN.plain_len + 1)
    }

    fn cost(&self, element: Placed) -> usize {
        if !self.plan.counts_bytes {
            return 0;
        }
        let (own, is_parent) = (self.own(element.0), self.tree.node(element.0).first_child != NONE);
        let marked = if is_parent { own.plain_len(true) } else { 0 };
        self.overhead(element) + own.plain_len(false).max(marked)
    }

    /// What an element costs once shortened as far as it goes.
    fn least_cost(&self, element: Placed) -> usize {
        let least = self.own(element.0).least_plain_len(element.1 == 1) + self.overhead(element);
        least.min(self.cost(element))
    }

    fn cost_of(&self, chain: &[Placed]) -> usize {
        chain.iter().map(|&element| self.cost(element)).sum()
    }

    fn least_cost_of(&self, chain: &[Placed]) -> usize {
        chain.iter().map(|&element| self.least_cost(element)).sum()
    }

    fn admit(&mut self, slot: Slot, cost: usize) {
        self.plan.fates[slot as usize] = Fate::Served;
        self.elements_left -= 1;
        self.bytes_left = self.bytes_left.saturating_sub(cost);
    }

    /// Serves the focus path and the selections. The path is sure of its elements and of half of
    /// the bytes, and then takes what the selections leave: a long document can't crowd them out.
    fn admit_marked(&mut self, selected: Vec<Placed>) {
        let (mut path, half) = (self.focus_path_that_fits(), self.bytes_left / 2);
        let held =
            self.cost_of(&path).min(half).max(self.least_cost_of(&path)).min(self.bytes_left);
        path.iter().for_each(|&(slot, _)| self.admit(slot, 0));
        self.bytes_left -= held;

        let mut chain = Vec::new();
        for (slot, depth) in selected {
            chain.clear();
            let lineage = self.tree.lineage(slot).zip((1..=depth).rev());
            chain.extend(lineage.take_while(|&(up, _)| !self.plan.serves(up)));
            if chain.len() <= self.elements_left && self.least_cost_of(&chain) <= self.bytes_left {
                self.admit_chain(&mut chain, self.bytes_left / 2);
            }
        }

        self.elements_left += path.len();
        self.bytes_left += held;
        self.admit_chain(&mut path, half);
    }

    fn focus_path_that_fits(&self) -> Vec<Placed> {
        let most = self.settings.limits.depth.min(self.elements_left);
        let mut least = 0;
        let path = self.focus_path.iter().copied().zip(1..).take(most).take_while(|&element| {
            least += self.least_cost(element);
            element.1 == 1 || least <= self.bytes_left
        });
        path.collect()
    }

    /// Serves all of `chain`. If it does not fit whole, its longest elements are shortened to equal
    /// parts of `share` bytes, so that they leave room for each other and for what follows. A
    /// selection that has room stays whole.
    fn admit_chain(&mut self, chain: &mut [Placed], share: usize) {
        let fits = self.cost_of(chain) <= self.bytes_left;
        let (mut reserved, mut equal_part) = (self.least_cost_of(chain), None);
        chain.sort_by_key(|&element| (self.cost(element), element.1));
        for (at, &element @ (slot, depth)) in chain.iter().enumerate() {
            let (least, mut cost) = (self.least_cost(element), self.cost(element));
            reserved -= least;
            let part = equal_part.unwrap_or(share / (chain.len() - at));
            let room = self.bytes_left.saturating_sub(reserved).max(least);
            let size = part.clamp(least, room);
            let most = if self.tree.node(slot).selected { room } else { size };
            if !fits && cost > most {
                let levels = self.settings.limits.levels_at(depth);
                let overhead = self.overhead(element);
                let own = self.own(slot).shortened(levels, size - overhead);
                (cost, equal_part) = (own.plain_len(true) + overhead, Some(part));
                self.plan.shortened.insert(slot, (own, Limit::AnswerBytes));
            }
            self.admit(slot, cost);
        }
    }

    fn mark_parents(&mut self, eligible: &[Placed]) {
        let full = if self.elements_left == 0 { Limit::Elements } else { Limit::AnswerBytes };
        for &(slot, depth) in eligible {
            let node = self.tree.node(slot);
            if !self.plan.serves(slot) {
                self.plan.shortened.remove(&slot);
                if self.plan.serves(node.parent) {
                    self.plan.fates[node.parent as usize] = Fate::LostChildren(full);
                }
            } else if depth == self.settings.limits.depth && node.first_child != NONE {
                self.plan.fates[slot as usize] = Fate::LostChildren(Limit::Depth);
            }
        }
    }
}
