//! An element's `content`, which is a list of MCP's `ContentBlock` (section 5.5).

use std::fmt::Display;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::report::{Field, Report, Shape, items, list_of, one_of};
use super::rules::Rule;

/// `newer` allows the block types of a later MCP revision.
pub fn test(report: &mut Report, place: impl Display, element: &Value, newer: bool) {
    report.allow(Rule::Content, &place, element, &Field("content", "a list", &Value::is_array));
    for (index, block) in items(&element["content"]).iter().enumerate() {
        let at = format_args!("block {index} of {place}");
        let string = |name| Field(name, "a string", &Value::is_string);
        let required: &[Field] = match block["type"].as_str() {
            Some("text") => &[string("text")],
            Some("image" | "audio") => &[Field("data", "base64", &is_base64), string("mimeType")],
            Some("resource_link") => &[string("uri"), string("name")],
            Some("resource") => &[Field("resource", "a `uri` with `text` or `blob`", &is_embedded)],
            Some(_) if newer => continue,
            _ => {
                let expected = "text, image, audio, resource_link or resource";
                let got = Shape(block.get("type"));
                report.fail(Rule::Content, format_args!("`type` of {at}"), expected, got);
                continue;
            }
        };
        for field in required {
            report.require(Rule::Content, at, block, field);
        }
        for field in [
            Field("annotations", "MCP's annotations", &is_annotations),
            Field("_meta", "an object", &Value::is_object),
        ] {
            report.allow(Rule::Content, at, block, &field);
        }
    }
}

fn is_base64(value: &Value) -> bool {
    value.as_str().is_some_and(|text| BASE64_STANDARD.decode(text).is_ok())
}

fn is_embedded(resource: &Value) -> bool {
    resource["uri"].is_string() && (resource["text"].is_string() || is_base64(&resource["blob"]))
}

fn is_annotations(value: &Value) -> bool {
    let is_audience = |list| list_of(list, |role| one_of(role, &["user", "assistant"]));
    let is_priority = |value: &Value| value.as_f64().is_some_and(|p| (0.0..=1.0).contains(&p));
    value.is_object()
        && value.get("audience").is_none_or(is_audience)
        && value.get("priority").is_none_or(is_priority)
        && value.get("lastModified").is_none_or(Value::is_string)
}
