//! Requests that start out right, so that each test can spoil one thing.

use ambient_engine::protocol::{CURRENT_URI, MCP_VERSION, META_CAPABILITIES, META_VERSION};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use serde_json::{Value, json};

pub const VERSION_HEADER: &str = "mcp-protocol-version";

#[derive(Clone)]
pub struct Request {
    pub verb: Method,
    pub headers: HeaderMap,
    /// Whether the descriptor's token is added.
    pub authorized: bool,
    pub message: Value,
    /// Sent in place of `message`.
    pub raw: Option<&'static str>,
    /// Whether the body stops short of its declared length, and waits.
    pub stalls: bool,
}

impl Request {
    /// As a client of an MCP revision with `initialize` sends it.
    pub fn legacy(method: &str, params: Value) -> Self {
        let headers = HeaderMap::from_iter([
            (CONTENT_TYPE, HeaderValue::from_static("application/json")),
            (ACCEPT, HeaderValue::from_static("application/json, text/event-stream")),
        ]);
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        Self { verb: Method::POST, headers, authorized: true, message, raw: None, stalls: false }
    }

    /// As a client of MCP 2026-07-28 sends it.
    pub fn modern(method: &str, mut params: Value) -> Self {
        params["_meta"] = json!({META_VERSION: MCP_VERSION, META_CAPABILITIES: {}});
        let name = params["uri"].as_str().or(params["name"].as_str()).map(str::to_owned);
        let request = Self::legacy(method, params)
            .header(VERSION_HEADER, MCP_VERSION)
            .header("mcp-method", method);
        match name {
            Some(name) => request.header("mcp-name", &name),
            None => request,
        }
    }

    /// A request that costs the app nothing to answer.
    pub fn discover() -> Self {
        Self::modern("server/discover", json!({}))
    }

    pub fn read(uri: &str) -> Self {
        Self::modern("resources/read", json!({"uri": uri}))
    }

    pub fn current() -> Self {
        Self::read(CURRENT_URI)
    }

    /// Sets a header. A value that no header can hold leaves the header out.
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        match HeaderValue::from_str(value) {
            Ok(value) => self.headers.insert(name, value),
            Err(_) => self.headers.remove(name),
        };
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.remove(name);
        self
    }

    pub fn anonymous(self) -> Self {
        Self { authorized: false, ..self }
    }

    /// Another HTTP method, with no body.
    pub fn verb(self, verb: Method) -> Self {
        Self { verb, ..self.raw("") }
    }

    pub fn raw(self, body: &'static str) -> Self {
        Self { raw: Some(body), ..self }
    }

    /// Sets the field of the message at `path`, or removes it if `value` is null.
    pub fn field(mut self, path: &[&str], value: Value) -> Self {
        if let Some((name, parents)) = path.split_last() {
            let parent = parents.iter().fold(&mut self.message, |object, &key| &mut object[key]);
            match parent.as_object_mut() {
                Some(fields) if value.is_null() => drop(fields.remove(*name)),
                _ => parent[*name] = value,
            }
        }
        self
    }

    /// Removes one of the fields that MCP 2026-07-28 requires in `_meta`.
    pub fn without_meta(self, key: &str) -> Self {
        self.field(&["params", "_meta", key], Value::Null)
    }
}
