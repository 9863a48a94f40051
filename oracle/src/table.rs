//! The protocol's table of checks on a request, one row after another.

use std::num::IntErrorKind;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::request::Parts;
use serde_json::Value;

use crate::json::{self, items};
use crate::subject::{CURRENT, META_CAPABILITIES, META_VERSION, MODERN};

const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const MAX_BODY_BYTES: usize = 64 * 1024;
/// The protocol sets no bound on nesting, so past this a parser may take a body or refuse it.
const SURELY_PARSED_LEVELS: usize = 16;

/// The optional parts that a provider has.
#[derive(Clone, Copy)]
pub(crate) struct Offers {
    pub(crate) tool: bool,
    pub(crate) watch: bool,
    pub(crate) locate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    /// An HTTP status with no JSON-RPC message.
    Bare(u16),
    /// An HTTP status and a JSON-RPC error code.
    Error(u16, i64),
    /// A result, and whether it is the `current` answer.
    Result(bool),
    Stream,
}

use Outcome::{Bare, Error, Stream};

/// The replies that are right for a request: one, unless the request has two readings.
pub(crate) fn outcomes(
    head: &Parts,
    body: &[u8],
    token: &str,
    offers: Offers,
    withheld: bool,
) -> Vec<Outcome> {
    let all =
        |name: &str| head.headers.get_all(name).iter().map(|v| v.as_bytes()).collect::<Vec<_>>();
    let is_token = |value: &&[u8]| {
        let (scheme, rest) = value.split_at(value.len().min(7));
        scheme.eq_ignore_ascii_case(b"bearer ") && rest.trim_ascii() == token.as_bytes()
    };
    let is_too_long = |length: &&[u8]| {
        let length = str::from_utf8(length).ok().and_then(|digits| digits.parse::<u64>().ok());
        length.is_some_and(|length| length > MAX_BODY_BYTES as u64)
    };
    if head.headers.contains_key("origin") {
        return vec![Bare(403)];
    }
    let (credentials, lengths) = (all("authorization"), all("content-length"));
    if !credentials.iter().any(is_token) {
        return vec![Bare(401)];
    }
    let mut outcomes = Vec::new();
    if credentials.len() > 1 || credentials[0].len() != "Bearer ".len() + token.len() {
        outcomes.push(Bare(401));
    }
    // HTTP servers refuse a length past 64 bits themselves, so the table has no row for one.
    let overflows = |length: &&[u8]| {
        let parsed = String::from_utf8_lossy(length).parse::<u64>();
        parsed.is_err_and(|error| *error.kind() == IntErrorKind::PosOverflow)
    };
    if lengths.iter().any(|length| is_too_long(length) || overflows(length)) {
        outcomes.push(Bare(413));
    }
    let repeats_a_header = head.headers.keys_len() < head.headers.len();
    match unambiguous(body) {
        _ if head.uri.path() != "/mcp" => outcomes.push(Bare(404)),
        _ if head.method != "POST" => outcomes.push(Bare(405)),
        _ if body.len() > MAX_BODY_BYTES => outcomes.push(Bare(413)),
        _ if !lengths.is_empty() && lengths.iter().all(is_too_long) => {}
        Some(message) if !repeats_a_header => {
            outcomes.push(judge_message(head, &message, offers, withheld));
        }
        None if is_surely_not_json(body) => outcomes.push(Error(400, -32700)),
        _ => {
            let refusals = [-32700, -32600, -32602, -32020, -32022].map(|code| Error(400, code));
            let errors = [-32601, -32602, -32002].map(|code| Error(200, code));
            let results = [Outcome::Result(true), Outcome::Result(false), Stream, Bare(202)];
            outcomes.extend(refusals.into_iter().chain(errors).chain(results));
            outcomes.push(Error(404, -32601));
        }
    }
    outcomes
}

