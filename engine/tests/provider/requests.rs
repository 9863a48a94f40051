use http::{HeaderValue, Method, Request};
use serde_json::{Value, json};

use crate::support::*;

fn with(mut request: Request<String>, name: &'static str, value: Option<&str>) -> Request<String> {
    match value {
        Some(value) => request.headers_mut().insert(name, HeaderValue::from_str(value).unwrap()),
        None => request.headers_mut().remove(name),
    };
    request
}

fn legacy(host: &Direct, body: impl ToString) -> Request<String> {
    let request = Request::post("/mcp").header("authorization", format!("bEARER {}", host.token));
    request.body(body.to_string()).unwrap()
}

fn call_legacy(host: &Direct, method: &str, params: Value) -> Value {
    let (status, reply) = host.send(legacy(
        host,
        json!({ "jsonrpc": "2.0", "id": 0, "method": method, "params": params }),
    ));
    assert_eq!((status, &reply["id"]), (200, &json!(0)));
    reply
}

#[test]
fn the_first_five_checks_run_in_order() {
    let host = Direct::new(&provider());
    let request = |faults: usize| {
        let token = if faults > 3 { "wrong" } else { &host.token };
        let mut request = Request::builder()
            .method(if faults > 1 { Method::OPTIONS } else { Method::POST })
            .uri(if faults > 2 { "/other" } else { "/mcp" })
            .header("authorization", format!("Bearer {token}"));
        if faults > 4 {
            request = request.header("origin", "");
        }
        host.respond(request.body(" ".repeat(65_536 + faults.min(1))).unwrap())
    };
    assert_eq!(
        [5, 4, 3, 2, 1, 0].map(|faults| request(faults).status().as_u16()),
        [403, 401, 404, 405, 413, 400]
    );
    assert_eq!(request(4).headers()["www-authenticate"], "Bearer");
    assert_eq!(request(2).headers()["allow"], "POST");
}

#[test]
fn only_the_whole_token_opens_it() {
    let host = Direct::new(&provider());
    let (token, ping) = (&host.token, || modern("", "ping", json!({})));
    for wrong in [
        format!("Bearer {}", &token[1..]),
        format!("Bearer {token}0"),
        format!("Basic {token}"),
        token.clone(),
    ] {
        assert_eq!(host.send(with(ping(), "authorization", Some(&wrong))), (401, Value::Null));
    }
    assert_eq!(host.send(with(ping(), "authorization", None)).0, 401);
}

