//! An editor with one element to a line replays typing, while a host watches and reads.

use std::ops::Range;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Session;
use crate::client::answer_text;
use crate::measure::Samples;
use crate::report::{Findings, Table, units};
use crate::servers::{Engine, Server, clean};
use crate::watcher::Watcher;
use crate::workload::{self, Trace, press};

/// Twenty keystrokes a second, about the fastest bursts in the real traces.
const TYPING_PACE: Duration = Duration::from_millis(50);
const PACED_KEYSTROKES: usize = 80;

pub fn run(session: &Session) -> Result<Findings> {
    let mut flat_out =
        Table::new(["Trace", "Keystrokes", "A second", "p50", "p99", "p99.9", "Slowest"]);
    let mut paced = Table::new([
        "Trace",
        "Keystroke: p50",
        "slowest",
        "Host's read: p50",
        "slowest",
        "Until the host has it: p50",
        "slowest",
    ]);
    for trace in workload::traces(session.corpus())? {
        let count = trace.keystrokes.len();
        let Replay { keystrokes, .. } = replay(&trace, count, Duration::ZERO)?;
        let busy: Duration = keystrokes.iter().map(length).sum();
        let samples: Samples = keystrokes.iter().map(length).collect();
        let times = [0.5, 0.99, 0.999, 1.0].map(|share| units::time(samples.quantile(share)));
        let rate = units::figure(count as f64 / busy.as_secs_f64() / 1e6) + " M";
        flat_out.row([trace.name.clone(), units::count(count), rate].into_iter().chain(times));

        let Replay { keystrokes, reads } =
            replay(&trace, session.scaled(PACED_KEYSTROKES), TYPING_PACE)?;
        let delays = keystrokes.iter().filter_map(|keystroke| {
            let read = reads.iter().find(|read| read.start >= keystroke.start)?;
            Some(read.end - keystroke.start)
        });
        let all: [Samples; 3] = [
            keystrokes.iter().map(length).collect(),
            reads.iter().map(length).collect(),
            delays.collect(),
        ];
        let times = all.iter().flat_map(|samples| [samples.median(), samples.quantile(1.0)]);
        paced.row([trace.name].into_iter().chain(times.map(units::time)));
    }
    let caption = format!("The last {PACED_KEYSTROKES} keystrokes, one every {TYPING_PACE:?}:");
    let findings =
        Findings::default().table("The whole trace flat out, each keystroke timed:", flat_out);
    Ok(findings.table(&caption, paced))
}

fn length(span: &Range<Instant>) -> Duration {
    span.end - span.start
}

struct Replay {
    keystrokes: Vec<Range<Instant>>,
    reads: Vec<Range<Instant>>,
}

/// Times the trace's last keystrokes, and checks that the host ends up with its last text.
fn replay(trace: &Trace, last: usize, pause: Duration) -> Result<Replay> {
    let engine = Engine::start(|builder| builder)?;
    clean(engine.provider.publish(Trace::start()))?;
    let (before, timed) = trace.keystrokes.split_at(trace.keystrokes.len().saturating_sub(last));
    before.iter().try_for_each(|keystroke| press(&engine.provider, keystroke))?;

    let host = Watcher::start(engine.endpoint()?)?;
    let mut keystrokes = vec![Instant::now()..Instant::now(); timed.len()];
    for (keystroke, span) in timed.iter().zip(&mut keystrokes) {
        thread::sleep(pause);
        span.start = Instant::now();
        press(&engine.provider, keystroke)?;
        span.end = Instant::now();
    }
    let reads = host.finish(|reply| trace.verify(&answer_text(reply)?))?;
    Ok(Replay { keystrokes, reads })
}
