//! The report as headings, sentences and tables, with no markup yet.

use std::cmp::Reverse;
use std::path::Path;

use super::units::{NONE, amount, bytes, count, share, time};
use crate::limits::figures::{Quantity, Spread, Summary};
use crate::limits::input::{Kind, Remark, SCREEN_HEIGHT, Source};
use crate::limits::report::{Candidate, Report};
use crate::limits::rule::RULE;

/// A folder may hold thousands of files. `--json` lists them all.
const MAX_FILE_ROWS: usize = 40;

pub struct Section {
    pub heading: String,
    pub parts: Vec<Part>,
}

pub enum Part {
    Text(String),
    Warning(String),
    Table(Table),
    Plot(Quantity),
}

pub struct Table {
    /// The first row is the header.
    pub rows: Vec<Vec<String>>,
    /// The columns that hold words, and not numbers.
    pub words: Vec<usize>,
    /// The row of the recommended bound.
    pub chosen: Option<usize>,
}

fn table(header: &[&str], words: &[usize], rows: impl IntoIterator<Item = Vec<String>>) -> Table {
    let header = header.iter().map(|name| (*name).to_owned()).collect();
    Table { rows: [header].into_iter().chain(rows).collect(), words: words.into(), chosen: None }
}

/// Each section of the evidence.
pub fn evidence(report: &Report) -> Vec<Section> {
    let mut sections = vec![overall(report), by_source(report)];
    sections.extend(remarks("Could not be read", &report.files.unreadable));
    sections.extend(remarks("Skipped", &report.files.skipped));
    sections.extend(Quantity::ALL.map(|quantity| candidates(report, quantity)));
    sections
}

pub fn recommendation(report: &Report) -> Section {
    let rows = Quantity::ALL.map(|quantity| {
        let bound = quantity.of(report.recommended);
        let row = report.candidates[&quantity].iter().find(|row| row.bound == bound);
        vec![
            quantity.name().into(),
            report.highest_p99.get(&quantity).map_or(NONE.into(), |p99| amount(quantity, *p99)),
            amount(quantity, quantity.of(report.asked)),
            amount(quantity, bound),
            share(row.and_then(|row| row.cuts)),
        ]
    });
    let header = ["", "highest p99", "the data asks for", "recommended", "cuts"];
    let mut parts = vec![Part::Table(table(&header, &[0], rows))];
    if report.cuts.is_some() {
        let screenfuls = report
            .cuts_screenfuls
            .map(|cut| format!(", and {} of the screenfuls", share(Some(cut))));
        let (answers, screenfuls) = (share(report.cuts), screenfuls.unwrap_or_default());
        parts.push(Part::Text(format!("Together they cut {answers} of the answers{screenfuls}.")));
    }
    if let (Some(worst), Some(budget)) = (report.worst, report.budget) {
        let rows = [
            [
                "publish".into(),
                time(worst.cost.publish_ms),
                time(budget.publish_ms),
                worst.publish_shape.into(),
            ],
            [
                "read".into(),
                time(worst.cost.read_ms),
                time(budget.read_ms),
                worst.read_shape.into(),
            ],
            [
                "memory".into(),
                bytes(worst.cost.memory_bytes),
                NONE.into(),
                worst.memory_shape.into(),
            ],
            [
                "on the wire".into(),
                bytes(worst.cost.wire_bytes),
                NONE.into(),
                worst.wire_shape.into(),
            ],
        ];
        let header = ["inside all the bounds", "worst case", "budget", "shape"];
        parts.push(Part::Table(table(&header, &[0, 3], rows.map(Vec::from))));
    } else {
        parts.push(Part::Warning("No costs were measured, so no budget was applied.".into()));
    }
    parts.push(Part::Text(format!("The rule: {RULE}")));
    parts.extend(report.notes.iter().map(|note| Part::Warning(note.message.clone())));
    Section { heading: "Recommended bounds".into(), parts }
}

fn overall(report: &Report) -> Section {
    fn row(
        name: &str,
        spread: Option<Spread>,
        show: impl Fn(usize) -> String,
    ) -> Option<Vec<String>> {
        spread.map(|spread| vec![name.into(), show(spread.p50), show(spread.p99), show(spread.max)])
    }
    let spreads = |name: String, summary: &Summary| {
        let sizes = Quantity::ALL.map(|q| row(q.name(), summary.spreads[&q], |n| amount(q, n)));
        let others = [
            row("an id's life", summary.id_lifetime_ms, |ms| time(ms as f64)),
            row("answers a second", summary.answers_per_s, count),
            row("bytes a second", summary.bytes_per_s, bytes),
        ];
        let rows = sizes.into_iter().chain(others).flatten();
        Part::Table(table(&[&name, "p50", "p99", "max"], &[0], rows))
    };
    let mut parts = vec![
        spreads(format!("answers: {}", count(report.given.answers)), &report.given),
        Part::Text(format!(
            "element_bytes is an answer's largest element. kept_ids is how many ids had left in the \
             last {}, at each sample and each edit of a trace.",
            time(report.hold_s * 1e3)
        )),
    ];
    if report.screenfuls.answers > 0 {
        let name = format!("screenfuls: {}", count(report.screenfuls.answers));
        parts.push(spreads(name, &report.screenfuls));
        parts.push(Part::Text(format!(
            "A screenful is {SCREEN_HEIGHT} pixels of a page that has a file of locations. They are \
             not counted among the answers."
        )));
    }
    Section { heading: "Sizes".into(), parts }
}

