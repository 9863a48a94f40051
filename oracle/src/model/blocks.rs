//! MCP's five content blocks, as its schema defines them.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value;

use crate::json::{Object, items};

type Rule = (&'static str, fn(&Value) -> bool);

const COMMON: [Rule; 2] = [("annotations", is_annotations), ("_meta", Value::is_object)];
const LINK: [Rule; 5] = [
    ("title", Value::is_string),
    ("description", Value::is_string),
    ("mimeType", Value::is_string),
    ("size", |size| size.as_f64().is_some_and(|size| size.fract() == 0.0)),
    ("icons", |icons| is_list_of(icons, is_icon)),
];
const RESOURCE: [Rule; 2] = [("mimeType", Value::is_string), ("_meta", Value::is_object)];

/// The block that is served for `given`, if any, and whether anything in it was malformed.
pub(crate) fn repair(given: &Value) -> (Option<Value>, bool) {
    let kind = given["type"].as_str().unwrap_or_default();
    let resource = &given["resource"];
    let complete = match kind {
        "text" => given["text"].is_string(),
        "image" | "audio" => is_base64(&given["data"]) && given["mimeType"].is_string(),
        "resource_link" => given["uri"].is_string() && given["name"].is_string(),
        "resource" => {
            resource["uri"].is_string()
                && (resource["text"].is_string() || is_base64(&resource["blob"]))
        }
        _ => false,
    };
    if !complete {
        return (None, true);
    }
    let mut block = given.clone();
    let mut malformed = drop_malformed(&mut block, &COMMON);
    match kind {
        "resource_link" => malformed |= drop_malformed(&mut block, &LINK),
        "resource" => malformed |= drop_malformed(&mut block["resource"], &RESOURCE),
        _ => {}
    }
    (Some(block), malformed)
}

/// What a block counts toward its element's bytes.
pub(crate) fn bytes(block: &Value) -> usize {
    let values = block.as_object().into_iter().flat_map(Object::iter);
    let sizes = values.map(|(name, value)| match (name.as_str(), value) {
        ("type", _) => 0,
        ("resource", Value::Object(_)) if block["type"] == "resource" => bytes(value),
        (_, Value::String(text)) => text.len(),
        (_, other) => other.to_string().len(),
    });
    sizes.sum()
}

/// The part of a block that can be shortened, if it has one.
pub(crate) fn text_mut(block: &mut Value) -> Option<&mut Value> {
    match block["type"].as_str()? {
        "text" => block.get_mut("text"),
        "resource" => block["resource"].get_mut("text"),
        _ => None,
    }
}

fn drop_malformed(object: &mut Value, optional: &[Rule]) -> bool {
    let object = object.as_object_mut().expect("it has its required fields");
    let mut malformed = false;
    for (name, is_valid) in optional {
        if object.get(*name).is_some_and(|value| !is_valid(value)) {
            malformed |= object.remove(*name) != Some(Value::Null);
        }
    }
    malformed
}

fn obeys(object: &Value, optional: &[Rule]) -> bool {
    object.is_object() && optional.iter().all(|(name, rule)| object.get(name).is_none_or(rule))
}

fn is_list_of(list: &Value, rule: fn(&Value) -> bool) -> bool {
    list.is_array() && items(list).iter().all(rule)
}

fn is_base64(data: &Value) -> bool {
    data.as_str().is_some_and(|data| BASE64_STANDARD.decode(data).is_ok())
}

fn is_annotations(annotations: &Value) -> bool {
    let rules: [Rule; 3] = [
        ("audience", |audience| is_list_of(audience, |who| who == "user" || who == "assistant")),
        ("priority", |priority| priority.as_f64().is_some_and(|p| (0.0..=1.0).contains(&p))),
        ("lastModified", Value::is_string),
    ];
    obeys(annotations, &rules)
}

fn is_icon(icon: &Value) -> bool {
    let rules: [Rule; 3] = [
        ("mimeType", Value::is_string),
        ("sizes", |sizes| is_list_of(sizes, Value::is_string)),
        ("theme", |theme| theme == "dark" || theme == "light"),
    ];
    icon["src"].is_string() && obeys(icon, &rules)
}
