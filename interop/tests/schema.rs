//! Everything that the engine says is valid by MCP's own JSON schemas.
//!
//! The schemas, and requests recorded from the official clients, are not in this repository. They
//! are read from `schema/` and `requests/` in `$MCP_DATA`, or else in `../shared/mcp`. Without
//! them these tests say so and pass.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use ambient_engine::protocol::{
    CURRENT_URI, LEGACY_MCP_VERSIONS, MCP_VERSION, META_CAPABILITIES, META_VERSION, TOOL,
};
use ambient_engine::{App, Body, Element, Provider, Rect, Responder, Role};
use boon::{Compiler, Schemas};
use http::{Request, Response};
use serde_json::{Value, json};
use tempfile::TempDir;

const LEGACY: &str = LEGACY_MCP_VERSIONS[0];
const PLACED: &str = "ambient://location/Sel_1-A";

fn data(name: &str) -> Option<PathBuf> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/mcp");
    let folder = std::env::var_os("MCP_DATA").map_or_else(beside, PathBuf::from).join(name);
    if !folder.is_dir() {
        eprintln!("skipped: {} is not there", folder.display());
    }
    folder.is_dir().then_some(folder)
}

/// One revision's schema.
struct Schema {
    revision: &'static str,
    compiler: Compiler,
    compiled: Schemas,
}

impl Schema {
    fn load(revision: &'static str) -> Option<Self> {
        let file = std::fs::read(data("schema")?.join(format!("{revision}.schema.json"))).unwrap();
        let mut compiler = Compiler::new();
        compiler.add_resource("urn:mcp", serde_json::from_slice(&file).unwrap()).unwrap();
        Some(Self { revision, compiler, compiled: Schemas::new() })
    }

    /// The schema's root constrains nothing, so `kind` names one of its definitions.
    fn objection(&mut self, kind: &str, value: &Value) -> Option<String> {
        let index = self.compiler.compile(&format!("urn:mcp#/$defs/{kind}"), &mut self.compiled);
        self.compiled.validate(value, index.unwrap()).err().map(|error| format!("{error:#}"))
    }

    #[track_caller]
    fn assert(&mut self, kind: &str, value: &Value) {
        assert_eq!(self.objection(kind, value), None, "{kind} of {}: {value}", self.revision);
    }

    /// Validates the reply to `method`, as the most exact kind that the schema has for it.
    #[track_caller]
    fn assert_reply(&mut self, method: &str, reply: &Value) {
        let Some(error) = reply.get("error") else {
            self.assert("JSONRPCResultResponse", reply);
            return self.assert(result_kind(method), &reply["result"]);
        };
        self.assert("JSONRPCErrorResponse", reply);
        match error["code"].as_i64().unwrap() {
            _ if self.revision == LEGACY => {}
            -32700 => self.assert("ParseError", error),
            -32600 => self.assert("InvalidRequestError", error),
            -32601 => self.assert("MethodNotFoundError", error),
            -32602 => self.assert("InvalidParamsError", error),
            -32020 => self.assert("HeaderMismatchError", reply),
            -32022 => self.assert("UnsupportedProtocolVersionError", reply),
            other => panic!("MCP has no error {other}"),
        }
    }
}

fn result_kind(method: &str) -> &'static str {
    match method {
        "initialize" => "InitializeResult",
        "server/discover" => "DiscoverResult",
        "ping" => "EmptyResult",
        "resources/list" => "ListResourcesResult",
        "resources/templates/list" => "ListResourceTemplatesResult",
        "resources/read" => "ReadResourceResult",
        "tools/list" => "ListToolsResult",
        "tools/call" => "CallToolResult",
        "subscriptions/listen" => "SubscriptionsListenResult",
        other => panic!("{other} has no result"),
    }
}

struct Server {
    provider: Provider,
    responder: Responder,
    token: String,
    _folder: TempDir,
}

