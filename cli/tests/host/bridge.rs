//! `ambient mcp`.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::process;

use ambient_engine::{Element, Limits, Publication, Role};
use serde_json::{Value, json};

use crate::scene::{EDITOR, Running, Scene, selected, selection, window};

fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

fn meta(version: &str) -> Value {
    json!({"_meta": {
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    }})
}

fn ask(bridge: &mut Running, method: &str, params: Value) -> Value {
    bridge.send(request(0, method, params));
    let reply = bridge.next();
    assert_eq!(reply["id"], 0);
    reply
}

/// The tool's text, as an error if it is marked as one. An answer must come in both forms.
fn call(bridge: &mut Running, arguments: Value) -> Result<String, String> {
    let params = json!({"name": "context_current", "arguments": arguments});
    let result = &ask(bridge, "tools/call", params)["result"];
    let text = result["content"][0]["text"].as_str().unwrap().to_owned();
    assert_eq!(result["structuredContent"], serde_json::from_str(&text).unwrap_or(Value::Null));
    if result["isError"] == true { Err(text) } else { Ok(text) }
}

fn answer(bridge: &mut Running, arguments: Value) -> Value {
    serde_json::from_str(&call(bridge, arguments).unwrap()).unwrap()
}

#[test]
fn legacy_client_initializes_and_gets_no_modern_field() {
    let mut bridge = Scene::new().spawn(&["mcp", EDITOR]);
    for (asked, agreed) in [("2024-11-05", "2024-11-05"), ("1999-01-01", "2025-11-25")] {
        let reply = ask(&mut bridge, "initialize", json!({"protocolVersion": asked}));
        assert_eq!(reply["result"]["protocolVersion"], agreed);
        assert_eq!(reply["result"]["capabilities"], json!({"tools": {}}));
    }
    bridge.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    assert_eq!(ask(&mut bridge, "ping", json!({}))["result"], json!({}));
    let listed = &ask(&mut bridge, "tools/list", json!({}))["result"];
    assert_eq!(Vec::from_iter(listed.as_object().unwrap().keys()), ["tools"]);
    assert_eq!(listed["tools"][0]["name"], "context_current");
    assert_eq!(bridge.finish(), (0, vec![]));
}

#[test]
fn modern_client_needs_no_handshake() {
    let scene = Scene::new();
    let _provider = scene.provider(EDITOR, "this");
    let mut bridge = scene.spawn(&["mcp", EDITOR]);
    let mut params = meta("2026-07-28");
    params["name"] = "context_current".into();
    let called = &ask(&mut bridge, "tools/call", params)["result"];
    assert_eq!(called["resultType"], "complete");
    assert_eq!(selected(&called["structuredContent"]), "this");

    for method in ["server/discover", "tools/list"] {
        let result = &ask(&mut bridge, method, meta("2026-07-28"))["result"];
        let fields = ["resultType", "ttlMs", "cacheScope"].map(|name| &result[name]);
        assert_eq!(json!(fields), json!(["complete", 0, "private"]));
    }
    let error = &ask(&mut bridge, "server/discover", meta("2030-01-01"))["error"];
    assert_eq!(error["code"], -32022);
    assert_eq!(error["data"], json!({"supported": ["2026-07-28"], "requested": "2030-01-01"}));
}

