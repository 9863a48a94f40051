//! The slowest keystrokes, while a host reads as fast as it can.

use std::time::Duration;

use anyhow::Result;

use super::Session;
use crate::client::{Call, Client, answer_text};
use crate::measure::{Cores, Latencies, Samples, beside, on_schedule};
use crate::report::{Findings, Goal, Table, units};
use crate::servers::{self, Server, Start};
use crate::workload::{Document, Retyped, Workload};

/// Far faster than typing, so that a few seconds give enough samples for a p99.9.
const INTERVAL: Duration = Duration::from_micros(100);
const KEYSTROKES_IN_A_TURN: usize = 5_000;
const TURNS: usize = 11;

/// Each one's name, its server, and whether it is typed into.
const CONTESTANTS: [(&str, Start, bool); 3] = [
    ("No keystroke: the machine's own delays", servers::engine, false),
    ("Engine", servers::engine, true),
    ("A tree behind an `RwLock`", servers::hyper_serde, true),
];

pub fn run(session: &Session) -> Result<Findings> {
    let tree = Workload::sized(session.scaled(100_000))?;
    let mut typists = Vec::new();
    for (name, start, types) in CONTESTANTS {
        let document = Document::new(&tree);
        // The server's thread shares the reader's core, and leaves the other to the app.
        let server = Cores::First.run(|| start(&document))?;
        let latencies = Latencies::default();
        typists.push(Typist { name, server, types, document, latencies, reads: 0 });
    }
    for _ in 0..session.scaled(TURNS) {
        for typist in &mut typists {
            Cores::Last.run(|| typist.turn(session.scaled(KEYSTROKES_IN_A_TURN)))?;
        }
    }

    let head = ["", "p50", "p99", "p99.9", "Slowest", "p99.9 with the machine's stalls", "Reads"];
    let (mut table, mut tails) = (Table::new(head), Vec::new());
    for Typist { name, server, types, document, latencies, reads } in typists {
        if types {
            document.verify(&answer_text(Client::new(server.endpoint()?).call(Call::Current)?)?)?;
        }
        let [own, whole] = [latencies.from_calls, latencies.whole].map(Samples::from_iter);
        let times = [0.5, 0.99, 0.999, 1.0].map(|share| own.quantile(share));
        let times = times.into_iter().chain([whole.quantile(0.999)]).map(units::time);
        table.row([name.into()].into_iter().chain(times).chain([units::count(reads)]));
        tails.push(own.quantile(0.999));
    }
    let mut findings = Findings::default();
    let what = "Keystroke's p99.9 with a looping reader, beside an `RwLock`";
    findings.judge(what, tree.elements, Goal::Better(100.0), [tails[1], tails[2]]);
    let keystrokes = session.scaled(TURNS) * session.scaled(KEYSTROKES_IN_A_TURN);
    let [size, keystrokes] = [tree.elements, keystrokes].map(units::count);
    let caption = format!(
        "{keystrokes} keystrokes, one due every {INTERVAL:?}, while a host reads {size} elements in a loop:"
    );
    Ok(findings.table(&caption, table))
}

struct Typist {
    name: &'static str,
    server: Box<dyn Server>,
    types: bool,
    document: Document,
    latencies: Latencies,
    reads: usize,
}

impl Typist {
    fn turn(&mut self, keystrokes: usize) -> Result<()> {
        let Retyped { path, id, text: last } = self.document.retype()?;
        let earlier = (1..keystrokes).map(|n| format!("{n:08}{}", &last[8..]));
        let texts: Vec<_> = earlier.chain([last.into()]).collect();
        let endpoint = self.server.endpoint()?;
        let (request, mut client) = (endpoint.encode(Call::Current)?, Client::new(endpoint));
        let keystroke = |n: usize| match self.types {
            true => self.server.set_text(&Retyped { path, id, text: &texts[n] }),
            false => Ok(()),
        };
        let (times, reads) = beside(
            || client.send(&request).map(drop),
            || on_schedule(INTERVAL, keystrokes, keystroke),
        )?;
        self.reads += reads;
        let Latencies { whole, from_calls } = times?;
        self.latencies.whole.extend(whole);
        self.latencies.from_calls.extend(from_calls);
        Ok(())
    }
}
