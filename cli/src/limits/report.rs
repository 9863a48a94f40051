//! `ambient limits report`: from files to figures, costs and a recommendation.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use ambient_engine::Limits;
use ambient_engine::sizes::Shape;
use anyhow::{Context, ensure};
use serde::{Serialize, Serializer};

use super::cost::{Budget, Cost, Scales, Worst};
use super::figures::{Quantity, Summary};
use super::input::{self, Data, Files};
use super::show::{self, Note};
use super::{positive, rule};
use crate::files;
use crate::terminal::inert;

/// Recommend size bounds from answers or samples
///
/// Shows how large the answers are, what each candidate bound would cut, and what the most costly
/// tree inside it takes on this machine. The report holds no text, title, url or id from its
/// inputs, only their file names. If a file can't be read, the rest still are, and the exit
/// status is 1.
#[derive(clap::Args)]
pub struct Args {
    /// Files or folders of answers, line-protocol logs, samples or keystroke traces, gzipped or not
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print the report as JSON, on one line
    #[arg(long)]
    json: bool,
    /// Save the report as one self-contained page, with plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Save the recommended bounds as a limits file, for `ambient serve --limits`
    #[arg(long, value_name = "FILE")]
    write: Option<PathBuf>,
    /// Save the page's plots in this folder, as SVG files
    #[arg(long, value_name = "DIR")]
    plots: Option<PathBuf>,
    /// The budget for a publish; the default is half a frame at 60 Hz
    #[arg(long, value_name = "MS", default_value_t = 8.0, value_parser = positive)]
    publish_ms: f64,
    /// The budget for a read; the default is what the protocol's first host allows
    #[arg(long, value_name = "MS", default_value_t = 250.0, value_parser = positive)]
    read_ms: f64,
    /// How long a host may ask about an id after it has left the tree
    #[arg(long, value_name = "SECONDS", default_value_t = 300.0, value_parser = positive)]
    hold: f64,
    /// Measure no costs, and recommend from the data alone
    #[arg(long, conflicts_with_all = ["publish_ms", "read_ms"])]
    no_costs: bool,
}

/// Past this many times the budget, larger candidates are not measured: they can only cost more.
const HOPELESS: f64 = 2.0;

/// The whole report, which is also the form of `--json`.
#[derive(Serialize)]
pub struct Report<'a> {
    format: u32,
    #[serde(flatten)]
    pub given: Summary,
    pub screenfuls: Summary,
    #[serde(flatten)]
    pub files: &'a Files,
    pub hold_s: f64,
    pub budget: Option<Budget>,
    pub candidates: BTreeMap<Quantity, Vec<Candidate>>,
    rule: &'static str,
    pub highest_p99: BTreeMap<Quantity, usize>,
    #[serde(serialize_with = "limits_file")]
    pub asked: Limits,
    #[serde(serialize_with = "limits_file")]
    pub recommended: Limits,
    /// The share of answers that the recommended bounds cut.
    pub cuts: Option<f64>,
    pub cuts_screenfuls: Option<f64>,
    pub worst: Option<Worst>,
    pub notes: Vec<Note>,
    #[serde(skip)]
    pub data: &'a Data,
}

/// One bound, with the others as recommended.
#[derive(Serialize)]
pub struct Candidate {
    pub bound: usize,
    pub cuts: Option<f64>,
    pub cuts_screenfuls: Option<f64>,
    pub worst: Option<Worst>,
    /// The cost of a tree of plain text that just reaches the bound.
    pub plain: Option<Cost>,
}