impl Server {
    fn new(locate: bool) -> Self {
        let app = App::new("org.example.notes", "Notes", "1");
        let folder = tempfile::tempdir().unwrap();
        let builder = Provider::builder(app).folder(folder.path().join("providers"));
        let provider = builder.tool(true).locate(locate).build().unwrap();
        let selection = Element::new("Sel_1-A", Role::Text).selected().text("rice");
        provider.publish(Element::application("app", "Notes").child(selection));
        provider.edit(|tree| tree.place("Sel_1-A", [Rect::new(1.0, 2.0, 3.0, 4.0)]));
        // Mounted, so that stopping the provider ends its watches.
        let responder = provider.mount(&TcpListener::bind("127.0.0.1:0").unwrap(), "/mcp").unwrap();
        let token = provider.descriptor().unwrap().token.expose().into();
        Self { provider, responder, token, _folder: folder }
    }

    fn post(&self, headers: &[(&str, &str)], body: &str) -> Response<Body> {
        let mut request =
            Request::post("/mcp").header("authorization", format!("Bearer {}", self.token));
        for &(name, value) in headers {
            request = request.header(name, value);
        }
        self.responder.respond(&request.body(()).unwrap().into_parts().0, body.as_bytes())
    }

    fn ask(&self, revision: &str, method: &str, mut params: Value) -> Response<Body> {
        if revision != LEGACY {
            params["_meta"] = json!({META_VERSION: revision, META_CAPABILITIES: {}});
        }
        let name = params["uri"].as_str().or(params["name"].as_str()).unwrap_or("none");
        let headers =
            [("mcp-protocol-version", revision), ("mcp-method", method), ("mcp-name", name)];
        let body = json!({"jsonrpc": "2.0", "id": 0, "method": method, "params": params});
        self.post(&headers, &body.to_string())
    }
}

fn message(response: Response<Body>) -> Value {
    serde_json::from_reader(response.into_body()).unwrap()
}

/// A watch's messages. Its keep-alives count as lines, so a message that never comes ends the wait.
fn events(body: impl Read) -> impl Iterator<Item = Value> {
    let lines = BufReader::new(body).lines().take(20).map(Result::unwrap);
    lines.filter_map(|line| Some(serde_json::from_str(line.strip_prefix("data:")?).unwrap()))
}

#[test]
fn every_result_is_valid_in_both_generations() {
    for (revision, opening) in [(MCP_VERSION, "server/discover"), (LEGACY, "initialize")] {
        let Some(mut schema) = Schema::load(revision) else { return };
        for (locate, sensitive) in [(true, false), (false, true)] {
            let server = Server::new(locate);
            server.provider.edit(|tree| tree.sensitive(sensitive));
            let mut calls = vec![
                (opening, json!({})),
                ("ping", json!({})),
                ("resources/list", json!({})),
                ("resources/templates/list", json!({})),
                ("resources/read", json!({"uri": CURRENT_URI})),
                ("tools/list", json!({})),
                ("tools/call", json!({"name": TOOL})),
            ];
            calls.extend(locate.then(|| ("resources/read", json!({"uri": PLACED}))));
            for (method, params) in calls {
                let reply = message(server.ask(revision, method, params));
                assert!(reply["result"].is_object(), "{method}: {reply}");
                schema.assert_reply(method, &reply);
            }
        }
    }
}

