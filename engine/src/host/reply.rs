//! From the bytes of a reply to what it says, with no I/O.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Answer, Error};
use crate::discovery::Descriptor;
use crate::{Location, Presence};

/// MCP's code for an unknown resource, and the one that it had before 2026-07-28.
const UNKNOWN_RESOURCE: [i64; 2] = [-32602, -32002];

#[derive(Deserialize)]
struct Reply {
    result: Option<Object<Read>>,
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct Read {
    contents: [Object<Contents>; 1],
}

#[derive(Deserialize)]
struct Contents {
    text: String,
}

/// Its message is not kept, as it may quote an answer or the token.
#[derive(Deserialize)]
pub(super) struct Failure {
    pub(super) code: i64,
}

/// A location's `state`, for which serde alone would also take `{"gone":null}`.
#[derive(Deserialize)]
struct State {
    #[serde(rename = "state")]
    _word: String,
}

/// A struct that is written as an object. serde alone would also take an array of its values.
pub(super) struct Object<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Members<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Members<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(members))
            }
        }
        from.deserialize_map(Members(PhantomData)).map(Self)
    }
}

/// Reads the reply to a read of `ambient://current` from the provider that `descriptor` describes.
/// It does not ask for consent.
///
/// # Errors
///
/// The reply is a refusal or is malformed, or its answer's `instance` or `protocol` is not the
/// descriptor's.
pub fn parse_current(status: u16, body: &[u8], descriptor: &Descriptor) -> Result<Answer, Error> {
    let answer = Answer::parse(resource(status, body)?)?;
    if answer.instance() != descriptor.instance {
        return Err(Error::Mismatch("instance"));
    }
    if answer.protocol() != descriptor.protocol {
        return Err(Error::Mismatch("protocol"));
    }
    Ok(answer)
}

/// Reads the reply to a read of the location of `id`.
///
/// # Errors
///
/// The reply is a refusal, is malformed, or is about another id.
pub fn parse_location(status: u16, body: &[u8], id: &str) -> Result<Location, Error> {
    let text = resource(status, body).map_err(|error| match error {
        Error::Refused(code) if UNKNOWN_RESOURCE.contains(&code) => Error::UnknownId,
        other => other,
    })?;
    object::<State>(text.as_bytes(), "the answer", "a location")?;
    let location: Location = object(text.as_bytes(), "the answer", "a location")?;
    if location.id != id {
        return Err(Error::Malformed("the location is of another id".into()));
    }
    if location.state == Presence::Visible && location.rects.is_empty() {
        return Err(Error::Malformed("the location is visible, and has no rectangle".into()));
    }
    Ok(location)
}

fn resource(status: u16, body: &[u8]) -> Result<String, Error> {
    if status != 200 {
        return Err(refusal(status, body));
    }
    match object(body, "its body", "a JSON-RPC result with one text in `contents`")? {
        Reply { error: Some(Failure { code }), .. } => Err(Error::Refused(code)),
        Reply { result: Some(Object(Read { contents: [Object(entry)] })), .. } => Ok(entry.text),
        Reply { .. } => Err(Error::Malformed("it has neither `result` nor `error`".into())),
    }
}

/// What a reply that is not the one asked for amounts to.
pub(super) fn refusal(status: u16, body: &[u8]) -> Error {
    match serde_json::from_slice(body) {
        Ok(Reply { error: Some(Failure { code }), .. }) if matches!(status, 200 | 400 | 404) => {
            Error::Refused(code)
        }
        _ => Error::Status(status),
    }
}

/// Reads a JSON object. The error gives only a position, as serde's own text quotes the input.
pub(super) fn object<'a, T: Deserialize<'a>>(
    json: &'a [u8],
    what: &str,
    form: &str,
) -> Result<T, Error> {
    let malformed = |form: &str| Error::Malformed(format!("{what} is not {form}"));
    if !json.trim_ascii_start().starts_with(b"{") {
        return Err(malformed("a JSON object"));
    }
    serde_json::from_slice(json).map_err(|error| match error.is_data() {
        true => malformed(form),
        false => malformed(&format!("JSON (line {}, column {})", error.line(), error.column())),
    })
}
