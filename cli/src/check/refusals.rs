//! Requests that a provider must turn down (section 7.4, and RFC-0002's three tests).

use ambient_engine::host::TIME_LIMIT;
use ambient_engine::protocol::{
    LEGACY_MCP_VERSIONS, LOCATION_PREFIX, META_CAPABILITIES, META_VERSION,
};
use http::Method;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::report::{Field, list_of};
use super::request::{Request, VERSION_HEADER};
use super::rules::Rule;
use super::session::{Refusal, Session};

pub const FORBIDDEN: Refusal = Refusal::Empty(403);
pub const UNAUTHORIZED: Refusal = Refusal::Status(401);
pub const INVALID_PARAMS: Refusal = Refusal::Error(400, &[-32602]);
pub const HEADER_MISMATCH: Refusal = Refusal::Error(400, &[-32020]);
pub const NO_SUCH_METHOD: Refusal = Refusal::Error(404, &[-32601]);
pub const NO_SUCH_RESOURCE: Refusal = Refusal::Code(-32602);

pub const WEB_PAGE: &str = "https://page.example";
pub const UNKNOWN_METHOD: &str = "ambient-check/unknown";
pub const UNKNOWN_URI: &str = "ambient://never-served";

/// Past any likely limit, and harmless to a provider that reserves what a request declares.
const OVERSIZE_BYTES: usize = 64 << 20;

pub async fn test(session: &mut Session<'_>) {
    origins(session).await;
    tokens(session).await;
    verbs(session).await;
    oversize(session).await;
    bodies(session).await;
    metadata(session).await;
    revisions(session).await;
    unknowns(session).await;
}

async fn origins(session: &mut Session<'_>) {
    let from = |origin: &str| Request::discover().header("origin", origin);
    let preflight = from(WEB_PAGE)
        .verb(Method::OPTIONS)
        .header("access-control-request-method", "POST")
        .header("access-control-request-headers", "authorization");
    for (at, request) in [
        ("POST from a web page", from(WEB_PAGE)),
        (
            "POST from the endpoint's own origin",
            from(&format!("http://{}", session.endpoint.address)),
        ),
        ("POST with `Origin: null`", from("null")),
        ("POST with an empty `Origin`", from("")),
        ("GET from a web page", from(WEB_PAGE).verb(Method::GET)),
        ("OPTIONS from a web page", preflight.clone()),
    ] {
        session.refuse(Rule::Origin, at, request, FORBIDDEN).await;
    }
    for (at, request) in [
        ("POST with `Origin` and no token", from(WEB_PAGE).anonymous()),
        ("a preflight, which has no token", preflight.anonymous()),
        ("`Origin` and a body that is not JSON", from(WEB_PAGE).raw("{")),
    ] {
        session.refuse(Rule::OriginFirst, at, request, Refusal::Status(403)).await;
    }
}

async fn tokens(session: &mut Session<'_>) {
    let token = session.descriptor.token.expose();
    let anonymous = || Request::discover().anonymous();
    let bearing = |token: &str| anonymous().header("authorization", &format!("Bearer {token}"));
    let half = &token[..token.floor_char_boundary(token.len() / 2)];
    let other: String = token.chars().map(|c| if c == '0' { '1' } else { '0' }).collect();
    for (at, request) in [
        ("no token", anonymous()),
        ("a read with no token", Request::current().anonymous()),
        ("an older client with no token", Request::legacy("ping", json!({})).anonymous()),
        ("a wrong token of the right length", bearing(&other)),
        ("the first half of the token", bearing(half)),
        ("the token and one more character", bearing(&format!("{token}0"))),
    ] {
        if let Some(reply) = session.refuse(Rule::Token, at, request, UNAUTHORIZED).await {
            let held = reply.headers.contains_key("www-authenticate");
            session.report.expect(Rule::RefusalHeaders, held, at, "`WWW-Authenticate`", "none");
        }
    }
    for (at, request) in [
        ("GET with no token", anonymous().verb(Method::GET)),
        ("no token, and a body that is not JSON", anonymous().raw("{")),
    ] {
        session.refuse(Rule::TokenSecond, at, request, UNAUTHORIZED).await;
    }
}

