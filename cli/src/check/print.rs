//! The report, for people and as JSON.

use std::io::{self, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use serde_json::json;

use super::report::{Finding, Outcome, Report, Status};
use super::rules::UNCHECKED;
use crate::read::output::write_json;
use crate::terminal::inert;

pub fn json(out: &mut impl Write, descriptor: &Path, report: &Report) -> io::Result<()> {
    let unchecked: Vec<_> =
        UNCHECKED.iter().map(|(source, says)| json!({"source": source, "says": says})).collect();
    let whole = json!({
        "descriptor": descriptor.to_string_lossy(),
        "conforms": report.count(Status::Fail) == 0,
        "passed": report.count(Status::Pass),
        "failed": report.count(Status::Fail),
        "warned": report.count(Status::Warn),
        "skipped": report.count(Status::Skip),
        "rules": report.outcomes,
        "unchecked": unchecked,
    });
    write_json(&whole.to_string(), out)
}

/// What is wrong comes last, where it is still on the screen.
pub fn text(out: &mut impl Write, descriptor: &Path, report: &Report) -> io::Result<()> {
    let with = |status| report.outcomes.iter().filter(move |outcome| outcome.status == status);
    writeln!(out, "Checked {}\n", inert(&descriptor.to_string_lossy()))?;
    with(Status::Pass).chain(with(Status::Skip)).try_for_each(|each| outcome(out, each))?;

    writeln!(out, "\nThese can't be checked from outside:")?;
    for (source, says) in UNCHECKED {
        writeln!(out, "  {says} ({source})")?;
    }
    for each in with(Status::Warn).chain(with(Status::Fail)) {
        writeln!(out)?;
        outcome(out, each)?;
    }
    let [passed, failed, warned, skipped] =
        [Status::Pass, Status::Fail, Status::Warn, Status::Skip].map(|status| report.count(status));
    writeln!(out, "\n{passed} passed, {failed} failed, {warned} warned, {skipped} skipped")
}

fn outcome(out: &mut impl Write, outcome: &Outcome) -> io::Result<()> {
    let (label, style) = match outcome.status {
        Status::Pass => ("ok  ", AnsiColor::Green.on_default()),
        Status::Fail => ("FAIL", AnsiColor::Red.on_default().bold()),
        Status::Warn => ("warn", AnsiColor::Yellow.on_default()),
        Status::Skip => ("skip", Style::new().dimmed()),
    };
    let statement = outcome.statement;
    write!(out, "{style}{label}{style:#}  {:<17} ", statement.rule)?;
    match outcome.reason {
        Some(reason) => writeln!(out, "{reason}")?,
        None => writeln!(out, "{} ({})", statement.says, statement.source)?,
    }
    for Finding { at, expected, got } in &outcome.findings {
        writeln!(out, "        {}", inert(&format!("{at}: expected {expected}, got {got}")))?;
    }
    match outcome.broken - outcome.findings.len() {
        0 => Ok(()),
        more => writeln!(out, "        and {more} more"),
    }
}
