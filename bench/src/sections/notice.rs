//! How soon a watching host hears of the first change after a quiet spell.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::{Session, row, table};
use crate::measure::Samples;
use crate::report::{Findings, Goal};
use crate::servers::{Engine, Server, clean};
use crate::watcher::Watch;
use crate::workload::Document;

/// Longer than the least gap between two notices.
const QUIET: Duration = Duration::from_millis(300);
const CHANGES: usize = 11;
const TARGET: Duration = Duration::from_millis(5);

pub fn run(session: &Session) -> Result<Findings> {
    let mut findings = Findings::default();
    let mut table = table(&["p50", "Slowest"]);
    for tree in session.sized(0) {
        let tree = tree?;
        let engine = Engine::serving(&Document::new(&tree))?;
        let mut watch = Watch::open(&engine.endpoint()?)?;
        let id = &tree.root.descendants().last().unwrap_or(&tree.root).id;
        let mut time = |change: usize| {
            thread::sleep(QUIET);
            let (text, start) = (format!("change {change}"), Instant::now());
            clean(engine.provider.edit(|tree| tree.set_text(id, text)))?;
            ensure!(watch.notice()?, "the watch ended");
            Ok(start.elapsed())
        };
        let samples: Samples =
            (0..session.scaled(CHANGES)).map(&mut time).collect::<Result<_>>()?;
        let (what, slowest) =
            ("The slowest notice after a quiet spell, beside 5 ms", samples.quantile(1.0));
        findings.judge(what, tree.elements, Goal::Within(1.0), [slowest, TARGET.as_secs_f64()]);
        table.row(row(&tree, &[samples.median(), slowest], &[]));
    }
    let caption =
        format!("From an edit after {QUIET:?} of quiet until the host has its notice, unpinned:");
    Ok(findings.table(&caption, table))
}
