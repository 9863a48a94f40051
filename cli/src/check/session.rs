//! Sends a test's request, and holds every reply to the rules that all replies share.

use std::fmt::{self, Display};

use ambient_engine::discovery::Descriptor;
use ambient_engine::host::{Answer, TIME_LIMIT};
use serde_json::Value;
use tokio::time::timeout;

use super::report::{Field, Report, Shape, items, one_of};
use super::request::Request;
use super::rules::Rule;
use super::transport::{Endpoint, Reply};
use crate::json;

/// A shorter token could turn up in a reply by chance.
const MIN_TRACEABLE_TOKEN_BYTES: usize = 8;

pub struct Session<'a> {
    pub descriptor: &'a Descriptor,
    pub endpoint: Endpoint,
    pub report: &'a mut Report,
}

/// The right way to turn a request down.
#[derive(Clone, Copy)]
pub enum Refusal {
    /// This status, with any body.
    Status(u16),
    /// This status, with no body.
    Empty(u16),
    /// This status, with one of these JSON-RPC errors.
    Error(u16, &'static [i64]),
    /// This JSON-RPC error, where the protocol names no status.
    Code(i64),
}

impl Refusal {
    pub fn matches(self, reply: &Reply) -> bool {
        match self {
            Self::Status(status) => reply.status == status,
            Self::Empty(status) => {
                reply.status == status && reply.body.is_empty() && reply.stream.is_none()
            }
            Self::Error(status, codes) => {
                reply.status == status && reply.code().is_some_and(|code| codes.contains(&code))
            }
            Self::Code(code) => reply.code() == Some(code),
        }
    }
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "HTTP {status}"),
            Self::Empty(status) => write!(f, "HTTP {status} with no body"),
            Self::Error(status, codes) => {
                let codes: Vec<_> = codes.iter().map(i64::to_string).collect();
                write!(f, "HTTP {status} with error {}", codes.join(" or "))
            }
            Self::Code(code) => write!(f, "error {code}"),
        }
    }
}

