//! Stretches of an answer, kept in arenas from one snapshot to the next.

use std::mem;
use std::ops::Range;

use bytes::Bytes;
use memchr::memmem::rfind;

use super::walk::{Step, Stretch, Walk};
use crate::tree::{NONE, Slot, position};
use crate::wire::pieces::HOVERED;
use crate::wire::{Sink, arena, unescape};

/// How many runs an answer is cut into. More make an edit cheaper to follow, but hyper writes at
/// most 64 slices in one system call, and edits split runs further.
const RUNS: usize = 24;
/// Below this, a slice costs the kernel more than joining it again costs us.
const LEAST_RUN_BYTES: usize = 8 << 10;
/// A reader that is stuck pins the runs that have changed since, so they are kept small.
const MOST_RUN_BYTES: usize = 64 << 10;

/// A run's place in [`Runs::by_number`].
type Number = u32;
const NO_RUN: Number = Number::MAX;

/// The bytes of some consecutive steps. They hold for as long as none of their nodes is written,
/// wherever in the answer they then turn up.
struct Run {
    escaped: Bytes,
    /// Made when the tool first asks.
    plain: Option<Bytes>,
    first: Step,
    next: Step,
    /// Whether an element in it has a `visible` flag, whose sending depends on its ancestors.
    has_flags: bool,
    /// For each step: the element that it starts, if any, and where its bytes end.
    slots: Box<[Slot]>,
    ends: Box<[u32]>,
    /// The last join that used it.
    joined: u64,
}

impl Run {
    /// Which step starts `slot`, and where its bytes are.
    fn find(&self, slot: Slot) -> Option<(usize, Range<usize>)> {
        let at = position(&self.slots, slot).filter(|_| slot != NONE)?;
        let from = self.ends[..at].last().copied().unwrap_or(0);
        Some((at, from as usize..self.ends[at] as usize))
    }
}

/// A run that is being made. Writing it here and copying it whole is faster than measuring each
/// step first, which an arena of the right size would need.
#[derive(Default)]
struct Draft {
    /// At least `len` long. Small writes are fastest to a slice, whose end stays in a register.
    bytes: Vec<u8>,
    len: usize,
    slots: Vec<Slot>,
    ends: Vec<u32>,
}

impl Draft {
    fn clear(&mut self) {
        self.len = 0;
        self.slots.clear();
        self.ends.clear();
    }

    /// Adds a step, unless it is not the first and would take the run past `most_bytes`.
    #[inline(always)]
    fn add(&mut self, stretch: &Stretch<'_>, slot: Slot, most_bytes: usize) -> bool {
        let most = self.len + stretch.most_len();
        if most > most_bytes && self.len > 0 {
            return false;
        }
        if most > self.bytes.len() {
            self.bytes.resize(most.max(2 * self.len), 0);
        }
        let mut room = &mut self.bytes[self.len..most];
        stretch.write(&mut room);
        self.len = most - room.len();
        self.slots.push(slot);
        self.ends.push(self.len as u32);
        true
    }
}

#[derive(Default)]
pub(super) struct Runs {
    by_number: Vec<Option<Run>>,
    unused: Vec<Number>,
    /// The answer, as of the last join.
    order: Vec<Number>,
    /// By slot: the runs that hold an element's start and its end.
    holders: Vec<[Number; 2]>,
    /// How many runs there were when all were last made anew.
    fresh: usize,
    joins: u64,
    is_whole: bool,
}

impl Runs {
    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    /// Whether nothing was forgotten since the last join.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// Drops the runs that hold any of an element.
    #[inline]
    pub fn forget(&mut self, slot: Slot) {
        if let Some(holders) = self.holders.get_mut(slot as usize) {
            mem::replace(holders, [NO_RUN; 2]).into_iter().for_each(|run| self.drop_run(run));
        }
    }

    /// Writes an element anew, between copies of its neighbours' bytes. That is far cheaper than
    /// joining them again, and is right as long as no element has moved.
    pub fn mend(&mut self, walk: &Walk<'_>, slot: Slot) {
        if self.splice(walk, slot).is_none() {
            self.forget(slot);
        }
    }

    fn splice(&mut self, walk: &Walk<'_>, slot: Slot) -> Option<()> {
        let [number, _] = *self.holders.get(slot as usize)?;
        let run = self.by_number.get_mut(number as usize)?.as_mut()?;
        let (at, old) = run.find(slot)?;
        let (node, depth) = (walk.tree.node(slot), walk.tree.lineage(slot).count() as u32);
        let (stretch, _) = walk.take(Step { slot, is_end: false, depth }, node)?;
        let len = run.escaped.len() - old.len() + stretch.len();
        if len > 2 * MOST_RUN_BYTES {
            return None;
        }
        let growth = len.wrapping_sub(run.escaped.len()) as u32;
        run.ends[at..].iter_mut().for_each(|end| *end = end.wrapping_add(growth));
        run.escaped = arena::fill(len, |out| {
            out.extend_from_slice_copy(&run.escaped[..old.start]);
            stretch.write(out);
            out.extend_from_slice_copy(&run.escaped[old.end..]);
        });
        run.plain = None;
        run.has_flags |= node.visible.is_some();
        Some(())
    }

