use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderValue, Request, Response, header};
use http_body::Body;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpStream;

use super::{Answer, Consent, Endpoint, Error, Watch, reply};
use crate::discovery::Descriptor;
use crate::{Location, is_valid_id, protocol};

/// How long a read may take by default, from connecting to its last byte.
pub const TIME_LIMIT: Duration = Duration::from_secs(5);

/// The longest reply that is read by default. An answer of 64 MiB, this engine's default ceiling,
/// at most doubles when it is escaped into a reply.
pub const MAX_REPLY_BYTES: usize = 129 << 20;

/// The longest reply that carries no tree: a location, a refusal or a watch's message.
pub(super) const MAX_SMALL_REPLY_BYTES: usize = 8 << 20;

const METHOD_NOT_FOUND: i64 = -32601;

type Connection = SendRequest<Full<Bytes>>;

/// Reads one run of one provider, one request at a time, on a connection that it keeps. It
/// connects straight to 127.0.0.1, so there is no proxy; it follows no redirect, and sends no
/// `Origin`. Get one from [`Source::client`](super::Source::client).
pub struct Client {
    descriptor: Descriptor,
    endpoint: Endpoint,
    authorization: HeaderValue,
    time_limit: Duration,
    size_limit: usize,
    idle: Option<Connection>,
    last_id: u64,
}

impl Client {
    /// A client of the provider that `descriptor` describes, which the caller vouches for: it is
    /// not checked against the system. Nothing is sent yet.
    ///
    /// # Errors
    ///
    /// Its endpoint is not on 127.0.0.1, or its token can't go in a header.
    pub fn new(descriptor: Descriptor) -> Result<Self, Error> {
        let unusable = |field| Error::NotFound(format!("the descriptor's {field} can't be used"));
        let endpoint = Endpoint::parse(&descriptor.endpoint).ok_or_else(|| unusable("endpoint"))?;
        let bearer = format!("Bearer {}", descriptor.token.expose());
        let mut authorization = HeaderValue::try_from(bearer).map_err(|_| unusable("token"))?;
        authorization.set_sensitive(true);
        Ok(Self {
            descriptor,
            endpoint,
            authorization,
            time_limit: TIME_LIMIT,
            size_limit: MAX_REPLY_BYTES,
            idle: None,
            last_id: 0,
        })
    }

    /// Sets how long a request may take, in place of [`TIME_LIMIT`].
    #[must_use]
    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// Sets the longest reply to [`current`](Self::current), in place of [`MAX_REPLY_BYTES`].
    #[must_use]
    pub fn size_limit(self, size_limit: usize) -> Self {
        Self { size_limit, ..self }
    }

    /// The provider's descriptor.
    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// Reads what the user has open and selected.
    ///
    /// # Errors
    ///
    /// The read fails or passes a limit, the answer is from another instance or protocol than the
    /// descriptor's, or it is [sensitive](Error::Sensitive) and `consent` does not cover the app.
    pub async fn current(&mut self, consent: &Consent) -> Result<Answer, Error> {
        let answer = self.read_current().await?;
        consent.admit(answer, &self.descriptor)
    }

    pub(super) async fn read_current(&mut self) -> Result<Answer, Error> {
        let (status, body) = self.read(protocol::CURRENT_URI, self.size_limit).await?;
        reply::parse_current(status, &body, &self.descriptor)
    }

    /// Reads where an element is on screen. `id` must come from this provider's own answers.
    ///
    /// # Errors
    ///
    /// The id is [invalid](Error::InvalidId) or [unknown](Error::UnknownId), or the read fails.
    pub async fn locate(&mut self, id: &str) -> Result<Location, Error> {
        if !is_valid_id(id) {
            return Err(Error::InvalidId);
        }
        let uri = format!("{}{id}", protocol::LOCATION_PREFIX);
        let (status, body) = self.read(&uri, MAX_SMALL_REPLY_BYTES).await?;
        reply::parse_location(status, &body, id)
    }

