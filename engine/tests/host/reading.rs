use std::io::{Read, Write};
use std::thread;
use std::time::Duration;

use ambient_engine::host::{Answer, Block, Client, Consent, Error};
use ambient_engine::{Presence, Rect, Role};
use serde_json::{Value, json};

use crate::mock::{self, TOKEN, block_on, resource, response};

fn read(reply: String, consent: &Consent) -> Result<Answer, Error> {
    let (mut client, _served) = mock::serve([reply]);
    block_on(client.current(consent))
}

fn answer_with(field: &str, value: Value) -> String {
    let mut answer = mock::answer();
    answer[field] = value;
    resource(answer)
}

fn parse(root: &str) -> Answer {
    Answer::parse(format!(r#"{{"root":{root},"protocol":"0.2.4","instance":"i"}}"#)).unwrap()
}

#[test]
fn request_goes_to_the_descriptors_path_with_the_token_and_no_origin() {
    let (mut client, served) = mock::serve([resource(mock::answer())]);
    let answer = block_on(client.current(&Consent::default())).unwrap();
    assert_eq!(answer.json(), mock::answer().to_string());

    let ((head, body), _) = served.recv().unwrap();
    assert!(head.starts_with("post /a/path http/1.1\r\n"));
    let bearer = format!("authorization: bearer {TOKEN}");
    for header in [&bearer, "mcp-method: resources/read", "mcp-name: ambient://current"] {
        assert!(head.lines().any(|line| line == header));
    }
    assert!(!head.contains("origin"));
    assert_eq!(body["params"]["uri"], "ambient://current");
    assert!(!format!("{client:?}").contains(TOKEN));
}

#[test]
fn connection_is_kept_and_replaced_once_the_provider_closes_it() {
    let (mut client, served) = mock::serve(vec![resource(mock::answer()); 2]);
    let provider = thread::spawn(move || {
        let (_, mut kept) = served.recv().unwrap();
        mock::read_request(&kept);
        kept.write_all(resource(mock::answer()).as_bytes()).unwrap();
        // The third request crosses with the close.
        mock::read_request(&kept);
        drop(kept);
        served.recv().unwrap()
    });
    block_on(async {
        for _ in 0..3 {
            client.current(&Consent::default()).await.unwrap();
        }
    });
    provider.join().unwrap();
}

#[test]
fn answer_of_another_instance_or_protocol_is_dropped() {
    for (field, value) in [("instance", "run-2"), ("protocol", "0.2.3")] {
        let error = read(answer_with(field, json!(value)), &Consent::default()).unwrap_err();
        assert!(matches!(error, Error::Mismatch(name) if name == field));
    }
}

#[test]
fn sensitive_answer_needs_consent_for_that_app() {
    let reply = || answer_with("sensitive", json!(true));
    for ids in [vec![], vec!["org.example.other", "Editor"]] {
        let error = read(reply(), &ids.into_iter().collect()).unwrap_err();
        assert!(matches!(error, Error::Sensitive(id) if id == "org.example.editor"));
    }
    assert!(read(reply(), &["org.example.editor"].into_iter().collect()).unwrap().is_sensitive());
}

#[test]
fn malformed_display_or_sensitive_is_read_as_absent() {
    let read = |field, value| read(answer_with(field, value), &Consent::default()).unwrap();
    for value in [json!("true"), json!(1), json!(null), json!([true]), json!(false)] {
        assert!(!read("sensitive", value).is_sensitive());
    }
    for value in [json!("a"), json!({"detail": "b"}), json!({"title": 1}), json!({"title": ""})] {
        assert_eq!(read("display", value).display(), None);
    }
    let long = read("display", json!({"title": "é".repeat(81), "detail": 7}));
    assert_eq!(long.display(), Some(("é".repeat(80).as_str(), None)));
}

#[test]
fn redirect_is_not_followed() {
    let redirect = "HTTP/1.1 307 X\r\nlocation: /elsewhere\r\ncontent-length: 0\r\n\r\n";
    let (mut client, served) = mock::serve([redirect.into(), resource(mock::answer())]);
    assert!(matches!(block_on(client.current(&Consent::default())), Err(Error::Status(307))));
    served.recv().unwrap();
    assert!(served.try_recv().is_err());
}

#[test]
fn read_gives_up_and_hangs_up_wherever_the_reply_stalls() {
    for part in ["", "HTTP/1.1 200 OK\r\n", "HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n{"] {
        let (client, served) = mock::serve([part.into()]);
        let mut client = client.time_limit(Duration::from_secs(1));
        block_on(async {
            assert!(matches!(client.current(&Consent::default()).await, Err(Error::TimedOut(_))));
            let (_, mut stream) = served.recv().unwrap();
            let closed = tokio::task::spawn_blocking(move || stream.read(&mut [0]));
            assert!(matches!(closed.await.unwrap(), Ok(0) | Err(_)));
        });
    }
}

#[test]
fn reply_may_reach_the_size_limit_but_not_pass_it() {
    let declared = resource(mock::answer());
    let body = declared.split_once("\r\n\r\n").unwrap().1.to_owned();
    let chunks: String = body.chars().map(|c| format!("1\r\n{c}\r\n")).collect();
    let streamed =
        format!("HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n{chunks}0\r\n\r\n");
    for reply in [declared, streamed] {
        let read = |limit| {
            let (client, _served) = mock::serve([reply.clone()]);
            block_on(client.size_limit(limit).current(&Consent::default()))
        };
        assert!(read(body.len()).is_ok());
        assert!(matches!(read(body.len() - 1), Err(Error::TooLarge(_))));
    }
    let endless = "HTTP/1.1 200 OK\r\ncontent-length: 999999999999\r\n\r\n";
    assert!(matches!(read(endless.into(), &Consent::default()), Err(Error::TooLarge(_))));
}

#[test]
fn errors_name_the_cause_and_quote_nothing_of_the_reply() {
    let refusal = json!({"error": {"code": -32603, "message": "SECRET"}});
    let twice = r#"{"protocol":"0.2.4","instance":"run-1","root":{"id":"SECRET"},
        "sensitive":true,"sensitive":false}"#;
    for (reply, cause) in [
        (response(401, "SECRET"), "refused its descriptor's token"),
        (response(500, &refusal), "HTTP 500"),
        (response(200, &refusal), "JSON-RPC error -32603"),
        (response(200, "SECRET"), "its body is not a JSON object"),
        (response(200, json!({"result": "SECRET"})), "with one text in `contents`"),
        (response(200, json!({"SECRET": 1})), "neither `result` nor `error`"),
        (resource(json!(["0.2.4", "run-1", {"id": "SECRET"}])), "the answer is not a JSON object"),
        (resource(r#"{"protocol":SECRET}"#), "the answer is not JSON (line 1, column 13)"),
        (answer_with("root", json!("SECRET")), "with `protocol`, `instance` and `root`"),
        (answer_with("root", json!(["SECRET"])), "with `protocol`, `instance` and `root`"),
        (response(200, json!({"result": [[{"text": "SECRET"}]]})), "with one text in `contents`"),
        (response(200, json!({"result": {"contents": [["SECRET"]]}})), "with one text"),
        (resource(twice), "with `protocol`, `instance` and `root`"),
        ("SECRET\r\n\r\n".into(), "the connection to the provider failed"),
    ] {
        let error = read(reply, &Consent::default()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert!(!format!("{error} {error:?}").contains("SECRET"));
    }
    assert!(!format!("{:?}", parse(r#"{"id":"SECRET"}"#)).contains("SECRET"));
}

#[test]
fn client_refuses_an_endpoint_that_is_not_loopback() {
    let mut descriptor = mock::descriptor(1);
    descriptor["endpoint"] = json!("http://host.invalid:80/mcp");
    assert!(Client::new(serde_json::from_value(descriptor).unwrap()).is_err());
}

#[test]
fn locate_gives_the_location_of_that_id_only() {
    let locate = |reply, id| {
        let (mut client, _served) = mock::serve([reply]);
        block_on(client.locate(id))
    };
    let rects = json!([{"x": -1.5, "y": 2, "w": 3, "h": 4}]);
    let shown = || resource(json!({"id": "a", "state": "visible", "rects": rects, "new": 1}));
    let location = locate(shown(), "a").unwrap();
    assert_eq!(location.state, Presence::Visible);
    assert_eq!(location.rects, [Rect::new(-1.5, 2.0, 3.0, 4.0)]);
    assert!(matches!(locate(shown(), "b"), Err(Error::Malformed(_))));
    assert!(matches!(locate(shown(), "a\r\nb"), Err(Error::InvalidId)));
    for (given, window) in [(json!(7.0), Some(7)), (json!(7.5), None), (json!(null), None)] {
        let reply =
            resource(json!({"id": "a", "state": "visible", "rects": rects, "window": given}));
        assert_eq!(locate(reply, "a").unwrap().window, window);
    }
    let nested = resource(json!({"id": "a", "state": {"gone": null}}));
    assert!(matches!(locate(nested, "a"), Err(Error::Malformed(_))));
    let unknown = response(200, json!({"error": {"code": -32602}}));
    assert!(matches!(locate(unknown, "a"), Err(Error::UnknownId)));
}

#[test]
fn walk_reads_what_it_does_not_know_leniently() {
    let answer = parse(
        r#"{"children":[7,{"id":"a","role":"Slider","title":3,"focused":"yes","children":{},
            "content":[{"type":"video"},{"type":"text","text":"kept"},null]},[]],"id":"app"}"#,
    );
    let mut seen = Vec::new();
    let walked = answer.walk(|entry| {
        seen.push((entry.id.to_owned(), entry.depth, entry.last));
        if entry.depth == 2 {
            assert_eq!((entry.role, entry.title, entry.focused), (Role::Group, "", false));
            assert!(matches!(entry.content[..], [Block::Text("kept")]));
        }
        Ok::<(), Error>(())
    });
    walked.unwrap();
    assert_eq!(seen, [("app".into(), 1, true), ("a".into(), 2, true)]);
}

#[test]
fn half_of_a_surrogate_pair_is_read_as_the_replacement_character() {
    let answer = parse(r#"{"id":"a\ud83d \ud83d\ud83d\ude00 \ude00 \\ud83d é\ud83d"}"#);
    let value: Value = serde_json::from_str(answer.json()).unwrap();
    assert_eq!(value["root"]["id"], "a\u{fffd} \u{fffd}😀 \u{fffd} \\ud83d é\u{fffd}");
}

#[test]
fn depth_overflows_no_stack() {
    let deepest = |depth: usize| {
        let root = r#"{"id":"a","children":["#.repeat(depth) + &"]}".repeat(depth);
        let mut deepest = 0;
        let walked = parse(&root).walk(|entry| {
            deepest = entry.depth;
            Ok::<(), Error>(())
        });
        walked.map(|()| deepest)
    };
    assert_eq!(deepest(511).unwrap(), 511);
    assert!(matches!(deepest(512), Err(Error::Malformed(_))));
    assert!(matches!(deepest(100_000), Err(Error::Malformed(_))));
}
