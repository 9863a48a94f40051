//! A provider that sends whatever a test gives it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use ambient_engine::host::Client;
use serde_json::{Value, json};

pub const TOKEN: &str = "3f9c1b7e5a2d48c6b0e7f1a9d4c2b8e6";

/// A good descriptor for this process, if it listens on `port`.
pub fn descriptor(port: u16) -> Value {
    json!({
        "protocol": "0.2.4",
        "app": {"id": "org.example.editor", "name": "Editor", "version": "2.3.0"},
        "pid": std::process::id(),
        "instance": "run-1",
        "endpoint": format!("http://127.0.0.1:{port}/a/path"),
        "token": TOKEN,
        "started": "2026-11-09T21:14:03Z",
    })
}

pub fn answer() -> Value {
    json!({"protocol": "0.2.4", "instance": "run-1", "root": {"id": "app", "role": "Application"}})
}

pub fn response(status: u16, body: impl ToString) -> String {
    let body = body.to_string();
    format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

/// The reply to a read of a resource with this text.
pub fn resource(text: impl ToString) -> String {
    let result = json!({"contents": [{"uri": "ambient://current", "text": text.to_string()}]});
    response(200, json!({"jsonrpc": "2.0", "id": 1, "result": result}))
}

/// A request's head, in lowercase, and its body.
pub type Request = (String, Value);

/// Takes one connection for each reply, sends the reply once a request has come, and hands over
/// the request and the connection, which stays open for as long as the test holds it.
pub fn serve(
    replies: impl IntoIterator<Item = String>,
) -> (Client, Receiver<(Request, TcpStream)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let descriptor = descriptor(listener.local_addr().unwrap().port());
    let replies = Vec::from_iter(replies);
    let (sender, served) = mpsc::channel();
    thread::spawn(move || {
        for reply in replies {
            let (mut stream, _) = listener.accept().unwrap();
            let request = read_request(&stream);
            let _ = stream.write_all(reply.as_bytes());
            let _ = sender.send((request, stream));
        }
    });
    (Client::new(serde_json::from_value(descriptor).unwrap()).unwrap(), served)
}

pub fn read_request(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert_ne!(reader.read_line(&mut head).unwrap(), 0);
    }
    let head = head.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let body = serde_json::from_reader(reader.take(length.parse().unwrap())).unwrap();
    (head, body)
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}
