//! From what an app passed to what may be served.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Node, Problems, Settings, blocks, budget};
use crate::json::{Object, is_nothing, items};

/// Every role but the root's.
pub(crate) const ROLES: [&str; 12] = [
    "Text", "Window", "Group", "List", "Table", "Row", "Cell", "Heading", "Link", "Image", "Page",
    "Document",
];

pub(crate) fn is_id(id: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    !id.is_empty() && id.len() <= 128 && id.chars().all(allowed)
}

/// Whether an attribute may stand on an element. Only the reserved ones have rules.
pub(crate) fn is_attribute(name: &str, value: &Value, on_root: bool) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
    };
    match name {
        "author" => value.is_string(),
        "related" => value.is_array() && items(value).iter().all(Value::is_object),
        "via" => on_root && value.as_str().is_some_and(is_word),
        _ => true,
    }
}

/// The reading of one publish or `set`.
pub(super) struct Reading<'a> {
    settings: &'a Settings,
    pub(super) ids: BTreeSet<String>,
    pub(super) focus: Option<String>,
    pub(super) hover: Option<String>,
    pub(super) problems: Problems,
    ancestors: Vec<String>,
}

impl<'a> Reading<'a> {
    pub(super) fn new(settings: &'a Settings) -> Self {
        let (ids, problems, ancestors) = Default::default();
        Self { settings, ids, focus: None, hover: None, problems, ancestors }
    }

    pub(super) fn element(&mut self, id: &str, given: &Value, is_root: bool) -> Node {
        self.ids.insert(id.to_owned());
        let own = self.own_fields(id, given, is_root);
        let marks = [("focused", "focus", &mut self.focus), ("hovered", "hover", &mut self.hover)];
        for (_, code, mark) in marks.into_iter().filter(|(field, ..)| given[field] == true) {
            if mark.as_ref().is_none_or(|outer| self.ancestors.contains(outer)) {
                *mark = Some(id.to_owned());
            } else {
                self.problems.require(code);
            }
        }
        self.ancestors.push(id.to_owned());
        let mut children = Vec::new();
        for child in items(&given["children"]) {
            match child["id"].as_str().filter(|id| is_id(id)) {
                None => self.problems.require_at("invalid-id", id),
                Some(id) if self.ids.contains(id) => self.problems.require_at("duplicate-id", id),
                Some(id) => children.push(self.element(id, child, false)),
            }
        }
        self.ancestors.pop();
        Node { id: id.to_owned(), own, children }
    }

    fn own_fields(&mut self, id: &str, given: &Value, is_root: bool) -> Object {
        let mut own = Object::new();
        let role = match given["role"].as_str() {
            _ if is_root => "Application",
            Some(role) if ROLES.contains(&role) => role,
            _ => "Group",
        };
        if given["role"] != role {
            self.problems.require_at("role", id);
        }
        own.insert("role".into(), role.into());

        let mut malformed = false;
        for name in ["subrole", "title", "url"] {
            malformed |= !given[name].is_null() && !given[name].is_string();
            if let Some(text) = given[name].as_str().filter(|text| !text.is_empty()) {
                own.insert(name.into(), text.into());
            }
        }
        if is_root {
            own.entry("title").or_insert(self.settings.app_name.into());
        }
        for name in ["selected", "focused", "hovered", "visible"] {
            malformed |= !given[name].is_null() && !given[name].is_boolean();
        }
        if given["selected"] == true {
            own.insert("selected".into(), true.into());
        }
        if let Some(visible) = given["visible"].as_bool() {
            own.insert("visible".into(), visible.into());
        }

        malformed |= !is_nothing(&given["attributes"]) && !given["attributes"].is_object();
        let mut attributes = given["attributes"].as_object().cloned().unwrap_or_default();
        attributes.retain(|name, value| {
            let valid = is_attribute(name, value, is_root);
            malformed |= !valid && !value.is_null();
            valid
        });
        own.insert("attributes".into(), attributes.into());

        for name in ["content", "children"] {
            malformed |= !is_nothing(&given[name]) && !given[name].is_array();
        }
        let content = items(&given["content"]).iter().filter_map(|block| {
            let (block, was_malformed) = blocks::repair(block);
            malformed |= was_malformed;
            block
        });
        own.insert("content".into(), content.collect());

        let is_cut = budget::fit(&own, self.settings.limits.element_bytes).1;
        if is_cut {
            self.problems.require_at("limit", id);
        }
        match (malformed, is_cut) {
            (true, false) => self.problems.require_at("invalid-field", id),
            // What is past the cut need not be looked at.
            (true, true) => self.problems.allow("invalid-field"),
            (false, _) => {}
        }
        own
    }
}
