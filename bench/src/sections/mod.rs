//! The parts of PERF.md. Each runs on its own, in seconds.

mod bounds;
mod commands;
mod footprint;
mod interfaces;
mod libraries;
mod notice;
mod reading;
mod replay;
mod resources;
mod tail;
mod writing;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::measure::{self, Cores, Effort};
use crate::operations::{self, Made};
use crate::report::{Findings, Table, units};
use crate::workload::{self, Workload};

/// One part of PERF.md.
pub struct Section {
    /// Its name on the command line and in PERF.md's markers.
    pub name: &'static str,
    /// What it measures.
    pub about: &'static str,
    /// Measures it.
    pub run: fn(&Session) -> Result<Findings>,
}

/// How many sections, from the first, have targets.
const WITH_TARGETS: usize = 13;

/// Every section.
#[rustfmt::skip]
pub const ALL: &[Section] = &[
    Section { name: "read", about: "`current` after an edit, on one core", run: reading::pinned },
    Section { name: "rewrite", about: "a publish that changes everything, and a read", run: reading::rewrite },
    Section { name: "locate", about: "`locate` over HTTP and in the library", run: reading::locate },
    Section { name: "edit", about: "a keystroke, and an edit of a random element", run: writing::edit },
    Section { name: "siblings", about: "an insert, a move and a removal", run: writing::siblings },
    Section { name: "tail", about: "percentiles of a keystroke beside a busy reader", run: tail::run },
    Section { name: "publish", about: "a whole-tree publish", run: writing::publish },
    Section { name: "lines", about: "a whole-tree line through `ambient serve`", run: writing::lines },
    Section { name: "memory", about: "the heap at rest and during reads", run: resources::memory },
    Section { name: "allocations", about: "allocations for a read", run: resources::allocations },
    Section { name: "idle", about: "wake-ups with no connection open", run: resources::idle },
    Section { name: "footprint", about: "crates and binary size", run: footprint::run },
    Section { name: "notice", about: "a watch's first notice after a quiet spell", run: notice::run },
    Section { name: "slow-reads", about: "percentiles of a read", run: reading::percentiles },
    Section { name: "unpinned", about: "the socket figures on any core", run: reading::unpinned },
    Section { name: "cold", about: "a read after idling, and on a new connection", run: reading::cold },
    Section { name: "replay", about: "keystroke traces with a watching host", run: replay::run },
    Section { name: "interfaces", about: "every way in and out", run: interfaces::run },
    Section { name: "commands", about: "each command from start to exit", run: commands::run },
    Section { name: "bounds", about: "latency against each bounded quantity", run: bounds::curves },
    Section { name: "shapes", about: "the most costly trees inside the recommended bounds", run: bounds::shapes },
    Section { name: "libraries", about: "what simd-json, bumpalo and arc-swap gain", run: libraries::run },
];

/// The sections of these names, or all of them for no name.
pub fn named(names: &[String]) -> Result<Vec<&'static Section>> {
    let mut sections = if names.is_empty() { ALL.iter().collect() } else { Vec::new() };
    for name in names {
        if name == "targets" {
            sections.extend(&ALL[..WITH_TARGETS]);
        } else {
            let section = ALL.iter().find(|section| section.name == name);
            sections.push(
                section.with_context(|| format!("no section is named {name:?}; see `list`"))?,
            );
        }
    }
    Ok(sections)
}

/// The sizes of the generated trees that the targets name.
const SIZES: [usize; 4] = [100, 1_000, 10_000, 100_000];

/// A smoke test leaves out trees with more elements.
const SMOKE_ELEMENTS: usize = 1_500;

/// The settings of one run.
pub struct Session {
    corpus: Option<PathBuf>,
    effort: Effort,
    smoke: bool,
}

impl Session {
    /// A run on this corpus, or on generated workloads.
    pub fn new(corpus: Option<PathBuf>, rounds: usize, smoke: bool) -> Self {
        let effort = match smoke {
            true => Effort { rounds: 1, turn: Duration::ZERO },
            false => Effort { rounds, turn: Duration::from_millis(10) },
        };
        Self { corpus, effort, smoke }
    }

    /// Its corpus.
    pub fn corpus(&self) -> Option<&Path> {
        self.corpus.as_deref()
    }

    /// A count of elements or of runs, which a smoke test cuts down.
    fn scaled(&self, count: usize) -> usize {
        if self.smoke { (count / 100).clamp(count.min(2), SMOKE_ELEMENTS) } else { count }
    }

    /// The pages with at least this many elements.
    fn pages(&self, least: usize) -> Result<Vec<Workload>> {
        let mut pages = workload::pages(self.corpus())?;
        pages.retain(|page| page.elements >= least && self.takes(page.elements));
        Ok(pages)
    }

    /// The page that is nearest in size to this many elements.
    fn page_near(&self, elements: usize) -> Result<Workload> {
        let pages = self.pages(0)?.into_iter();
        pages.min_by_key(|page| page.elements.abs_diff(elements)).context("no page is small enough")
    }

    /// The generated trees with at least this many elements, made one at a time.
    fn sized(&self, least: usize) -> impl Iterator<Item = Result<Workload>> {
        SIZES
            .into_iter()
            .filter(move |&size| size >= least && self.takes(size))
            .map(Workload::sized)
    }

    /// The pages, and then the generated trees.
    fn pages_and_sized(&self, least: usize) -> Result<impl Iterator<Item = Result<Workload>>> {
        Ok(self.pages(least)?.into_iter().map(Ok).chain(self.sized(least)))
    }

    fn takes(&self, elements: usize) -> bool {
        !self.smoke || elements <= SMOKE_ELEMENTS
    }

    /// The median seconds of each operation, with every thread on one core.
    fn race<const N: usize>(&self, workload: &Workload, names: [&str; N]) -> Result<[f64; N]> {
        self.race_on(Cores::Last, names.map(|name| (name, workload)))
    }

    fn race_on<const N: usize>(
        &self,
        cores: Cores,
        cases: [(&str, &Workload); N],
    ) -> Result<[f64; N]> {
        self.race_made(cores, cases, |(name, workload)| operations::make(name, workload))
    }

    /// Makes the operations on the racing thread, so that their servers inherit its core.
    fn race_made<T: Send, const N: usize>(
        &self,
        cores: Cores,
        cases: [T; N],
        make: impl Fn(T) -> Made + Send,
    ) -> Result<[f64; N]> {
        cores.run(move || {
            let mut operations = cases.into_iter().map(make).collect::<Result<Vec<_>>>()?;
            let samples = measure::race(&mut operations, self.effort)?;
            Ok(std::array::from_fn(|index| samples[index].median()))
        })
    }

    /// A third of the turns, for a section that has many cases and no target.
    fn brief(&self) -> Self {
        let effort = Effort { rounds: self.effort.rounds.div_ceil(3), ..self.effort };
        Self { corpus: self.corpus.clone(), effort, ..*self }
    }
}

/// A row that starts with a tree's name and size, and goes on with times and then ratios.
fn row(workload: &Workload, seconds: &[f64], ratios: &[f64]) -> Vec<String> {
    let cells = [workload.name.clone(), units::count(workload.elements)].into_iter();
    let cells = cells.chain(seconds.iter().copied().map(units::time));
    cells.chain(ratios.iter().copied().map(units::times)).collect()
}

/// A table whose rows come from [`row`].
fn table(columns: &[&str]) -> Table {
    Table::new(["Tree", "Elements"].iter().chain(columns).copied())
}
