//! A day in an editor, to show that the heap levels off however many ids come and go.

use ambient_bench::client::{Call, Client};
use ambient_bench::report::{Table, units};
use ambient_bench::servers::{Engine, Server, clean};
use ambient_bench::workload::{Trace, press};
use ambient_engine::{Element, Rect, Role};
use anyhow::Result;
use dhat::HeapStats;

/// Each session opens a document, types it from nothing and closes it.
const KEYSTROKES_IN_A_SESSION: usize = 9_000;
/// With these, an hour has 20 keystrokes a second, with no pause.
const SESSIONS_IN_AN_HOUR: usize = 8;
/// A new selection, and a host's read of it, four times a second.
const KEYSTROKES_TO_A_SELECTION: usize = 5;

/// Runs that many hours of editing flat out, and gives the engine's heap after each.
pub fn run(hours: usize) -> Result<Table> {
    let trace = Trace::generated(KEYSTROKES_IN_A_SESSION)?;
    let _counter = crate::counts::counter();
    let engine = Engine::start(|builder| builder)?;
    let endpoint = engine.endpoint()?;
    let (request, mut client) = (endpoint.encode(Call::Current)?, Client::new(endpoint));

    let mut table = Table::new(["Hour", "Keystrokes", "Selections", "Heap", "Peak so far"]);
    let mut selections = 0;
    for hour in 1..=hours {
        for _ in 0..SESSIONS_IN_AN_HOUR {
            clean(engine.provider.publish(Trace::start()))?;
            let mut selected = None;
            for keystrokes in trace.keystrokes.chunks(KEYSTROKES_TO_A_SELECTION) {
                keystrokes.iter().try_for_each(|keystroke| press(&engine.provider, keystroke))?;
                selected = Some(select(&engine, selected)?);
                selections += 1;
                client.send(&request)?;
            }
        }
        let heap = HeapStats::get();
        let counts = [hour, hour * SESSIONS_IN_AN_HOUR * KEYSTROKES_IN_A_SESSION, selections];
        let sizes = [heap.curr_bytes, heap.max_bytes].map(|bytes| units::bytes(bytes as f64));
        table.row(counts.map(units::count).into_iter().chain(sizes));
    }
    trace.verify(&engine.answer())?;
    Ok(table)
}

/// Replaces the selection with one of a new id, which is placed and kept as the protocol asks.
fn select(engine: &Engine, previous: Option<String>) -> Result<String> {
    let id = engine.provider.mint_id("sel");
    clean(engine.provider.edit(|tree| {
        if let Some(previous) = &previous {
            tree.remove(previous);
        }
        tree.append("app", Element::new(&id, Role::Text).selected().text("thirty years"));
        tree.place(&id, [Rect::new(425.0, 233.0, 480.0, 20.0)]);
        tree.keep(&id);
    }))?;
    Ok(id)
}
