//! Plain HTTP, one connection for each request, with no proxy, redirect or retry.

use std::convert::Infallible;
use std::fmt;
use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll};

use ambient_engine::discovery::Descriptor;
use ambient_engine::host;
use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use http::{HeaderMap, HeaderValue, Uri};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body, Frame, Incoming, SizeHint};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpStream;

use super::request::Request;
use crate::json;

/// What a host reads, twice over, since the tool's result holds the answer twice.
const MAX_REPLY_BYTES: usize = 2 * host::MAX_REPLY_BYTES;

/// Where a verified descriptor says to send requests.
pub struct Endpoint {
    pub address: SocketAddr,
    path: Uri,
    authorization: HeaderValue,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// The body, or null if it is not JSON.
    pub message: Value,
    /// The unread body, if it is an event stream.
    pub stream: Option<Incoming>,
}

impl Endpoint {
    /// `None` unless the descriptor names a plain path on 127.0.0.1.
    pub fn new(descriptor: &Descriptor) -> Option<Self> {
        let endpoint = host::Endpoint::parse(&descriptor.endpoint)
            .filter(|_| !descriptor.endpoint.contains(['?', '#']))?;
        Some(Self {
            address: endpoint.address(),
            path: endpoint.path().parse().ok()?,
            authorization: format!("Bearer {}", descriptor.token.expose()).parse().ok()?,
        })
    }

    /// Fails with a few words on what came in place of a response.
    pub async fn exchange(&self, request: &Request) -> Result<Reply, String> {
        let broken = |error: hyper::Error| format!("no response ({error})");
        let socket = TcpStream::connect(self.address)
            .await
            .map_err(|error| format!("no connection ({error})"))?;
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(socket)).await.map_err(broken)?;
        // It ends when the response, or the wait for it, is dropped.
        tokio::spawn(connection);
        let (head, body) =
            sender.send_request(self.wire(request)).await.map_err(broken)?.into_parts();

        let mut reply = Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            body: Bytes::new(),
            message: Value::Null,
            stream: None,
        };
        if reply.has_type("text/event-stream") {
            reply.stream = Some(body);
            return Ok(reply);
        }
        reply.body = match Limited::new(body, MAX_REPLY_BYTES).collect().await {
            Ok(body) => body.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => {
                return Err(format!("more than the {} MiB that are read", MAX_REPLY_BYTES >> 20));
            }
            Err(error) => return Err(format!("a broken body ({error})")),
        };
        reply.message = json::parse(&reply.body).unwrap_or_default();
        Ok(reply)
    }

    fn wire(&self, request: &Request) -> http::Request<Payload> {
        let bytes = request.raw.map_or_else(|| request.message.to_string().into(), Bytes::from);
        let mut wire = http::Request::new(Payload { bytes, stalls: request.stalls });
        *wire.method_mut() = request.verb.clone();
        *wire.uri_mut() = self.path.clone();
        let headers = wire.headers_mut();
        headers.clone_from(&request.headers);
        headers.extend(HeaderValue::try_from(self.address.to_string()).map(|host| (HOST, host)));
        if request.authorized {
            headers.insert(AUTHORIZATION, self.authorization.clone());
        }
        wire
    }
}

impl Reply {
    pub fn has_type(&self, wanted: &str) -> bool {
        let declared = self.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let essence = declared.and_then(|value| value.split(';').next());
        essence.is_some_and(|essence| essence.trim().eq_ignore_ascii_case(wanted))
    }

    pub fn code(&self) -> Option<i64> {
        self.message["error"]["code"].as_i64()
    }

    pub fn has_result(&self) -> bool {
        self.status == 200 && self.message["result"].is_object()
    }
}

/// Says what kind of reply it is, and nothing that it holds.
impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HTTP {} with ", self.status)?;
        match self.code() {
            Some(code) => write!(f, "error {code}"),
            None if self.stream.is_some() => f.write_str("an event stream"),
            None if self.message["result"].is_object() => f.write_str("a result"),
            None if self.body.is_empty() => f.write_str("no body"),
            None => write!(f, "{} bytes that are no result or error", self.body.len()),
        }
    }
}

/// A request's body.
struct Payload {
    bytes: Bytes,
    stalls: bool,
}

impl Body for Payload {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        match std::mem::take(&mut self.bytes) {
            bytes if !bytes.is_empty() => Poll::Ready(Some(Ok(Frame::data(bytes)))),
            _ if self.stalls => Poll::Pending,
            _ => Poll::Ready(None),
        }
    }

    fn is_end_stream(&self) -> bool {
        self.bytes.is_empty() && !self.stalls
    }

    fn size_hint(&self) -> SizeHint {
        if self.stalls { SizeHint::new() } else { SizeHint::with_exact(self.bytes.len() as u64) }
    }
}