fn limits_file<S: Serializer>(limits: &Limits, serializer: S) -> Result<S::Ok, S::Error> {
    limits.to_json().serialize(serializer)
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    args.write.iter().chain(&args.html).try_for_each(|path| refuse_to_replace_data(path))?;
    let data = input::read(&args.paths, (args.hold * 1e3) as u64)?;
    let Files { sources, skipped, unreadable } = &data.files;
    let unexplained = if sources.is_empty() { &skipped[..] } else { &[] };
    for file in unreadable.iter().chain(unexplained) {
        writeln!(io::stderr(), "ambient: {}: {}", inert(&file.path), inert(&file.cause))?;
    }
    ensure!(!sources.is_empty(), "found no answer, log, sample or trace to report on");

    let report = Report::new(&data, args)?;
    if let Some(path) = &args.write {
        save(path, &format!("{:#}\n", report.recommended.to_json()))?;
    }
    if let Some(path) = &args.html {
        save(path, &show::page(&report)?)?;
    }
    if let Some(folder) = &args.plots {
        fs::create_dir_all(folder).with_context(|| format!("can't make {}", folder.display()))?;
        for quantity in Quantity::ALL {
            save(
                &folder.join(format!("{}.svg", quantity.name())),
                &show::plot(&report, quantity)?,
            )?;
        }
    }
    let text = if args.json { serde_json::to_string(&report)? } else { show::text(&report) };
    writeln!(io::stdout(), "{}", text.trim_end())?;
    Ok(if unreadable.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// `--html *.jsonl` is an easy slip, and would put the page in place of the first recording.
fn refuse_to_replace_data(path: &Path) -> anyhow::Result<()> {
    let is_data = |text: String| {
        text.trim_start().starts_with(['{', '[']) && Limits::from_json(&text).is_err()
    };
    ensure!(
        !(path.is_file() && files::read_text(path).map_or(true, is_data)),
        "{} may hold samples, answers or a trace, so it is not replaced",
        path.display()
    );
    Ok(())
}

fn save(path: &Path, text: &str) -> anyhow::Result<()> {
    fs::write(path, text).with_context(|| format!("can't write {}", path.display()))
}

impl<'a> Report<'a> {
    fn new(data: &'a Data, args: &Args) -> anyhow::Result<Self> {
        let given = data.given.summary();
        let highest_p99 = data.highest_p99();
        let asked = rule::asked(&highest_p99);
        let budget = Budget { publish_ms: args.publish_ms, read_ms: args.read_ms };
        let mut scales = (!args.no_costs).then(Scales::new).transpose()?;
        let recommended = match &mut scales {
            Some(scales) => within_budget(asked, budget, scales)?,
            None => asked,
        };
        let mut candidates = BTreeMap::new();
        for quantity in Quantity::ALL {
            let mut rows = shares(data, quantity, recommended);
            if let Some(scales) = &mut scales {
                add_costs(&mut rows, quantity, recommended, budget, scales)?;
            }
            candidates.insert(quantity, rows);
        }
        let mut report = Self {
            format: 1,
            given,
            screenfuls: data.screenfuls.summary(),
            files: &data.files,
            hold_s: args.hold,
            budget: scales.is_some().then_some(budget),
            candidates,
            rule: rule::RULE,
            highest_p99,
            asked,
            recommended,
            cuts: data.given.share_cut(recommended),
            cuts_screenfuls: data.screenfuls.share_cut(recommended),
            worst: scales.map(|mut scales| scales.worst(recommended)).transpose()?,
            notes: Vec::new(),
            data,
        };
        report.notes = show::notes(&report);
        Ok(report)
    }
}

/// Searches with only the shapes that have been the slowest, and checks the result with all.
fn within_budget(asked: Limits, budget: Budget, scales: &mut Scales) -> anyhow::Result<Limits> {
    let least = scales.worst(rule::LEAST)?;
    let mut slowest = BTreeSet::from([least.publish_shape, least.read_shape]);
    loop {
        let limits = rule::recommend(asked, |limits| {
            Ok(budget.load(scales.worst_of(limits, |name| slowest.contains(name))?.cost) <= 1.0)
        })?;
        let (worst, before) = (scales.worst(limits)?, slowest.len());
        slowest.extend([worst.publish_shape, worst.read_shape]);
        if budget.load(worst.cost) <= 1.0 || slowest.len() == before {
            return Ok(limits);
        }
    }
}

fn shares(data: &Data, quantity: Quantity, recommended: Limits) -> Vec<Candidate> {
    let given = data.given.distribution(quantity);
    let screenfuls = data.screenfuls.distribution(quantity);
    let row = |bound| Candidate {
        bound,
        cuts: given.share_above(bound),
        cuts_screenfuls: screenfuls.share_above(bound),
        worst: None,
        plain: None,
    };
    rule::candidates(quantity, quantity.of(recommended)).into_iter().map(row).collect()
}

fn add_costs(
    rows: &mut [Candidate],
    quantity: Quantity,
    recommended: Limits,
    budget: Budget,
    scales: &mut Scales,
) -> anyhow::Result<()> {
    let mut hopeless = false;
    for row in rows {
        let limits = quantity.set(recommended, row.bound);
        if hopeless && limits != recommended {
            continue;
        }
        let worst = scales.worst(limits)?;
        hopeless = budget.load(worst.cost) > HOPELESS;
        row.worst = Some(worst);
        row.plain = Some(scales.cost(plain(quantity, limits), limits, 1)?);
    }
    Ok(())
}

/// A tree of plain text that is as large in `quantity` as `limits` allow, and otherwise ordinary.
fn plain(quantity: Quantity, limits: Limits) -> Shape {
    let ordinary = Shape::default();
    let shape = match quantity {
        Quantity::Elements => Shape { elements: limits.elements, ..ordinary },
        Quantity::Depth => Shape { depth: limits.depth, ..ordinary },
        Quantity::ElementBytes => Shape { elements: 2, text_bytes: usize::MAX, ..ordinary },
        Quantity::AnswerBytes => Shape { text_bytes: usize::MAX, ..ordinary },
        Quantity::KeptIds => ordinary,
    };
    shape.fit(&limits)
}
