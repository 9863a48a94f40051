//! What the report keeps of its inputs: numbers, and how often each came.

use std::collections::{BTreeMap, VecDeque};

use ambient_engine::Limits;
use ambient_engine::sizes::Sizes;
use serde::Serialize;

/// With fewer values than this, the 99th percentile is just the largest.
pub const ENOUGH: usize = 100;

/// A thing that a limits file bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Quantity {
    Elements,
    Depth,
    ElementBytes,
    AnswerBytes,
    KeptIds,
}

impl Quantity {
    pub const ALL: [Self; 5] =
        [Self::Elements, Self::Depth, Self::ElementBytes, Self::AnswerBytes, Self::KeptIds];
    /// Those that one answer shows.
    pub const OF_ANSWERS: [Self; 4] =
        [Self::Elements, Self::Depth, Self::ElementBytes, Self::AnswerBytes];

    /// Its name in a limits file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Elements => "elements",
            Self::Depth => "depth",
            Self::ElementBytes => "element_bytes",
            Self::AnswerBytes => "answer_bytes",
            Self::KeptIds => "kept_ids",
        }
    }

    pub fn of(self, mut limits: Limits) -> usize {
        *self.field(&mut limits)
    }

    /// `limits` with this quantity's bound changed.
    pub fn set(self, mut limits: Limits, bound: usize) -> Limits {
        *self.field(&mut limits) = bound;
        limits
    }

    fn field(self, limits: &mut Limits) -> &mut usize {
        match self {
            Self::Elements => &mut limits.elements,
            Self::Depth => &mut limits.depth,
            Self::ElementBytes => &mut limits.element_bytes,
            Self::AnswerBytes => &mut limits.answer_bytes,
            Self::KeptIds => &mut limits.kept_ids,
        }
    }
}

/// How often each value came. It is exact, and grows only with the number of distinct values.
#[derive(Clone, Default)]
pub struct Distribution {
    times: BTreeMap<usize, u64>,
    count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    pub p50: usize,
    pub p99: usize,
    pub max: usize,
}