#[test]
fn every_error_is_valid_in_both_generations() {
    let server = Server::new(true);
    for (revision, not_found) in [(MCP_VERSION, -32602), (LEGACY, -32002)] {
        let Some(mut schema) = Schema::load(revision) else { return };
        let mut errors = vec![
            (-32700, server.post(&[], "{")),
            (-32600, server.post(&[], "[]")),
            (-32600, server.post(&[], r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#)),
            (-32600, server.post(&[], r#"{"jsonrpc":"2.0","id":"a"}"#)),
            (-32601, server.ask(revision, "prompts/list", json!({}))),
            (-32602, server.ask(revision, "tools/call", json!({"name": "other"}))),
            (not_found, server.ask(revision, "resources/read", json!({"uri": "ambient://other"}))),
        ];
        if revision == MCP_VERSION {
            let bare = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
            let mut full = bare.clone();
            full["params"] = json!({"_meta": {META_VERSION: revision, META_CAPABILITIES: {}}});
            errors.extend([
                (-32602, server.post(&[("mcp-protocol-version", revision)], &bare.to_string())),
                (
                    -32602,
                    server.ask(revision, "subscriptions/listen", json!({"notifications": {}})),
                ),
                (-32020, server.post(&[], &full.to_string())),
                (-32022, server.post(&[("mcp-protocol-version", "2999-01-01")], &bare.to_string())),
                (-32022, server.ask("2999-01-01", "ping", json!({}))),
            ]);
        }
        for (code, response) in errors {
            let reply = message(response);
            assert_eq!(reply["error"]["code"], code, "{reply}");
            schema.assert_reply("", &reply);
        }
    }
}

#[test]
fn every_message_of_a_watch_is_valid() {
    let Some(mut schema) = Schema::load(MCP_VERSION) else { return };
    let server = Server::new(true);
    let filter = json!({"notifications": {"resourceSubscriptions": [CURRENT_URI]}});
    let mut watch = events(server.ask(MCP_VERSION, "subscriptions/listen", filter).into_body());
    schema.assert("SubscriptionsAcknowledgedNotification", &watch.next().unwrap());
    server.provider.edit(|tree| tree.set_text("Sel_1-A", "limes"));
    schema.assert("ResourceUpdatedNotification", &watch.next().unwrap());
    server.provider.stop();
    schema.assert("SubscriptionsListenResultResponse", &watch.next().unwrap());
    assert_eq!(watch.next(), None);
}

#[test]
fn the_validator_refuses_a_result_with_no_cache_hints() {
    let Some(mut schema) = Schema::load(MCP_VERSION) else { return };
    let result = json!({"resultType": "complete", "resources": []});
    assert!(schema.objection("ListResourcesResult", &result).unwrap().contains("ttlMs"));
}

#[test]
fn recorded_requests_get_the_replies_that_their_clients_expect() {
    let (Some(folder), Some(mut modern), Some(mut legacy)) =
        (data("requests"), Schema::load(MCP_VERSION), Schema::load(LEGACY))
    else {
        return;
    };
    let server = Server::new(true);
    let files = std::fs::read_dir(folder).unwrap();
    let lines: String =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert_ne!(lines.lines().count(), 0);
    for recorded in serde_json::Deserializer::from_str(&lines).into_iter::<Value>() {
        let recorded = recorded.unwrap();
        let [verb, path, body] =
            ["method", "path", "body"].map(|key| recorded[key].as_str().unwrap());
        let mut request = Request::builder().method(verb).uri(path);
        for [name, value] in
            serde_json::from_value::<Vec<[String; 2]>>(recorded["headers"].clone()).unwrap()
        {
            request = request.header(name, value.replace("TOKEN", &server.token));
        }
        let response =
            server.responder.respond(&request.body(()).unwrap().into_parts().0, body.as_bytes());

        let asked: Value = serde_json::from_str(body).unwrap_or_default();
        let status = if verb != "POST" {
            405
        } else if asked["id"].is_null() {
            202
        } else {
            200
        };
        assert_eq!(response.status(), status, "{verb} {body}");
        let (Some(method), 200) = (asked["method"].as_str(), status) else { continue };
        if method == "subscriptions/listen" {
            let first = events(response.into_body()).next().unwrap();
            modern.assert("SubscriptionsAcknowledgedNotification", &first);
            continue;
        }
        let (reply, params) = (message(response), &asked["params"]);
        let is_modern = params["_meta"][META_VERSION].is_string();
        let code = match method {
            "resources/read" if params["uri"] != CURRENT_URI && params["uri"] != PLACED => {
                Some(if is_modern { -32602 } else { -32002 })
            }
            "tools/call" if params["name"] != TOOL => Some(-32602),
            "resources/subscribe" => Some(-32601),
            _ => None,
        };
        assert_eq!((&reply["id"], reply["error"]["code"].as_i64()), (&asked["id"], code), "{body}");
        if is_modern { &mut modern } else { &mut legacy }.assert_reply(method, &reply);
    }
}
