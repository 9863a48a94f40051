//! What a client that opens with `initialize` asks for (section 7.6).

use ambient_engine::host::TIME_LIMIT;
use ambient_engine::protocol::{CURRENT_URI, LEGACY_MCP_VERSIONS};
use http::Method;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::modern;
use super::refusals::{UNKNOWN_METHOD, UNKNOWN_URI};
use super::report::{Field, one_of};
use super::request::{Request, VERSION_HEADER};
use super::rules::Rule;
use super::session::{Refusal, Session};

const SESSION_HEADER: &str = "mcp-session-id";

/// `modern` is the answer that a modern client got.
pub async fn test(session: &mut Session<'_>, modern: &Value) {
    let Some(client) = initialize(session).await else {
        let rules = [Rule::LegacyHandshake, Rule::LegacyRequests, Rule::LegacyErrors];
        return session.report.skip(&rules, "`initialize` is not answered");
    };
    let ready = client.request("notifications/initialized", json!({})).field(&["id"], Value::Null);
    let at = "`notifications/initialized`";
    session.refuse(Rule::LegacyHandshake, at, ready, Refusal::Empty(202)).await;

    requests(session, &client, modern).await;
    for (at, method, code) in [
        ("an older client's unknown address", "resources/read", &[-32002]),
        ("an older client's unknown method", UNKNOWN_METHOD, &[-32601]),
    ] {
        let request = client.request(method, json!({"uri": UNKNOWN_URI}));
        session.refuse(Rule::LegacyErrors, at, request, Refusal::Error(200, code)).await;
    }

    if client.session.is_some() {
        // A courtesy, which MCP lets a server refuse.
        let goodbye = client.request("", json!({})).verb(Method::DELETE);
        let _ = timeout(TIME_LIMIT, session.endpoint.exchange(&goodbye)).await;
    }
}

/// What the handshake settled.
struct Client {
    revision: String,
    session: Option<String>,
}

impl Client {
    fn request(&self, method: &str, params: Value) -> Request {
        let request = Request::legacy(method, params).header(VERSION_HEADER, &self.revision);
        match &self.session {
            Some(id) => request.header(SESSION_HEADER, id),
            None => request,
        }
    }
}

async fn initialize(session: &mut Session<'_>) -> Option<Client> {
    let at = "`initialize`";
    let params = json!({
        "protocolVersion": LEGACY_MCP_VERSIONS[0],
        "capabilities": {},
        "clientInfo": {"name": "ambient-check", "version": env!("CARGO_PKG_VERSION")},
    });
    let reply = session.send(Rule::Initialize, at, &Request::legacy("initialize", params)).await?;
    let minted =
        reply.headers.get(SESSION_HEADER).and_then(|id| id.to_str().ok()).map(str::to_owned);
    let result = session.result(Rule::Initialize, at, reply)?;

    let rule = Rule::LegacyHandshake;
    let named = |info: &Value| info["name"].is_string() && info["version"].is_string();
    for field in [
        Field("protocolVersion", "a revision up to 2025-11-25", &|v| {
            one_of(v, &LEGACY_MCP_VERSIONS)
        }),
        Field("serverInfo", "an object with `name` and `version`", &named),
    ] {
        session.report.require(rule, at, &result, &field);
    }
    let capabilities = &result["capabilities"];
    modern::declares(session, rule, at, capabilities, "experimental");
    let no_watch = Field("subscribe", "no offer of a watch", &|offered| offered == false);
    session.report.allow(
        rule,
        "`resources` in `initialize`",
        &capabilities["resources"],
        &no_watch,
    );

    let agreed = LEGACY_MCP_VERSIONS.into_iter().find(|&known| result["protocolVersion"] == known);
    Some(Client { revision: agreed.unwrap_or(LEGACY_MCP_VERSIONS[0]).into(), session: minted })
}

async fn requests(session: &mut Session<'_>, client: &Client, modern: &Value) {
    let rule = Rule::LegacyRequests;
    let at = "an older client's `ping`";
    if let Some(result) = session.ask(rule, at, client.request("ping", json!({}))).await {
        modern::is_empty(session, rule, at, &result);
    }

    // Clients from before 2025-06-18 send no version header.
    let at = "an older client's `resources/list`";
    let request = client.request("resources/list", json!({})).without(VERSION_HEADER);
    if let Some(result) = session.ask(rule, at, request).await {
        modern::lists_current(session, rule, at, &result);
    }

    let at = "an older client's read of `current`";
    let request = client.request("resources/read", json!({"uri": CURRENT_URI}));
    if let Some(result) = session.ask(rule, at, request).await
        && let Some(answer) = session.document(rule, at, CURRENT_URI, &result)
    {
        session.report.require(rule, at, &answer, &Field("root", "an element", &Value::is_object));
        // A fault that both answers have is reported once, under its own rule.
        for name in ["protocol", "instance"].into_iter().filter(|name| modern[name].is_string()) {
            let same = Field(name, "what other clients get", &|value| *value == modern[name]);
            session.report.require(rule, at, &answer, &same);
        }
    }
}
