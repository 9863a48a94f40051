//! A provider under test, with a host's view of it and no socket.

use std::io::Read;
use std::time::Duration;

use ambient_engine::discovery::Token;
use ambient_engine::lines::{Event, Interpreter};
use ambient_engine::{App, Body, Builder, Location, Provider, Responder};
use http::{Request, StatusCode};
use http_body_util::BodyExt;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::model::{Problem, Settings};

pub(crate) const CURRENT: &str = "ambient://current";
pub(crate) const MODERN: &str = "2026-07-28";
pub(crate) const META_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const META_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

/// Its responder lives as long as it does, so that reads go through the cache of encoded runs.
pub(crate) struct Subject {
    pub(crate) provider: Provider,
    pub(crate) responder: Responder,
    pub(crate) token: Token,
    pub(crate) lines: Interpreter,
    /// Times its watches, on a clock that jumps ahead whenever there is nothing to do.
    pub(crate) runtime: Runtime,
}

impl Subject {
    pub(crate) fn new(settings: Settings) -> Self {
        Self::build(Self::builder(settings))
    }

    pub(crate) fn builder(settings: Settings) -> Builder {
        let app = App::new("org.example.oracle", settings.app_name, "1.0");
        Provider::builder(app).limits(settings.limits).pinned(settings.pinned).tool(true)
    }

    pub(crate) fn build(builder: Builder) -> Self {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime =
            runtime.enable_time().start_paused(true).build().expect("it needs no resource");
        let provider =
            builder.runtime(runtime.handle().clone()).build().expect("the settings are valid");
        let (responder, token) = provider.unlisted_responder().expect("it needs no resource");
        Self { lines: Interpreter::new(provider.clone()), provider, responder, token, runtime }
    }

    /// Gives it one value of the line protocol.
    pub(crate) fn line(&mut self, line: &[u8]) -> Vec<Problem> {
        let mut problems = Vec::new();
        self.lines.line(line, |event: Event| {
            let event = json!(event);
            if let Some(code) = event["code"].as_str() {
                problems.push((code.to_owned(), event["id"].as_str().map(str::to_owned)));
            }
        });
        problems
    }

    /// The body of the reply to a request in MCP's modern form.
    pub(crate) fn request(&self, method: &str, mut params: Value) -> Body {
        params["_meta"] = json!({META_VERSION: MODERN, META_CAPABILITIES: {}});
        let mut request = Request::post("/mcp")
            .header("authorization", format!("Bearer {}", self.token.expose()))
            .header("mcp-protocol-version", MODERN)
            .header("mcp-method", method);
        if let Some(name) = params["uri"].as_str().or(params["name"].as_str()) {
            request = request.header("mcp-name", name);
        }
        let (head, ()) = request.body(()).expect("the head is valid").into_parts();
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let response = self.responder.respond(&head, body.to_string().as_bytes());
        assert_eq!(response.status(), StatusCode::OK);
        response.into_body()
    }

    pub(crate) fn read(&self, uri: &str) -> Body {
        self.request("resources/read", json!({"uri": uri}))
    }

    /// The text of the `current` answer.
    pub(crate) fn current(&self) -> String {
        resource_text(self.read(CURRENT)).expect("`current` is always there")
    }

    /// The `locate` answer, or `null` for the unknown-resource error.
    pub(crate) fn locate(&self, id: &str) -> Value {
        let text = resource_text(self.read(&format!("ambient://location/{id}")));
        // Through the type, so that 10 and 10.0 are one number.
        json!(text.map(|text| serde_json::from_str::<Location>(&text).expect("a location")))
    }

    pub(crate) fn watch(&self) -> Body {
        let params = json!({"notifications": {"resourceSubscriptions": [CURRENT]}});
        self.request("subscriptions/listen", params)
    }

    /// How many notices come in the next 600 ms, which leaves time for one that pacing held back.
    pub(crate) fn notices(&self, watch: &mut Body) -> usize {
        let mut stream = Vec::new();
        let listen = async {
            while let Some(Ok(frame)) = watch.frame().await {
                stream.extend(frame.into_data().expect("a watch has no trailers"));
            }
        };
        let wait = async { tokio::time::timeout(Duration::from_millis(600), listen).await };
        assert!(self.runtime.block_on(wait).is_err(), "the watch ended");
        let stream = String::from_utf8(stream).expect("the stream is text");
        let messages = stream.lines().filter_map(|line| line.strip_prefix("data:"));
        let messages = messages.map(|data| serde_json::from_str::<Value>(data).expect("JSON"));
        messages.filter(|message| message["method"] == "notifications/resources/updated").count()
    }
}

pub(crate) fn reply(mut body: Body) -> Value {
    let mut bytes = Vec::new();
    body.read_to_end(&mut bytes).expect("the reply is ready");
    serde_json::from_slice(&bytes).expect("the reply is JSON")
}

/// The text of the resource in a reply, or none for the unknown-resource error.
pub(crate) fn resource_text(body: Body) -> Option<String> {
    let mut reply = reply(body);
    match reply.pointer_mut("/result/contents/0/text").map(Value::take) {
        Some(Value::String(text)) => Some(text),
        _ => {
            assert_eq!(reply["error"]["code"], -32602, "{reply}");
            None
        }
    }
}

/// An answer's text with its random `instance` taken out, so that two providers' can be compared.
pub(crate) fn without_instance(answer: &str) -> String {
    let (before, rest) = answer.split_once("\"instance\":\"").expect("an answer has an instance");
    [before, rest.split_once('"').expect("a string ends").1].concat()
}
