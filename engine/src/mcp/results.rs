//! The parts of results that are the same for every request, written once at the start.

use bytes::Bytes;
use serde_json::{Value, json};

use super::request::Id;
use crate::model::Settings;
use crate::model::protocol::{
    CURRENT_URI, EXTENSION, LOCATION_PREFIX, MCP_VERSION, META_SUBSCRIPTION, TOOL,
};

const JSON: &str = "application/json";

pub(super) struct Results {
    pub modern: Generation,
    pub legacy: Generation,
    pub discover: String,
    /// The start of `initialize`, up to the inside of its `protocolVersion`.
    pub initialize: String,
}

/// What both generations of MCP ask for, as one of them wants it.
pub(super) struct Generation {
    pub ping: String,
    pub resources: String,
    pub templates: String,
    pub tools: String,
    pub tool_withheld: String,
    /// The start of a `resources/read`, up to the inside of its `uri`.
    pub read: String,
    /// The start of a `tools/call`, up to the inside of its `text`.
    pub call: String,
}

/// What follows the `uri` of a `resources/read`, up to the inside of its `text`.
pub(super) const AFTER_URI: &str = r#"","mimeType":"application/json","text":""#;

impl Results {
    pub fn new(settings: &Settings) -> Self {
        let server = json!({ "name": settings.app.name, "version": settings.app.version });
        let extension = json!({ EXTENSION: { "version": settings.protocol() } });
        let complete = json!({
            "resultType": "complete",
            "_meta": { "io.modelcontextprotocol/serverInfo": server },
        });
        // The protocol's own examples leave these two out, and real clients then reject the result.
        let cacheable = merged(&complete, json!({ "ttlMs": 0, "cacheScope": "private" }));

        let tools = if settings.offers_tool { json!({ "tools": {} }) } else { json!({}) };
        let resources = if settings.pinned { json!({}) } else { json!({ "subscribe": true }) };
        let modern = merged(&tools, json!({ "resources": resources, "extensions": extension }));
        let legacy = merged(&tools, json!({ "resources": {}, "experimental": extension }));
        let discover = json!({ "supportedVersions": [MCP_VERSION], "capabilities": modern });
        Self {
            modern: Generation::new(settings, &complete, &cacheable),
            legacy: Generation::new(settings, &json!({}), &json!({})),
            discover: merged(&cacheable, discover).to_string(),
            initialize: opened(&json!({ "capabilities": legacy, "serverInfo": server }))
                + r#""protocolVersion":""#,
        }
    }
}

impl Generation {
    /// Every result has the members of `complete`, and some have those of `cacheable`.
    fn new(settings: &Settings, complete: &Value, cacheable: &Value) -> Self {
        let current = json!({
            "uri": CURRENT_URI,
            "name": "current",
            "title": "Current context",
            "description": "What the user has open, focused and selected in this app.",
            "mimeType": JSON,
        });
        let location = settings.offers_locate.then(|| {
            json!({
                "uriTemplate": format!("{LOCATION_PREFIX}{{id}}"),
                "name": "location",
                "title": "Location of an element",
                "description": "Where the element with this id is on screen.",
                "mimeType": JSON,
            })
        });
        let tool = json!({
            "name": TOOL,
            "title": "Current context",
            "description": "Returns what the user has open, focused and selected in this app, as a \
                tree of elements. Call it when the user refers to something on their screen.",
            "inputSchema": { "type": "object" },
            "annotations": { "readOnlyHint": true, "openWorldHint": false },
        });
        let withheld = "The app marked its current context as sensitive, so it was left out.";
        let withheld = json!({ "content": [{ "type": "text", "text": withheld }] });
        Self {
            ping: complete.to_string(),
            resources: merged(cacheable, json!({ "resources": [current] })).to_string(),
            templates: merged(cacheable, json!({ "resourceTemplates": location.as_slice() }))
                .to_string(),
            tools: merged(cacheable, json!({ "tools": [tool] })).to_string(),
            tool_withheld: merged(complete, withheld).to_string(),
            read: opened(cacheable) + r#""contents":[{"uri":""#,
            call: opened(complete) + r#""content":[{"type":"text","text":""#,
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
