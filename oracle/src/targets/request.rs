//! A request: headers and body.

use std::future::poll_fn;

use ambient_engine::{Body, Element, Publication, Rect, Role};
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use serde_json::Value;
use tower_service::Service;

use crate::model::Settings;
use crate::subject::{CURRENT, Subject};
use crate::table::{self, Offers, Outcome};
use crate::{json, rules};

/// Stands in the tree, so that a leak of any part of the answer shows.
const SECRET: &str = "zq-private-words";

/// Reads `input` as a request: a line `METHOD PATH OPTIONS`, header lines, a blank line and a body.
/// The options `tool`, `pinned`, `blind` and `sensitive` set up the provider. In a header, `TOKEN`
/// stands for its token, `SHORT` for all but the last character, and `WRONG` for one that differs
/// in the last character. The reply must be well formed, and be the one that the protocol's table
/// of checks gives, from `respond` and from the tower service alike.
///
/// # Panics
///
/// It is not, or it holds the token, or it holds the tree when it must not.
pub fn request(input: &[u8]) {
    let split = input.windows(2).position(|pair| pair == b"\n\n");
    let (head, body) = split.map_or((input, &[][..]), |at| (&input[..at], &input[at + 2..]));
    let mut lines = head.split(|&byte| byte == b'\n');
    let first = String::from_utf8_lossy(lines.next().unwrap_or_default());
    let words: Vec<&str> = first.split(' ').collect();
    let [method, path, options @ ..] = &words[..] else { return };
    let has = |option| options.contains(&option);
    let offers = Offers { tool: has("tool"), watch: !has("pinned"), locate: !has("blind") };
    let mut subject = provider(offers, has("sensitive"));
    let token = subject.token.expose().to_owned();

    let mut request = Request::builder().method(*method).uri(*path);
    for line in lines {
        let Some(colon) = line.iter().position(|&byte| byte == b':') else { continue };
        let (name, value) = (&line[..colon], line[colon + 1..].trim_ascii());
        let short = &token[..token.len() - 1];
        let fill = |value: &str| {
            value.replace("TOKEN", &token).replace("WRONG", "SHORTx").replace("SHORT", short)
        };
        request =
            request.header(name, str::from_utf8(value).map_or(value.to_vec(), |v| fill(v).into()));
    }
    let Ok((head, ())) = request.body(()).map(Request::into_parts) else { return };

    let expected = table::outcomes(&head, body, &token, offers, has("sensitive") && has("pinned"));
    let may_read = expected.contains(&Outcome::Result(true));
    // MCP has an unknown version quoted back, and a client may have put its token there.
    let version = head.headers.get("mcp-protocol-version");
    let asked = version.is_some_and(|v| String::from_utf8_lossy(v.as_bytes()).contains(&token));
    subject.runtime.block_on(async {
        let direct = subject.responder.respond(&head, body);
        let service = &mut subject.responder;
        poll_fn(|cx| Service::<Request<Full<Bytes>>>::poll_ready(service, cx)).await.unwrap();
        let request = Request::from_parts(head, Full::new(Bytes::copy_from_slice(body)));
        for response in [direct, service.call(request).await.unwrap()] {
            let (outcome, text) = judge(response, body).await;
            assert!(expected.contains(&outcome), "{outcome:?} is not among {expected:?}: {text}");
            let echoed = input.windows(SECRET.len()).any(|window| window == SECRET.as_bytes());
            let consent = !has("sensitive") || !text.contains("structuredContent");
            assert!(!text.contains(SECRET) || echoed || (may_read && consent), "a leak: {text}");
            assert!(!text.contains(&token) || asked, "the reply holds the token");
        }
    });
}

fn provider(offers: Offers, sensitive: bool) -> Subject {
    let builder = Subject::builder(Settings { pinned: !offers.watch, ..Settings::default() });
    let subject = Subject::build(builder.tool(offers.tool).locate(offers.locate));
    let root = Element::application("app", "A").child(Element::new("doc", Role::Text).text(SECRET));
    subject.provider.edit(|tree| {
        tree.publish(Publication::new(root).sensitive(sensitive));
        tree.place("doc", [Rect::new(1.0, 2.0, 3.0, 4.0)]);
    });
    subject
}

/// Checks the form of a reply to the request whose body was `asked`, and says which kind it is.
async fn judge(response: Response<Body>, asked: &[u8]) -> (Outcome, String) {
    let (head, mut body) = response.into_parts();
    let header = |name: &str| head.headers.get(name).and_then(|value| value.to_str().ok());
    for name in head.headers.keys().map(|name| name.as_str()) {
        assert!(!name.starts_with("access-control-") && name != "mcp-session-id", "{name}");
    }
    let status = head.status.as_u16();
    if header("content-type") == Some("text/event-stream") {
        let frame = body.frame().await.expect("a watch is acknowledged").unwrap();
        let text = String::from_utf8(frame.into_data().ok().unwrap().to_vec()).unwrap();
        let data = text.lines().find_map(|line| line.strip_prefix("data:")).expect("an event");
        let message: Value = serde_json::from_str(data).expect("the event is JSON");
        assert_eq!(message["method"], "notifications/subscriptions/acknowledged");
        assert_eq!(status, 200);
        return (Outcome::Stream, text);
    }
    let text = String::from_utf8(body.collect().await.unwrap().to_bytes().to_vec()).unwrap();
    if ![200, 400].contains(&status) && (status != 404 || text.is_empty()) {
        assert!(text.is_empty() || ![202, 403].contains(&status), "{status} has a body");
        assert!(status != 401 || header("www-authenticate") == Some("Bearer"));
        assert!(status != 405 || header("allow") == Some("POST"));
        return (Outcome::Bare(status), text);
    }

    assert_eq!(header("content-type"), Some("application/json"));
    let reply: Value = serde_json::from_str(&text).expect("the reply is JSON");
    assert!(!json::repeats_a_key(text.as_bytes(), &reply), "{text}");
    assert!(reply["jsonrpc"] == "2.0" && reply.get("id") != Some(&Value::Null), "{text}");
    assert!(reply["result"].is_object() != reply["error"].is_object(), "{text}");
    let code = reply["error"]["code"].as_i64();
    if let Some(request) = table::unambiguous(asked).filter(|_| code != Some(-32700)) {
        assert_eq!(reply.get("id"), request.get("id").filter(|id| table::is_request_id(id)));
    }
    if let Some(code) = code {
        assert!(reply["error"]["message"].is_string(), "{text}");
        return (Outcome::Error(status, code), text);
    }
    assert_eq!(status, 200);
    let content = &reply["result"]["contents"][0];
    if content["uri"] == CURRENT {
        rules::check(content["text"].as_str().expect("text"), Settings::default().limits);
    }
    let reads = content["uri"] == CURRENT || reply["result"]["content"].is_array();
    (Outcome::Result(reads), text)
}
