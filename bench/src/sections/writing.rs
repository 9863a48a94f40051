//! What the app's thread pays.

use anyhow::Result;

use super::{SIZES, Session, row, table};
use crate::measure::Cores;
use crate::report::{Findings, Goal, Plot};
use crate::workload::Workload;

pub fn edit(session: &Session) -> Result<Findings> {
    const SERIES: [&str; 4] = ["Keystroke", "AccessKit", "Random element", "AccessKit, random"];
    let mut findings = Findings::default();
    let mut table = table(&[&SERIES[..], &["AccessKit / keystroke"]].concat());
    let mut plot =
        Plot::new("edit", "One edit, from the call to the new snapshot", "elements", &SERIES);
    let smallest = Workload::sized(SIZES[0])?;
    for tree in session.sized(0) {
        let tree = tree?;
        let cases = [
            ("edit/keystroke", &tree),
            ("edit/accesskit", &tree),
            ("edit/random", &tree),
            ("edit/accesskit-random", &tree),
            ("edit/keystroke", &smallest),
        ];
        let [times @ .., small] = session.race_on(Cores::Last, cases)?;
        let ([keystroke, peer, random, _], size) = (times, tree.elements);
        findings.judge("Keystroke, beside AccessKit", size, Goal::Better(1.0), [keystroke, peer]);
        let what = "Edit of a random element, beside AccessKit's keystroke";
        findings.judge(what, size, Goal::Within(5.0), [random, peer]);
        if Some(&size) == SIZES.last() {
            let what = "Keystroke, beside one at 100 elements";
            findings.judge(what, size, Goal::Within(2.0), [keystroke, small]);
        }
        table.row(row(&tree, &times, &[peer / keystroke]));
        plot.at(size, &times);
    }
    Ok(findings.plot(plot).table("New text for one element:", table))
}

pub fn siblings(session: &Session) -> Result<Findings> {
    let mut findings = Findings::default();
    let mut table = table(&["Insert", "Move", "Removal", "AccessKit's keystroke"]);
    for siblings in [1_000, session.scaled(100_000)] {
        let list = Workload::flat(siblings)?;
        let names = ["edit/insert", "edit/move", "edit/remove", "edit/accesskit"];
        let times @ [.., peer] = session.race(&list, names)?;
        for (step, time) in ["Insert", "Move", "Removal"].into_iter().zip(times) {
            if siblings == 100_000 {
                let what = format!("{step} among siblings, beside AccessKit's keystroke");
                findings.judge(&what, siblings, Goal::Within(10.0), [time, peer]);
            }
        }
        table.row(row(&list, &times, &[]));
    }
    Ok(findings.table("One step at a random place in one list of children:", table))
}

pub fn publish(session: &Session) -> Result<Findings> {
    let mut findings = Findings::default();
    let mut table =
        table(&["Borrowed", "Clone and swap", "By value", "Swap", "Clone and swap / borrowed"]);
    for tree in session.pages_and_sized(1_000)? {
        let tree = tree?;
        let names = ["publish/engine", "publish/clone-swap", "publish/owned", "publish/swap"];
        let times @ [engine, peer, ..] = session.race(&tree, names)?;
        let what = "Publish with 1% changed, beside clone and swap";
        findings.judge(what, tree.elements, Goal::Better(2.0), [engine, peer]);
        table.row(row(&tree, &times, &[peer / engine]));
    }
    Ok(findings.table("A whole tree, with new text in 1% of its elements:", table))
}

pub fn lines(session: &Session) -> Result<Findings> {
    let mut findings = Findings::default();
    let mut table = table(&[
        "`ambient serve`",
        "With no pipe",
        "All changed",
        "serde_json",
        "serde_json / serve",
    ]);
    for page in session.pages(0)? {
        let names = ["serve/engine", "parse/engine", "serve/all", "parse/serde"];
        let times @ [serve, .., serde] = session.race(&page, names)?;
        let what = "Whole-tree line through `ambient serve`, beside serde_json";
        findings.judge(what, page.elements, Goal::Better(2.0), [serve, serde]);
        table.row(row(&page, &times, &[serde / serve]));
    }
    Ok(findings.table("A whole-tree line with 1% changed, until `sync` is answered:", table))
}
