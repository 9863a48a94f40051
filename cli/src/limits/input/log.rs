//! Line-protocol logs, replayed through the engine to get the answers that they made.

use ambient_engine::lines::{Event, Interpreter};
use ambient_engine::sizes::Sizes;
use ambient_engine::{App, Limits, Provider};

use crate::limits::figures::Figures;

/// High enough to show what a log asked for, and not what some limit let through.
const UNCUT: Limits = Limits {
    elements: usize::MAX,
    depth: 500,
    element_bytes: 256 << 20,
    answer_bytes: usize::MAX,
    kept_ids: 0,
};

/// Measuring an answer costs its size, however small the edit that made it. So that a long log of
/// a large tree takes time in step with its own length, the bytes of answers that are measured stay
/// within this allowance, plus [`ALLOWANCE_PER_BYTE`] for each byte of the log.
const FIRST_ALLOWANCE: usize = 256 << 20;
const ALLOWANCE_PER_BYTE: usize = 64;

pub struct Replay {
    provider: Provider,
    interpreter: Interpreter,
    revision: u64,
    allowance: usize,
    last_bytes: usize,
    /// Whether the newest answer was passed over.
    behind: bool,
    passed_over: u64,
}

impl Replay {
    pub fn new() -> anyhow::Result<Self> {
        let app = App::new("org.ambient.limits", "App", env!("CARGO_PKG_VERSION"));
        let provider = Provider::builder(app).limits(UNCUT).build()?;
        Ok(Self {
            interpreter: Interpreter::new(provider.clone()),
            revision: provider.snapshot().revision(),
            provider,
            allowance: FIRST_ALLOWANCE,
            last_bytes: 0,
            behind: false,
            passed_over: 0,
        })
    }

    /// Takes a whole answer that was measured as it stands, so that edits to it can follow.
    pub fn start_from(&mut self, answer: &str) {
        self.interpreter.line(answer.as_bytes(), |_| {});
        self.revision = self.provider.snapshot().revision();
        self.last_bytes = answer.len();
        self.behind = false;
    }

    /// Applies one line, and counts the answer if it is `whole` or has changed.
    pub fn line(&mut self, line: &str, whole: bool, figures: &mut Figures) -> anyhow::Result<()> {
        let mut understood = true;
        self.interpreter.line(line.as_bytes(), |event| {
            understood &= !matches!(event, Event::Problem { code: "bad-line", .. });
        });
        self.allowance =
            self.allowance.saturating_add(line.len().saturating_mul(ALLOWANCE_PER_BYTE));
        let revision = self.provider.snapshot().revision();
        let changed = std::mem::replace(&mut self.revision, revision) != revision;
        if whole && understood || changed && self.last_bytes <= self.allowance {
            figures.add(&self.measure()?);
        } else if changed {
            self.behind = true;
            self.passed_over += 1;
        }
        anyhow::ensure!(understood, "not a step of the line protocol");
        Ok(())
    }

    /// Counts the last answer, and gives how many before it were passed over.
    pub fn finish(mut self, figures: &mut Figures) -> anyhow::Result<u64> {
        if self.behind {
            figures.add(&self.measure()?);
            self.passed_over -= 1;
        }
        Ok(self.passed_over)
    }

    fn measure(&mut self) -> anyhow::Result<Sizes> {
        let sizes = self.provider.snapshot().sizes()?;
        self.last_bytes = sizes.answer_bytes;
        self.allowance = self.allowance.saturating_sub(sizes.answer_bytes);
        self.behind = false;
        Ok(sizes)
    }
}