fn by_source(report: &Report) -> Section {
    let mut sources: Vec<_> = report.files.sources.iter().collect();
    let more = sources.len().saturating_sub(MAX_FILE_ROWS);
    if more > 0 {
        sources.sort_by_key(|source| {
            Reverse(source.summary.spreads[&Quantity::AnswerBytes].map(|s| s.max))
        });
        sources.truncate(MAX_FILE_ROWS);
    }
    // Said once, to keep the tables narrow.
    let folder = sources
        .first()
        .into_iter()
        .flat_map(|first| Path::new(&first.path).ancestors().skip(1))
        .find(|folder| sources.iter().all(|source| Path::new(&source.path).starts_with(folder)))
        .filter(|folder| folder.parent().is_some())
        .unwrap_or(Path::new(""));
    let name = |path: &str| {
        Path::new(path).strip_prefix(folder).unwrap_or(Path::new(path)).display().to_string()
    };
    let triple = |spread: Option<Spread>, show: &dyn Fn(usize) -> String| match spread {
        None => NONE.into(),
        Some(spread) if spread.p50 == spread.max => show(spread.max),
        Some(spread) => [spread.p50, spread.p99, spread.max].map(show).join(" / "),
    };
    let sizes = sources.iter().filter(|source| source.summary.answers > 0).map(|source| {
        let Source { path, summary, kinds, .. } = source;
        let derived = if kinds.contains(&Kind::Screenfuls) { " screenfuls" } else { "" };
        let spreads = Quantity::OF_ANSWERS.map(|q| triple(summary.spreads[&q], &|n| amount(q, n)));
        [name(path), count(summary.answers) + derived].into_iter().chain(spreads).collect()
    });
    let ids = sources.iter().filter(|source| source.summary.moments > 0).map(|source| {
        let Source { path, summary, .. } = source;
        vec![
            name(path),
            count(summary.moments as usize),
            triple(summary.spreads[&Quantity::KeptIds], &count),
            triple(summary.id_lifetime_ms, &|ms| time(ms as f64)),
        ]
    });
    let header = [&["file", "answers"][..], &Quantity::OF_ANSWERS.map(Quantity::name)].concat();
    let tables = [
        table(&header, &[0], sizes),
        table(&["file", "samples or edits", "kept_ids", "an id's life"], &[0], ids),
    ];
    let mut parts: Vec<_> =
        tables.into_iter().filter(|t| t.rows.len() > 1).map(Part::Table).collect();
    parts.extend(left_out(more));
    if folder != Path::new("") {
        parts.insert(0, Part::Text(format!("In {}:", folder.display())));
    }
    Section { heading: "By source (p50 / p99 / max)".into(), parts }
}

fn remarks(heading: &str, files: &[Remark]) -> Option<Section> {
    let rows =
        files.iter().take(MAX_FILE_ROWS).map(|file| vec![file.path.clone(), file.cause.clone()]);
    let mut parts = vec![Part::Table(table(&["file", "cause"], &[0, 1], rows))];
    parts.extend(left_out(files.len().saturating_sub(MAX_FILE_ROWS)));
    (!files.is_empty()).then(|| Section { heading: heading.into(), parts })
}

fn left_out(files: usize) -> Option<Part> {
    (files > 0).then(|| Part::Text(format!("And {} more, which --json lists.", count(files))))
}

fn candidates(report: &Report, quantity: Quantity) -> Section {
    let candidates = &report.candidates[&quantity];
    let screenfuls = candidates.iter().any(|row| row.cuts_screenfuls.is_some());
    let mut header = vec!["bound", "cuts"];
    header.extend(screenfuls.then_some("of screenfuls"));
    let mut words = Vec::new();
    if report.worst.is_some() {
        header.extend(["publish", "read", "memory", "wire", "slowest to publish"]);
        words.push(header.len() - 1);
    }
    let row = |candidate: &Candidate| {
        let mut row = vec![amount(quantity, candidate.bound), share(candidate.cuts)];
        row.extend(screenfuls.then(|| share(candidate.cuts_screenfuls)));
        if let Some(worst) = candidate.worst {
            row.extend([worst.cost.publish_ms, worst.cost.read_ms].map(time));
            row.extend([worst.cost.memory_bytes, worst.cost.wire_bytes].map(bytes));
            row.push(worst.publish_shape.into());
        } else if report.worst.is_some() {
            row.extend([NONE, NONE, NONE, NONE, "not measured: far over budget"].map(String::from));
        }
        row
    };
    let mut table = table(&header, &words, candidates.iter().map(row));
    let chosen = candidates.iter().position(|row| row.bound == quantity.of(report.recommended));
    table.chosen = chosen.map(|index| index + 1);
    let costs = if report.worst.is_some() {
        ", and its worst case with the others as recommended"
    } else {
        ""
    };
    let heading = format!("{}: what each bound cuts{costs}", quantity.name());
    Section { heading, parts: vec![Part::Plot(quantity), Part::Table(table)] }
}
