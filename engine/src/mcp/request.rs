//! Checks 6 to 14, which tell a modern request from a legacy one and refuse the rest.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::{HeaderMap, HeaderValue, StatusCode};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Outcome, Reply};
use crate::model::protocol::{LEGACY_MCP_VERSIONS, MCP_VERSION, META_CAPABILITIES, META_VERSION};
use crate::wire::parse::{Json, Unparsed};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
pub(super) const METHOD_NOT_FOUND: i32 = -32601;
pub(super) const INVALID_PARAMS: i32 = -32602;
pub(super) const LEGACY_UNKNOWN_RESOURCE: i32 = -32002;
const HEADER_MISMATCH: i32 = -32020;
const UNSUPPORTED_VERSION: i32 = -32022;

/// The headers that repeat parts of the body, for proxies.
#[derive(Default)]
struct Mirrors<'a> {
    version: Option<&'a HeaderValue>,
    method: Option<&'a HeaderValue>,
    name: Option<&'a HeaderValue>,
}

impl<'a> Mirrors<'a> {
    /// A request has so few headers that one pass beats hashing three names.
    fn of(headers: &'a HeaderMap) -> Self {
        let mut found = Self::default();
        for (name, value) in headers {
            let mirror = match name.as_str() {
                "mcp-protocol-version" => &mut found.version,
                "mcp-method" => &mut found.method,
                "mcp-name" => &mut found.name,
                _ => continue,
            };
            mirror.get_or_insert(value);
        }
        found
    }
}

/// A request that has passed every check.
pub(super) struct Request<'a> {
    pub id: Id<'a>,
    pub method: &'a str,
    params: Option<Json<'a>>,
    pub uri: Option<&'a str>,
    /// Whether its client is one that opens with `initialize`.
    pub is_legacy: bool,
}

/// A request's id, which a reply echoes with its type.
#[derive(Clone, Serialize)]
#[serde(untagged)]
pub(super) enum Id<'a> {
    Integer(i128),
    Text(Cow<'a, str>),
}

impl Id<'_> {
    pub fn to_owned(&self) -> Id<'static> {
        match self {
            Self::Integer(n) => Id::Integer(*n),
            Self::Text(text) => Id::Text(text.to_string().into()),
        }
    }
}

fn bad(id: Option<&Id<'_>>, code: i32, message: &str, data: Option<Value>) -> Outcome {
    Outcome::Json(StatusCode::BAD_REQUEST, Reply::error(id, code, message, data))
}

pub(super) fn not_json(why: &Unparsed) -> Outcome {
    bad(None, PARSE_ERROR, &why.to_string(), None)
}

impl<'a> Request<'a> {
    pub fn check(json: Json<'a>, headers: &HeaderMap) -> Result<Self, Outcome> {
        let [jsonrpc, given_id, method, params] = json.pick(["jsonrpc", "id", "method", "params"]);
        let (jsonrpc, method) = (jsonrpc.and_then(Json::as_str), method.and_then(Json::as_str));
        let id = given_id.and_then(|id| match id.as_str() {
            Some(text) => Some(Id::Text(text.into())),
            None => id.as_integer().map(Id::Integer),
        });
        let invalid = |why| Err(bad(id.as_ref(), INVALID_REQUEST, why, None));
        let method = match method {
            _ if !json.is_object() => return invalid("a request is one JSON object, and no batch"),
            _ if jsonrpc != Some("2.0") => return invalid("`jsonrpc` must be \"2.0\""),
            _ if given_id.is_some() && id.is_none() => {
                return invalid("`id` must be a string or an integer");
            }
            None => return invalid("`method` must be a string"),
            Some(method) => method,
        };
        let Some(id) = id else { return Err(Outcome::Accepted) };
        let [meta, uri] = params.map_or([None; 2], |params| params.pick(["_meta", "uri"]));
        let mut request =
            Self { id, method, params, uri: uri.and_then(Json::as_str), is_legacy: false };
        let mirrors = Mirrors::of(headers);
        request.is_legacy = request.check_version(meta, mirrors.version)?;
        if !request.is_legacy {
            request.check_mirrors(&mirrors)?;
        }
        Ok(request)
    }

    pub fn param(&self, name: &str) -> Option<Json<'a>> {
        self.params?.get(name)
    }

    pub fn refuse(&self, code: i32, message: &str) -> Outcome {
        bad(Some(&self.id), code, message, None)
    }

    /// Checks 9 to 13. Says whether the request is a legacy one.
    fn check_version(
        &self,
        meta: Option<Json<'_>>,
        header: Option<&HeaderValue>,
    ) -> Result<bool, Outcome> {
        let [stated, capabilities] =
            meta.map_or([None; 2], |meta| meta.pick([META_VERSION, META_CAPABILITIES]));
        let unsupported = |requested: &str| {
            let data = json!({ "supported": [MCP_VERSION], "requested": requested });
            Err(bad(Some(&self.id), UNSUPPORTED_VERSION, "unsupported MCP version", Some(data)))
        };
        match (stated, header) {
            (None, None) => return Ok(true),
            (None, Some(header)) if LEGACY_MCP_VERSIONS.iter().any(|known| header == known) => {
                return Ok(true);
            }
            (None, Some(header)) if header != MCP_VERSION => {
                return unsupported(&String::from_utf8_lossy(header.as_bytes()));
            }
            _ => {}
        }
        let has_capabilities = capabilities.is_some_and(Json::is_object);
        let Some(version) = stated.and_then(Json::as_str).filter(|_| has_capabilities) else {
            let why = format!("`params._meta` needs {META_VERSION} and {META_CAPABILITIES}");
            return Err(self.refuse(INVALID_PARAMS, &why));
        };
        if header.is_none_or(|header| header != version) {
            return Err(self.refuse(HEADER_MISMATCH, "MCP-Protocol-Version must match the body"));
        }
        if version == MCP_VERSION { Ok(false) } else { unsupported(version) }
    }

    /// Check 14.
    fn check_mirrors(&self, mirrors: &Mirrors<'_>) -> Result<(), Outcome> {
        if mirrors.method.is_none_or(|header| header != self.method) {
            return Err(self.refuse(HEADER_MISMATCH, "Mcp-Method must match `method`"));
        }
        let (name, why) = match self.method {
            "resources/read" => (self.uri, "Mcp-Name must match `params.uri`"),
            "tools/call" => {
                (self.param("name").and_then(Json::as_str), "Mcp-Name must match `params.name`")
            }
            _ => return Ok(()),
        };
        match (mirrors.name.and_then(decoded), name) {
            (Some(header), Some(param)) if *header == *param.as_bytes() => Ok(()),
            _ => Err(self.refuse(HEADER_MISMATCH, why)),
        }
    }
}

/// A header's value, which a client wraps as `=?base64?...?=` if it is not plain ASCII.
fn decoded(header: &HeaderValue) -> Option<Cow<'_, [u8]>> {
    let bytes = header.as_bytes();
    match bytes.strip_prefix(b"=?base64?").and_then(|rest| rest.strip_suffix(b"?=")) {
        Some(encoded) => BASE64_STANDARD.decode(encoded).ok().map(Cow::Owned),
        None => Some(bytes.into()),
    }
}
