use std::io::{Read, Write};

use ambient_engine::host::{Error, Signal, Signals};
use bytes::Bytes;
use serde_json::json;

use crate::mock::{self, block_on, response};

const HEAD: &str = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream; charset=utf-8\r\n\r\n";
const ACKNOWLEDGED: &str = "data: {\"method\":\"notifications/subscriptions/acknowledged\"}\n\n";
const UPDATED: &str = "data: {\"method\":\"notifications/resources/updated\",\
    \"params\":{\"uri\":\"ambient://current\"}}\n\n";
const ENDED: &str = "data: {\"id\":1,\"result\":{\"resultType\":\"complete\"}}\n\n";

#[test]
fn stream_gives_the_same_signals_however_it_is_split() {
    let other = UPDATED.replace("current", "other");
    let stream = ["\u{feff}id: 1\ndata:\n\n", ACKNOWLEDGED, ": quiet\n\n", &other, UPDATED, ENDED];
    for stream in [stream.concat(), stream.concat().replace('\n', "\r\n")] {
        for size in [1, 2, 7, stream.len()] {
            let mut signals = Signals::default();
            let feed = |piece| signals.feed(Bytes::copy_from_slice(piece)).unwrap();
            let seen: Vec<_> = stream.as_bytes().chunks(size).flat_map(feed).collect();
            assert_eq!(seen, [Signal::Acknowledged, Signal::Changed, Signal::Ended]);
        }
    }
}

#[test]
fn endless_or_malformed_event_is_an_error() {
    let feed = |stream: String| Signals::default().feed(stream.into());
    assert!(matches!(feed(format!("data: {}", "x".repeat(9 << 20))), Err(Error::TooLarge(_))));
    assert!(matches!(feed("data: [\n\n".into()), Err(Error::Malformed(_))));
    assert!(matches!(feed("data: {\"error\":{\"code\":-1}}\n\n".into()), Err(Error::Refused(-1))));
}

#[test]
fn notices_that_come_together_are_one_change_and_precede_the_end() {
    let (mut client, served) = mock::serve([[HEAD, ACKNOWLEDGED, UPDATED, UPDATED].concat()]);
    block_on(async {
        let mut watch = client.watch().await.unwrap();
        let ((_, body), mut stream) = served.recv().unwrap();
        let asked = &body["params"]["notifications"]["resourceSubscriptions"];
        assert_eq!(*asked, json!(["ambient://current"]));
        assert!(watch.changed().await.unwrap());

        stream.write_all([UPDATED, ENDED].concat().as_bytes()).unwrap();
        assert!(watch.changed().await.unwrap());
        assert!(!watch.changed().await.unwrap());
    });
}

#[test]
fn stream_that_closes_with_no_last_message_is_an_error() {
    let (mut client, served) = mock::serve([[HEAD, ACKNOWLEDGED].concat()]);
    block_on(async {
        let mut watch = client.watch().await.unwrap();
        drop(served.recv());
        assert!(matches!(watch.changed().await, Err(Error::Connection(_))));
    });
}

#[test]
fn dropping_a_watch_closes_its_connection() {
    let (mut client, served) = mock::serve([[HEAD, ACKNOWLEDGED].concat()]);
    block_on(async {
        drop(client.watch().await.unwrap());
        let (_, mut stream) = served.recv().unwrap();
        let closed = tokio::task::spawn_blocking(move || stream.read(&mut [0]).unwrap());
        assert_eq!(closed.await.unwrap(), 0);
    });
}

#[test]
fn provider_without_a_watch_is_told_from_one_that_fails() {
    let open = |reply| {
        let (mut client, _served) = mock::serve([reply]);
        block_on(client.watch()).unwrap_err()
    };
    assert!(matches!(open(response(404, json!({"error": {"code": -32601}}))), Error::NoWatch));
    assert!(matches!(open([HEAD, ENDED].concat()), Error::NoWatch));
    assert!(matches!(open(response(401, "")), Error::Status(401)));
}
