//! The rules that every `current` answer obeys, whatever the app passed.

use std::collections::BTreeSet;

use ambient_engine::Limits;
use serde_json::Value;

use crate::json::{self, items};
use crate::model::repair::{ROLES, is_attribute, is_id};
use crate::model::steps::is_line_break;
use crate::model::{blocks, budget};

/// Checks an answer's text against the protocol and `limits`, and returns it less `instance`.
pub(crate) fn check(text: &str, limits: Limits) -> Value {
    assert!(text.len() <= limits.answer_bytes, "the answer has {} bytes", text.len());
    assert!(json::levels(text.as_bytes()) <= 125, "the answer nests too deeply");
    let mut answer: Value = serde_json::from_str(text).expect("the answer is JSON");
    assert!(!json::repeats_a_key(text.as_bytes(), &answer), "the answer repeats a key");

    let fields = answer.as_object_mut().expect("the answer is an object");
    assert!(fields.remove("instance").is_some_and(|instance| is_text(&instance)), "no instance");
    for (name, value) in fields {
        let valid = match name.as_str() {
            "protocol" => *value == "0.2.4" || *value == "0.2.0",
            "root" => true,
            "display" => is_display(value),
            "sensitive" => *value == true,
            _ => false,
        };
        assert!(valid, "the answer has {name}: {value}");
    }
    let is_bare = answer["display"].is_null() && answer["sensitive"].is_null();
    assert!(answer["protocol"] == "0.2.4" || is_bare, "0.2.0 has neither display nor sensitive");

    let mut walk = Walk { limits, ids: BTreeSet::new(), hovered: 0 };
    walk.element(&answer["root"], 1, true, true);
    assert!(walk.ids.len() <= limits.elements, "the answer has {} elements", walk.ids.len());
    assert!(walk.hovered <= 1, "{} elements are hovered", walk.hovered);
    answer
}

/// Checks that `served` is `whole` with parts left out, and is marked wherever it lost any.
pub(crate) fn check_cut_from(served: &Value, whole: &Value) {
    let id = &served["id"];
    for name in ["id", "role", "selected", "focused", "hovered", "visible"] {
        assert_eq!(served[name], whole[name], "{name} of {id}");
    }
    let mut rest = items(&whole["children"]).iter();
    for child in items(&served["children"]) {
        let original = rest.find(|original| original["id"] == child["id"]);
        check_cut_from(child, original.expect("a served child is the app's, and in its order"));
    }

    let mut lost = items(&served["children"]).len() < items(&whole["children"]).len();
    let starts = |kept: &Value, all: &Value| {
        all.as_str().unwrap_or_default().starts_with(kept.as_str().unwrap_or_default())
    };
    for name in ["subrole", "title", "url"] {
        assert!(starts(&served[name], &whole[name]), "{name} of {id} is not the app's");
        lost |= served[name] != whole[name];
    }
    assert!(served["url"].is_null() || served["url"] == whole["url"], "{id} has half a url");
    for (index, block) in items(&served["content"]).iter().enumerate() {
        let mut pair = [block.clone(), whole["content"][index].clone()];
        let [kept, all] = pair.each_mut().map(|block| blocks::text_mut(block).map(Value::take));
        let is_start = starts(&kept.unwrap_or_default(), &all.unwrap_or_default());
        assert!(is_start && pair[0] == pair[1], "block {index} of {id} is not the app's");
    }
    lost |= served["content"] != whole["content"];
    let [kept, all] = [served, whole].map(|element| {
        let attributes = element["attributes"].as_object().into_iter().flatten();
        attributes.filter(|(name, _)| *name != "cut").collect::<Vec<_>>()
    });
    assert!(kept.iter().all(|pair| all.contains(pair)), "an attribute of {id} is not the app's");
    lost |= kept.len() < all.len() || whole["attributes"]["cut"] == true;
    assert_eq!(served["attributes"]["cut"] == true, lost, "the cut mark of {id}");
}

fn is_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}

fn is_display(display: &Value) -> bool {
    let is_line = |line: &str| line.chars().count() <= 80 && !line.contains(is_line_break);
    is_text(&display["title"])
        && display.as_object().into_iter().flatten().all(|(name, line)| {
            (name == "title" || name == "detail") && line.as_str().is_some_and(is_line)
        })
}

struct Walk<'a> {
    limits: Limits,
    ids: BTreeSet<&'a str>,
    hovered: usize,
}

impl<'a> Walk<'a> {
    fn element(&mut self, element: &'a Value, depth: usize, visible: bool, may_focus: bool) {
        let id = element["id"].as_str().expect("an element has an id");
        assert!(is_id(id) && self.ids.insert(id), "the id {id:?} is malformed or repeated");
        assert!(depth <= self.limits.depth, "{id} is at depth {depth}");
        let role = element["role"].as_str().expect("an element has a role");
        let is_root = depth == 1;
        assert!(if is_root { role == "Application" } else { ROLES.contains(&role) }, "{role}");

        for (name, value) in element.as_object().into_iter().flatten() {
            let valid = match name.as_str() {
                "id" | "role" => true,
                "subrole" | "title" | "url" => is_text(value),
                "selected" | "hovered" => *value == true,
                "focused" => *value == true && may_focus,
                "visible" => *value == !visible,
                "children" => !items(value).is_empty(),
                "content" => {
                    let is_block = |block| blocks::repair(block) == (Some(block.clone()), false);
                    !items(value).is_empty() && items(value).iter().all(is_block)
                }
                "attributes" => value.as_object().is_some_and(|attributes| {
                    attributes.iter().all(|(name, value)| is_attribute(name, value, is_root))
                }),
                _ => false,
            };
            assert!(valid, "{id} has {name}: {value}");
        }
        let bytes = budget::bytes(element);
        assert!(bytes <= self.limits.element_bytes, "{id} has {bytes} bytes");
        self.hovered += usize::from(element["hovered"] == true);

        let children = items(&element["children"]);
        let focused = children.iter().filter(|child| child["focused"] == true).count();
        assert!(focused <= 1, "focus forks at {id}");
        let visible = element["visible"].as_bool().unwrap_or(visible);
        for child in children {
            self.element(child, depth + 1, visible, is_root || element["focused"] == true);
        }
    }
}
