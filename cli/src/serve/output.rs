//! Prints events, and never waits for a parent that does not read them.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, thread};

use ambient_engine::lines::Event;
use serde::Serialize;

/// Problems are dropped while this much is waiting: some 30,000 of them.
const PROBLEM_BACKLOG_BYTES: usize = 4 << 20;
/// A parent may wait for a `synced`, so those are dropped only if it has long stopped reading.
const BACKLOG_BYTES: usize = 16 << 20;
/// How long the exit waits for what has not been read.
const LAST_CALL: Duration = Duration::from_millis(500);

#[derive(Clone, Default)]
pub struct Output(Arc<(Mutex<Backlog>, Condvar)>);

#[derive(Default)]
struct Backlog {
    waiting: Vec<u8>,
    is_writing: bool,
}

impl Output {
    pub fn start() -> io::Result<Self> {
        let output = Self::default();
        let writer = output.clone();
        thread::Builder::new().name("output".into()).spawn(move || writer.write_forever())?;
        Ok(output)
    }

    pub fn event(&self, event: &Event) {
        let is_problem = matches!(event, Event::Problem { .. });
        self.queue(event, if is_problem { PROBLEM_BACKLOG_BYTES } else { BACKLOG_BYTES });
    }

    pub fn always(&self, event: &impl Serialize) {
        self.queue(event, usize::MAX);
    }

    pub fn finish(&self) {
        let is_busy = |backlog: &mut Backlog| backlog.is_writing || !backlog.waiting.is_empty();
        drop(self.0.1.wait_timeout_while(self.backlog(), LAST_CALL, is_busy));
    }

    fn queue(&self, event: &impl Serialize, most_bytes: usize) {
        let mut backlog = self.backlog();
        if backlog.waiting.len() >= most_bytes {
            return;
        }
        let is_first = backlog.waiting.is_empty() && !backlog.is_writing;
        serde_json::to_writer(&mut backlog.waiting, event).expect("an event is plain data");
        backlog.waiting.push(b'\n');
        // Waking the other thread takes longer than applying a keystroke.
        if is_first {
            let printed = print_at_once(&backlog.waiting);
            backlog.waiting.drain(..printed);
        }
        if !backlog.waiting.is_empty() {
            drop(backlog);
            self.0.1.notify_all();
        }
    }

    fn write_forever(&self) {
        loop {
            let woken = self.0.1.wait_while(self.backlog(), |backlog| backlog.waiting.is_empty());
            let mut backlog = woken.unwrap_or_else(PoisonError::into_inner);
            let lines = mem::take(&mut backlog.waiting);
            backlog.is_writing = true;
            drop(backlog);
            // A parent that has closed stdout does not want events, and is still served.
            let _ = io::stdout().write_all(&lines);
            self.backlog().is_writing = false;
            self.0.1.notify_all();
        }
    }

    fn backlog(&self) -> MutexGuard<'_, Backlog> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Writes as much as stdout takes with no wait, and says how much that was. Making stdout itself
/// non-blocking would change it for every process that shares it.
#[cfg(target_os = "linux")]
fn print_at_once(lines: &[u8]) -> usize {
    use rustix::io::{ReadWriteFlags, pwritev2};

    const CURRENT_OFFSET: u64 = u64::MAX;
    pwritev2(io::stdout(), &[io::IoSlice::new(lines)], CURRENT_OFFSET, ReadWriteFlags::NOWAIT)
        .unwrap_or(0)
}

#[cfg(not(target_os = "linux"))]
fn print_at_once(_: &[u8]) -> usize {
    0
}
