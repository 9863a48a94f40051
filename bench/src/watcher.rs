//! A host that watches, and reads at each notice.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::ops::Range;
use std::thread::{self, JoinHandle};
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};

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

/// A host on a thread of its own.
pub struct Watcher(JoinHandle<Result<Watched>>);

/// What a host did.
pub struct Watched {
    /// When each of its reads began and ended.
    pub reads: Vec<Range<Instant>>,
    /// Its last reply.
    pub reply: Vec<u8>,
}

impl Watcher {
    /// Reads once and watches, until the provider stops.
    pub fn start(endpoint: Endpoint) -> Result<Self> {
        let (mut watch, request) = (Watch::open(&endpoint)?, endpoint.encode(Call::Current)?);
        let mut client = Client::new(endpoint);
        client.send(&request)?;
        Ok(Self(thread::spawn(move || {
            let mut reads = Vec::new();
            while watch.notice()? {
                let began = Instant::now();
                client.send(&request)?;
                reads.push(began..Instant::now());
            }
            Ok(Watched { reads, reply: client.reply().to_vec() })
        })))
    }

    /// Waits for it, once the provider has been stopped.
    pub fn finish(self) -> Result<Watched> {
        self.0.join().map_err(|_| anyhow!("the host panicked"))?
    }
}