    pub fn forget_those_with_flags(&mut self) {
        self.drop_runs(|run| run.has_flags);
    }

    #[inline]
    fn drop_run(&mut self, number: Number) {
        if let Some(run @ Some(_)) = self.by_number.get_mut(number as usize) {
            *run = None;
            self.unused.push(number);
            self.is_whole = false;
        }
    }

    fn drop_runs(&mut self, is_stale: impl Fn(&Run) -> bool) {
        for number in 0..self.by_number.len() {
            if self.by_number[number].as_ref().is_some_and(&is_stale) {
                self.drop_run(number as Number);
            }
        }
    }

    /// Follows the answer from its root, over the runs that still hold, and fills the gaps with
    /// new ones. `None` if an element is too deep.
    pub fn join(&mut self, walk: &Walk<'_>) -> Option<()> {
        let estimate = walk.estimate();
        let target = (estimate / RUNS).clamp(LEAST_RUN_BYTES, MOST_RUN_BYTES);
        if self.order.len() > 8 + self.fresh.max(estimate / target) * 3 / 2 {
            self.drop_runs(|_| true);
        }
        // A run that is made again may grow, so that typing does not keep splitting slivers off.
        let is_fresh = self.unused.len() == self.by_number.len();
        let most_bytes = if is_fresh { arena::snug(target) } else { target * 3 / 2 };

        self.holders.resize(walk.tree.head.slots, [NO_RUN; 2]);
        self.order.clear();
        self.joins += 1;
        let mut draft = Draft::default();
        let mut step = walk.first();
        while step.slot != NONE {
            let number = match self.starting_at(step) {
                Some(number) => number,
                None => self.make(walk, step, most_bytes, &mut draft)?,
            };
            let run = self.by_number[number as usize].as_mut()?;
            run.joined = self.joins;
            step = run.next;
            self.order.push(number);
        }
        let joins = self.joins;
        self.drop_runs(|run| run.joined != joins);
        if is_fresh {
            self.fresh = self.order.len();
        }
        self.is_whole = true;
        Some(())
    }

    #[inline]
    fn starting_at(&self, step: Step) -> Option<Number> {
        let number = self.holders[step.slot as usize][usize::from(step.is_end)];
        let run = self.by_number.get(number as usize)?.as_ref()?;
        (run.first == step).then_some(number)
    }

    /// Makes a run from `first` up to the next run that holds, or up to `most_bytes`.
    fn make(
        &mut self,
        walk: &Walk<'_>,
        first: Step,
        most_bytes: usize,
        draft: &mut Draft,
    ) -> Option<Number> {
        let number = self.unused.pop().unwrap_or_else(|| {
            self.by_number.push(None);
            (self.by_number.len() - 1) as Number
        });
        draft.clear();
        let (mut step, mut has_flags) = (first, false);
        let may_meet_one = self.unused.len() + 1 < self.by_number.len();
        loop {
            let node = walk.tree.node(step.slot);
            let (stretch, next) = walk.take(step, node)?;
            if !draft.add(&stretch, if step.is_end { NONE } else { step.slot }, most_bytes) {
                break;
            }
            has_flags |= node.visible.is_some();
            self.holders[step.slot as usize][usize::from(step.is_end)] = number;
            step = next;
            if step.slot == NONE || (may_meet_one && self.starting_at(step).is_some()) {
                break;
            }
        }
        let escaped = arena::fill(draft.len, |out| out.put(&draft.bytes[..draft.len]));
        let (slots, ends) = (draft.slots[..].into(), draft.ends[..].into());
        let run =
            Run { escaped, plain: None, first, next: step, has_flags, slots, ends, joined: 0 };
        self.by_number[number as usize] = Some(run);
        Some(number)
    }

    fn in_order(&self) -> impl ExactSizeIterator<Item = &Run> {
        self.order
            .iter()
            .map(|&number| self.by_number[number as usize].as_ref().expect("just joined"))
    }

    pub fn escaped(&self) -> impl ExactSizeIterator<Item = &Bytes> {
        self.in_order().map(|run| &run.escaped)
    }

    pub fn plain(&mut self) -> impl Iterator<Item = Bytes> {
        for run in self.by_number.iter_mut().flatten().filter(|run| run.plain.is_none()) {
            let mut plain = Vec::new();
            unescape(&run.escaped, &mut plain);
            run.plain = Some(plain.into());
        }
        self.in_order().filter_map(|run| run.plain.clone())
    }

    /// The escaped bytes, less the mark on `hovered`.
    pub fn without_hover(&self, hovered: Slot) -> impl Iterator<Item = &[u8]> {
        self.in_order().flat_map(move |run| {
            let mark =
                |(_, step): (_, Range<usize>)| rfind(&run.escaped[..step.end], HOVERED.bytes);
            match run.find(hovered).and_then(mark) {
                Some(at) => [&run.escaped[..at], &run.escaped[at + HOVERED.bytes.len()..]],
                None => [&run.escaped[..], &[]],
            }
        })
    }
}
