//! A generated tree as JSON text.
//!
//! This does not use the engine's encoder, so that a shape can be the input or the expected output
//! of a test of it.

use std::fmt::Write;

use serde_json::Value;

use crate::Element;
use crate::model::Block;

/// Writes the fields that a shape uses, with no recursion.
pub(super) fn of_tree(root: &Element) -> String {
    let mut json = String::new();
    let mut open = vec![std::slice::from_ref(root).iter()];
    while let Some(siblings) = open.last_mut() {
        let Some(element) = siblings.next() else {
            open.pop();
            json.push_str(if open.is_empty() { "" } else { "]}" });
            continue;
        };
        if json.ends_with('}') {
            json.push(',');
        }
        own_fields(element, &mut json).expect("a string takes any text");
        if element.children.is_empty() {
            json.push('}');
        } else {
            json.push_str(r#","children":["#);
            open.push(element.children.iter());
        }
    }
    json
}

fn own_fields(element: &Element, json: &mut String) -> std::fmt::Result {
    write!(json, r#"{{"id":"{}","role":"{}""#, element.id, element.role.name())?;
    if !element.title.is_empty() {
        write!(json, r#","title":{}"#, Value::from(&*element.title))?;
    }
    for (index, block) in element.content.iter().enumerate() {
        json.push_str(if index == 0 { r#","content":["# } else { "," });
        match &block.0 {
            Block::Text(text) => {
                write!(json, r#"{{"type":"text","text":{}}}"#, Value::from(&**text))?
            }
            Block::Json(block) => write!(json, "{block}")?,
        }
    }
    json.push_str(if element.content.is_empty() { "" } else { "]" });
    if !element.attributes.is_empty() {
        let attributes = serde_json::to_string(&element.attributes).map_err(|_| std::fmt::Error)?;
        write!(json, r#","attributes":{attributes}"#)?;
    }
    json.push_str(if element.selected { r#","selected":true"# } else { "" });
    json.push_str(if element.focused { r#","focused":true"# } else { "" });
    element.visible.map_or(Ok(()), |visible| write!(json, r#","visible":{visible}"#))
}
