//! What a client of MCP 2026-07-28 asks for (sections 7.1 to 7.3, and 7.5).

use ambient_engine::protocol::{CURRENT_URI, EXTENSION, LOCATION_PREFIX, MCP_VERSION, TOOL};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::report::{Field, items, list_of};
use super::request::Request;
use super::rules::Rule;
use super::session::Session;
use crate::json;

/// The provider's capabilities, or `None` if nothing more can be asked of it.
pub async fn discover(session: &mut Session<'_>) -> Option<Value> {
    let at = "`server/discover`";
    let request = Request::discover().field(&["id"], json!(0));
    let reply = session.send(Rule::Responds, at, &request).await?;
    let admitted = !matches!(reply.status, 401 | 403);
    session.report.expect(Rule::Responds, admitted, at, "to be let in", &reply).then_some(())?;

    let Some(mut result) = session.result(Rule::Discover, at, reply) else {
        return Some(Value::Null);
    };
    let listed = |list: &Value| items(list).contains(&json!(MCP_VERSION));
    let versions = Field("supportedVersions", "a list with 2026-07-28", &listed);
    session.report.require(Rule::Discover, at, &result, &versions);
    let capabilities = result["capabilities"].take();
    declares(session, Rule::Discover, at, &capabilities, "extensions");
    Some(capabilities)
}

/// Tests that `capabilities` has resources, and the extension under `key`.
pub fn declares(session: &mut Session<'_>, rule: Rule, at: &str, capabilities: &Value, key: &str) {
    let resources = Field("resources", "an object", &Value::is_object);
    session.report.require(
        rule,
        format_args!("the capabilities in {at}"),
        capabilities,
        &resources,
    );
    let versioned = |settings: &Value| settings.get("version").is_some();
    let extension = Field(EXTENSION, "an object with `version`", &versioned);
    if session.report.require(rule, format_args!("`{key}` in {at}"), &capabilities[key], &extension)
    {
        let version = &capabilities[key][EXTENSION]["version"];
        session.same_version(&format!("the extension in {at}"), version);
    }
}

/// The same request as any other, in each of the forms that clients send.
pub async fn variations(session: &mut Session<'_>) {
    let named = Request::discover().field(&["id"], json!("check:1"));
    session.send(Rule::Envelope, "a request whose id is a string", &named).await;

    let chunked = Request::discover().header("transfer-encoding", "chunked");
    session.ask(Rule::Chunked, "a chunked request", chunked).await;

    let name = format!("=?base64?{}?=", BASE64_STANDARD.encode(CURRENT_URI));
    let encoded = Request::current().header("mcp-name", &name);
    session.ask(Rule::EncodedName, "a read with `Mcp-Name` in base64", encoded).await;

    if let Some(result) =
        session.ask(Rule::Ping, "`ping`", Request::modern("ping", json!({}))).await
    {
        is_empty(session, Rule::Ping, "`ping`", &result);
    }
}

/// Tests that a result has only the fields that any result may have.
pub fn is_empty(session: &mut Session<'_>, rule: Rule, at: &str, result: &Value) {
    let mut fields = result.as_object().into_iter().flat_map(|fields| fields.keys());
    let empty =
        fields.all(|name| ["resultType", "_meta", "ttlMs", "cacheScope"].contains(&&**name));
    session.report.expect(rule, empty, at, "an empty result", "one with fields");
}

/// Tests a result of `resources/list`.
pub fn lists_current(session: &mut Session<'_>, rule: Rule, at: &str, result: &Value) {
    let current = |entry: &Value| entry["uri"] == CURRENT_URI && entry["name"].is_string();
    let listed = |list: &Value| items(list).iter().any(current);
    let field = Field("resources", "a list with `ambient://current` and its `name`", &listed);
    session.report.require(rule, at, result, &field);
}

/// Whether the location template is listed, if that can be told.
pub async fn lists(session: &mut Session<'_>) -> Option<bool> {
    let (at, request) = ("`resources/list`", Request::modern("resources/list", json!({})));
    if let Some(result) = session.ask(Rule::Resources, at, request).await {
        lists_current(session, Rule::Resources, at, &result);
    }

    let at = "`resources/templates/list`";
    let request = Request::modern("resources/templates/list", json!({}));
    let result = session.ask(Rule::Templates, at, request).await?;
    let template = |entry: &Value| entry["uriTemplate"].is_string() && entry["name"].is_string();
    let templates = |list: &Value| list_of(list, template);
    let field =
        Field("resourceTemplates", "a list, each with `uriTemplate` and `name`", &templates);
    session.report.require(Rule::Templates, at, &result, &field).then_some(())?;
    let location = format!("{LOCATION_PREFIX}{{id}}");
    Some(items(&result["resourceTemplates"]).iter().any(|entry| entry["uriTemplate"] == location))
}

/// The answer to `current`.
pub async fn current(session: &mut Session<'_>) -> Option<Value> {
    let at = "the read of `current`";
    let result = session.ask(Rule::Read, at, Request::current()).await?;
    session.document(Rule::Read, at, CURRENT_URI, &result)
}

/// Calls `context_current`, and never another tool, which might do anything.
pub async fn tool(session: &mut Session<'_>, capabilities: &Value, sensitive: bool) {
    let not_offered =
        |session: &mut Session<'_>| session.report.skip(&[Rule::Tool], "it is not offered");
    if capabilities.get("tools").is_none() {
        return not_offered(session);
    }
    let (at, request) = ("`tools/list`", Request::modern("tools/list", json!({})));
    let Some(reply) = session.send(Rule::Tool, at, &request).await else { return };
    let listed = items(&reply.message["result"]["tools"]).iter().find(|tool| tool["name"] == TOOL);
    let Some(tool) = listed else {
        let answered = reply.has_result();
        return if answered {
            not_offered(session)
        } else {
            drop(session.result(Rule::Tool, at, reply))
        };
    };
    let no_arguments =
        |schema: &Value| schema["type"] == "object" && items(&schema["required"]).is_empty();
    let schema = Field("inputSchema", "an object's schema that requires nothing", &no_arguments);
    session.report.require(Rule::Tool, "the tool", tool, &schema);

    let (at, request) = ("the tool's result", Request::modern("tools/call", json!({"name": TOOL})));
    let Some(reply) = session.send(Rule::Tool, at, &request).await else { return };
    // This is the one reply that holds the tree unescaped, and so can be too deep.
    if reply.status == 200 && session.parse(Rule::Tool, at, &reply.body).is_err() {
        return;
    }
    let Some(result) = session.result(Rule::Tool, at, reply) else { return };
    // The tool's callers can't ask for consent, so a provider does well to hold such an answer back.
    if sensitive
        && result.get("structuredContent").is_none_or(|answer| answer.get("root").is_none())
    {
        return;
    }
    let answer = &result["structuredContent"];
    let descriptor = session.descriptor;
    let is_current =
        |answer: &Value| answer["instance"] == descriptor.instance && answer["root"].is_object();
    let repeats = |block: &Value| {
        let text = block["text"].as_str().and_then(|text| json::parse(text.as_bytes()).ok());
        text.as_ref() == Some(answer)
    };
    for field in [
        Field("structuredContent", "the answer to `current`", &is_current),
        Field("content", "a text block of the same JSON", &|list| items(list).iter().any(repeats)),
    ] {
        session.report.require(Rule::Tool, at, &result, &field);
    }
}