impl Session<'_> {
    /// Any reply. Getting none breaks `rule`.
    pub async fn send(&mut self, rule: Rule, at: &str, request: &Request) -> Option<Reply> {
        let late = |_| Err(format!("none in {} s", TIME_LIMIT.as_secs()));
        match timeout(TIME_LIMIT, self.endpoint.exchange(request)).await.unwrap_or_else(late) {
            Ok(reply) => {
                self.inspect(at, request, &reply);
                Some(reply)
            }
            Err(got) => {
                self.report.fail(rule, at, "a response", got);
                None
            }
        }
    }

    /// The reply, if it is the `wanted` refusal.
    pub async fn refuse(
        &mut self,
        rule: Rule,
        at: &str,
        request: Request,
        wanted: Refusal,
    ) -> Option<Reply> {
        let reply = self.send(rule, at, &request).await?;
        self.report.expect(rule, wanted.matches(&reply), at, wanted, &reply).then_some(reply)
    }

    /// The request's result.
    pub async fn ask(&mut self, rule: Rule, at: &str, request: Request) -> Option<Value> {
        let reply = self.send(rule, at, &request).await?;
        self.result(rule, at, reply)
    }

    pub fn result(&mut self, rule: Rule, at: &str, mut reply: Reply) -> Option<Value> {
        let held =
            self.report.expect(rule, reply.has_result(), at, "HTTP 200 with a result", &reply);
        held.then(|| reply.message["result"].take())
    }

    /// The JSON document in the result of a read of `uri`.
    pub fn document(&mut self, rule: Rule, at: &str, uri: &str, result: &Value) -> Option<Value> {
        let one = Field("contents", "a list of one entry", &|list| items(list).len() == 1);
        self.report.require(rule, at, result, &one);
        let entry = items(&result["contents"]).first()?;
        for field in [
            Field("uri", "the address that was read", &|value| value == uri),
            Field("mimeType", "`application/json`", &|value| value == "application/json"),
            Field("text", "a string", &Value::is_string),
        ] {
            self.report.require(rule, format_args!("the entry of {at}"), entry, &field);
        }
        let text = entry["text"].as_str()?;
        match self.parse(rule, at, text.as_bytes()) {
            Err(Unread::Deep) => parse_deep_answer(text)
                .map_err(|why| self.report.fail(rule, at, "an answer that a host can read", why))
                .ok(),
            parsed => parsed.ok(),
        }
    }

    /// Text that is not JSON breaks `rule`. The protocol bounds no depth, so deep text only warns.
    pub fn parse(&mut self, rule: Rule, at: &str, text: &[u8]) -> Result<Value, Unread> {
        // serde_json's errors give a position, and none of the text.
        match json::parse(text) {
            Ok(document) => {
                self.report.pass(Rule::Depth);
                Ok(document)
            }
            Err(error) if error.to_string().starts_with("recursion limit") => {
                self.report.fail(Rule::Depth, at, "at most 127 levels", "more");
                Err(Unread::Deep)
            }
            Err(error) => {
                self.report.fail(rule, at, "JSON", error);
                Err(Unread::Malformed)
            }
        }
    }

    /// Whether the declared version has what `0.2.patch` added.
    pub fn has_patch(&self, patch: u64) -> bool {
        let declared = self.descriptor.protocol.rsplit('.').next().map(str::parse::<u64>);
        !matches!(declared, Some(Ok(declared)) if declared < patch)
    }

    /// Tests that `feature`, if it is `used`, is no newer than the declared version.
    pub fn needs_patch(&mut self, used: bool, feature: &str, patch: u64) {
        let held = !used || self.has_patch(patch);
        let expected = format_args!("version 0.2.{patch} or later");
        self.report.expect(
            Rule::Patch,
            held,
            feature,
            expected,
            Version(&self.descriptor.protocol),
        );
    }

    /// Tests one of the places that repeat the descriptor's version.
    pub fn same_version(&mut self, at: &str, version: &Value) {
        let declared = &self.descriptor.protocol;
        let got = version
            .as_str()
            .map_or_else(|| Shape(Some(version)).to_string(), |text| Version(text).to_string());
        let expected = format_args!("the descriptor's {}", Version(declared));
        self.report.expect(Rule::Versions, version == declared, at, expected, got);
    }

    pub fn inspect(&mut self, at: &str, request: &Request, reply: &Reply) {
        let cors =
            reply.headers.keys().any(|name| name.as_str().starts_with("access-control-allow-"));
        self.report.expect(Rule::NoCors, !cors, at, "no `Access-Control-Allow-*` header", "one");
        self.keeps_secret(at, &reply.body);
        for value in reply.headers.values() {
            self.keeps_secret(at, value.as_bytes());
        }
        if reply.code().is_some() {
            let is_null = reply.message.get("id") == Some(&Value::Null);
            self.report.expect(Rule::NullId, !is_null, at, "the request's id or none", "`null`");
        }
        // An error's id is the request's only if the provider got as far as reading it.
        let answers = reply.has_result() || (reply.status == 200 && reply.code().is_some());
        if answers && request.raw.is_none() {
            self.inspect_envelope(at, &request.message, reply);
        }
    }

    pub fn keeps_secret(&mut self, at: &str, bytes: &[u8]) {
        let token = self.descriptor.token.expose();
        if token.len() < MIN_TRACEABLE_TOKEN_BYTES {
            return self.report.skip(&[Rule::TokenSecret], "the token is too short to look for");
        }
        let leaked = String::from_utf8_lossy(bytes).contains(token);
        self.report.expect(Rule::TokenSecret, !leaked, at, "no token in the response", "the token");
    }

    fn inspect_envelope(&mut self, at: &str, asked: &Value, reply: &Reply) {
        let report = &mut *self.report;
        let json = reply.has_type("application/json");
        report.expect(Rule::Envelope, json, at, "`Content-Type: application/json`", "another type");
        for field in [
            Field("jsonrpc", "`2.0`", &|value| value == "2.0"),
            Field("id", "the request's id, with its type", &|value| *value == asked["id"]),
        ] {
            report.require(Rule::Envelope, at, &reply.message, &field);
        }

        let modern = asked["params"]["_meta"].is_object();
        // MCP 2026-07-28 has no `ping`, and the protocol asks only for an empty result.
        if !modern || !reply.has_result() || asked["method"] == "ping" {
            return;
        }
        let result = &reply.message["result"];
        let complete = Field("resultType", "`complete`", &|value| value == "complete");
        report.require(Rule::ResultType, at, result, &complete);
        if asked["method"] != "tools/call" {
            for field in [
                Field("ttlMs", "a number, 0 or more", &|ttl| ttl.as_f64() >= Some(0.0)),
                Field("cacheScope", "`private` or `public`", &|v| {
                    one_of(v, &["private", "public"])
                }),
            ] {
                report.require(Rule::CacheHints, at, result, &field);
            }
        }
    }
}

/// Why text gave no document.
pub enum Unread {
    Deep,
    Malformed,
}

/// Reads an answer that is past serde_json's limit. A host's walk of it bounds the recursion.
fn parse_deep_answer(text: &str) -> anyhow::Result<Value> {
    let answer = Answer::parse(text.into())?;
    answer.walk(|_| anyhow::Ok(()))?;
    Ok(json::parse_deep(answer.json())?)
}

/// A version, shown only if it is no more than that.
struct Version<'a>(&'a str);

impl Display for Version<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain =
            self.0.contains('.') && self.0.split('.').all(|part| part.parse::<u8>().is_ok());
        f.write_str(if plain && self.0.len() <= 11 { self.0 } else { "string that is no version" })
    }
}