impl Distribution {
    pub fn add(&mut self, value: usize, times: u64) {
        // Counts come from files, so they may be anything.
        let times = times.min(u64::MAX - self.count);
        if times > 0 {
            *self.times.entry(value).or_default() += times;
            self.count += times;
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// Percentiles by nearest rank, so each is a value that really came.
    pub fn spread(&self) -> Option<Spread> {
        let percentile = |percent: u128| {
            let rank = (u128::from(self.count) * percent).div_ceil(100);
            let mut seen = 0;
            self.times.iter().find_map(|(value, times)| {
                seen += u128::from(*times);
                (seen >= rank).then_some(*value)
            })
        };
        Some(Spread { p50: percentile(50)?, p99: percentile(99)?, max: percentile(100)? })
    }

    /// The share of values, from 0 to 1, that a bound would cut.
    pub fn share_above(&self, bound: usize) -> Option<f64> {
        let above: u64 = self.times.range(bound..).filter(|(v, _)| **v > bound).map(|e| e.1).sum();
        (self.count > 0).then(|| above as f64 / self.count as f64)
    }

    /// Each distinct value, in order, with the share of values above it.
    pub fn survival(&self) -> impl Iterator<Item = (usize, f64)> {
        let mut above = self.count;
        self.times.iter().map(move |(value, times)| {
            above -= times;
            (*value, above as f64 / self.count as f64)
        })
    }

    fn absorb(&mut self, other: Self) {
        other.times.into_iter().for_each(|(value, times)| self.add(value, times));
    }
}

/// The figures of one file, or of many.
#[derive(Clone, Default)]
pub struct Figures {
    /// A row for each answer, in the order of [`Quantity::OF_ANSWERS`]. Distributions alone could
    /// not say how many answers several bounds cut together.
    answers: Vec<[usize; 4]>,
    /// How many answers their provider had cut already.
    pub already_cut: u64,
    /// At each sample or edit, how many ids had left within the hold time.
    pub departures: Distribution,
    pub lifetimes_ms: Distribution,
    pub answers_per_s: Distribution,
    pub bytes_per_s: Distribution,
}

/// What the report shows of [`Figures`]. A quantity with no data is `null`.
#[derive(Serialize)]
pub struct Summary {
    pub answers: usize,
    #[serde(flatten)]
    pub spreads: BTreeMap<Quantity, Option<Spread>>,
    /// How many samples and edits `kept_ids` was counted at.
    pub moments: u64,
    pub id_lifetime_ms: Option<Spread>,
    pub answers_per_s: Option<Spread>,
    pub bytes_per_s: Option<Spread>,
}

impl Figures {
    pub fn add(&mut self, sizes: &Sizes) {
        self.answers.push([sizes.elements, sizes.depth, sizes.element_bytes, sizes.answer_bytes]);
        self.already_cut += u64::from(sizes.cut > 0);
    }

    /// Whether there are too few values for a 99th percentile of their own.
    pub fn is_small(&self) -> bool {
        self.answers.len() < ENOUGH && self.departures.count() < ENOUGH as u64
    }

    pub fn is_empty(&self) -> bool {
        self.answers.is_empty() && self.departures.count() == 0
    }

    pub fn distribution(&self, quantity: Quantity) -> Distribution {
        let Some(column) = Quantity::OF_ANSWERS.iter().position(|q| *q == quantity) else {
            return self.departures.clone();
        };
        let mut distribution = Distribution::default();
        self.answers.iter().for_each(|row| distribution.add(row[column], 1));
        distribution
    }

    /// The share of answers that any of `limits` would cut.
    pub fn share_cut(&self, limits: Limits) -> Option<f64> {
        let bounds = Quantity::OF_ANSWERS.map(|quantity| quantity.of(limits));
        let cut = self.answers.iter().filter(|row| row.iter().zip(&bounds).any(|(v, b)| v > b));
        (!self.answers.is_empty()).then(|| cut.count() as f64 / self.answers.len() as f64)
    }

    pub fn summary(&self) -> Summary {
        Summary {
            answers: self.answers.len(),
            spreads: Quantity::ALL.map(|q| (q, self.distribution(q).spread())).into(),
            moments: self.departures.count(),
            id_lifetime_ms: self.lifetimes_ms.spread(),
            answers_per_s: self.answers_per_s.spread(),
            bytes_per_s: self.bytes_per_s.spread(),
        }
    }

    pub fn absorb(&mut self, mut other: Self) {
        // Taking the longer list saves a copy of it.
        if other.answers.len() > self.answers.len() {
            std::mem::swap(&mut self.answers, &mut other.answers);
        }
        self.answers.append(&mut other.answers);
        self.already_cut += other.already_cut;
        self.departures.absorb(other.departures);
        self.lifetimes_ms.absorb(other.lifetimes_ms);
        self.answers_per_s.absorb(other.answers_per_s);
        self.bytes_per_s.absorb(other.bytes_per_s);
    }
}

/// Counts the ids that left within the hold time: those that a provider must keep alive if a host
/// may ask about any id that long after it read it.
pub struct Departures {
    hold_ms: u64,
    recent: VecDeque<(u64, u32)>,
    total: u64,
    now_ms: u64,
}

impl Departures {
    pub fn new(hold_ms: u64) -> Self {
        Self { hold_ms, recent: VecDeque::new(), total: 0, now_ms: 0 }
    }

    /// Notes that `left` ids left at `at_ms`, and gives the count then. A clock that goes back
    /// means that another recording starts.
    pub fn at(&mut self, at_ms: u64, left: usize) -> usize {
        if at_ms < self.now_ms {
            *self = Self::new(self.hold_ms);
        }
        self.now_ms = at_ms;
        if left > 0 {
            let left = u32::try_from(left).unwrap_or(u32::MAX);
            self.recent.push_back((at_ms, left));
            self.total += u64::from(left);
        }
        while let Some((_, old)) = self.recent.pop_front_if(|old| at_ms - old.0 > self.hold_ms) {
            self.total -= u64::from(old);
        }
        usize::try_from(self.total).unwrap_or(usize::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank_and_a_bound_cuts_only_what_is_above_it() {
        let mut distribution = Distribution::default();
        assert_eq!(distribution.spread(), None);
        (1..=200).for_each(|value| distribution.add(value, 1));
        assert_eq!(distribution.spread(), Some(Spread { p50: 100, p99: 198, max: 200 }));
        assert_eq!(distribution.share_above(150), Some(0.25));
        assert_eq!(distribution.share_above(200), Some(0.0));
    }

    #[test]
    fn departures_count_for_the_hold_time_and_within_one_recording() {
        let mut departures = Departures::new(1_000);
        let counts = [(0, 5), (1_000, 2), (1_001, 0), (0, 1)].map(|(at, n)| departures.at(at, n));
        assert_eq!(counts, [5, 7, 2, 1]);
    }
}
