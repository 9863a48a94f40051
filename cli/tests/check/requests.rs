//! Providers that mishandle requests, each with the one rule that it breaks.

use serde_json::{Value, json};

use crate::app::PRIVATE;
use crate::proxy::{Asked, Fault};
use crate::spoil::*;

const LISTEN: &str = "subscriptions/listen";

pub fn faults() -> Vec<(&'static str, Fault)> {
    [gates(), errors(), results(), legacy(), watches()].into_iter().flatten().collect()
}

/// Lets in each request with a token that `origin` picks by its `Origin`.
fn trusts(origin: fn(&str) -> bool) -> Fault {
    before(move |asked| {
        let plain = asked.is("server/discover") && asked.header("authorization").is_some();
        if plain && asked.header("origin").is_some_and(origin) {
            asked.head.headers.remove("origin");
        }
    })
}

/// Lets in each request that `accepts` picks by what it offers and by the right token.
fn admits(accepts: fn(&str, &str) -> bool) -> Fault {
    before(move |asked| {
        let offered = asked.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        if offered.is_some_and(|offered| accepts(offered, &asked.token)) {
            asked.authorize();
        }
    })
}

/// Puts `header` right on a read, as a provider does that never looks at it.
fn ignores(header: &'static str, right: &'static str) -> Fault {
    before(move |asked| {
        if asked.is_modern() && asked.message["params"]["uri"] == "ambient://current" {
            asked.set(header, right);
        }
    })
}

fn asks_for_more(asked: &Asked) -> bool {
    asked.message["params"]["notifications"]["resourcesListChanged"] == true
}

#[rustfmt::skip]
fn gates() -> Vec<(&'static str, Fault)> {
    vec![
        ("token", before(|asked| if asked.is("resources/read") { asked.authorize() })),
        ("token", before(|asked| if asked.is("ping") { asked.authorize() })),
        ("token", admits(|_, _| true)),
        ("token", admits(|offered, token| token.starts_with(offered))),
        ("token", admits(|offered, token| offered.starts_with(token))),
        ("token", admits(|offered, token| offered.len() == token.len())),
        ("origin", trusts(|origin| origin.starts_with("https:"))),
        ("origin", trusts(|origin| origin.contains("127.0.0.1"))),
        ("origin", trusts(|origin| origin == "null")),
        ("origin", trusts(str::is_empty)),
        ("origin", status(204, |asked, said| said.status == 403 && asked.head.method == "OPTIONS" && asked.header("authorization").is_some())),
        ("origin", after(|asked, said| if said.status == 403 && !asked.is(LISTEN) { said.message = json!(PRIVATE) })),
        ("no-cors", after(|_, said| said.set("access-control-allow-origin", "*"))),
        ("no-cors", after(|_, said| if said.status == 403 { said.set("access-control-allow-headers", "*") })),
        ("no-cors", after(|_, said| if said.streams() { said.set("access-control-allow-origin", "*") })),
        ("origin-first", status(401, |asked, said| said.status == 403 && asked.header("authorization").is_none())),
        ("origin-first", status(400, |asked, said| said.status == 403 && asked.body == "{")),
        ("token-second", status(405, |asked, said| said.status == 401 && asked.head.method == "GET")),
        ("token-second", status(400, |asked, said| said.status == 401 && asked.body == "{")),
        ("token-secret", after(|asked, said| if said.status == 401 { said.message = json!({"expected": asked.token}) })),
        ("token-secret", after(|asked, said| said.set("x-debug", &asked.token))),
        ("post-only", status(404, |_, said| said.status == 405)),
        ("refusal-headers", after(|_, said| drop(said.headers.remove("allow")))),
        ("refusal-headers", after(|_, said| drop(said.headers.remove("www-authenticate")))),
        ("body-limit", status(400, |_, said| said.status == 413)),
        ("chunked", refuse(|asked| asked.header("transfer-encoding").is_some())),
    ]
}

#[rustfmt::skip]
fn errors() -> Vec<(&'static str, Fault)> {
    vec![
        ("malformed", miscode(-32700, |_, _| true)),
        ("malformed", status(200, |asked, said| said.status == 400 && asked.message["jsonrpc"] == "1.0")),
        ("request-meta", miscode(-32602, |asked, _| asked.is("server/discover"))),
        ("header-match", ignores("mcp-protocol-version", "2026-07-28")),
        ("header-match", ignores("mcp-method", "resources/read")),
        ("header-match", ignores("mcp-name", "ambient://current")),
        ("encoded-name", refuse(|asked| asked.header("mcp-name").is_some_and(|name| name.starts_with("=?")))),
        ("mcp-version", miscode(-32022, |_, _| true)),
        ("mcp-version", after(|_, said| put(&mut said.message, "/error/data/supported", &Value::Null))),
        ("unknown-method", status(200, |_, said| said.status == 404)),
        ("unknown-resource", miscode(-32602, |asked, _| asked.header("mcp-name").is_some_and(|uri| uri.contains("never-issued")))),
    ]
}