#[test]
fn what_is_no_request_is_refused_with_its_id_only_if_that_is_readable() {
    let host = Direct::new(&provider());
    for (body, code, id) in [
        ("", -32700, None),
        (r#"{"id":1"#, -32700, None),
        (&"[".repeat(5_000), -32700, None),
        (r#"[{"jsonrpc":"2.0","id":1,"method":"ping"}]"#, -32600, None),
        (r#"{"jsonrpc":"2.0","id":"a\"b"}"#, -32600, Some(json!("a\"b"))),
        (r#"{"jsonrpc":"1.0","id":-1,"method":"ping"}"#, -32600, Some(json!(-1))),
        (r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, -32600, None),
        (r#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#, -32600, None),
    ] {
        let (status, reply) = host.send(legacy(&host, body));
        assert_eq!(
            (status, &reply["error"]["code"], reply.get("id")),
            (400, &json!(code), id.as_ref())
        );
    }
    assert_eq!(host.send(legacy(&host, r#"{"jsonrpc":"2.0","method":"any"}"#)), (202, Value::Null));
}

#[test]
fn versions_and_mirrored_headers_are_checked_in_order() {
    let host = Direct::new(&provider());
    let (version, good) = ("mcp-protocol-version", || read(&host.token, CURRENT));
    let bare = || legacy(&host, json!({ "jsonrpc": "2.0", "id": 7, "method": "ping" }));
    let future = || good().map(|body| body.replace("2026-07-28", "2099-01-01"));
    for (request, code) in [
        (with(bare(), version, Some("2099-01-01")), -32022),
        (with(bare(), version, Some("2026-07-28")), -32602),
        (with(good().map(|body| body.replace("clientCapabilities", "x")), version, None), -32602),
        (with(good(), version, None), -32020),
        (future(), -32020),
        (with(with(future(), version, Some("2099-01-01")), "mcp-method", None), -32022),
        (with(good(), "mcp-method", Some("ping")), -32020),
        (with(good(), "mcp-name", None), -32020),
        (with(good(), "mcp-name", Some("=?base64?!?=")), -32020),
    ] {
        let (status, reply) = host.send(request);
        assert_eq!((status, &reply["error"]["code"], &reply["id"]), (400, &json!(code), &json!(7)));
        let data = json!({ "supported": ["2026-07-28"], "requested": "2099-01-01" });
        assert_eq!(reply["error"]["data"] == data, code == -32022);
    }
    assert_eq!(
        host.send(with(good(), "mcp-name", Some("=?base64?YW1iaWVudDovL2N1cnJlbnQ=?="))).0,
        200
    );
    assert_eq!(host.send(with(bare(), version, Some("2025-06-18"))).1["result"], json!({}));
}

#[test]
fn modern_results_carry_what_real_clients_require() {
    let host = Direct::new(&provider());
    for method in
        ["server/discover", "resources/list", "resources/templates/list", "resources/read", "ping"]
    {
        let result = host.call(method, json!({ "uri": CURRENT })).1["result"].take();
        let server = json!({ "io.modelcontextprotocol/serverInfo": { "name": "Editor", "version": "2.3.0" } });
        assert_eq!((&result["resultType"], &result["_meta"]), (&json!("complete"), &server));
        assert_eq!(result["ttlMs"] == 0 && result["cacheScope"] == "private", method != "ping");
    }
    for method in ["initialize", "tools/list", "prompts/list"] {
        let (status, reply) = host.call(method, json!({}));
        assert_eq!((status, &reply["error"]["code"]), (404, &json!(-32601)));
    }
}

#[test]
fn only_what_is_offered_is_advertised() {
    let extension =
        |version| json!({ "io.github.ambientcontextprotocol/context": { "version": version } });
    let full = Direct::new(&builder().tool(true).build().unwrap());
    let offered = json!({ "resources": { "subscribe": true }, "tools": {}, "extensions": extension("0.2.4") });
    assert_eq!(full.call("server/discover", json!({})).1["result"]["capabilities"], offered);

    let provider = builder().pinned(true).locate(false).build().unwrap();
    provider.edit(|tree| tree.place("app", []));
    let least = Direct::new(&provider);
    let offered = json!({ "resources": {}, "extensions": extension("0.2.0") });
    assert_eq!(least.call("server/discover", json!({})).1["result"]["capabilities"], offered);
    assert_eq!(
        least.call("resources/templates/list", json!({})).1["result"]["resourceTemplates"],
        json!([])
    );
    assert_eq!(least.locate("app")["error"]["code"], -32602);
    assert_eq!(least.send(listen(&least.token)).0, 404);
}

#[test]
fn legacy_clients_get_legacy_results() {
    let host = Direct::new(&provider());
    for (asked, agreed) in [("2024-11-05", "2024-11-05"), ("2026-07-28", "2025-11-25")] {
        let result =
            call_legacy(&host, "initialize", json!({ "protocolVersion": asked }))["result"].take();
        assert_eq!(
            (&result["protocolVersion"], &result["capabilities"]["resources"]),
            (&json!(agreed), &json!({}))
        );
    }
    let reply = call_legacy(&host, "resources/read", json!({ "uri": CURRENT }));
    assert_eq!((contents(&reply), reply["result"].as_object().unwrap().len()), (host.current(), 1));
    assert_eq!(
        call_legacy(&host, "resources/read", json!({ "uri": "x:" }))["error"]["code"],
        -32002
    );
    assert_eq!(call_legacy(&host, "subscriptions/listen", json!({}))["error"]["code"], -32601);
}

#[test]
fn the_tool_returns_the_answer_twice_and_leaves_out_a_sensitive_one() {
    let provider = builder().tool(true).build().unwrap();
    let (host, name) = (Direct::new(&provider), json!({ "name": "context_current" }));
    provider.publish(root((0..500).map(|n| text(&format!("t{n}"), "a \"secret\" \\"))));
    for round in 0..2 {
        provider.edit(|tree| tree.set_text("t250", format!("round {round}")));
        for reply in [
            host.call("tools/call", name.clone()).1,
            call_legacy(&host, "tools/call", name.clone()),
        ] {
            let text = reply["result"]["content"][0]["text"].as_str().unwrap();
            assert_eq!(serde_json::from_str::<Value>(text).unwrap(), host.current());
            assert_eq!(reply["result"]["structuredContent"], host.current());
        }
    }
    assert_eq!(host.call("tools/call", json!({ "name": "other" })).1["error"]["code"], -32602);
    provider.edit(|tree| tree.sensitive(true));
    let reply = host.call("tools/call", name).1.to_string();
    assert!(reply.contains("left out") && !reply.contains("secret"));
}
