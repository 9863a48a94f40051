//! What a host waits for.

use std::time::Duration;

use anyhow::Result;

use super::{Session, row, table};
use crate::measure::{self, AfterIdling, Cores, Samples};
use crate::operations;
use crate::report::{Findings, Goal, Plot, units};
use crate::workload::PAGE_SIZES;

const READERS: [&str; 4] = ["read/engine", "read/floor", "read/serde", "read/rmcp"];
const COLUMNS: [&str; 6] =
    ["Engine", "Floor", "hyper + serde_json", "rmcp", "Engine / floor", "rmcp / engine"];

/// How many times faster than rmcp a read must be, at each of [`PAGE_SIZES`].
const OVER_RMCP: [f64; 5] = [2.0, 3.5, 10.0, 15.0, 12.0];

pub fn pinned(session: &Session) -> Result<Findings> {
    let (mut findings, mut table) = (Findings::default(), table(&COLUMNS));
    let mut plot = Plot::new("read", "A read straight after an edit", "elements", &COLUMNS[..4]);
    for page in session.pages(0)? {
        let times @ [engine, floor, _, rmcp] = session.race(&page, READERS)?;
        if let Some(size) = PAGE_SIZES.iter().position(|&size| size == page.elements) {
            let goal = Goal::Better(OVER_RMCP[size]);
            findings.judge("Read after an edit, beside rmcp", page.elements, goal, [engine, rmcp]);
        }
        let what = "Read after an edit, beside the floor";
        findings.judge(what, page.elements, Goal::Within(1.25), [engine, floor]);
        table.row(row(&page, &times, &[engine / floor, rmcp / engine]));
        plot.at(page.elements, &times);
    }
    Ok(findings.plot(plot).table("`current`, straight after an edit of one random element:", table))
}

pub fn percentiles(session: &Session) -> Result<Findings> {
    const INTERVAL: Duration = Duration::from_millis(10);
    const READS_IN_A_TURN: usize = 200;
    let servers = [("Engine", "read/engine"), ("Floor", "read/floor"), ("rmcp", "read/rmcp")];
    let (turns, mut table) = (session.scaled(25), table(&["Server", "p50", "p99", "p99.9"]));
    for size in [217, 10_197] {
        let page = session.page_near(size)?;
        let times = Cores::Last.run(|| {
            let made = servers.iter().map(|(_, name)| operations::make(name, &page));
            let mut readers = made.collect::<Result<Vec<_>>>()?;
            measure::in_turns(&mut readers, turns, |runs, _| runs < READS_IN_A_TURN)
        })?;
        for ((server, _), own) in servers.into_iter().zip(times) {
            let latencies = Samples::from_iter(measure::queued(INTERVAL, &own));
            let mut cells = row(&page, &[0.5, 0.99, 0.999].map(|at| latencies.quantile(at)), &[]);
            cells.insert(2, server.into());
            table.row(cells);
        }
    }
    let reads = units::count(turns * READS_IN_A_TURN);
    let caption = format!(
        "{reads} reads, each after an edit, charged as if one were due every {INTERVAL:?}:"
    );
    Ok(Findings::default().table(&caption, table))
}

pub fn unpinned(session: &Session) -> Result<Findings> {
    let mut reads = table(&COLUMNS);
    for page in session.pages(0)? {
        let cases = READERS.map(|name| (name, &page));
        let times @ [engine, floor, _, rmcp] = session.race_on(Cores::Any, cases)?;
        reads.row(row(&page, &times, &[engine / floor, rmcp / engine]));
    }
    let mut others = table(&[
        "`locate`",
        "Floor",
        "rmcp",
        "Rewrite and read",
        "rmcp",
        "`locate` / floor",
        "Rewrite: rmcp / engine",
    ]);
    for tree in session.sized(0) {
        let tree = tree?;
        let names =
            ["locate/engine", "locate/floor", "locate/rmcp", "rewrite/engine", "rewrite/rmcp"];
        let times @ [locate, floor, _, rewrite, rmcp] =
            session.race_on(Cores::Any, names.map(|name| (name, &tree)))?;
        others.row(row(&tree, &times, &[locate / floor, rmcp / rewrite]));
    }
    let findings = Findings::default().table("`current` after an edit, unpinned:", reads);
    Ok(findings.table("`locate`, and a publish of all-new text with its read, unpinned:", others))
}

pub fn rewrite(session: &Session) -> Result<Findings> {
    let (mut findings, mut table) =
        (Findings::default(), table(&["Engine", "rmcp", "rmcp / engine"]));
    for page in session.pages(1_000)? {
        let times @ [engine, rmcp] = session.race(&page, ["rewrite/engine", "rewrite/rmcp"])?;
        let what = "Publish and read with every element changed, beside rmcp";
        findings.judge(what, page.elements, Goal::Better(2.0), times);
        table.row(row(&page, &times, &[rmcp / engine]));
    }
    Ok(findings
        .table("A publish in which every element has changed, and the read after it:", table))
}

pub fn locate(session: &Session) -> Result<Findings> {
    let mut findings = Findings::default();
    let mut table = table(&["Engine", "Floor", "rmcp", "In the library", "Engine / floor"]);
    for tree in session.sized(0) {
        let tree = tree?;
        let names = ["locate/engine", "locate/floor", "locate/rmcp", "lookup/engine"];
        let times @ [engine, floor, ..] = session.race(&tree, names)?;
        let what = "`locate` over HTTP, beside the floor";
        findings.judge(what, tree.elements, Goal::Within(1.2), [engine, floor]);
        table.row(row(&tree, &times, &[engine / floor]));
    }
    Ok(findings.table("`locate` of a random element, with every element placed:", table))
}

pub fn cold(session: &Session) -> Result<Findings> {
    const IDLE: Duration = Duration::from_millis(50);
    let mut table = table(&["Connection", "Engine", "Floor", "rmcp", "rmcp / engine"]);
    for size in [217, 10_197] {
        let page = session.page_near(size)?;
        for (connection, suite, idle) in [
            ("new, no idling", "connect", Duration::ZERO),
            ("kept, after idling", "read", IDLE),
            ("new, after idling", "connect", IDLE),
        ] {
            let make = |server| -> operations::Made {
                Ok(Box::new(AfterIdling(
                    operations::make(&format!("{suite}/{server}"), &page)?,
                    idle,
                )))
            };
            let times @ [engine, _, rmcp] =
                session.race_made(Cores::Any, ["engine", "floor", "rmcp"], make)?;
            let mut cells = row(&page, &times, &[rmcp / engine]);
            cells.insert(2, connection.into());
            table.row(cells);
        }
    }
    let caption =
        format!("`current` after an edit, unpinned; idling is {IDLE:?} with nothing running:");
    Ok(Findings::default().table(&caption, table))
}
