use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Sizes;
use crate::Error;

/// Turns one provider's answers into [`Sample`]s. It remembers the ids of the last answer, to see
/// how long each lives, and nothing else of any answer.
///
/// ```
/// use std::time::Duration;
/// use ambient_engine::{App, Element, Provider, Role, sizes::Sampler};
///
/// let provider = Provider::builder(App::new("org.example.editor", "Editor", "1.0")).build()?;
/// let mut sampler = Sampler::new();
/// sampler.sample(&provider.snapshot().answer(), Duration::ZERO)?;
///
/// provider.edit(|tree| tree.append("app", Element::new("doc-1", Role::Document)));
/// let sample = sampler.sample(&provider.snapshot().answer(), Duration::from_secs(2))?;
/// assert_eq!((sample.sizes.elements, sample.ids_arrived), (2, 1));
/// // As JSON, this is a line that `ambient limits report` reads.
/// assert!(serde_json::to_string(&sample).unwrap().starts_with(r#"{"format":1,"at_ms":2000,"#));
/// # Ok::<(), ambient_engine::Error>(())
/// ```
#[derive(Default)]
pub struct Sampler {
    alive: HashMap<Box<str>, Life>,
    samples: u64,
    /// The time and bytes of each sample of the last second.
    last_second: VecDeque<(u64, usize)>,
}

struct Life {
    /// Unknown for an id that was there from the first sample.
    arrived_ms: Option<u64>,
    last_sample: u64,
}

/// The figures of one answer in a series. It is all numbers, so it is safe to share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sample {
    /// The version of this form: [`Sample::FORMAT`].
    pub format: u32,
    /// Milliseconds since the recording began.
    pub at_ms: u64,
    /// The answer's own figures.
    #[serde(flatten)]
    pub sizes: Sizes,
    /// How many samples the second up to this one has, this one included.
    pub answers_per_s: usize,
    /// The sum of their answers' bytes.
    pub bytes_per_s: usize,
    /// Ids that the last answer lacked. None arrive in the first.
    pub ids_arrived: usize,
    /// Ids of the last answer that this one lacks.
    pub ids_left: usize,
    /// How long those ids lived, as pairs of milliseconds and a number of ids, shortest first. Ids
    /// of the first answer are of unknown age, and are not here.
    pub lifetimes_ms: Vec<(u64, usize)>,
}

impl Sample {
    /// The version that this engine writes.
    pub const FORMAT: u32 = 1;
}

impl Sampler {
    /// A sampler that has seen nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Measures `answer`, which came `at` this long after the recording began. It takes time in
    /// step with the answer's length.
    ///
    /// # Errors
    ///
    /// As [`Sizes::of_answer`]. The sampler is then as it was.
    pub fn sample(&mut self, answer: &str, at: Duration) -> Result<Sample, Error> {
        let at_ms = u64::try_from(at.as_millis()).unwrap_or(u64::MAX);
        let number = self.samples;
        let arrived_ms = (number > 0).then_some(at_ms);
        let before = self.alive.len();
        let sizes = Sizes::visit(answer, |id| match self.alive.get_mut(id) {
            Some(life) => life.last_sample = number,
            None => _ = self.alive.insert(id.into(), Life { arrived_ms, last_sample: number }),
        })?;
        self.samples += 1;
        let ids_arrived = if number > 0 { self.alive.len() - before } else { 0 };

        let mut ids_left = 0;
        let mut lifetimes = BTreeMap::new();
        for (_, life) in self.alive.extract_if(|_, life| life.last_sample != number) {
            ids_left += 1;
            if let Some(arrived_ms) = life.arrived_ms {
                *lifetimes.entry(at_ms.saturating_sub(arrived_ms)).or_default() += 1;
            }
        }

        while self.last_second.pop_front_if(|old| at_ms.saturating_sub(old.0) >= 1_000).is_some() {}
        self.last_second.push_back((at_ms, sizes.answer_bytes));
        Ok(Sample {
            format: Sample::FORMAT,
            at_ms,
            sizes,
            answers_per_s: self.last_second.len(),
            bytes_per_s: self.last_second.iter().map(|(_, bytes)| bytes).sum(),
            ids_arrived,
            ids_left,
            lifetimes_ms: lifetimes.into_iter().collect(),
        })
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampler").field("samples", &self.samples).finish_non_exhaustive()
    }
}
