//! How an operation is timed.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// Something to measure. Only [`run`](Self::run) is timed.
pub trait Operation {
    /// How many steps one run takes. A step too short for the clock is run in batches.
    fn steps(&self) -> usize {
        1
    }

    /// Gets ready for the next run.
    fn prepare(&mut self) -> Result<()> {
        Ok(())
    }

    /// Does the work.
    fn run(&mut self) -> Result<()>;

    /// A quick check of the last run's result, made after every run.
    fn check(&mut self) -> Result<()> {
        Ok(())
    }

    /// A full check of the last run's result, made once.
    fn verify(&mut self) -> Result<()>;
}

/// Prepares, runs and checks once, and gives the time of the whole run.
pub fn time(operation: &mut dyn Operation) -> Result<Duration> {
    operation.prepare()?;
    let started = Instant::now();
    measured_part(operation)?;
    let took = started.elapsed();
    operation.check()?;
    Ok(took)
}

/// Callgrind and the flame graphs pick out the measured work by this function's name.
#[inline(never)]
fn measured_part(operation: &mut dyn Operation) -> Result<()> {
    // A tail call would take this frame off the stack.
    std::hint::black_box(operation.run())
}

/// How long contestants are measured for.
#[derive(Clone, Copy)]
pub struct Effort {
    /// How many turns each contestant gets.
    pub rounds: usize,
    /// How long a turn lasts, if its two least runs take less.
    pub turn: Duration,
}

/// The time of one step of each operation, measured [`in_turns`].
pub fn race(operations: &mut [Box<dyn Operation>], effort: Effort) -> Result<Vec<Samples>> {
    let times = in_turns(operations, effort.rounds, |runs, spent| runs < 2 || spent < effort.turn)?;
    let each = times.into_iter().zip(operations).map(|(runs, operation)| {
        runs.iter().map(|run| run.as_secs_f64() / operation.steps() as f64).collect()
    });
    Ok(each.collect())
}

/// Times the operations' runs in turns, so that a slow spell of the machine falls on all of them,
/// and then verifies each. `goes_on` is given a turn's runs and its time so far.
pub fn in_turns(
    operations: &mut [Box<dyn Operation>],
    rounds: usize,
    goes_on: impl Fn(usize, Duration) -> bool,
) -> Result<Vec<Vec<Duration>>> {
    let mut times = vec![Vec::new(); operations.len()];
    for round in 0..rounds {
        for turn in 0..operations.len() {
            let index = (round + turn) % operations.len();
            let operation = operations[index].as_mut();
            // Not kept: it refills the caches that the last contestant emptied.
            time(operation)?;
            let (started, before) = (Instant::now(), times[index].len());
            while goes_on(times[index].len() - before, started.elapsed()) {
                times[index].push(time(operation)?);
            }
        }
    }
    operations.iter_mut().try_for_each(|operation| operation.verify())?;
    Ok(times)
}

/// How long each of some calls on a schedule took, from when it was due to its end. A slow call
/// thus counts against every call that it held up, and not only against itself.
#[derive(Default)]
pub struct Latencies {
    /// On the clock, which also counts the machine's stalls between calls.
    pub whole: Vec<Duration>,
    /// The call's own time, and its wait for earlier calls.
    pub from_calls: Vec<Duration>,
}

/// Calls `step` at a steady rate.
pub fn on_schedule(
    interval: Duration,
    calls: usize,
    mut step: impl FnMut(usize) -> Result<()>,
) -> Result<Latencies> {
    let mut times = vec![[Duration::MAX; 2]; calls];
    let mut due = Instant::now();
    for (call, time) in times.iter_mut().enumerate() {
        due += interval;
        // A sleep would overshoot by more than a call takes.
        let mut started = Instant::now();
        while started < due {
            started = Instant::now();
        }
        step(call)?;
        let ended = Instant::now();
        *time = [ended - due, ended - started];
    }
    let (whole, own): (_, Vec<_>) = times.into_iter().map(|[whole, own]| (whole, own)).unzip();
    Ok(Latencies { whole, from_calls: queued(interval, &own) })
}

/// The latencies of calls that are due every `interval`, take these times, and wait their turn.
pub fn queued(interval: Duration, own: &[Duration]) -> Vec<Duration> {
    let next = |last: &mut Duration, own: &Duration| {
        *last = last.saturating_sub(interval) + *own;
        Some(*last)
    };
    own.iter().scan(Duration::ZERO, next).collect()
}

