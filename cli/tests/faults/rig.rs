//! A running `ambient serve`, seen as its app, its hosts and the kernel see it.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use ambient_engine::discovery::Descriptor;
use ambient_engine::host::Endpoint;
use ambient_engine::sizes::Shape;
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::{Value, json};

use crate::common::{Folder, Serve};

/// How long the app or a host may be kept waiting.
const PROMISE: Duration = Duration::from_secs(1);
/// How long to wait for something that has no promised time.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A test's folder. Tests take turns, so that one's load is not another's fault.
pub struct Scratch {
    pub folder: Folder,
    _turn: MutexGuard<'static, ()>,
}

impl Scratch {
    pub fn new() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        Self { folder: Folder::new(), _turn: turn }
    }
}

/// What a client needs to reach a provider.
#[derive(Clone)]
pub struct Door {
    address: SocketAddr,
    token: String,
    /// How many connections a read may try.
    pub attempts: usize,
}

impl Door {
    pub fn of(descriptor: &Descriptor) -> Self {
        let address = Endpoint::parse(&descriptor.endpoint).unwrap().address();
        Self { address, token: descriptor.token.expose().into(), attempts: 1 }
    }

    pub fn without_token(&self) -> Self {
        Self { token: "guess".into(), ..*self }
    }

    /// Connects, and sends these bytes. The provider may already have hung up on them.
    pub fn send(&self, bytes: &[u8]) -> TcpStream {
        let mut stream = TcpStream::connect_timeout(&self.address, PATIENCE).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let _ = stream.write_all(bytes);
        stream
    }

    pub fn head(&self, headers: &str) -> String {
        let token = &self.token;
        format!("POST /mcp HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {token}\r\n{headers}\r\n")
    }

    fn request(&self, method: &str, mut params: Value) -> Vec<u8> {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let (body, uri) = (body.to_string(), params["uri"].as_str().unwrap_or("none"));
        let head = self.head(&format!(
            "mcp-protocol-version: 2026-07-28\r\nmcp-method: {method}\r\nmcp-name: {uri}\r\n\
             connection: close\r\ncontent-length: {}\r\n",
            body.len()
        ));
        (head + &body).into()
    }

    pub fn read_request(&self) -> Vec<u8> {
        self.request("resources/read", json!({"uri": "ambient://current"}))
    }

    pub fn watch_request(&self) -> Vec<u8> {
        let wanted = json!({"resourceSubscriptions": ["ambient://current"]});
        self.request("subscriptions/listen", json!({"notifications": wanted}))
    }

    /// The whole response to a read on a new connection, which must come in the promised time.
    #[track_caller]
    pub fn read(&self) -> String {
        let started = Instant::now();
        let mut attempts = (0..self.attempts).map(|_| rest_of(self.send(&self.read_request())));
        let response = attempts.find(|response| !response.is_empty()).unwrap_or_default();
        assert!(started.elapsed() < PROMISE, "the host waited {:?}", started.elapsed());
        assert!(response.starts_with("HTTP/1.1 200"), "the host got {response:.40}");
        response
    }
}

/// All that comes until the provider closes the connection, or resets it.
pub fn rest_of(mut stream: TcpStream) -> String {
    let mut bytes = Vec::new();
    if let Err(error) = stream.read_to_end(&mut bytes) {
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset, "it was left open");
    }
    String::from_utf8(bytes).unwrap()
}

pub struct Rig {
    pub serve: Serve,
    pub door: Door,
    edits: usize,
}

impl Rig {
    pub fn start(scratch: &Scratch) -> Self {
        let serve = scratch.folder.serve(&[]);
        Self { door: Door::of(&serve.descriptor()), serve, edits: 0 }
    }

    /// Serves a tree of so many elements, each with a line of text.
    pub fn with_tree(scratch: &Scratch, elements: usize) -> (Self, Shape) {
        let (mut rig, shape) = (Self::start(scratch), Shape { elements, ..Shape::default() });
        assert_eq!(rig.problems(shape.json()), [""; 0]);
        (rig, shape)
    }

    /// Sends a line, and gives the codes of its problems.
    pub fn problems(&mut self, line: impl AsRef<[u8]>) -> Vec<Value> {
        self.serve.send(line).iter().map(|problem| problem["code"].clone()).collect()
    }

    /// Gives an element a text that no earlier edit has, in the promised time, and returns it.
    #[track_caller]
    pub fn edit(&mut self, id: &str) -> String {
        self.edits += 1;
        let (text, started) = (format!("edit {}.", self.edits), Instant::now());
        assert_eq!(
            self.problems(json!({"op": "text", "id": id, "text": text}).to_string()),
            [""; 0]
        );
        assert!(started.elapsed() < PROMISE, "the app waited {:?}", started.elapsed());
        text
    }

    /// Checks that an edit is taken, and that a host then reads it, each in the promised time.
    #[track_caller]
    pub fn assert_serving(&mut self) {
        let text = self.edit("app");
        assert!(self.door.read().contains(&text), "the host read an old answer");
    }

    pub fn cap(&self, resource: Resource, most: u64) {
        let limit = Rlimit { current: Some(most), maximum: Some(most) };
        prlimit(Some(Pid::from_child(&self.serve.child)), resource, limit).unwrap();
    }

    pub fn open_files(&self) -> usize {
        let files = fs::read_dir(format!("/proc/{}/fd", self.serve.child.id())).unwrap();
        let targets = files.filter_map(|file| fs::read_link(file.ok()?.path()).ok());
        // The one that watches its parent is opened some time after it says that it is ready.
        targets.filter(|target| !target.to_string_lossy().contains("pidfd")).count()
    }

    #[track_caller]
    pub fn wait_for_open_files(&self, wanted: usize) {
        let started = Instant::now();
        while self.open_files() != wanted {
            assert!(started.elapsed() < PATIENCE, "{} files, not {wanted}", self.open_files());
            thread::sleep(Duration::from_millis(10));
        }
    }

    /// A figure of the kernel's, such as `VmRSS`.
    pub fn megabytes(&self, name: &str) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.serve.child.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with(name)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
    }
}
