//! A host that does as little as it can, so that the time is the server's.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use ambient_engine::discovery::Descriptor;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

const REVISION: &str = "2026-07-28";
const CURRENT: &str = "ambient://current";

/// A server that is silent for this long has failed.
const PATIENCE: Duration = Duration::from_secs(30);

/// What a host asks for.
#[derive(Clone, Copy)]
pub enum Call<'a> {
    /// `current`.
    Current,
    /// `current`, as a client of an older MCP revision asks for it.
    Legacy,
    /// `current`, through the tool.
    Tool,
    /// The location of this id.
    Locate(&'a str),
    /// A watch.
    Watch,
}

impl Call<'_> {
    /// The request, for this path and token.
    pub fn request(self, path: &str, token: &str) -> Result<http::Request<Vec<u8>>> {
        let (method, mut params) = match self {
            Self::Current | Self::Legacy => ("resources/read", json!({ "uri": CURRENT })),
            Self::Locate(id) => {
                ("resources/read", json!({ "uri": format!("ambient://location/{id}") }))
            }
            Self::Tool => ("tools/call", json!({ "name": "context_current" })),
            Self::Watch => {
                let wanted = json!({ "resourceSubscriptions": [CURRENT] });
                ("subscriptions/listen", json!({ "notifications": wanted }))
            }
        };
        let mut head = http::Request::post(path)
            .header("authorization", format!("Bearer {token}"))
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream");
        if let Self::Legacy = self {
            head = head.header("mcp-protocol-version", "2025-11-25");
        } else {
            head = head.header("mcp-protocol-version", REVISION).header("mcp-method", method);
            if let Some(name) = params["uri"].as_str().or(params["name"].as_str()) {
                head = head.header("mcp-name", name);
            }
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": REVISION,
                "io.modelcontextprotocol/clientInfo": { "name": "bench", "version": "0" },
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let body = serde_json::to_vec(&body)?;
        Ok(head.header("content-length", body.len()).body(body)?)
    }
}

/// Where a server is, and what it takes.
#[derive(Clone)]
pub struct Endpoint {
    address: SocketAddr,
    path: String,
    token: String,
}

impl Endpoint {
    /// The endpoint that a descriptor names.
    pub fn described(descriptor: &Descriptor) -> Result<Self> {
        let uri: http::Uri = descriptor.endpoint.parse()?;
        let address = uri.authority().context("the endpoint has no address")?.as_str().parse()?;
        Ok(Self { address, path: uri.path().into(), token: descriptor.token.expose().into() })
    }

    /// A peer's endpoint.
    pub fn of_peer(listener: &ambient_peers::Listener) -> Self {
        let token = ambient_peers::TOKEN.into();
        Self { address: listener.address(), path: "/mcp".into(), token }
    }

    /// The bytes of a request, made once so that sending it is one write.
    pub fn encode(&self, call: Call) -> Result<Vec<u8>> {
        let request = call.request(&self.path, &self.token)?;
        let mut bytes = Vec::new();
        write!(bytes, "POST {} HTTP/1.1\r\nhost: {}\r\n", self.path, self.address)?;
        for (name, value) in request.headers() {
            write!(bytes, "{name}: {}\r\n", value.to_str()?)?;
        }
        bytes.extend(b"\r\n".iter().chain(request.body()));
        Ok(bytes)
    }

    /// Opens a connection.
    pub fn connect(&self) -> Result<TcpStream> {
        let stream = TcpStream::connect(self.address).context("connecting to the server")?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        Ok(stream)
    }
}

/// One kept connection and one reused buffer.
pub struct Client {
    endpoint: Endpoint,
    stream: Option<TcpStream>,
    buffer: Vec<u8>,
    /// Where in the buffer the last reply starts.
    start: usize,
    body: std::ops::Range<usize>,
}

impl Client {
    /// A client that connects when it first sends.
    pub fn new(endpoint: Endpoint) -> Self {
        Self::with_buffer(endpoint, vec![0; 64 * 1024])
    }

    /// The same, with a buffer that the caller made, so that it is not counted as the server's.
    pub fn with_buffer(endpoint: Endpoint, buffer: Vec<u8>) -> Self {
        Self { endpoint, stream: None, buffer, start: 0, body: 0..0 }
    }

    /// Closes the connection, so that the next request opens another.
    pub fn disconnect(&mut self) {
        self.stream = None;
    }

    /// Sends an encoded request, and takes in the whole of a successful reply.
    pub fn send(&mut self, request: &[u8]) -> Result<&[u8]> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            none => none.insert(self.endpoint.connect()?),
        };
        stream.write_all(request)?;
        // On AMD's Zen 3 and 4, a copy to 1 to 31 bytes further into a page than its source takes
        // 17 times as long. In one fixed place, a reply would meet that always or never.
        self.start = (self.start + 64) % 4096;
        let (start, mut filled) = (self.start, self.start);
        self.body = loop {
            let read = stream.read(&mut self.buffer[filled..])?;
            ensure!(read > 0, "the server closed the connection");
            filled += read;
            if let Some(body) = body_range(&self.buffer[start..filled])? {
                break start + body.start..start + body.end;
            }
        };
        if self.buffer.len() < self.body.end {
            self.buffer.resize(self.body.end + self.body.end / 8 + 4096, 0);
        }
        stream.read_exact(&mut self.buffer[filled..self.body.end])?;
        Ok(self.reply())
    }

    /// Encodes and sends.
    pub fn call(&mut self, call: Call) -> Result<&[u8]> {
        self.send(&self.endpoint.encode(call)?)
    }

    /// The body of the last reply.
    pub fn reply(&self) -> &[u8] {
        &self.buffer[self.body.clone()]
    }
}

/// Where the body lies, once the whole head has come.
fn body_range(bytes: &[u8]) -> Result<Option<std::ops::Range<usize>>> {
    let mut headers = [httparse::EMPTY_HEADER; 16];
    let mut response = httparse::Response::new(&mut headers);
    let httparse::Status::Complete(start) = response.parse(bytes)? else { return Ok(None) };
    ensure!(response.code == Some(200), "the server answered {:?}", response.code);
    let length = response.headers.iter().find(|h| h.name.eq_ignore_ascii_case("content-length"));
    let length: usize =
        str::from_utf8(length.context("the reply has no length")?.value)?.parse()?;
    Ok(Some(start..start + length))
}

/// The answer's JSON text, out of the reply to a read or to a call of the tool.
pub fn answer_text(reply: &[u8]) -> Result<String> {
    #[derive(Deserialize)]
    struct Reply {
        id: u64,
        result: Outcome,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Outcome {
        #[serde(alias = "content")]
        contents: [Entry; 1],
        structured_content: Option<Value>,
    }
    #[derive(Deserialize)]
    struct Entry {
        text: String,
    }

    let reply: Reply = serde_json::from_slice(reply).context("the reply is not a result")?;
    ensure!(reply.id == 1, "the reply is to another request");
    let [Entry { text }] = reply.result.contents;
    match reply.result.structured_content {
        Some(answer) if answer != serde_json::from_str::<Value>(&text)? => {
            bail!("the tool's two forms of the answer differ")
        }
        _ => Ok(text),
    }
}
