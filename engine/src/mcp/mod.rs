//! The protocol's checks and methods: a request in, a response out, with no socket and no clock.

mod gate;
mod methods;
mod reply;
mod request;
mod results;

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use http::request::Parts;

pub(crate) use self::gate::{MAX_REQUEST_BYTES, Refusal, refuse_origin};
pub(crate) use self::methods::Outcome;
pub(crate) use self::reply::Reply;
use self::request::Request;
pub(crate) use self::results::WatchEvents;
use self::results::{Results, Starts};
use crate::answer::Renderer;
use crate::discovery::Token;
use crate::tree::Store;
use crate::wire::parse::{Padded, Parser};

/// Real requests nest four or five levels; the rest is room for a client's capabilities.
const MAX_REQUEST_LEVELS: usize = 128;

thread_local! {
    /// The parser's buffers and a copy of the body, which it overwrites.
    static PARSER: RefCell<(Parser, Vec<u8>)> = RefCell::new((Parser::new(MAX_REQUEST_LEVELS), Vec::new()));
}

/// One run of a provider, as a host sees it.
pub(crate) struct Endpoint {
    pub store: Arc<Store>,
    token: Token,
    /// The one path that it answers on, unless the app's server does the routing.
    path: Option<&'static str>,
    has_callback: bool,
    /// For modern clients, and for legacy ones.
    starts: [Starts; 2],
    /// Readers take turns here. No writer ever does.
    reading: Mutex<Reading>,
}

struct Reading {
    renderer: Renderer,
    /// The renderer's count of changes when `current` was last read.
    last_read: Option<u64>,
    watches: usize,
}

impl Endpoint {
    pub fn new(
        store: Arc<Store>,
        token: Token,
        instance: String,
        path: Option<&'static str>,
        has_callback: bool,
    ) -> Self {
        let settings = &store.settings;
        let starts = [false, true].map(|is_legacy| Results { settings, is_legacy }.starts());
        let reading = Reading { renderer: Renderer::new(instance), last_read: None, watches: 0 };
        Self { store, token, path, has_callback, starts, reading: Mutex::new(reading) }
    }

    /// Answers a request that [`admit`](Self::admit) has passed: checks 6 to 14, then the method.
    pub fn answer(&self, head: &Parts, body: &[u8]) -> Outcome {
        PARSER.with_borrow_mut(|(parser, copy)| {
            let copy = Padded::copy(body, copy);
            let outcome = parser.parse(copy, |json| match Request::check(json, &head.headers) {
                Ok(request) => self.call(&request),
                Err(outcome) => outcome,
            });
            outcome.unwrap_or_else(|why| request::not_json(&why))
        })
    }

    /// Counts a watch in, and returns the count of changes that it has to catch up from.
    pub fn begin_watch(&self) -> u64 {
        self.reading().watches += 1;
        let now = self.changes();
        self.reading().last_read.unwrap_or(now)
    }

    pub fn end_watch(&self) {
        self.reading().watches -= 1;
    }

    /// A count that moves when the answer changes. The rendering that it takes is not lost, since
    /// a notice is followed by a read.
    pub fn changes(&self) -> u64 {
        let reading = &mut *self.reading();
        reading.renderer.render(&self.store.peek(), &self.store.settings, reading.watches > 0);
        reading.renderer.changes()
    }

    fn reading(&self) -> MutexGuard<'_, Reading> {
        self.reading.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
