//! What a provider must do, written the slow and obvious way from the documented rules. It takes
//! steps in the line protocol's form, and uses nothing of the engine's but the `Limits` struct.

mod answer;
pub(crate) mod blocks;
pub(crate) mod budget;
mod geometry;
mod problems;
pub(crate) mod repair;
pub(crate) mod steps;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::iter;

use ambient_engine::Limits;
use serde_json::{Value, json};

pub(crate) use problems::{Problem, Problems};
pub(crate) use tree::Node;

/// How a provider was built.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub(crate) app_name: &'static str,
    pub(crate) limits: Limits,
    pub(crate) pinned: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { app_name: "Oracle", limits: Limits::default(), pinned: false }
    }
}

pub(crate) struct Model {
    pub(crate) settings: Settings,
    pub(crate) root: Node,
    focus: Option<String>,
    hover: Option<String>,
    /// As it is answered, or `null`.
    display: Value,
    sensitive: bool,
    placements: BTreeMap<String, geometry::Placement>,
    frames: BTreeMap<String, geometry::Frame>,
    /// The ids marked by `keep`, oldest first.
    kept: Vec<String>,
    /// Every id that has been in the tree, if only in the middle of a batch.
    issued: BTreeSet<String>,
    /// The parent that each id had when it was last in the tree. A root has none.
    last_parent: BTreeMap<String, String>,
}

/// What the steps of one batch share.
#[derive(Default)]
struct Batch {
    problems: Problems,
    /// Every id that was in the tree, or kept, at some time in the batch.
    seen: BTreeSet<String>,
    set_display: bool,
}

impl Model {
    pub(crate) fn new(settings: Settings) -> Self {
        let bare = json!({"role": "Application"});
        Self {
            root: repair::Reading::new(&settings).element("app", &bare, true),
            settings,
            focus: None,
            hover: None,
            display: Value::Null,
            sensitive: false,
            placements: BTreeMap::new(),
            frames: BTreeMap::new(),
            kept: Vec::new(),
            issued: BTreeSet::from(["app".to_owned()]),
            last_parent: BTreeMap::new(),
        }
    }

    /// Applies the steps as one snapshot.
    pub(crate) fn apply(&mut self, steps: &[Value]) -> Problems {
        let before: Vec<String> = self.ids().into_iter().map(str::to_owned).collect();
        let mut batch = Batch::default();
        batch.seen.extend(before.iter().chain(&self.kept).cloned());
        for step in steps {
            self.step(step, &mut batch);
            self.note_parents(&mut batch);
        }
        let after = self.ids();
        if !batch.set_display && before.iter().any(|id| !after.contains(id.as_str())) {
            self.display = Value::Null;
        }
        self.settle();
        self.issued.append(&mut batch.seen);

        let last_publishes = steps.last().is_some_and(|step| step["op"] == "publish");
        let limits_bytes = self.settings.limits.answer_bytes < Limits::default().answer_bytes;
        for (code, applies) in [("limit", self.is_cut()), ("sensitive", self.is_withheld())] {
            match applies {
                true if last_publishes && (code == "sensitive" || !self.is_withheld()) => {
                    batch.problems.require(code);
                }
                true => batch.problems.allow(code),
                false => {}
            }
        }
        if limits_bytes {
            batch.problems.allow("limit");
        }
        batch.problems
    }

    fn note_parents(&mut self, batch: &mut Batch) {
        self.last_parent.remove(&self.root.id);
        batch.seen.insert(self.root.id.clone());
        for node in self.root.all() {
            for child in &node.children {
                if self.last_parent.get(&child.id) != Some(&node.id) {
                    self.last_parent.insert(child.id.clone(), node.id.clone());
                }
                if !batch.seen.contains(&child.id) {
                    batch.seen.insert(child.id.clone());
                }
            }
        }
    }

    /// Judges, at a batch's end, what has left.
    fn settle(&mut self) {
        self.focus = self.surviving_focus();
        self.hover.take_if(|id| !self.root.has(id));
        while let Some(orphan) = self.kept.iter().position(|id| {
            !self.root.has(id) && !self.last_parent.get(id).is_some_and(|up| self.is_locatable(up))
        }) {
            self.kept.remove(orphan);
        }
        let alive = self.ids().into_iter().map(str::to_owned).chain(self.kept.iter().cloned());
        let alive: BTreeSet<String> = alive.collect();
        self.placements.retain(|id, _| alive.contains(id));
    }

    /// The focused element or, if that has been removed, its nearest ancestor that has not.
    fn surviving_focus(&self) -> Option<String> {
        let mut ancestry = iter::successors(self.focus.as_ref(), |id| self.last_parent.get(*id));
        ancestry.find(|id| self.root.has(id)).cloned()
    }

    pub(crate) fn ids(&self) -> BTreeSet<&str> {
        self.root.all().into_iter().map(|node| node.id.as_str()).collect()
    }

    /// How many ids have left the tree.
    pub(crate) fn departures(&self) -> usize {
        self.issued.len() - self.root.all().len()
    }

    /// The ids that have a mark or a placement, and so the most to get wrong.
    pub(crate) fn notable_ids(&self) -> Vec<&String> {
        let marks = self.focus.iter().chain(&self.hover).chain(&self.kept);
        marks.chain(self.placements.keys()).collect()
    }

    fn is_locatable(&self, id: &str) -> bool {
        self.root.has(id) || self.kept.iter().any(|kept| kept == id)
    }

    /// Whether the tree is sensitive, and the protocol version has no way to say so.
    fn is_withheld(&self) -> bool {
        self.settings.pinned && self.sensitive
    }
}
