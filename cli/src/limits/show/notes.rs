//! Reasons to doubt a recommendation.

use serde::Serialize;

use super::units::{amount, count, share, time};
use crate::limits::figures::{ENOUGH, Quantity};
use crate::limits::report::Report;
use crate::limits::rule::PORTABLE_DEPTH;

#[derive(Serialize)]
pub struct Note {
    code: &'static str,
    pub message: String,
}

pub fn notes(report: &Report) -> Vec<Note> {
    let mut notes = Vec::new();
    let mut note = |code, message| notes.push(Note { code, message });
    let Report { given, recommended, asked, data, .. } = report;

    if given.answers < ENOUGH {
        let message = format!(
            "Too little data: a 99th percentile needs {ENOUGH} answers, and there are {}.",
            given.answers
        );
        note("little-data", message);
    }
    if given.moments < ENOUGH as u64 {
        let message = format!(
            "Too little data for kept_ids: it needs {ENOUGH} samples or edits of a trace, and there \
             are {}. Answers and logs don't say when ids leave.",
            given.moments
        );
        note("little-data", message);
    }
    if let (Some(budget), Some(worst)) = (report.budget, report.worst)
        && budget.load(worst.cost) > 1.0
    {
        let message = format!(
            "The budget conflicts with what providers already send: even at the least bounds, the \
             worst case takes {} to publish and {} to read.",
            time(worst.cost.publish_ms),
            time(worst.cost.read_ms)
        );
        note("over-budget", message);
    }
    for quantity in Quantity::ALL {
        let (name, bound) = (quantity.name(), quantity.of(*recommended));
        let cuts = || share(data.given.distribution(quantity).share_above(bound));
        if bound < quantity.of(*asked) {
            let message = format!(
                "The data and the budget conflict on {name}: the data asks for {}, and the budget \
                 allows {}, which cuts {}.",
                amount(quantity, quantity.of(*asked)),
                amount(quantity, bound),
                cuts()
            );
            note("conflict", message);
        } else if report.highest_p99.get(&quantity).is_some_and(|p99| *p99 > bound) {
            note(
                "ceiling",
                format!("{name} stops at the engine's ceiling, which cuts {}.", cuts()),
            );
        }
    }
    if recommended.depth > PORTABLE_DEPTH {
        note("deep", format!("Some JSON parsers refuse a tree deeper than {PORTABLE_DEPTH}."));
    }
    if data.given.already_cut > 0 {
        let message = format!(
            "Answers that their provider had cut already, and whose full size is unknown: {}.",
            count(data.given.already_cut as usize)
        );
        note("already-cut", message);
    }
    let passed_over: u64 = data.files.sources.iter().map(|source| source.passed_over).sum();
    if passed_over > 0 {
        let message = format!(
            "Long logs of large trees were measured at intervals. Answers passed over: {}.",
            count(passed_over as usize)
        );
        note("passed-over", message);
    }
    if cfg!(debug_assertions) && report.worst.is_some() {
        note("debug-build", "This is a debug build, so every time is far too long.".into());
    }
    notes
}
