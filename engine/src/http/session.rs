//! One run of a provider, from a start to its stop, as HTTP.

use std::future::poll_fn;
use std::mem;
use std::pin::Pin;
use std::sync::Arc;

use bytes::{Buf, BufMut};
use http::header::{CACHE_CONTROL, CONNECTION, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Response, StatusCode};

use super::body::{Body, Kind};
use super::watch::{Watch, Watches};
use super::{Callback, Executor};
use crate::mcp::{Endpoint, MAX_REQUEST_BYTES, Outcome, Refusal, Reply};

pub(crate) struct Session {
    pub(super) endpoint: Endpoint,
    pub(super) executor: Arc<Executor>,
    pub(super) watches: Watches,
    callback: Option<Callback>,
}

impl Session {
    pub fn new(endpoint: Endpoint, executor: Executor, callback: Option<Callback>) -> Arc<Self> {
        let executor = Arc::new(executor);
        Arc::new(Self { endpoint, executor, watches: Watches::default(), callback })
    }

    /// Ends every watch politely, and any that is opened from now on.
    pub fn end(&self) {
        self.watches.end_all();
    }

    /// Reads the body of a request that was admitted, and answers it.
    pub(super) async fn serve<B: http_body::Body>(
        self: &Arc<Self>,
        head: &mut Parts,
        body: Pin<&mut B>,
    ) -> Response<Body> {
        let mut response = match collect(body, |body| self.outcome(head, body)).await {
            Ok(outcome) => self.response(outcome, mem::take(&mut head.headers)),
            Err(refusal) => return refuse(refusal),
        };
        // Waited for here, so that the reply has a length and need not be chunked.
        poll_fn(|cx| response.body_mut().poll_settled(cx)).await;
        response
    }

    /// Answers a request whose body is at hand.
    pub(super) fn respond(self: &Arc<Self>, head: &Parts, body: &[u8]) -> Response<Body> {
        match self.endpoint.admit(head).and_then(|()| self.outcome(head, body)) {
            Ok(outcome) => self.response(outcome, HeaderMap::new()),
            Err(refusal) => refuse(refusal),
        }
    }

    fn outcome(&self, head: &Parts, body: &[u8]) -> Result<Outcome, Refusal> {
        match body.len() {
            ..=MAX_REQUEST_BYTES if self.watches.have_ended() => Err(Refusal::Token),
            ..=MAX_REQUEST_BYTES => Ok(self.endpoint.answer(head, body)),
            _ => Err(Refusal::TooLarge),
        }
    }

    /// `headers` is only a map to use again.
    fn response(self: &Arc<Self>, outcome: Outcome, mut headers: HeaderMap) -> Response<Body> {
        headers.clear();
        let mut content_type = const { HeaderValue::from_static("application/json") };
        let (status, kind) = match outcome {
            Outcome::Json(status, reply) => (status, Kind::Ready(reply)),
            Outcome::Accepted => return empty(StatusCode::ACCEPTED),
            Outcome::Watch(events) => {
                let Ok(runtime) = self.executor.handle() else {
                    return empty(StatusCode::SERVICE_UNAVAILABLE);
                };
                content_type = HeaderValue::from_static("text/event-stream");
                headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
                headers.insert(CONNECTION, HeaderValue::from_static("close"));
                (StatusCode::OK, Kind::Watch(Box::new(Watch::open(self.clone(), runtime, events))))
            }
            Outcome::Ask(ask) => {
                let (Some(callback), Ok(runtime)) = (self.callback.clone(), self.executor.handle())
                else {
                    return empty(StatusCode::SERVICE_UNAVAILABLE);
                };
                let session = self.clone();
                let asking = runtime.spawn(async move {
                    let placement =
                        callback.ask(ask.element.clone(), session.executor.clone()).await;
                    session
                        .endpoint
                        .finish(&ask, placement.filter(|_| !session.watches.have_ended()))
                });
                (StatusCode::OK, Kind::Asking(asking))
            }
        };
        headers.insert(CONTENT_TYPE, content_type);
        let mut response = Response::new(Body(kind));
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        response
    }
}

/// Reads a body up to the limit. One that comes whole, as nearly all do, is not copied.
async fn collect<B: http_body::Body, T>(
    mut body: Pin<&mut B>,
    read: impl FnOnce(&[u8]) -> Result<T, Refusal>,
) -> Result<T, Refusal> {
    let mut earlier = Vec::new();
    while let Some(frame) = poll_fn(|cx| body.as_mut().poll_frame(cx)).await {
        let Ok(data) = frame.map_err(|_| Refusal::Unfinished)?.into_data() else { continue };
        if earlier.len() + data.remaining() > MAX_REQUEST_BYTES {
            return Err(Refusal::TooLarge);
        }
        if earlier.is_empty() && body.is_end_stream() && data.chunk().len() == data.remaining() {
            return read(data.chunk());
        }
        earlier.put(data);
    }
    read(&earlier)
}

fn empty(status: StatusCode) -> Response<Body> {
    let mut response = Response::new(Body(Kind::Ready(Reply::default())));
    *response.status_mut() = status;
    response
}

pub(super) fn refuse(refusal: Refusal) -> Response<Body> {
    let mut response = empty(refusal.status());
    if let Some((name, value)) = refusal.header() {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
