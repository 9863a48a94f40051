//! What the engine takes besides time.

use std::time::Duration;

use anyhow::Result;

use super::{Session, row, table};
use crate::report::{Findings, Goal, Table, Verdict, units};
use crate::{gate, programs, wakeups};

pub fn memory(session: &Session) -> Result<Findings> {
    let mut findings = Findings::default();
    let mut table = table(&["At rest", "Peer", "Peak", "Peer", "At rest, each element", "Peer"]);
    for page in session.pages(0)? {
        let heap = |server| -> Result<[f64; 2]> {
            Ok(serde_json::from_str(&programs::heap(&["memory", &page.source, server])?)?)
        };
        let ([rest, peak], [peer_rest, peer_peak]) = (heap("engine")?, heap("hyper-serde")?);
        let what = "Peak memory during a read, beside hyper with a serde_json tree";
        findings.judge(what, page.elements, Goal::Within(1.0), [peak, peer_peak]);
        let what = "Memory at rest, beside hyper with a serde_json tree";
        findings.judge(what, page.elements, Goal::Within(1.5), [rest, peer_rest]);
        let each = |bytes| bytes / page.elements as f64;
        let sizes = [rest, peer_rest, peak, peer_peak, each(rest), each(peer_rest)];
        table.row(row(&page, &[], &[]).into_iter().chain(sizes.map(units::bytes)));
    }
    Ok(findings.table("The whole server's heap, beside hyper with a typed serde_json tree:", table))
}

pub fn allocations(session: &Session) -> Result<Findings> {
    let mut findings = Findings::default();
    let mut table =
        table(&["Responder", "After an edit", "Over HTTP", "hyper's own (the floor)", "rmcp"]);
    for tree in session.sized(0) {
        let tree = tree?;
        let names =
            ["encode/unchanged", "encode/engine", "read/unchanged", "read/floor", "read/rmcp"];
        let counts = names.iter().map(|name| gate::allocations(name, &tree.source, 10));
        let counts = counts.collect::<Result<Vec<_>>>()?;
        let what = "The engine's allocations for an unchanged read";
        findings.judge(what, tree.elements, Goal::AtMost(4.0), [counts[0], 0.0]);
        table.row(row(&tree, &[], &[]).into_iter().chain(counts.iter().map(f64::to_string)));
    }
    Ok(findings.table("Allocations for one read:", table))
}

pub fn idle(session: &Session) -> Result<Findings> {
    // Longer than the 3 s between a watch's comments, which is the engine's shortest lasting timer.
    let spell = Duration::from_millis(session.scaled(4_000) as u64);
    let wakeups = wakeups::count(spell)?;
    let mut table = Table::new(["While", "Wake-ups"]);
    table.row(["A host reads, watches and leaves".into(), wakeups.with_a_host.to_string()]);
    table.row([format!("The app then edits for {spell:?}"), wakeups.alone.to_string()]);
    let mut findings = Findings::default();
    let (what, count) = ("Wake-ups with no connection open", wakeups.alone as f64);
    findings.verdicts.push(Verdict::new(what, None, Goal::AtMost(0.0), count, 0.0));
    Ok(findings.table("Context switches of the engine's thread:", table))
}
