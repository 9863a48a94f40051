//! The real responder, behind a server that spoils a request or its reply.

use std::convert::Infallible;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use ambient_engine::Responder;
use bytes::Bytes;
use http::{HeaderMap, Request, Response, request};
use http_body_util::BodyExt;
use hyper::body::{Body, Frame, Incoming};
use hyper::service::service_fn;
use serde_json::Value;
use tokio::time::{Instant, Interval, interval_at};

use crate::app::App;

pub struct Asked {
    pub head: request::Parts,
    pub body: Bytes,
    pub message: Value,
    pub token: String,
}

pub struct Said {
    pub status: u16,
    pub headers: HeaderMap,
    /// The body, or a stream's first message. Null is an empty body.
    pub message: Value,
    /// What a stream says after its first message.
    pub then: Vec<Value>,
    /// Whether a stream goes on to send comments.
    pub keeps_alive: bool,
    /// Whether a stream is closed after its messages.
    pub hangs_up: bool,
}

/// Changes the descriptor's contents, and may move its file.
type Rewrite = dyn Fn(&mut Value, &mut PathBuf) + Send + Sync;
type Before = dyn Fn(&mut Asked) + Send + Sync;
type After = dyn Fn(&Asked, &mut Said) + Send + Sync;

/// One way to be broken.
pub struct Fault {
    pub descriptor: Box<Rewrite>,
    pub before: Box<Before>,
    pub after: Box<After>,
}

impl Default for Fault {
    fn default() -> Self {
        Self {
            descriptor: Box::new(|_, _| ()),
            before: Box::new(|_| ()),
            after: Box::new(|_, _| ()),
        }
    }
}

impl Asked {
    pub fn is(&self, method: &str) -> bool {
        self.message["method"] == method
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn set(&mut self, name: &'static str, value: &str) {
        self.head.headers.insert(name, value.parse().unwrap());
    }

    pub fn authorize(&mut self) {
        self.set("authorization", &format!("Bearer {}", self.token));
    }

    pub fn is_modern(&self) -> bool {
        self.message["params"]["_meta"].is_object()
    }
}

impl Said {
    pub fn set(&mut self, name: &'static str, value: &str) {
        self.headers.insert(name, value.parse().unwrap());
    }

    pub fn streams(&self) -> bool {
        self.headers.get("content-type").is_some_and(|kind| kind == "text/event-stream")
    }
}

pub fn broken(fault: Fault) -> App {
    let fault = Arc::new(fault);
    let served = fault.clone();
    let app = App::start(move |responder, token| {
        service_fn(move |request| relay(request, responder.clone(), token.clone(), served.clone()))
    });
    let mut path = app.descriptor_path();
    let mut descriptor = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    (fault.descriptor)(&mut descriptor, &mut path);
    std::fs::write(path, descriptor.to_string()).unwrap();
    app
}

async fn relay(
    request: Request<Incoming>,
    responder: Responder,
    token: String,
    fault: Arc<Fault>,
) -> Result<Response<Scripted>, hyper::Error> {
    let (head, body) = request.into_parts();
    let body = match body.size_hint().lower() {
        ..1_000_000 => body.collect().await?.to_bytes(),
        // It will never come. The responder refuses this much as it would the whole.
        _ => vec![b' '; 1_000_000].into(),
    };
    let message = serde_json::from_slice(&body).unwrap_or_default();
    let mut asked = Asked { head, body, message, token };
    (fault.before)(&mut asked);

    let (head, mut body) = responder.respond(&asked.head, &asked.body).into_parts();
    let mut said = Said {
        status: head.status.as_u16(),
        headers: head.headers,
        message: Value::Null,
        then: Vec::new(),
        keeps_alive: true,
        hangs_up: false,
    };
    if said.streams() {
        let first = body.frame().await.unwrap().unwrap().into_data().unwrap();
        let data =
            str::from_utf8(&first).unwrap().lines().find_map(|line| line.strip_prefix("data:"));
        said.message = serde_json::from_str(data.unwrap()).unwrap();
    } else {
        let whole = body.collect().await.unwrap().to_bytes();
        said.message = serde_json::from_slice(&whole).unwrap_or_default();
    }
    said.headers.remove("content-length");
    (fault.after)(&asked, &mut said);

    let mut response = Response::new(Scripted::new(&said));
    *response.status_mut() = said.status.try_into().unwrap();
    *response.headers_mut() = said.headers;
    Ok(response)
}

struct Scripted {
    first: Option<Bytes>,
    stays_open: bool,
    comments: Option<Interval>,
}

impl Scripted {
    fn new(said: &Said) -> Self {
        let streams = said.streams();
        let messages = [&said.message].into_iter().chain(&said.then).filter(|each| !each.is_null());
        let text: String = messages
            .map(|each| if streams { format!("data: {each}\n\n") } else { each.to_string() })
            .collect();
        let period = Duration::from_millis(400);
        let comments = said.keeps_alive.then(|| interval_at(Instant::now() + period, period));
        Self {
            first: (!text.is_empty()).then(|| text.into()),
            stays_open: streams && !said.hangs_up,
            comments,
        }
    }
}

impl Body for Scripted {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        if self.first.is_some() || !self.stays_open {
            return Poll::Ready(self.first.take().map(|bytes| Ok(Frame::data(bytes))));
        }
        let tick = self.comments.as_mut().map_or(Poll::Pending, |timer| timer.poll_tick(context));
        tick.map(|_| Some(Ok(Frame::data(Bytes::from_static(b":\n\n")))))
    }
}
