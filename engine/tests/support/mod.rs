//! Providers to test, and a host that is simple enough to trust.
#![allow(dead_code, reason = "each test file uses a part")]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use ambient_engine::discovery::Descriptor;
use ambient_engine::lines::{Event, Interpreter};
use ambient_engine::{App, Body, Builder, Element, Limits, Provider, Report, Responder, Role};
use http::request::Parts;
use http::{Request, Response};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const CURRENT: &str = "ambient://current";

pub fn builder() -> Builder {
    Provider::builder(App::new("org.example.editor", "Editor", "2.3.0"))
}

/// A provider that is off.
pub fn provider() -> Provider {
    builder().build().unwrap()
}

pub fn limited(limits: Limits) -> Provider {
    builder().limits(limits).build().unwrap()
}

/// A provider that is off, and the folder above its descriptors'.
pub fn housed(builder: Builder) -> (Provider, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (builder.folder(folder.path().join("providers")).build().unwrap(), folder)
}

pub fn started(builder: Builder) -> (Provider, TempDir) {
    let (provider, folder) = housed(builder);
    provider.start().unwrap();
    (provider, folder)
}

pub fn root(children: impl IntoIterator<Item = Element>) -> Element {
    Element::application("app", "Editor").children(children)
}

pub fn group(id: &str, children: impl IntoIterator<Item = Element>) -> Element {
    Element::new(id, Role::Group).children(children)
}

pub fn text(id: &str, text: &str) -> Element {
    Element::new(id, Role::Text).text(text)
}

pub fn answer(provider: &Provider) -> Value {
    serde_json::from_str(&provider.snapshot().answer()).unwrap()
}

pub fn first_child(provider: &Provider) -> Value {
    answer(provider)["root"]["children"][0].take()
}

/// The served tree as `app(a> b*(c~))`: `>` focused, `*` selected, `^` hovered, `~` cut, and `+`
/// or `-` where `visible` is sent.
pub fn outline(provider: &Provider) -> String {
    outline_of(&answer(provider)["root"])
}

pub fn outline_of(element: &Value) -> String {
    let marks = [
        (element["focused"] == true, ">"),
        (element["selected"] == true, "*"),
        (element["hovered"] == true, "^"),
        (element["visible"] == true, "+"),
        (element["visible"] == false, "-"),
        (element["attributes"]["cut"] == true, "~"),
    ];
    let mut line = element["id"].as_str().unwrap().to_owned();
    line.extend(marks.iter().filter(|(is_on, _)| *is_on).map(|(_, mark)| *mark));
    if let Some(children) = element["children"].as_array() {
        line += &format!("({})", children.iter().map(outline_of).collect::<Vec<_>>().join(" "));
    }
    line
}

/// Each repair as `code id`.
pub fn codes(report: &Report) -> Vec<String> {
    report.into_iter().map(|repair| format!("{} {}", repair.kind.code(), repair.id)).collect()
}

/// Applies lines, and gives each event as `line code id` or `synced seq`.
pub fn feed(provider: &Provider, input: impl AsRef<[u8]>) -> Vec<String> {
    let mut events = Vec::new();
    let tell = |event| match event {
        Event::Problem { line, code, id, .. } => {
            events.push(format!("{line} {code} {}", id.unwrap_or_default()).trim().to_owned());
        }
        Event::Synced { seq } => events.push(format!("synced {seq}")),
    };
    Interpreter::new(provider.clone()).run(input.as_ref(), tell).unwrap();
    events
}

/// A modern request with every header that it needs.
pub fn modern(token: &str, method: &str, mut params: Value) -> Request<String> {
    let mut request = Request::post("/mcp")
        .header("authorization", format!("Bearer {token}"))
        .header("mcp-protocol-version", "2026-07-28")
        .header("mcp-method", method);
    if let Some(name) = params["uri"].as_str().or(params["name"].as_str()) {
        request = request.header("mcp-name", name);
    }
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let body = json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params });
    request.body(body.to_string()).unwrap()
}

pub fn read(token: &str, uri: &str) -> Request<String> {
    modern(token, "resources/read", json!({ "uri": uri }))
}

pub fn listen(token: &str) -> Request<String> {
    let params = json!({ "notifications": { "resourceSubscriptions": [CURRENT] } });
    modern(token, "subscriptions/listen", params)
}

/// The answer inside a reply to `resources/read`.
pub fn contents(reply: &Value) -> Value {
    serde_json::from_str(reply["result"]["contents"][0]["text"].as_str().expect("a result"))
        .unwrap()
}

/// A host with no socket.
pub struct Direct {
    pub responder: Responder,
    pub token: String,
}

