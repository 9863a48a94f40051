//! What a set of bounds can cost, measured on this machine.

use std::collections::HashMap;
use std::process::Command;

use ambient_engine::Limits;
use ambient_engine::sizes::Shape;
use anyhow::{Context, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::{Deserialize, Serialize};

/// What one tree costs.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Cost {
    /// Replacing a tree of the same shape in which every id differs.
    pub publish_ms: f64,
    /// A host's first read after that, over loopback, with its parsing.
    pub read_ms: f64,
    /// The growth of the provider's resident memory.
    pub memory_bytes: usize,
    /// The body of the reply, in which the answer is escaped a second time.
    pub wire_bytes: usize,
}

/// The highest of each cost over all the costly shapes. They may come from different shapes.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Worst {
    #[serde(flatten)]
    pub cost: Cost,
    pub publish_shape: &'static str,
    pub read_shape: &'static str,
    pub memory_shape: &'static str,
    pub wire_shape: &'static str,
}

impl Worst {
    fn raise(&mut self, shape: &'static str, cost: Cost) {
        fn raise<T: PartialOrd, S>(most: &mut T, by: &mut S, cost: T, shape: S) {
            if cost > *most {
                (*most, *by) = (cost, shape);
            }
        }
        raise(&mut self.cost.publish_ms, &mut self.publish_shape, cost.publish_ms, shape);
        raise(&mut self.cost.read_ms, &mut self.read_shape, cost.read_ms, shape);
        raise(&mut self.cost.memory_bytes, &mut self.memory_shape, cost.memory_bytes, shape);
        raise(&mut self.cost.wire_bytes, &mut self.wire_shape, cost.wire_bytes, shape);
    }
}

#[derive(Clone, Copy, Serialize)]
pub struct Budget {
    pub publish_ms: f64,
    pub read_ms: f64,
}

impl Budget {
    /// How much of the budget `cost` takes; above 1 is too much.
    pub fn load(self, cost: Cost) -> f64 {
        (cost.publish_ms / self.publish_ms).max(cost.read_ms / self.read_ms)
    }
}

/// A time decides nothing until its shape has been measured this often. Other programs only ever
/// add to a time, so the lowest is kept.
const TRIES: u32 = 2;

/// Measures shapes, each in a process of its own so that its memory is its own.
pub struct Scales {
    /// By shape and kept ids, since the other bounds cost nothing while they cut nothing.
    known: HashMap<(Shape, usize), (Cost, u32)>,
    progress: ProgressBar,
}

impl Scales {
    pub fn new() -> anyhow::Result<Self> {
        let style = ProgressStyle::with_template("measuring {spinner} {pos} trees so far")?;
        Ok(Self { known: HashMap::new(), progress: ProgressBar::no_length().with_style(style) })
    }

    pub fn worst(&mut self, limits: Limits) -> anyhow::Result<Worst> {
        self.worst_of(limits, |_| true)
    }

    /// Of only those shapes whose name is `chosen`.
    pub fn worst_of(
        &mut self,
        limits: Limits,
        chosen: impl Fn(&str) -> bool,
    ) -> anyhow::Result<Worst> {
        let mut shapes = Shape::costliest(&limits);
        shapes.retain(|(name, _)| chosen(name));
        let mut slowest = ["", ""];
        loop {
            let mut worst = Worst::default();
            for (name, shape) in &shapes {
                let tries = if slowest.contains(name) { TRIES } else { 1 };
                worst.raise(name, self.cost(*shape, limits, tries)?);
            }
            if slowest == [worst.publish_shape, worst.read_shape] {
                return Ok(worst);
            }
            slowest = [worst.publish_shape, worst.read_shape];
        }
    }

    /// The cost of `shape`, which must fit `limits`, with as many kept ids as they allow.
    pub fn cost(&mut self, shape: Shape, limits: Limits, tries: u32) -> anyhow::Result<Cost> {
        let (cost, tried) = self.known.entry((shape, limits.kept_ids)).or_default();
        while *tried < tries {
            self.progress.inc(1);
            let mut new = probe(shape, limits)?;
            if *tried > 0 {
                new.publish_ms = new.publish_ms.min(cost.publish_ms);
                new.read_ms = new.read_ms.min(cost.read_ms);
            }
            (*cost, *tried) = (new, *tried + 1);
        }
        Ok(*cost)
    }
}

fn probe(shape: Shape, limits: Limits) -> anyhow::Result<Cost> {
    let output = Command::new(std::env::current_exe()?)
        .args(["limits", "probe", &limits.to_json().to_string(), &serde_json::to_string(&shape)?])
        .output()
        .context("can't start a process to measure costs")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "can't measure costs ({}): {complaint}", output.status);
    Ok(serde_json::from_slice(&output.stdout)?)
}
