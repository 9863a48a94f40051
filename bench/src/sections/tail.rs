//! The slowest keystrokes, while a host reads as fast as it can.

use std::time::Duration;

use anyhow::Result;

use super::Session;
use crate::client::{Call, Client, answer_text};
use crate::measure::{Cores, Samples, beside, on_schedule};
use crate::report::{Findings, Goal, Table, units};
use crate::servers::{self, Server, Start};
use crate::workload::{Document, Retyped, Workload};

/// Far faster than typing, so that a few seconds give enough samples for a p99.9.
const INTERVAL: Duration = Duration::from_micros(100);
const KEYSTROKES_IN_A_TURN: usize = 5_000;
const TURNS: usize = 6;

pub fn run(session: &Session) -> Result<Findings> {
    let tree = Workload::sized(session.scaled(100_000))?;
    let contestants: [(&str, Start); 2] =
        [("Engine", servers::engine), ("A tree behind an `RwLock`", servers::hyper_serde)];
    let mut typists = Vec::new();
    for (_, start) in contestants {
        let document = Document::new(&tree);
        // The server's thread shares the reader's core, and leaves the other to the app.
        let server = Cores::First.run(|| start(&document))?;
        typists.push(Typist { server, document, times: Vec::new(), reads: 0 });
    }
    for _ in 0..session.scaled(TURNS) {
        for typist in &mut typists {
            Cores::Last.run(|| typist.turn(session.scaled(KEYSTROKES_IN_A_TURN)))?;
        }
    }

    let mut table = Table::new(["", "p50", "p99", "p99.9", "Slowest", "Keystrokes", "Reads"]);
    let mut tails = [0.0; 2];
    for (((name, _), typist), tail) in contestants.into_iter().zip(typists).zip(&mut tails) {
        let mut client = Client::new(typist.server.endpoint()?);
        typist.document.verify(&answer_text(client.call(Call::Current)?)?)?;
        let counts = [typist.times.len(), typist.reads].map(units::count);
        let samples = Samples::from_iter(typist.times);
        let times = [0.5, 0.99, 0.999, 1.0].map(|share| units::time(samples.quantile(share)));
        table.row([name.into()].into_iter().chain(times).chain(counts));
        *tail = samples.quantile(0.999);
    }
    let mut findings = Findings::default();
    let what = "Keystroke's p99.9 beside a looping reader, beside an `RwLock`";
    findings.judge(what, tree.elements, Goal::Better(100.0), tails);
    let size = units::count(tree.elements);
    let caption = format!(
        "A keystroke due every {INTERVAL:?}, while a host reads {size} elements in a loop:"
    );
    Ok(findings.table(&caption, table))
}

struct Typist {
    server: Box<dyn Server>,
    document: Document,
    times: Vec<Duration>,
    reads: usize,
}

impl Typist {
    fn turn(&mut self, keystrokes: usize) -> Result<()> {
        let Retyped { path, id, text: last } = self.document.retype()?;
        let earlier = (1..keystrokes).map(|n| format!("{n:08}{}", &last[8..]));
        let texts: Vec<_> = earlier.chain([last.into()]).collect();
        let endpoint = self.server.endpoint()?;
        let (request, mut client) = (endpoint.encode(Call::Current)?, Client::new(endpoint));
        let keystroke = |n: usize| self.server.set_text(&Retyped { path, id, text: &texts[n] });
        let (times, reads) = beside(
            || client.send(&request).map(drop),
            || on_schedule(INTERVAL, keystrokes, keystroke),
        )?;
        self.reads += reads;
        self.times.extend(times?);
        Ok(())
    }
}
