use std::num::NonZeroUsize;
use std::time::Duration;
use std::{fmt, mem};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use serde::Deserialize;
use serde::de::IgnoredAny;
use sse_core::{SseDecoder, SseEvent};
use tokio::time::{Instant, sleep_until};

use super::Error;
use super::client::{MAX_SMALL_REPLY_BYTES, within};
use super::reply::{self, Failure};
use crate::protocol;

/// A provider sends a comment at least every 15 s. After three are missed it is taken for dead.
const SILENCE_LIMIT: Duration = Duration::from_secs(45);

/// The least time between two changes that are passed on. A provider must leave 250 ms, so this
/// holds back only one that floods, which would otherwise keep its host reading without a pause.
const MIN_INTERVAL: Duration = Duration::from_millis(100);

/// An open watch. Dropping it closes the stream, which ends the watch.
pub struct Watch {
    body: Incoming,
    signals: Signals,
    acknowledged: bool,
    changed: bool,
    ended: bool,
    not_before: Instant,
}

impl Watch {
    pub(super) async fn open(body: Incoming) -> Result<Self, Error> {
        let mut watch = Self {
            body,
            signals: Signals::default(),
            acknowledged: false,
            changed: false,
            ended: false,
            not_before: Instant::now(),
        };
        while !watch.acknowledged {
            if watch.ended {
                return Err(Error::NoWatch);
            }
            watch.receive().await?;
        }
        Ok(watch)
    }

    /// Waits until the answer has changed (`true`), or the provider has ended the watch (`false`).
    /// Notices that came together count as one. If the future is dropped, none is lost.
    ///
    /// # Errors
    ///
    /// The stream broke, held something that is not a JSON-RPC message, or was silent for 45 s.
    pub async fn changed(&mut self) -> Result<bool, Error> {
        while !self.changed && !self.ended {
            within(SILENCE_LIMIT, self.receive()).await?;
        }
        if self.not_before > Instant::now() {
            sleep_until(self.not_before).await;
        }
        self.not_before = Instant::now() + MIN_INTERVAL;
        Ok(mem::take(&mut self.changed))
    }

    async fn receive(&mut self) -> Result<(), Error> {
        let closed = || Error::Connection("the watch closed with no last message".into());
        let frame = self.body.frame().await.ok_or_else(closed)?.map_err(Error::connection)?;
        for signal in self.signals.feed(frame.into_data().unwrap_or_default())? {
            match signal {
                Signal::Acknowledged => self.acknowledged = true,
                Signal::Changed => self.changed = true,
                Signal::Ended => self.ended = true,
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Watch").field("ended", &self.ended).finish_non_exhaustive()
    }
}

/// What a message on a watch's stream means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// The watch is open.
    Acknowledged,
    /// The answer has changed.
    Changed,
    /// The provider has ended the watch.
    Ended,
}

/// Reads a watch's stream, in pieces of any size, with no I/O.
pub struct Signals(SseDecoder);

#[derive(Deserialize)]
struct Message {
    method: Option<String>,
    params: Option<Params>,
    result: Option<IgnoredAny>,
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct Params {
    uri: Option<String>,
}

impl Default for Signals {
    fn default() -> Self {
        const LIMIT: NonZeroUsize = NonZeroUsize::new(MAX_SMALL_REPLY_BYTES).unwrap();
        Self(SseDecoder::with_limit(LIMIT))
    }
}

impl Signals {
    /// The signals that `piece` completes. Comments, and messages of other kinds, give none.
    ///
    /// # Errors
    ///
    /// A message is too long, is not a JSON object, or is a JSON-RPC error.
    pub fn feed(&mut self, mut piece: Bytes) -> Result<Vec<Signal>, Error> {
        let mut signals = Vec::new();
        while let Some(event) = self.0.next(&mut piece) {
            match event.map_err(|_| Error::TooLarge(MAX_SMALL_REPLY_BYTES))? {
                // MCP lets a server open a stream with an event that has no data.
                SseEvent::Message(event) if !event.data.is_empty() => {
                    signals.extend(meaning(&event.data)?);
                }
                _ => {}
            }
        }
        Ok(signals)
    }
}

fn meaning(data: &str) -> Result<Option<Signal>, Error> {
    let message: Message = reply::object(data.as_bytes(), "an event", "a JSON-RPC message")?;
    if let Some(Failure { code }) = message.error {
        return Err(Error::Refused(code));
    }
    let uri = message.params.and_then(|params| params.uri);
    Ok(match (message.method.as_deref(), uri.as_deref()) {
        (Some("notifications/subscriptions/acknowledged"), _) => Some(Signal::Acknowledged),
        (Some("notifications/resources/updated"), Some(protocol::CURRENT_URI)) => {
            Some(Signal::Changed)
        }
        _ => message.result.map(|_| Signal::Ended),
    })
}
