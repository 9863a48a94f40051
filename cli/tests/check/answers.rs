//! Providers whose answers are wrong, each with the one rule that it breaks.

use serde_json::{Value, json};

use crate::app::PRIVATE;
use crate::proxy::Fault;
use crate::spoil::*;

#[rustfmt::skip]
pub fn faults() -> Vec<(&'static str, Fault)> {
    let version = |key: &'static str| {
        after(move |_, said| put(&mut said.message, &format!("/result/capabilities/{key}/{EXTENSION}/version"), &json!("0.2.3")))
    };
    let child = |state: &str| json!([{"id": "inner", "role": "Text", state: true}]);
    vec![
        ("versions", version("extensions")),
        ("versions", version("experimental")),
        ("versions", answer("/protocol", json!("0.2.3"))),
        ("versions", answer("/protocol", json!(PRIVATE))),
        ("patch", declare("0.2.1", |_| ())),
        ("patch", declare("0.2.3", |answer| answer["sensitive"] = json!(true))),
        ("instance", answer("/instance", json!(PRIVATE))),
        ("answer-fields", answer("/instance", Value::Null)),
        ("answer-fields", tree(|answer| answer[PRIVATE] = json!(1))),
        ("display", answer("/display", json!(PRIVATE))),
        ("display", answer("/display/title", json!("é".repeat(81)))),
        ("display", answer("/display/detail", json!(format!("{PRIVATE}\nand more")))),
        ("labels", answer("/root/title", Value::Null)),
        ("labels", answer("/display", json!({"detail": PRIVATE}))),
        ("sensitive", answer("/sensitive", json!(false))),
        ("depth", answer("/root/attributes", nested(126))),
        ("depth", reply("tools/call", "/result/structuredContent/root/attributes", nested(124))),
        ("element-fields", element(json!({"children": [PRIVATE]}))),
        ("element-fields", element(json!({"subrole": ""}))),
        ("element-fields", element(json!({"title": [PRIVATE]}))),
        ("element-fields", element(json!({"url": ""}))),
        ("element-fields", element(json!({"visible": "no"}))),
        ("element-fields", element(json!({"attributes": []}))),
        ("id", element(json!({"id": null}))),
        ("id", element(json!({"id": format!("{PRIVATE} plans")}))),
        ("id", element(json!({"id": "a".repeat(129)}))),
        ("unique-id", element(json!({"id": PRIVATE}))),
        ("role", element(json!({"role": PRIVATE}))),
        ("role", element(json!({"role": null}))),
        ("root", element(json!({"role": "Application"}))),
        ("root", answer("/root/role", json!("Window"))),
        ("children", element(json!({"children": []}))),
        ("states", element(json!({"selected": false}))),
        ("states", element(json!({"focused": false}))),
        ("states", element(json!({"hovered": 1}))),
        ("visible", element(json!({"visible": true}))),
        ("visible", element(json!({"visible": false, "children": [{"id": "inner", "role": "Text", "visible": false}]}))),
        ("focus-path", element(json!({"focused": true}))),
        ("focus-path", element(json!({"children": child("focused")}))),
        ("hover", element(json!({"hovered": true, "children": child("hovered")}))),
        ("content", element(json!({"content": PRIVATE}))),
        ("content", block(json!({"type": PRIVATE}))),
        ("content", block(json!({"type": "text"}))),
        ("content", block(json!({"type": "image", "data": "not base64!", "mimeType": "image/png"}))),
        ("content", block(json!({"type": "audio", "data": "AAAA"}))),
        ("content", block(json!({"type": "resource_link", "uri": "file:///a"}))),
        ("content", block(json!({"type": "resource", "resource": {"uri": "file:///a"}}))),
        ("content", block(json!({"type": "text", "text": PRIVATE, "annotations": {"priority": 2}}))),
        ("attributes", element(json!({"attributes": {"author": [PRIVATE]}}))),
        ("attributes", element(json!({"attributes": {"related": [PRIVATE]}}))),
        ("via", element(json!({"attributes": {"via": "plugin"}}))),
        ("via", answer("/root/attributes", json!({"via": "My Plugin"}))),
        ("location", location("/id", json!("another"))),
        ("location", location("/state", json!(PRIVATE))),
        ("location", location("/rects", json!([]))),
        ("location", location("/rects/0/w", json!("480"))),
        ("location", location("/window", json!("7"))),
        ("location", location("/avoid", json!({"x": 0}))),
        ("location", location("/edge", json!("middle"))),
    ]
}

/// What the protocol allows, though the engine does otherwise.
#[rustfmt::skip]
pub fn liberties() -> Vec<Fault> {
    let blocks = json!([
        {"type": "image", "data": "AAAA", "mimeType": "image/png", "annotations": {"audience": ["user"], "priority": 1}},
        {"type": "resource_link", "uri": "file:///a", "name": "a", "_meta": {}},
        {"type": "resource", "resource": {"uri": "file:///a", "blob": "AA=="}},
    ]);
    vec![
        Fault::default(),
        answer("/root/focused", json!(true)),
        answer("/root/attributes", nested(125)),
        answer("/root/attributes", json!({"via": "browser-extension"})),
        answer("/display/title", json!("🍋".repeat(80))),
        element(json!({"id": "a".repeat(128), "title": "", "content": [], "attributes": {}, "colour": "red"})),
        element(json!({"content": blocks})),
        declare("0.2.2", |_| ()),
        declare("0.2.10", |answer| {
            answer["newer"] = json!(1);
            answer["root"]["children"][0]["role"] = json!("Canvas");
        }),
        descriptor("/started", json!("2026-11-09T21:14:03.250+00:00")),
        reply("resources/read", "/result/ttlMs", json!(1000)),
        reply("ping", "/result/resultType", Value::Null),
        reply("tools/list", "/result/tools/0/name", json!("delete_everything")),
        after(|_, said| if !said.streams() { said.set("content-type", "Application/JSON; charset=utf-8") }),
        after(|asked, said| if asked.is("initialize") { said.set("mcp-session-id", "s-1") }),
        after(|_, said| if said.message["error"]["code"] == -32600 { said.message["error"]["code"] = json!(-32700) }),
        status(404, |asked, said| asked.is_modern() && said.status == 200 && said.message["error"]["code"] == -32602),
        status(408, |_, said| said.status == 413),
        notices(1, |_| ()),
        notices(1, |notice| {
            let meta = notice["params"]["_meta"].take();
            let id = &meta["io.modelcontextprotocol/subscriptionId"];
            *notice = json!({"jsonrpc": "2.0", "id": id, "result": {"resultType": "complete", "_meta": meta}});
        }),
    ]
}

fn nested(levels: usize) -> Value {
    (1..levels).fold(json!({}), |inner, _| json!({"a": inner}))
}
