//! The model's `current` answer, built from nothing each time.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Model, Node, budget};
use crate::json::is_nothing;

impl Model {
    /// The answer, less `instance`, under every limit but the one on its bytes.
    pub(crate) fn answer(&self) -> Value {
        self.answer_of(&self.chosen(), true)
    }

    /// The answer if the tree's size had no limit.
    pub(crate) fn uncut_answer(&self) -> Value {
        self.answer_of(&self.ids(), true)
    }

    /// The answer and the uncut answer without hover, which is no change to a watch.
    pub(crate) fn watched(&self) -> [Value; 2] {
        [self.chosen(), self.ids()].map(|shown| self.answer_of(&shown, false))
    }

    /// The one `publish` that gives all of the tree's state.
    pub(crate) fn as_publish(&self) -> Value {
        let (root, sensitive) = (self.as_given(&self.root), self.sensitive);
        json!({"op": "publish", "root": root, "display": self.display, "sensitive": sensitive})
    }

    /// A node as an app would pass it, with its children and marks.
    pub(crate) fn as_given(&self, node: &Node) -> Value {
        let mut given = node.own.clone();
        given.retain(|_, value| !is_nothing(value));
        given.insert("id".into(), node.id.clone().into());
        for (name, mark) in [("focused", &self.focus), ("hovered", &self.hover)] {
            if mark.as_ref() == Some(&node.id) {
                given.insert(name.into(), true.into());
            }
        }
        if !node.children.is_empty() {
            let children = node.children.iter().map(|child| self.as_given(child));
            given.insert("children".into(), children.collect());
        }
        given.into()
    }

    /// Whether the count or the depth limit leaves an element out.
    pub(super) fn is_cut(&self) -> bool {
        self.chosen().len() < self.root.all().len()
    }

    fn focus_path(&self) -> Vec<&str> {
        let path = self.focus.iter().flat_map(|id| self.root.path(id));
        path.map(|node| node.id.as_str()).collect()
    }

    /// The ids that the count and depth limits let into the answer.
    fn chosen(&self) -> BTreeSet<&str> {
        let limits = self.settings.limits;
        let mut eligible = Vec::new();
        let mut pending = vec![(&self.root, 1)];
        while let Some((node, depth)) = pending.pop() {
            if depth <= limits.depth {
                eligible.push(node);
                pending.extend(node.children.iter().rev().map(|child| (child, depth + 1)));
            }
        }
        let mut chosen = BTreeSet::from([self.root.id.as_str()]);
        chosen.extend(self.focus_path().into_iter().take(limits.depth.min(limits.elements)));
        for selected in eligible.iter().filter(|node| node.own.contains_key("selected")) {
            let chain = self.root.path(&selected.id).into_iter().map(|node| node.id.as_str());
            let missing: Vec<_> = chain.filter(|id| !chosen.contains(id)).collect();
            if chosen.len() + missing.len() <= limits.elements {
                chosen.extend(missing);
            }
        }
        for node in eligible {
            if chosen.len() < limits.elements {
                chosen.insert(&node.id);
            }
        }
        chosen
    }

    fn answer_of(&self, shown: &BTreeSet<&str>, with_hover: bool) -> Value {
        if self.is_withheld() {
            return Self::new(self.settings).answer();
        }
        let view = View {
            model: self,
            shown,
            focused: self.focus_path().into_iter().skip(1).collect(),
            hovered: self.hover.as_deref().filter(|_| with_hover),
        };
        let protocol = if self.settings.pinned { "0.2.0" } else { "0.2.4" };
        let mut answer = json!({"protocol": protocol});
        answer["root"] = view.element(&self.root, true);
        if !self.settings.pinned && !self.display.is_null() {
            answer["display"] = self.display.clone();
        }
        if self.sensitive {
            answer["sensitive"] = true.into();
        }
        answer
    }
}

struct View<'a> {
    model: &'a Model,
    shown: &'a BTreeSet<&'a str>,
    focused: Vec<&'a str>,
    hovered: Option<&'a str>,
}

impl View<'_> {
    fn element(&self, node: &Node, parent_is_visible: bool) -> Value {
        let id = node.id.as_str();
        let (mut served, lost) = budget::fit(&node.own, self.model.settings.limits.element_bytes);
        let visible = node.flag().unwrap_or(parent_is_visible);
        let children = node.children.iter().filter(|child| self.shown.contains(child.id.as_str()));
        let children: Vec<_> = children.map(|child| self.element(child, visible)).collect();
        if lost || children.len() < node.children.len() {
            served["attributes"]["cut"] = true.into();
        }
        let fields = [
            ("id", id.into()),
            ("visible", (visible != parent_is_visible).then_some(visible).into()),
            ("focused", self.focused.contains(&id).then_some(true).into()),
            ("hovered", (self.hovered == Some(id)).then_some(true).into()),
            ("children", children.into()),
        ];
        served.extend(fields.map(|(name, value): (&str, Value)| (name.to_owned(), value)));
        served.retain(|_, value| !is_nothing(value));
        served.into()
    }
}
