//! One element's own bytes.

use serde_json::Value;

use super::blocks;
use crate::json::{Object, items};

/// What is served of an element's own fields inside `limit` bytes, and whether anything was lost.
/// `attributes` and `content` are always there, though they may be empty.
pub(crate) fn fit(own: &Object, limit: usize) -> (Object, bool) {
    let mut served = own.clone();
    let (mut room, mut lost) = (limit, false);

    for name in ["subrole", "title", "url"] {
        let Some(text) = own.get(name).and_then(Value::as_str) else { continue };
        let kept = if name == "url" && text.len() > room { "" } else { prefix(text, room) };
        // What a cut leaves over, short of a whole character, goes to nothing after it.
        room = if name != "url" && kept != text { 0 } else { room - kept.len() };
        lost |= kept != text;
        match kept {
            "" => served.remove(name),
            kept => served.insert(name.into(), kept.into()),
        };
    }

    let mut attributes = Object::new();
    for (name, value) in own.get("attributes").and_then(Value::as_object).into_iter().flatten() {
        attributes.insert(name.clone(), value.clone());
        if attribute_bytes(&attributes) > room {
            attributes.remove(name);
            lost = true;
        }
    }
    room -= attribute_bytes(&attributes);
    served.insert("attributes".into(), attributes.into());

    let mut content = Vec::new();
    for block in own.get("content").map_or(&[][..], items) {
        let mut block = block.clone();
        let bytes = blocks::bytes(&block);
        if bytes <= room {
            room -= bytes;
            content.push(block);
            continue;
        }
        lost = true;
        if let Some(Value::String(text)) = blocks::text_mut(&mut block) {
            *text = prefix(text, room.saturating_sub(bytes - text.len())).to_owned();
            if !text.is_empty() {
                content.push(block);
            }
        }
        break;
    }
    served.insert("content".into(), content.into());
    (served, lost)
}

/// An element's own bytes.
pub(crate) fn bytes(element: &Value) -> usize {
    let texts = ["subrole", "title", "url"].map(|name| element[name].as_str().map_or(0, str::len));
    let content = items(&element["content"]).iter().map(blocks::bytes);
    let attributes = element["attributes"].as_object().map(attribute_bytes);
    texts.into_iter().chain(content).chain(attributes).sum()
}

/// The longest start of `text` that has whole characters and at most `bytes` bytes.
pub(crate) fn prefix(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn attribute_bytes(attributes: &Object) -> usize {
    let mut counted = attributes.clone();
    counted.retain(|name, _| name != "cut" && name != "via");
    if counted.is_empty() { 0 } else { Value::Object(counted).to_string().len() }
}