#[rustfmt::skip]
fn results() -> Vec<(&'static str, Fault)> {
    vec![
        ("envelope", after(|_, said| if !said.streams() { said.set("content-type", "text/plain") })),
        ("envelope", reply("server/discover", "/id", json!("0"))),
        ("envelope", reply("resources/list", "/jsonrpc", Value::Null)),
        ("null-id", after(|_, said| if said.message["error"]["code"] == -32700 { said.message["id"] = Value::Null })),
        ("result-type", reply("resources/list", "/result/resultType", Value::Null)),
        ("cache-hints", reply("resources/read", "/result/ttlMs", Value::Null)),
        ("cache-hints", reply("server/discover", "/result/cacheScope", json!(PRIVATE))),
        ("discover", reply("server/discover", "/result/supportedVersions", json!(["2025-11-25"]))),
        ("discover", reply("server/discover", "/result/capabilities/extensions", Value::Null)),
        ("resources", reply("resources/list", "/result/resources", json!([]))),
        ("templates", reply("resources/templates/list", "/result/resourceTemplates", json!([]))),
        ("templates", reply("resources/templates/list", "/result/resourceTemplates", Value::Null)),
        ("read", reply("resources/read", "/result/contents", json!([]))),
        ("read", reply("resources/read", "/result/contents/0/uri", json!(PRIVATE))),
        ("read", reply("resources/read", "/result/contents/0/mimeType", Value::Null)),
        ("read", reply("resources/read", "/result/contents/0/text", json!(PRIVATE))),
        ("ping", refuse(|asked| asked.is("ping") && asked.is_modern())),
        ("ping", reply("ping", "/result/pong", json!(true))),
        ("tool", reply("tools/list", "/result/tools/0/inputSchema/required", json!(["id"]))),
        ("tool", reply("tools/call", "/result/structuredContent", Value::Null)),
        ("tool", reply("tools/call", "/result/content/0/text", json!("{}"))),
        ("locate", miscode(-32602, |asked, _| asked.header("mcp-name").is_some_and(|uri| uri.contains(PRIVATE)))),
    ]
}

#[rustfmt::skip]
fn legacy() -> Vec<(&'static str, Fault)> {
    vec![
        ("initialize", refuse(|asked| !asked.is_modern())),
        ("legacy-handshake", reply("legacy:initialize", "/result/capabilities/experimental", Value::Null)),
        ("legacy-handshake", reply("legacy:initialize", "/result/capabilities/resources/subscribe", json!(true))),
        ("legacy-handshake", reply("legacy:initialize", "/result/protocolVersion", json!("2026-07-28"))),
        ("legacy-handshake", status(200, |_, said| said.status == 202)),
        ("legacy-requests", refuse(|asked| asked.is("resources/list") && asked.header("mcp-protocol-version").is_none())),
        ("legacy-requests", reply("legacy:resources/read", "/result/contents/0/text", json!(r#"{"root":{}}"#))),
        ("legacy-requests", reply("legacy:resources/read", "/result/contents", json!([]))),
        ("legacy-errors", miscode(-32002, |_, _| true)),
        ("legacy-errors", status(404, |asked, said| !asked.is_modern() && said.message["error"]["code"] == -32601)),
    ]
}

#[rustfmt::skip]
fn watches() -> Vec<(&'static str, Fault)> {
    let plain_ack = |pointer: &'static str, value: Value| {
        after(move |asked, said| if said.streams() && !asks_for_more(asked) { put(&mut said.message, pointer, &value) })
    };
    vec![
        ("keep-alive", after(|_, said| said.keeps_alive = false)),
        ("watch-ends", after(|_, said| said.hangs_up = true)),
        ("watch-declared", reply("server/discover", "/result/capabilities/resources/subscribe", Value::Null)),
        ("watch-opens", refuse(|asked| asked.is(LISTEN) && !asks_for_more(asked))),
        ("watch-opens", plain_ack("/method", json!("notifications/resources/updated"))),
        ("watch-opens", plain_ack("/params/_meta", Value::Null)),
        ("watch-opens", after(|asked, said| if said.streams() && !asks_for_more(asked) { said.message = Value::Null })),
        ("watch-guarded", before(|asked| if asked.is(LISTEN) { asked.authorize() })),
        ("watch-guarded", before(|asked| if asked.is(LISTEN) { asked.head.headers.remove("origin"); })),
        ("watch-guarded", before(|asked| if asked.is(LISTEN) { asked.set("mcp-method", LISTEN) })),
        ("watch-filter", miscode(-32602, |asked, _| asked.message["params"]["notifications"]["resourceSubscriptions"] == json!(["ambient://never-served"]))),
        ("watch-filter", after(|asked, said| put(&mut said.message, "/params/notifications", &asked.message["params"]["notifications"]))),
        ("watch-messages", notices(1, |notice| notice["params"]["title"] = json!(PRIVATE))),
        ("watch-messages", notices(1, |notice| notice["params"]["_meta"] = json!({}))),
        ("watch-messages", notices(1, |notice| *notice = json!({"jsonrpc": "2.0", "id": 9, "result": {}}))),
        ("watch-pace", notices(10, |_| ())),
    ]
}
