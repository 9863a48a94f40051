//! The parts of results that are the same for every request. Those of reads are written once, at
//! the start; the rest are asked for too seldom to be worth keeping.

use bytes::Bytes;
use serde_json::{Value, json};

use super::request::Id;
use crate::model::Settings;
use crate::model::protocol::{
    CURRENT_URI, EXTENSION, LOCATION_PREFIX, MCP_VERSION, META_SUBSCRIPTION, TOOL,
};

const JSON: &str = "application/json";

/// What follows the `uri` of a `resources/read`, up to the inside of its `text`.
pub(super) const AFTER_URI: &str = r#"","mimeType":"application/json","text":""#;

/// How the results that carry an answer start, for one generation of MCP.
pub(super) struct Starts {
    /// A `resources/read`, up to the inside of its `uri`.
    pub read: String,
    /// A `tools/call`, up to the inside of its `text`.
    pub call: String,
}

/// A provider's results, as one generation of MCP wants them.
#[derive(Clone, Copy)]
pub(super) struct Results<'a> {
    pub settings: &'a Settings,
    pub is_legacy: bool,
}

impl Results<'_> {
    pub fn starts(self) -> Starts {
        Starts {
            read: opened(&self.cacheable(json!({}))) + r#""contents":[{"uri":""#,
            call: opened(&self.complete(json!({}))) + r#""content":[{"type":"text","text":""#,
        }
    }

    pub fn ping(self) -> Value {
        self.complete(json!({}))
    }

    pub fn discover(self) -> Value {
        let resources = if self.settings.pinned { json!({}) } else { json!({ "subscribe": true }) };
        let capabilities = self.capabilities(resources, "extensions");
        self.cacheable(json!({ "supportedVersions": [MCP_VERSION], "capabilities": capabilities }))
    }

    pub fn initialize(self, version: &str) -> Value {
        json!({
            "protocolVersion": version,
            "capabilities": self.capabilities(json!({}), "experimental"),
            "serverInfo": self.server(),
        })
    }

    pub fn resources(self) -> Value {
        let current = json!({
            "uri": CURRENT_URI,
            "name": "current",
            "title": "Current context",
            "description": "What the user has open, focused and selected in this app.",
            "mimeType": JSON,
        });
        self.cacheable(json!({ "resources": [current] }))
    }

    pub fn templates(self) -> Value {
        let location = self.settings.offers_locate.then(|| {
            json!({
                "uriTemplate": format!("{LOCATION_PREFIX}{{id}}"),
                "name": "location",
                "title": "Location of an element",
                "description": "Where the element with this id is on screen.",
                "mimeType": JSON,
            })
        });
        self.cacheable(json!({ "resourceTemplates": location.as_slice() }))
    }

    pub fn tools(self) -> Value {
        let tool = json!({
            "name": TOOL,
            "title": "Current context",
            "description": "Returns what the user has open, focused and selected in this app, as a \
                tree of elements. Call it when the user refers to something on their screen.",
            "inputSchema": { "type": "object" },
            "annotations": { "readOnlyHint": true, "openWorldHint": false },
        });
        self.cacheable(json!({ "tools": [tool] }))
    }

    pub fn tool_withheld(self) -> Value {
        let why = "The app marked its current context as sensitive, so it was left out.";
        self.complete(json!({ "content": [{ "type": "text", "text": why }] }))
    }

    fn server(self) -> Value {
        json!({ "name": self.settings.app.name, "version": self.settings.app.version })
    }

    /// `extensions` is this generation's name for where the protocol is declared.
    fn capabilities(self, resources: Value, extensions: &str) -> Value {
        let ours = json!({ EXTENSION: { "version": self.settings.protocol() } });
        let tools = if self.settings.offers_tool { json!({ "tools": {} }) } else { json!({}) };
        merged(&tools, json!({ "resources": resources, extensions: ours }))
    }

    /// With the members that every modern result has.
    fn complete(self, result: Value) -> Value {
        let meta = || json!({ "io.modelcontextprotocol/serverInfo": self.server() });
        match self.is_legacy {
            true => result,
            false => merged(&json!({ "resultType": "complete", "_meta": meta() }), result),
        }
    }

    /// The protocol's own examples leave these two out, and real clients then reject the result.
    fn cacheable(self, result: Value) -> Value {
        match self.is_legacy {
            true => result,
            false => self.complete(merged(&json!({ "ttlMs": 0, "cacheScope": "private" }), result)),
        }
    }
}

/// The members of two objects together.
fn merged(base: &Value, mut more: Value) -> Value {
    if let (Value::Object(base), Value::Object(more)) = (base, &mut more) {
        more.extend(base.clone());
    }
    more
}

/// An object's JSON, left open for one more member.
fn opened(object: &Value) -> String {
    let mut json = object.to_string();
    json.pop();
    if json.len() > 1 { json + "," } else { json }
}

/// The messages of one watch, each as a server-sent event.
pub(crate) struct WatchEvents {
    pub acknowledged: Bytes,
    pub updated: Bytes,
    pub complete: Bytes,
}

impl WatchEvents {
    /// A comment, which keeps a quiet stream open.
    pub const KEEP_ALIVE: Bytes = Bytes::from_static(b":\n\n");

    pub(super) fn new(id: &Id<'_>) -> Self {
        let meta = json!({ "_meta": { META_SUBSCRIPTION: id } });
        let event = |message: Value| {
            Bytes::from(format!("data: {}\n\n", merged(&json!({ "jsonrpc": "2.0" }), message)))
        };
        let notice = |method: &str, params| {
            event(json!({ "method": method, "params": merged(&meta, params) }))
        };
        let granted = json!({ "notifications": { "resourceSubscriptions": [CURRENT_URI] } });
        Self {
            acknowledged: notice("notifications/subscriptions/acknowledged", granted),
            updated: notice("notifications/resources/updated", json!({ "uri": CURRENT_URI })),
            complete: event(
                json!({ "id": id, "result": merged(&meta, json!({ "resultType": "complete" })) }),
            ),
        }
    }
}