async fn verbs(session: &mut Session<'_>) {
    for verb in [Method::GET, Method::PUT, Method::OPTIONS] {
        let (at, request) = (verb.to_string(), Request::discover().verb(verb));
        if let Some(reply) =
            session.refuse(Rule::PostOnly, &at, request, Refusal::Status(405)).await
        {
            let held = reply.headers.contains_key("allow");
            session.report.expect(Rule::RefusalHeaders, held, at, "`Allow`", "none");
        }
    }
}

async fn oversize(session: &mut Session<'_>) {
    let declared =
        Request::discover().raw("{").header("content-length", &OVERSIZE_BYTES.to_string());
    let request = Request { stalls: true, ..declared };
    // A provider may wait for a body before it judges the size, so giving up on one proves nothing.
    let reply = match timeout(TIME_LIMIT, session.endpoint.exchange(&request)).await {
        Ok(Ok(reply)) if reply.status != 408 => reply,
        _ => return session.report.skip(&[Rule::BodyLimit], "it waits for the whole body"),
    };
    let at = format!("a body declared as {} MiB", OVERSIZE_BYTES >> 20);
    session.inspect(&at, &request, &reply);
    session.report.expect(Rule::BodyLimit, reply.status == 413, at, "HTTP 413", reply);
}

async fn bodies(session: &mut Session<'_>) {
    for (at, request) in [
        ("a body that is not JSON", Request::discover().raw("{")),
        ("a body that is a number", Request::discover().raw("7")),
        ("a request with no `method`", Request::discover().field(&["method"], Value::Null)),
        ("a request in JSON-RPC 1.0", Request::discover().field(&["jsonrpc"], json!("1.0"))),
    ] {
        session.refuse(Rule::Malformed, at, request, Refusal::Error(400, &[-32700, -32600])).await;
    }
}

async fn metadata(session: &mut Session<'_>) {
    for (at, key) in [
        ("no `protocolVersion` in `_meta`", META_VERSION),
        ("no `clientCapabilities` in `_meta`", META_CAPABILITIES),
    ] {
        let request = Request::discover().without_meta(key);
        session.refuse(Rule::RequestMeta, at, request, INVALID_PARAMS).await;
    }
    for (header, wrong) in [
        (VERSION_HEADER, LEGACY_MCP_VERSIONS[0]),
        ("mcp-method", "resources/list"),
        ("mcp-name", UNKNOWN_URI),
    ] {
        for (at, request) in [
            (format!("no `{header}` header"), Request::current().without(header)),
            (format!("`{header}` unlike the body"), Request::current().header(header, wrong)),
        ] {
            session.refuse(Rule::HeaderMatch, &at, request, HEADER_MISMATCH).await;
        }
    }
}

async fn revisions(session: &mut Session<'_>) {
    const FUTURE: &str = "2999-01-01";
    let in_header = Request::discover().header(VERSION_HEADER, FUTURE);

    let at = "an unknown MCP revision";
    let request = in_header.clone().field(&["params", "_meta", META_VERSION], json!(FUTURE));
    let unsupported = Refusal::Error(400, &[-32022]);
    if let Some(reply) = session.refuse(Rule::McpVersion, at, request, unsupported).await {
        for field in [
            Field("supported", "a list of revisions", &|list| list_of(list, Value::is_string)),
            Field("requested", "the revision asked for", &|value| value == FUTURE),
        ] {
            let data = &reply.message["error"]["data"];
            session.report.require(Rule::McpVersion, "the error's `data`", data, &field);
        }
    }

    // Two rows of section 7.4 fit this request, and it does not say which comes first.
    let (at, either) = ("an unknown revision in the header alone", &[-32022, -32602]);
    let request = in_header.without_meta(META_VERSION);
    session.refuse(Rule::McpVersion, at, request, Refusal::Error(400, either)).await;
}

async fn unknowns(session: &mut Session<'_>) {
    let request = Request::modern(UNKNOWN_METHOD, json!({}));
    session.refuse(Rule::UnknownMethod, "an unknown method", request, NO_SUCH_METHOD).await;
    for (at, uri) in [
        ("an unknown address", UNKNOWN_URI),
        ("an id that was never issued", &format!("{LOCATION_PREFIX}never-issued-by-any-provider")),
    ] {
        session.refuse(Rule::UnknownResource, at, Request::read(uri), NO_SUCH_RESOURCE).await;
    }
}