/// Does `work` while a thread on the first core calls `rival` in a loop. Gives what the work gave,
/// and how many calls the rival made.
pub fn beside<T>(
    mut rival: impl FnMut() -> Result<()> + Send,
    work: impl FnOnce() -> T,
) -> Result<(T, usize)> {
    let done = &AtomicBool::new(false);
    let (started, has_started) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let rival = scope.spawn(move || {
            Cores::First.pin()?;
            rival()?;
            drop(started);
            (1..)
                .take_while(|_| !done.load(Relaxed))
                .try_fold(0, |_, calls| rival().map(|()| calls))
        });
        // Nothing is sent: the sender is dropped after the first call, or if that fails.
        _ = has_started.recv();
        let outcome = work();
        done.store(true, Relaxed);
        Ok((outcome, rival.join().unwrap_or_else(|panic| resume_unwind(panic))?))
    })
}

/// An operation that meets a machine which has been idle, as a real host's read does.
pub struct AfterIdling(pub Box<dyn Operation>, pub Duration);

impl Operation for AfterIdling {
    fn prepare(&mut self) -> Result<()> {
        self.0.prepare().map(|()| thread::sleep(self.1))
    }

    fn run(&mut self) -> Result<()> {
        self.0.run()
    }

    fn check(&mut self) -> Result<()> {
        self.0.check()
    }

    fn verify(&mut self) -> Result<()> {
        self.0.verify()
    }
}

/// Runs an operation a few times, so that what it allocates or encodes only once is behind it.
pub fn warm(operation: &mut dyn Operation) -> Result<()> {
    (0..3).try_for_each(|_| operation.prepare().and_then(|()| operation.run()))
}

/// Times in seconds, sorted.
pub struct Samples(Vec<f64>);

impl Samples {
    /// The least sample that this share of them does not exceed; NaN if there are none.
    pub fn quantile(&self, share: f64) -> f64 {
        let rank = (share * self.0.len() as f64).ceil() as usize;
        self.0.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
    }

    /// The middle sample.
    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }
}

impl FromIterator<f64> for Samples {
    fn from_iter<T: IntoIterator<Item = f64>>(seconds: T) -> Self {
        let mut seconds = Vec::from_iter(seconds);
        seconds.sort_by(f64::total_cmp);
        Self(seconds)
    }
}

impl FromIterator<Duration> for Samples {
    fn from_iter<T: IntoIterator<Item = Duration>>(times: T) -> Self {
        times.into_iter().map(|time| time.as_secs_f64()).collect()
    }
}

/// Where work runs. On Linux, the threads and processes that it starts inherit this.
#[derive(Clone, Copy)]
pub enum Cores {
    /// Wherever the system puts it.
    Any,
    /// On the last core, which takes fewer interrupts than the first.
    Last,
    /// On the first core.
    First,
}

impl Cores {
    /// Runs `work` on a new thread, so that the caller stays free to use any core.
    pub fn run<T: Send>(self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let pinned = || self.pin().and_then(|()| work());
        let outcome = thread::scope(|scope| scope.spawn(pinned).join());
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Pins the calling thread for good.
    pub fn pin(self) -> Result<()> {
        // Listed once, since a thread that is already pinned sees only its own core.
        static CORES: OnceLock<Vec<core_affinity::CoreId>> = OnceLock::new();
        let cores = CORES.get_or_init(|| core_affinity::get_core_ids().unwrap_or_default());
        let core = match self {
            Self::Any => return Ok(()),
            Self::Last => cores.last(),
            Self::First => cores.first(),
        };
        let core = *core.context("the system does not list its cores")?;
        ensure!(core_affinity::set_for_current(core), "the system refused to pin a thread");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_call_counts_against_those_that_it_holds_up() {
        let own = [1, 35, 1, 1, 1, 1].map(Duration::from_millis);
        let latencies = queued(Duration::from_millis(10), &own);
        assert_eq!(latencies, [1, 35, 26, 17, 8, 1].map(Duration::from_millis));
    }

    #[test]
    fn quantiles_go_by_nearest_rank() {
        let samples: Samples = (1..=1000).rev().map(f64::from).collect();
        assert_eq!([0.5, 0.999, 1.0].map(|share| samples.quantile(share)), [500.0, 999.0, 1000.0]);
    }
}
