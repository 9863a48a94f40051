//! Other programs' JSON, where serde_json alone would refuse or misread it.
//!
//! serde_json takes a member named `$serde_json::private::RawValue` for its own marker, and an
//! app's attributes may have any name.

use std::collections::BTreeMap;
use std::iter;

use serde::de::IgnoredAny;
use serde_json::de::{Deserializer, Read};
use serde_json::{Result, Value};

/// Parses up to serde_json's limit of 127 levels.
pub fn parse(text: &[u8]) -> Result<Value> {
    value(Deserializer::from_slice(text))
}

/// Parses at any depth. It recurses, so the caller must know that the engine or a host's walk has
/// taken the text, which bounds it at 1,024 levels.
pub fn parse_deep(text: &str) -> Result<Value> {
    let mut parser = Deserializer::from_str(text);
    parser.disable_recursion_limit();
    value(parser)
}

/// The text of each item of a well-formed array, or of each name and value of an object, in turn.
/// A `RawValue` would refuse one that holds the marker.
pub fn inside(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text.trim_start().strip_prefix(['[', '{']).unwrap_or_default();
    iter::from_fn(move || {
        rest = rest.trim_start().trim_start_matches([',', ':']).trim_start();
        let mut values = Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        let value;
        (value, rest) = rest.split_at(values.byte_offset());
        Some(value)
    })
}

/// The text of each member of a well-formed object; none, for any other value.
pub fn members(text: &str) -> BTreeMap<String, &str> {
    let mut parts = inside(if text.trim_start().starts_with('{') { text } else { "" });
    iter::from_fn(|| Some((serde_json::from_str(parts.next()?).ok(), parts.next()?)))
        .filter_map(|(name, value)| Some((name?, value)))
        .collect()
}

/// Only `Value`'s deserializer looks for the marker; its serializer does not.
fn value<'a>(mut parser: Deserializer<impl Read<'a>>) -> Result<Value> {
    let value = serde_transcode::transcode(&mut parser, serde_json::value::Serializer)?;
    parser.end().map(|()| value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_marker_is_a_name_like_any_other() {
        let name = "$serde_json::private::RawValue";
        for value in [json!({name: 1}), json!([{name: "[]"}]), json!(format!("\"{name}\\"))] {
            let text = value.to_string();
            assert_eq!(parse(text.as_bytes()).unwrap(), value);
            assert_eq!(parse_deep(&text).unwrap(), value);
            assert!(inside(&format!("[{text}]")).eq([&text]));
        }
    }

    #[test]
    fn items_and_members_are_split_wherever_the_spaces_are() {
        assert!(
            inside(" [ 1 ,\r\n\"],\",null,[2],-3e1]").eq(["1", "\"],\"", "null", "[2]", "-3e1"])
        );
        let found = members(r#" {"a":1, "\ud800":2, "b" : {"c":":"} ,"\u0061":true}"#);
        assert_eq!(found, [("a".into(), "true"), ("b".into(), r#"{"c":":"}"#)].into());
        assert_eq!((inside("[ ]").count(), members(r#"["a",1]"#).len()), (0, 0));
    }

    #[test]
    fn errors_are_serde_jsons_own() {
        for text in ["[{\"a\":\n[1,]}]", "{} {}", "", &"[".repeat(128)] {
            let expected = serde_json::from_str::<Value>(text).unwrap_err().to_string();
            assert_eq!(parse(text.as_bytes()).unwrap_err().to_string(), expected);
        }
    }
}
