//! A descriptor or a provider's reply, as the host reads it.

use std::fmt::{Debug, Display};
use std::path::Path;

use ambient_engine::Presence;
use ambient_engine::discovery::Descriptor;
use ambient_engine::host::{self, Answer, Check, Endpoint, Signal, Signals, Verdict};
use bytes::Bytes;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::json::{self, items};

/// The seeds use it as a token and as an answer's text, neither of which an error may quote.
const SECRET: &str = "zq-private-words";

/// Reads `input` as a descriptor, a reply, an answer, a location and a watch's stream. Each is
/// refused with an error that quotes no secret, or else is what serde_json finds in it, and valid.
///
/// # Panics
///
/// The host takes something that it should refuse, or misreads it.
pub fn host(input: &[u8]) {
    descriptor(input);
    let text = String::from_utf8_lossy(input);
    let wrapped = json!({"jsonrpc": "2.0", "id": 1, "result": {"contents": [{"text": text}]}});
    for body in [input, wrapped.to_string().as_bytes()] {
        current(body);
        location(body);
    }
    let whole = signals([input]);
    assert_eq!(signals(input.chunks(1)), whole, "a stream in pieces reads differently");
}

fn check_discreet(error: impl Display + Debug) {
    let text = format!("{error} {error:?}");
    assert!(!text.contains(SECRET), "an error quotes its input: {text}");
}

fn descriptor(input: &[u8]) {
    for name in ["org.example.app.7.json", "org.example.app.6.for.7.json"] {
        let finding = host::judge(Path::new(name), input);
        let Some(descriptor) = finding.descriptor() else {
            return check_discreet(finding.reasons());
        };
        let passed = |check| matches!(finding.verdict(check), Verdict::Passed);
        let token = descriptor.token.expose();
        assert!(!token.is_empty() && http::HeaderValue::from_str(token).is_ok(), "a bad token");
        assert!(descriptor.pid > 0);

        let given = json!(descriptor);
        let (id, pid) = (given["app"]["id"].as_str().unwrap_or_default(), &given["pid"]);
        let wanted = match given["for"]["id"].as_str() {
            Some(app) => format!("{app}.{}.for.{pid}.json", given["for"]["pid"]),
            None => format!("{id}.{pid}.json"),
        };
        assert_eq!(passed(Check::Name), wanted == name);
        let patch = descriptor.protocol.strip_prefix("0.2.").unwrap_or_default();
        let agrees = !patch.is_empty() && patch.chars().all(|c| c.is_ascii_digit());
        assert_eq!(passed(Check::Protocol), agrees);
        if passed(Check::Endpoint) {
            let address = Endpoint::parse(&descriptor.endpoint).expect("it passed").address();
            let uri: http::Uri = descriptor.endpoint.parse().expect("the endpoint is a URL");
            assert_eq!((uri.scheme_str(), uri.host()), (Some("http"), Some("127.0.0.1")));
            assert_eq!(address, ([127, 0, 0, 1], uri.port_u16().expect("a port")).into());
        }
    }
}

/// The JSON in a reply's one resource, if serde_json can read it in only one way.
fn resource(body: &[u8]) -> Option<Value> {
    let parse = |text: &[u8]| {
        serde_json::from_slice(text).ok().filter(|value| !json::repeats_a_key(text, value))
    };
    let reply = parse(body)?;
    assert!(reply["error"].is_null(), "an error was taken for a result");
    assert_eq!(items(&reply["result"]["contents"]).len(), 1, "a read has one entry");
    parse(reply["result"]["contents"][0]["text"].as_str().expect("it has text").as_bytes())
}

fn current(body: &[u8]) {
    let descriptor: Descriptor = serde_json::from_value(json!({
        "protocol": "0.2.4", "app": {"id": "a", "name": "A", "version": "1"}, "pid": 7,
        "instance": "run-1", "endpoint": "http://127.0.0.1:1/mcp", "token": SECRET, "started": "",
    }))
    .expect("it has every field");
    check_discreet(host::parse_current(500, body, &descriptor).expect_err("500 is a failure"));
    let answer = match host::parse_current(200, body, &descriptor) {
        Ok(answer) => answer,
        Err(error) => return check_discreet(error),
    };
    serde_json::from_str::<IgnoredAny>(answer.json()).expect("what is passed on is JSON");
    let ids = walk(&answer);
    let Some(given) = resource(body) else { return };
    assert!(given["instance"] == "run-1" && given["protocol"] == "0.2.4", "another run's answer");
    assert!(given["root"].is_object(), "an answer has a root");
    assert_eq!(answer.is_sensitive(), given["sensitive"] == true);
    if let Some((title, _)) = answer.display() {
        let whole = given["display"]["title"].as_str().expect("a title");
        assert!(whole.starts_with(title) && (1..=80).contains(&title.chars().count()));
    }
    if let Some(ids) = ids {
        let (mut expected, mut pending) = (Vec::new(), vec![&given["root"]]);
        while let Some(element) = pending.pop() {
            expected.push(element["id"].as_str().unwrap_or_default());
            pending.extend(items(&element["children"]).iter().rev().filter(|c| c.is_object()));
        }
        assert_eq!(ids, expected, "the walk is not the tree in document order");
    }
}

fn walk(answer: &Answer) -> Option<Vec<String>> {
    let mut ids = Vec::new();
    let walked = answer.walk(|entry| {
        ids.push(entry.id.to_owned());
        Ok::<(), host::Error>(())
    });
    walked.map(|()| ids).map_err(check_discreet).ok()
}

fn location(body: &[u8]) {
    let location = match host::parse_location(200, body, "doc") {
        Ok(location) => location,
        Err(error) => return check_discreet(error),
    };
    assert_eq!(location.id, "doc");
    assert!(location.state != Presence::Visible || !location.rects.is_empty(), "visible nowhere");
    if let Some(given) = resource(body) {
        assert_eq!(json!(location.state), given["state"]);
        assert_eq!(location.rects.len(), items(&given["rects"]).len());
    }
}

/// What a stream says, or none if it is refused.
fn signals<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Option<Vec<Signal>> {
    let (mut reader, mut all) = (Signals::default(), Vec::new());
    for piece in pieces {
        all.extend(reader.feed(Bytes::copy_from_slice(piece)).map_err(check_discreet).ok()?);
    }
    Some(all)
}
