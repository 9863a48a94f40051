//! Every way into and out of the engine, side by side, so that the worst gap shows.

use anyhow::Result;

use super::Session;
use crate::report::{Findings, Table, units};

const WAYS: [(&str, &str); 15] = [
    ("read/engine", "Read after an edit, on the engine's listener"),
    ("read/unchanged", "Read with no edit"),
    ("read/mounted", "Read, mounted on the app's hyper server"),
    ("read/legacy", "Read by a legacy client"),
    ("read/tool", "Read through the tool, which sends the answer twice"),
    ("read/over-elements", "Read of twice the elements allowed"),
    ("read/over-bytes", "Read of twice the bytes allowed"),
    ("encode/engine", "`Responder::respond`, with no socket"),
    ("encode/answer", "`Snapshot::answer`"),
    ("encode/serde", "For scale: serde_json's two passes"),
    ("publish/unchanged", "`publish`, nothing changed"),
    ("publish/all", "`publish`, every element changed"),
    ("publish/new", "`publish`, every id replaced"),
    ("parse/text", "A `text` line, in process"),
    ("serve/text", "A `text` line and its `sync`, through `ambient serve`"),
];

pub fn run(session: &Session) -> Result<Findings> {
    // On a corpus, the last two are pages that no ratio to rmcp is set for.
    let mut pages = Vec::new();
    for size in [217, 575, 20_403] {
        pages.push(session.page_near(size)?);
    }
    pages.dedup_by_key(|page| page.elements);
    let race = |page| session.brief().race(page, WAYS.map(|way| way.0));
    let columns = pages.iter().map(race).collect::<Result<Vec<_>>>()?;

    let heads = pages.iter().map(|page| format!("{} ({})", page.name, units::count(page.elements)));
    let mut table = Table::new([String::new()].into_iter().chain(heads));
    for (index, (_, label)) in WAYS.into_iter().enumerate() {
        let times = columns.iter().map(|times| units::time(times[index]));
        table.row([label.into()].into_iter().chain(times));
    }
    Ok(Findings::default().table("On pages of this many elements:", table))
}