/// The body's JSON, unless parsers may differ on what it is.
pub(crate) fn unambiguous(body: &[u8]) -> Option<Value> {
    let value: Value = serde_json::from_slice(body).ok()?;
    // To serde_json `-0` is a float, and to others an integer.
    let is_minus_zero = value["id"].as_f64().is_some_and(|id| id == 0.0 && id.is_sign_negative());
    let clear = json::levels(body) <= SURELY_PARSED_LEVELS && !json::repeats_a_key(body, &value);
    (clear && !is_minus_zero).then_some(value)
}

/// Whether the body breaks JSON's grammar, as against the bounds of some parser.
fn is_surely_not_json(body: &[u8]) -> bool {
    str::from_utf8(body).is_err() || serde_json::from_slice::<serde::de::IgnoredAny>(body).is_err()
}

pub(crate) fn is_request_id(id: &Value) -> bool {
    id.is_string() || id.is_i64() || id.is_u64()
}

fn judge_message(head: &Parts, message: &Value, offers: Offers, withheld: bool) -> Outcome {
    let header = |name: &str| head.headers.get(name).map(|value| value.as_bytes());
    let (id, params) = (message.get("id"), &message["params"]);
    let method = match message["method"].as_str() {
        Some(method) if message["jsonrpc"] == "2.0" && id.is_none_or(is_request_id) => method,
        _ => return Error(400, -32600),
    };
    if id.is_none() {
        return Bare(202);
    }

    let (meta, declared) = (&params["_meta"], header("mcp-protocol-version"));
    let is_modern = meta.get(META_VERSION).is_some() || declared == Some(MODERN.as_bytes());
    if is_modern {
        let version = meta[META_VERSION].as_str().filter(|_| meta[META_CAPABILITIES].is_object());
        let Some(version) = version else { return Error(400, -32602) };
        if declared != Some(version.as_bytes()) {
            return Error(400, -32020);
        }
        if version != MODERN {
            return Error(400, -32022);
        }
        let name = match method {
            "resources/read" => Some(&params["uri"]),
            "tools/call" => Some(&params["name"]),
            _ => None,
        };
        let is_named = name.is_none_or(|name| {
            let named = header("mcp-name").and_then(decode);
            named.is_some() && named.as_deref() == name.as_str().map(str::as_bytes)
        });
        if header("mcp-method") != Some(method.as_bytes()) || !is_named {
            return Error(400, -32020);
        }
    } else if declared.is_some_and(|version| !LEGACY.iter().any(|old| old.as_bytes() == version)) {
        return Error(400, -32022);
    }

    let uri = &params["uri"];
    match method {
        "ping" | "resources/list" | "resources/templates/list" => Outcome::Result(false),
        "server/discover" if is_modern => Outcome::Result(false),
        "initialize" if !is_modern => Outcome::Result(false),
        "resources/read" if uri == CURRENT => Outcome::Result(true),
        "resources/read" if uri == "ambient://location/doc" && offers.locate && !withheld => {
            Outcome::Result(false)
        }
        "resources/read" => Error(200, if is_modern || !uri.is_string() { -32602 } else { -32002 }),
        "tools/list" if offers.tool => Outcome::Result(false),
        "tools/call" if offers.tool && params["name"] == "context_current" => Outcome::Result(true),
        "tools/call" if offers.tool => Error(200, -32602),
        "subscriptions/listen" if is_modern && offers.watch => {
            let wanted = items(&params["notifications"]["resourceSubscriptions"]);
            if wanted.iter().any(|uri| uri == CURRENT) { Stream } else { Error(400, -32602) }
        }
        _ => Error(if is_modern { 404 } else { 200 }, -32601),
    }
}

/// A header's value, out of its `=?base64?...?=` wrapper if it has one.
fn decode(value: &[u8]) -> Option<Vec<u8>> {
    match value.strip_prefix(b"=?base64?").and_then(|rest| rest.strip_suffix(b"?=")) {
        Some(encoded) => BASE64_STANDARD.decode(encoded).ok(),
        None => Some(value.to_vec()),
    }
}