    /// Opens a watch, on a connection of its own, and waits for the provider to acknowledge it.
    /// Open it before the first read, so that no change falls between the two.
    ///
    /// # Errors
    ///
    /// The provider [offers none](Error::NoWatch), or the request fails.
    pub async fn watch(&mut self) -> Result<Watch, Error> {
        let params = json!({"notifications": {"resourceSubscriptions": [protocol::CURRENT_URI]}});
        within(self.time_limit, async {
            let (response, _) = self.send("subscriptions/listen", params).await?;
            let status = response.status().as_u16();
            let media_type = response.headers().get(header::CONTENT_TYPE);
            let media_type = media_type.map(|value| value.as_bytes().to_ascii_lowercase());
            if status == 200 && media_type.is_some_and(|t| t.starts_with(b"text/event-stream")) {
                return Watch::open(response.into_body()).await;
            }
            let body = collect(response.into_body(), MAX_SMALL_REPLY_BYTES).await?;
            Err(match reply::refusal(status, &body) {
                Error::Refused(METHOD_NOT_FOUND) | Error::Status(200) => Error::NoWatch,
                other => other,
            })
        })
        .await
    }

    async fn read(&mut self, uri: &str, size_limit: usize) -> Result<(u16, Vec<u8>), Error> {
        within(self.time_limit, async {
            let (response, connection) = self.send("resources/read", json!({"uri": uri})).await?;
            let status = response.status().as_u16();
            let body = collect(response.into_body(), size_limit).await?;
            self.idle = Some(connection);
            Ok((status, body))
        })
        .await
    }

    async fn send(
        &mut self,
        method: &str,
        params: Value,
    ) -> Result<(Response<Incoming>, Connection), Error> {
        let request = self.request(method, params).map_err(Error::connection)?;
        // A provider may close an idle connection at any moment, and a read is safe to repeat.
        if let Some(mut kept) = self.idle.take()
            && kept.ready().await.is_ok()
            && let Ok(response) = kept.send_request(request.clone()).await
        {
            return Ok((response, kept));
        }
        let stream =
            TcpStream::connect(self.endpoint.address()).await.map_err(Error::connection)?;
        stream.set_nodelay(true).map_err(Error::connection)?;
        // A vectored write raises SIGPIPE if the provider has gone, and a plain one does not.
        let handshake = http1::Builder::new().writev(false).handshake(TokioIo::new(stream));
        let (mut fresh, driver) = handshake.await.map_err(Error::connection)?;
        // It ends once the sender and the response's body are both dropped.
        tokio::spawn(driver);
        let response = fresh.send_request(request).await.map_err(Error::connection)?;
        Ok((response, fresh))
    }

    fn request(&mut self, method: &str, mut params: Value) -> http::Result<Request<Full<Bytes>>> {
        let mut request = Request::post(self.endpoint.path())
            .header(header::HOST, self.endpoint.address().to_string())
            .header(header::AUTHORIZATION, &self.authorization)
            .header(header::CONTENT_TYPE, "application/json")
            .header(header::ACCEPT, "application/json, text/event-stream")
            .header("mcp-protocol-version", protocol::MCP_VERSION)
            .header("mcp-method", method);
        if let Some(uri) = params["uri"].as_str() {
            request = request.header("mcp-name", uri);
        }
        params["_meta"] = json!({
            protocol::META_VERSION: protocol::MCP_VERSION,
            protocol::META_CAPABILITIES: {
                "extensions": {protocol::EXTENSION: {"version": protocol::VERSION}},
            },
            "io.modelcontextprotocol/clientInfo": {
                "name": env!("CARGO_PKG_NAME"),
                "version": env!("CARGO_PKG_VERSION"),
            },
        });
        self.last_id += 1;
        let body =
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params});
        request.body(body.to_string().into())
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("descriptor", &self.descriptor).finish_non_exhaustive()
    }
}

pub(super) async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    tokio::time::timeout(limit, work).await.unwrap_or(Err(Error::TimedOut(limit)))
}

/// Copies each frame as it comes, so that hyper reuses one small buffer for a long reply.
async fn collect(mut body: Incoming, limit: usize) -> Result<Vec<u8>, Error> {
    let declared = usize::try_from(body.size_hint().lower()).ok().filter(|bytes| *bytes <= limit);
    let mut bytes = Vec::with_capacity(declared.ok_or(Error::TooLarge(limit))?);
    while let Some(frame) = body.frame().await {
        let data = frame.map_err(Error::connection)?.into_data().unwrap_or_default();
        if data.len() > limit - bytes.len() {
            return Err(Error::TooLarge(limit));
        }
        bytes.extend_from_slice(&data);
    }
    Ok(bytes)
}
