//! MCP's messages, in both generations, with no I/O. A request that has a version in its `_meta`
//! is a modern one, and any other is from a client that opens with `initialize`.

use ambient_engine::protocol::{
    LEGACY_MCP_VERSIONS, MCP_VERSION, META_CAPABILITIES, META_VERSION, TOOL,
};
use serde_json::{Value, json};

use super::tool::Outcome;
use crate::json;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const UNSUPPORTED_VERSION: i32 = -32022;

/// Some agents load a tool's description only on demand, and go by this until then.
const INSTRUCTIONS: &str = "Call context_current when the user refers to something on their \
    screen that you have not been given, such as \"this\", \"here\" or \"the selection\".";

/// What a message asks of the server.
pub enum Action {
    Ignore,
    Send(String),
    ListTools(Request),
    /// Call the tool with these arguments.
    Call(Request, Value),
    /// Drop the call with this id.
    Cancel(Value),
}

/// What it takes to reply to a request.
pub struct Request {
    pub id: Value,
    modern: bool,
}

pub fn interpret(line: &str) -> Action {
    if line.trim().is_empty() {
        return Action::Ignore;
    }
    let Ok(message) = json::parse(line.as_bytes()) else {
        return refuse(None, PARSE_ERROR, "the line is not JSON");
    };
    let params = &message["params"];
    let id = message.get("id");
    let readable_id = id.filter(|id| id.is_string() || id.is_i64() || id.is_u64());
    let method = message["method"].as_str().filter(|_| message["jsonrpc"] == "2.0");
    match (method, id, readable_id) {
        (Some("notifications/cancelled"), None, _) => Action::Cancel(params["requestId"].clone()),
        (Some(_), None, _) => Action::Ignore,
        (Some(method), _, Some(id)) => dispatch(id, method, params),
        _ => refuse(readable_id, INVALID_REQUEST, "the line is not one JSON-RPC 2.0 request"),
    }
}

pub fn too_long(limit: usize) -> Action {
    refuse(None, INVALID_REQUEST, &format!("the message is over {limit} bytes long"))
}

fn dispatch(id: &Value, method: &str, params: &Value) -> Action {
    let meta = &params["_meta"];
    let request = Request { id: id.clone(), modern: !meta[META_VERSION].is_null() };
    if request.modern {
        let version = meta[META_VERSION].as_str().filter(|_| meta[META_CAPABILITIES].is_object());
        let Some(version) = version else {
            return refuse(Some(id), INVALID_PARAMS, "_meta lacks the version or the capabilities");
        };
        if version != MCP_VERSION {
            let data = json!({"supported": [MCP_VERSION], "requested": version});
            let message = "this protocol version is not supported";
            return fail(
                Some(id),
                json!({"code": UNSUPPORTED_VERSION, "message": message, "data": data}),
            );
        }
    }
    match (method, request.modern) {
        ("server/discover", true) => Action::Send(request.cacheable(json!({
            "supportedVersions": [MCP_VERSION],
            "capabilities": {"tools": {}},
            "instructions": INSTRUCTIONS,
        }))),
        ("initialize", false) => {
            let known = LEGACY_MCP_VERSIONS.into_iter().find(|v| params["protocolVersion"] == *v);
            Action::Send(request.result(json!({
                "protocolVersion": known.unwrap_or(LEGACY_MCP_VERSIONS[0]),
                "capabilities": {"tools": {}},
                "serverInfo": server_info(),
                "instructions": INSTRUCTIONS,
            })))
        }
        ("ping", _) => Action::Send(request.result(json!({}))),
        ("tools/list", _) => Action::ListTools(request),
        ("tools/call", _) => match &params["arguments"] {
            _ if params["name"] != TOOL => {
                refuse(Some(id), INVALID_PARAMS, &format!("the only tool is {TOOL}"))
            }
            arguments @ (Value::Null | Value::Object(_)) => {
                Action::Call(request, arguments.clone())
            }
            _ => refuse(Some(id), INVALID_PARAMS, "arguments is not an object"),
        },
        _ => refuse(Some(id), METHOD_NOT_FOUND, "there is no such method"),
    }
}

impl Request {
    /// The reply to `tools/list`.
    pub fn tools(&self, definition: Value) -> String {
        self.cacheable(json!({"tools": [definition]}))
    }

    /// The reply to `tools/call`.
    pub fn outcome(&self, outcome: Outcome) -> String {
        let content = |text: &str| json!([{"type": "text", "text": text}]);
        match outcome {
            Outcome::Menu(text) => self.result(json!({"content": content(&text)})),
            Outcome::Failure(text) => {
                self.result(json!({"content": content(&text), "isError": true}))
            }
            // Put in as text: a `Value` would sort each element's children ahead of its title.
            Outcome::Answer(answer) => {
                let others = self.completed(json!({"content": content(&answer)})).to_string();
                self.reply(&format!("{{\"structuredContent\":{answer},{}", &others[1..]))
            }
        }
    }

    fn cacheable(&self, mut result: Value) -> String {
        if self.modern {
            result["ttlMs"] = 0.into();
            result["cacheScope"] = "private".into();
        }
        self.result(result)
    }

    fn result(&self, result: Value) -> String {
        self.reply(&self.completed(result).to_string())
    }

    fn completed(&self, mut result: Value) -> Value {
        if self.modern {
            result["resultType"] = "complete".into();
            result["_meta"] = json!({"io.modelcontextprotocol/serverInfo": server_info()});
        }
        result
    }

    fn reply(&self, result: &str) -> String {
        format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, self.id)
    }
}

fn server_info() -> Value {
    json!({"name": "ambient", "version": env!("CARGO_PKG_VERSION")})
}

fn refuse(id: Option<&Value>, code: i32, message: &str) -> Action {
    fail(id, json!({"code": code, "message": message}))
}

fn fail(id: Option<&Value>, error: Value) -> Action {
    let mut reply = json!({"jsonrpc": "2.0", "error": error});
    if let Some(id) = id {
        reply["id"] = id.clone();
    }
    Action::Send(reply.to_string())
}
