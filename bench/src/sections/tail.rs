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
        typists.push(Typist { name, server, types, document, turns: Vec::new(), reads: 0 });
    }
    for _ in 0..session.scaled(TURNS) {
        for typist in &mut typists {
            Cores::Last.run(|| typist.turn(session.scaled(KEYSTROKES_IN_A_TURN)))?;
        }
    }

    let head =
        ["", "p50", "p99", "p99.9", "Slowest", "p99.9 of the median turn", "Keystrokes", "Reads"];
    let (mut table, mut tails) = (Table::new(head), Vec::new());
    for Typist { name, server, types, document, turns, reads } in typists {
        if types {
            document.verify(&answer_text(Client::new(server.endpoint()?).call(Call::Current)?)?)?;
        }
        // One stall of a virtual machine can own a whole run's p99.9, but not most turns'.
        let tail_of =
            |turn: &Vec<Duration>| turn.iter().copied().collect::<Samples>().quantile(0.999);
        let tail = turns.iter().map(tail_of).collect::<Samples>().median();
        let all = turns.concat();
        let counts = [all.len(), reads].map(units::count);
        let all = Samples::from_iter(all);
        let times =
            [0.5, 0.99, 0.999, 1.0].map(|share| all.quantile(share)).into_iter().chain([tail]);
        table.row([name.into()].into_iter().chain(times.map(units::time)).chain(counts));
        tails.push(tail);
    }
    let mut findings = Findings::default();
    let what = "Keystroke's p99.9 with a looping reader, beside an `RwLock`";
    findings.judge(what, tree.elements, Goal::Better(100.0), [tails[1], tails[2]]);
    let size = units::count(tree.elements);
    let caption = format!(
        "A keystroke due every {INTERVAL:?}, while a host reads {size} elements in a loop:"
    );
    Ok(findings.table(&caption, table))
}

struct Typist {
    name: &'static str,
    server: Box<dyn Server>,
    types: bool,
    document: Document,
    turns: Vec<Vec<Duration>>,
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
        self.turns.push(times?);
        Ok(())
    }
}
