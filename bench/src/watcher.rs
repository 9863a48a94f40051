//! A host that watches, and reads at each notice.

use std::io::{BufRead, BufReader, Write};
use std::mem;
use std::net::TcpStream;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};

use crate::client::{Call, Client, Endpoint};

/// An open watch.
pub struct Watch(BufReader<TcpStream>);

impl Watch {
    /// Opens one, and waits for its acknowledgment.
    pub fn open(endpoint: &Endpoint) -> Result<Self> {
        let mut stream = endpoint.connect()?;
        stream.write_all(&endpoint.encode(Call::Watch)?)?;
        let mut watch = Self(BufReader::new(stream));
        ensure!(watch.next("notifications/subscriptions/acknowledged")?, "the watch was refused");
        Ok(watch)
    }

    /// Waits for a notice. False if the provider ends the watch first.
    pub fn notice(&mut self) -> Result<bool> {
        self.next("notifications/resources/updated")
    }

    /// The engine sends an event as one chunk, so the lines of chunk sizes never split one.
    fn next(&mut self, method: &str) -> Result<bool> {
        for line in (&mut self.0).lines() {
            let line = line?;
            if line.starts_with("data:") {
                return Ok(line.contains(method));
            }
        }
        Ok(false)
    }
}

/// How long a host is given to catch up. It takes a fraction of a second, unless the machine stalls.
const PATIENCE: Duration = Duration::from_secs(20);

/// A host on a thread of its own, which ends when the provider stops.
pub struct Watcher {
    host: Arc<Mutex<Host>>,
    thread: JoinHandle<Result<()>>,
}

struct Host {
    client: Client,
    reads: Vec<Range<Instant>>,
}

impl Watcher {
    /// Reads once, and then at each notice.
    pub fn start(endpoint: Endpoint) -> Result<Self> {
        let (mut watch, request) = (Watch::open(&endpoint)?, endpoint.encode(Call::Current)?);
        let mut client = Client::new(endpoint);
        client.send(&request)?;
        let host = Arc::new(Mutex::new(Host { client, reads: Vec::new() }));
        let shared = host.clone();
        let thread = thread::spawn(move || {
            while watch.notice()? {
                let mut host = shared.lock().unwrap_or_else(PoisonError::into_inner);
                let began = Instant::now();
                host.client.send(&request)?;
                host.reads.push(began..Instant::now());
            }
            Ok(())
        });
        Ok(Self { host, thread })
    }

    /// Waits until its latest reply passes `verify`, and says when each read began and ended.
    pub fn finish(self, verify: impl Fn(&[u8]) -> Result<()>) -> Result<Vec<Range<Instant>>> {
        let started = Instant::now();
        while !self.thread.is_finished() {
            // Longer than a watch holds a notice back, so that checking seldom delays a read.
            thread::sleep(Duration::from_millis(400));
            let mut host = self.host.lock().unwrap_or_else(PoisonError::into_inner);
            let verdict = verify(host.client.reply());
            if verdict.is_ok() || started.elapsed() > PATIENCE {
                return verdict.map(|()| mem::take(&mut host.reads));
            }
        }
        self.thread.join().map_err(|_| anyhow!("the host panicked"))??;
        bail!("the provider ended the watch")
    }
}