impl Direct {
    pub fn new(provider: &Provider) -> Self {
        let (responder, token) = provider.unlisted_responder().unwrap();
        Self { responder, token: token.expose().to_owned() }
    }

    pub fn respond(&self, request: Request<String>) -> Response<Body> {
        let (head, body): (Parts, _) = request.into_parts();
        self.responder.respond(&head, body.as_bytes())
    }

    /// The status, and the body's JSON or else `null`.
    pub fn send(&self, request: Request<String>) -> (u16, Value) {
        let (head, body) = self.respond(request).into_parts();
        (head.status.as_u16(), json_or_null(&std::io::read_to_string(body).unwrap()))
    }

    pub fn call(&self, method: &str, params: Value) -> (u16, Value) {
        self.send(modern(&self.token, method, params))
    }

    pub fn current(&self) -> Value {
        contents(&self.send(read(&self.token, CURRENT)).1)
    }

    /// The whole reply.
    pub fn locate(&self, id: &str) -> Value {
        self.send(read(&self.token, &format!("ambient://location/{id}"))).1
    }
}

fn json_or_null(body: &str) -> Value {
    if body.is_empty() { Value::Null } else { serde_json::from_str(body).unwrap() }
}

/// One connection to a running provider.
pub struct Wire {
    pub stream: BufReader<TcpStream>,
    pub token: String,
    pub path: String,
}

impl Wire {
    pub fn new(provider: &Provider) -> Self {
        Self::to(&provider.descriptor().unwrap()).unwrap()
    }

    pub fn to(descriptor: &Descriptor) -> std::io::Result<Self> {
        let uri: http::Uri = descriptor.endpoint.parse().unwrap();
        let stream = TcpStream::connect(uri.authority().unwrap().as_str())?;
        // Only so that a test that would hang fails.
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        stream.set_nodelay(true)?;
        let token = descriptor.token.expose().to_owned();
        Ok(Self { stream: BufReader::new(stream), token, path: uri.path().to_owned() })
    }

    /// A request's head, without the line that says how long its body is.
    pub fn head_of(&self, request: &Request<String>) -> String {
        let path = if request.uri() == "/mcp" { &self.path } else { request.uri().path() };
        let headers =
            request.headers().iter().map(|(k, v)| format!("{k}: {}\r\n", v.to_str().unwrap()));
        format!(
            "{} {path} HTTP/1.1\r\nhost: 127.0.0.1\r\n{}",
            request.method(),
            headers.collect::<String>()
        )
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.stream.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    pub fn ask(&mut self, request: &Request<String>) {
        let (head, body) = (self.head_of(request), request.body());
        self.write(format!("{head}content-length: {}\r\n\r\n{body}", body.len()));
    }

    /// The next response, with as much body as its `Content-Length` says.
    pub fn response(&mut self) -> Response<String> {
        let mut lines =
            self.stream.by_ref().lines().map(Result::unwrap).take_while(|l| !l.is_empty());
        let mut response = Response::builder().status(&lines.next().expect("a response")[9..12]);
        for line in lines {
            let (name, value) = line.split_once(": ").unwrap();
            response = response.header(name, value);
        }
        let len = response.headers_ref().unwrap().get("content-length");
        let mut body = vec![0; len.map_or(0, |len| len.to_str().unwrap().parse().unwrap())];
        self.stream.read_exact(&mut body).unwrap();
        response.body(String::from_utf8(body).unwrap()).unwrap()
    }

    pub fn send(&mut self, request: &Request<String>) -> Response<String> {
        self.ask(request);
        self.response()
    }

    pub fn read(&mut self, uri: &str) -> Value {
        contents(&json_or_null(self.send(&read(&self.token, uri)).body()))
    }

    /// Opens a watch, and takes its acknowledgment.
    pub fn watch(&mut self) {
        assert_eq!(self.send(&listen(&self.token)).headers()["content-type"], "text/event-stream");
        assert_eq!(self.event().unwrap()["method"], "notifications/subscriptions/acknowledged");
    }

    /// A watch's next message; `None` if the connection closes first.
    pub fn event(&mut self) -> Option<Value> {
        let mut lines = self.stream.by_ref().lines().map_while(Result::ok);
        lines.find_map(|line| line.strip_prefix("data: ").map(json_or_null))
    }

    /// Waits for the provider to close the connection; `false` if it sends something first.
    pub fn is_closed(&mut self) -> bool {
        match self.stream.read(&mut [0]) {
            Ok(len) => len == 0,
            Err(error) => error.kind() == std::io::ErrorKind::ConnectionReset,
        }
    }
}