#[test]
fn bad_message_gets_its_error_and_the_bridge_goes_on() {
    let mut bridge = Scene::new().spawn(&["mcp", EDITOR]);
    let ping = request("p", "ping", json!({})).to_string();
    let padded = |length: usize| ping.clone() + &" ".repeat(length - ping.len());
    let no_capabilities =
        json!({"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}});
    for (line, code, id) in [
        ("{".into(), -32700, None),
        ("[".repeat(100_000), -32700, None),
        (format!("[{ping}]"), -32600, None),
        (request(Value::Null, "ping", json!({})).to_string(), -32600, None),
        (json!({"id": 1, "method": "ping"}).to_string(), -32600, Some(1)),
        (request(2, "resources/list", json!({})).to_string(), -32601, Some(2)),
        (request(3, "tools/call", json!({"name": "other"})).to_string(), -32602, Some(3)),
        (request(4, "tools/list", no_capabilities).to_string(), -32602, Some(4)),
        (padded((1 << 20) + 1), -32600, None),
    ] {
        bridge.send(line);
        let reply = bridge.next();
        assert_eq!(reply["error"]["code"], code);
        assert_eq!(reply.get("id"), id.map(Value::from).as_ref());
    }
    for line in [format!("\u{feff}{ping}\r\n\r"), padded(1 << 20)] {
        bridge.send(line);
        assert_eq!(bridge.next(), json!({"jsonrpc": "2.0", "id": "p", "result": {}}));
    }
}

#[test]
fn bridge_starts_before_the_provider_and_follows_its_restarts() {
    let scene = Scene::new();
    let mut bridge = scene.spawn(&["mcp", EDITOR]);
    assert!(call(&mut bridge, json!(null)).unwrap_err().starts_with("no provider is running"));
    for title in ["first run", "second run"] {
        let _killed_next = scene.serve(&["--app-id", EDITOR], window(title, true));
        assert_eq!(answer(&mut bridge, json!({})), scene.json(&["current"]));
        assert_eq!(answer(&mut bridge, json!({}))["display"]["title"], title);
    }
    assert!(call(&mut bridge, json!({})).unwrap_err().contains("is not running"));
}

#[test]
fn answer_that_fits_is_passed_on_unchanged() {
    let scene = Scene::new();
    let pinned = scene.builder(EDITOR).pinned(true).start().unwrap();
    pinned.publish(selection("\"root\":\\\0\u{2028}😀").attribute("protocol", "9"));
    assert_eq!(call(&mut scene.spawn(&["mcp", EDITOR]), json!({})), Ok(pinned.snapshot().answer()));

    let _helper = scene.serve(&["--for", "app", "--via", "plugin"], window("a", true));
    drop(pinned);
    let passed_on = answer(&mut scene.spawn(&["mcp", "app"]), json!({}));
    assert_eq!(passed_on["root"]["attributes"]["via"], "plugin");
    assert_eq!(passed_on, scene.json(&["current"]));
}

#[test]
fn large_answer_is_cut_and_keeps_the_focused_selection() {
    let scene = Scene::new();
    let provider = scene.builder(EDITOR).start().unwrap();
    let recommended = Limits::recommended();
    let row = |n| Element::new(format!("row-{n}"), Role::Row).text("x".repeat(100));
    let last = Element::new("last", Role::Row).focused().selected().text("the needle");
    let root = Element::application("app", "Editor").children((0..recommended.elements).map(row));
    provider.publish(Publication::new(root.child(last)).display("Rows"));

    let smaller = ["--max-answer-bytes", "2000"];
    for (option, limit) in [(&[][..], recommended.answer_bytes), (&smaller, 2000)] {
        let text = call(&mut scene.spawn(&[&["mcp", EDITOR], option].concat()), json!({})).unwrap();
        let answer: Value = serde_json::from_str(&text).unwrap();
        let rows = answer["root"]["children"].as_array().unwrap();
        assert!(text.len() <= limit && (2..recommended.elements).contains(&rows.len()));
        assert_eq!(rows.last().unwrap()["content"][0]["text"], "the needle");
        assert_eq!(answer["root"]["attributes"]["cut"], true);
        assert_eq!(answer["display"]["title"], "Rows");
        assert_eq!(answer["instance"], provider.descriptor().unwrap().instance);
    }
}

#[test]
fn several_apps_are_listed_and_one_is_chosen() {
    let scene = Scene::new();
    let _first = scene.serve(&["--app-id", EDITOR, "--name", "Ed"], window("a.md", false));
    let second = scene.serve(&["--app-id", EDITOR, "--name", "Ed"], window("b.md", true));
    let mut bridge = scene.spawn(&["mcp", EDITOR, "Ed"]);
    let menu = call(&mut bridge, json!({})).unwrap();
    let lines: Vec<Value> = menu.lines().skip(1).map(|line| line.parse().unwrap()).collect();
    let pid = second.child.id();
    let line = json!({"name": "Ed", "id": EDITOR, "pid": pid, "display": {"title": "b.md"}, "focused": true});
    assert!(lines.len() == 2 && lines.contains(&line), "{menu}");
    for app in [json!(pid), json!(pid.to_string())] {
        assert_eq!(answer(&mut bridge, json!({"app": app}))["display"]["title"], "b.md");
    }
}

#[test]
fn agent_cannot_reach_an_app_that_the_user_did_not_name() {
    let scene = Scene::new();
    let _editor = scene.serve(&["--app-id", EDITOR], window("a.md", true));
    let mail = scene.provider("org.example.mail", "private");
    let mut bridge = scene.spawn(&["mcp", EDITOR]);
    for app in [json!("org.example.mail"), json!(process::id()), json!(mail.descriptor_path())] {
        let refusal = call(&mut bridge, json!({"app": app})).unwrap_err();
        assert!(refusal.contains("names no running app"));
    }
    assert_eq!(answer(&mut bridge, json!({"app": ""}))["display"]["title"], "a.md");
}

#[test]
fn sensitive_answer_is_left_out_of_results_and_lists_unless_allowed() {
    let scene = Scene::new();
    let _editor = scene.provider(EDITOR, "public");
    let mail = scene.builder("org.example.mail").start().unwrap();
    mail.publish(Publication::new(selection("diagnosis")).display("diagnosis").sensitive(true));

    let mut bridge = scene.spawn(&["mcp", "editor", "mail"]);
    let menu = call(&mut bridge, json!({})).unwrap();
    for text in [menu, call(&mut bridge, json!({"app": "mail"})).unwrap_err()] {
        assert!(text.contains("marked sensitive") && !text.contains("diagnosis"), "{text}");
    }
    let mut allowed = scene.spawn(&["mcp", "mail", "--allow-sensitive", "org.example.mail"]);
    let answer = answer(&mut allowed, json!({}));
    assert_eq!((selected(&answer), &answer["sensitive"]), ("diagnosis", &json!(true)));
}

#[test]
fn only_a_call_reads_and_a_stalled_one_blocks_nothing_and_can_be_cancelled() {
    let scene = Scene::new();
    let provider = scene.provider(EDITOR, "");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    scene.alter(&provider, "endpoint", json!(format!("http://{}/", silent.local_addr().unwrap())));
    let mut bridge = scene.spawn(&["mcp", EDITOR]);
    ask(&mut bridge, "initialize", json!({}));
    ask(&mut bridge, "tools/list", json!({}));
    silent.set_nonblocking(true).unwrap();
    assert_eq!(silent.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    // More than read at once.
    for _ in 0..20 {
        bridge.send(request("slow", "tools/call", json!({"name": "context_current"})));
    }
    silent.set_nonblocking(false).unwrap();
    let _held = silent.accept().unwrap();
    ask(&mut bridge, "ping", json!({}));
    let params = json!({"requestId": "slow"});
    bridge.send(json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}));
    assert_eq!(bridge.finish(), (0, vec![]));
}

#[test]
fn calls_sent_before_the_input_ends_all_get_their_replies() {
    let scene = Scene::new();
    let _provider = scene.provider(EDITOR, "this");
    let mut bridge = scene.spawn(&["mcp", EDITOR]);
    for id in 0..20 {
        bridge.send(request(id / 2, "tools/call", json!({"name": "context_current"})));
    }
    let (status, replies) = bridge.finish();
    assert_eq!((status, replies.len()), (0, 20));
    assert!(replies.iter().all(|reply| selected(&reply["result"]["structuredContent"]) == "this"));
}
