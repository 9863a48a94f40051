//! What each operation of the line protocol does to the model. `move` is the one more that the
//! Rust API has.

use serde_json::{Value, json};

use super::repair::{Reading, is_id};
use super::{Batch, Model, Node, Problems, budget};
use crate::json::is_nothing;

/// The code of the reason why a step is skipped.
type Skipped = &'static str;

impl Model {
    pub(super) fn step(&mut self, step: &Value, batch: &mut Batch) {
        if let Err(code) = self.try_step(step, batch) {
            batch.problems.require(code);
        }
    }

    fn try_step(&mut self, step: &Value, batch: &mut Batch) -> Result<(), Skipped> {
        let text = |field: &str| step[field].as_str().ok_or("bad-line");
        match text("op")? {
            "publish" => self.publish(step, batch),
            "set" => self.set(step, &mut batch.problems)?,
            "move" => {
                let node = self.node(text("id")?)?.clone();
                let parent = self.node(text("parent")?)?.id.clone();
                if node.has(&parent) {
                    return Err("cycle");
                }
                self.put(node, &parent, step["index"].as_u64());
            }
            "text" => {
                let (id, text) = (text("id")?, text("text")?);
                let limit = self.settings.limits.element_bytes;
                let own = &mut self.node(id)?.own;
                own["content"] = json!([{"type": "text", "text": text}]);
                match budget::fit(own, limit) {
                    (served, _) if served["content"] != own["content"] => {
                        batch.problems.require_at("limit", id);
                    }
                    (_, true) => batch.problems.allow("limit"),
                    (_, false) => {}
                }
            }
            "remove" => {
                let id = self.node(text("id")?)?.id.clone();
                if id == self.root.id {
                    return Err("root");
                }
                self.root.prune(&|other| other == id);
            }
            "focus" if step["id"].is_null() => self.focus = None,
            "focus" => self.focus = Some(self.node(text("id")?)?.id.clone()),
            "hover" if step["id"].is_null() => self.hover = None,
            "hover" => self.hover = Some(self.node(text("id")?)?.id.clone()),
            "display" => (self.display, batch.set_display) = (display(step), true),
            "sensitive" => {
                self.sensitive = step["value"] != false;
                if self.is_withheld() {
                    batch.problems.allow("sensitive");
                }
            }
            "place" if self.is_locatable(text("id")?) => {
                self.place(text("id")?, step, &mut batch.problems);
            }
            "frame" => self.set_frame(text("frame")?, step),
            "keep" if self.is_locatable(text("id")?) || batch.seen.contains(text("id")?) => {
                self.kept.retain(|id| step["id"] != *id);
                self.kept.push(text("id")?.to_owned());
                if self.kept.len() > self.settings.limits.kept_ids {
                    self.kept.remove(0);
                }
            }
            "release" if self.issued.contains(text("id")?) || batch.seen.contains(text("id")?) => {
                // Whether an id that is gone still counts as known is left open.
                if !self.is_locatable(text("id")?) {
                    batch.problems.allow("unknown-id");
                }
                self.kept.retain(|id| step["id"] != *id);
            }
            "place" | "keep" | "release" => return Err("unknown-id"),
            _ => return Err("bad-line"),
        }
        Ok(())
    }

    fn node(&mut self, id: &str) -> Result<&mut Node, Skipped> {
        self.root.find_mut(id).ok_or("unknown-id")
    }

    fn publish(&mut self, step: &Value, batch: &mut Batch) {
        let mut reading = Reading::new(&self.settings);
        let id = step["root"]["id"].as_str().filter(|id| is_id(id)).unwrap_or_else(|| {
            batch.problems.require_at("invalid-id", "app");
            "app"
        });
        self.root = reading.element(id, &step["root"], true);
        (self.focus, self.hover) = (reading.focus, reading.hover);
        batch.problems.absorb(reading.problems, true);
        (self.display, batch.set_display) = (display(&step["display"]), true);
        if !step["sensitive"].is_null() {
            self.sensitive = step["sensitive"] != false;
        }
        if self.is_cut() {
            batch.problems.allow("limit");
        }
        if self.is_withheld() {
            batch.problems.allow("sensitive");
        }
    }

    fn set(&mut self, step: &Value, problems: &mut Problems) -> Result<(), Skipped> {
        let given = &step["element"];
        let id = given["id"].as_str().filter(|id| is_id(id)).ok_or("invalid-id")?;
        let settings = self.settings;
        let mut reading = Reading::new(&settings);
        let mut node = reading.element(id, given, id == self.root.id);
        let parent = self.destination(&node, step["parent"].as_str());
        problems.absorb(reading.problems, parent.is_ok());
        let parent = parent?;

        let children = &given["children"];
        if children.is_null() || !(children.is_array() || is_nothing(children)) {
            node.children = self.node(id).map_or(Vec::new(), |old| old.children.clone());
        }
        self.root.prune(&|other| other != id && reading.ids.contains(other));
        match parent {
            Some(parent) => self.put(node, &parent, step["index"].as_u64()),
            None => self.root = node,
        }

        let focus_path = self.surviving_focus().map_or(Vec::new(), |id| self.root.path(&id));
        if let Some(marked) = reading.focus
            && !focus_path.iter().any(|node| node.id == marked)
        {
            self.focus = Some(marked);
        }
        self.hover = reading.hover.or(self.hover.take());
        Ok(())
    }

    /// The parent that a `set` leaves `node` under, which for the root is none.
    fn destination(&self, node: &Node, asked: Option<&str>) -> Result<Option<String>, Skipped> {
        if !self.root.has(asked.unwrap_or(&node.id)) {
            return Err("unknown-id");
        }
        let current = || self.root.parent_of(&node.id).map(|parent| parent.id.as_str());
        let Some(parent) = asked.or_else(current) else { return Ok(None) };
        if self.root.path(parent).iter().any(|ancestor| node.has(&ancestor.id)) {
            return Err("cycle");
        }
        Ok(Some(parent.to_owned()))
    }

    /// Puts `node` under `parent`, in place of any node that has its id.
    fn put(&mut self, node: Node, parent: &str, index: Option<u64>) {
        let siblings = &self.node(parent).expect("the parent was checked").children;
        let stays_at = siblings.iter().position(|sibling| sibling.id == node.id);
        self.root.prune(&|other| other == node.id);
        let siblings = &mut self.node(parent).expect("it is outside the subtree").children;
        let index = index.map(|index| index as usize).or(stays_at).unwrap_or(usize::MAX);
        siblings.insert(index.min(siblings.len()), node);
    }
}

/// The `display` that is served for a given `title` and `detail`.
fn display(given: &Value) -> Value {
    let [title, detail] = ["title", "detail"].map(|name| {
        let text = given[name].as_str().unwrap_or_default();
        let lines = text.split(is_line_break).filter(|line| !line.is_empty());
        lines.collect::<Vec<_>>().join(" ").chars().take(80).collect::<String>()
    });
    match (title.is_empty(), detail.is_empty()) {
        (true, _) => Value::Null,
        (false, true) => json!({"title": title}),
        (false, false) => json!({"title": title, "detail": detail}),
    }
}

/// Whether a character has no place in one line of plain text.
pub(crate) fn is_line_break(c: char) -> bool {
    c.is_control() || c == '\u{2028}' || c == '\u{2029}'
}
