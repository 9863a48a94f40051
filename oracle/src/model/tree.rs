//! The model's tree: nested nodes, searched from the top each time.

use serde_json::Value;

use crate::json::Object;

/// One element as the app gave it: repaired, but not cut.
#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) id: String,
    /// Every field but `id`, `focused`, `hovered` and `children`.
    pub(crate) own: Object,
    pub(crate) children: Vec<Node>,
}

impl Node {
    /// This node and all under it, in document order.
    pub(crate) fn all(&self) -> Vec<&Node> {
        let (mut all, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            all.push(node);
            pending.extend(node.children.iter().rev());
        }
        all
    }

    /// The nodes from this one down to `id`, or none if it is not here.
    pub(crate) fn path(&self, id: &str) -> Vec<&Node> {
        if self.id == id {
            return vec![self];
        }
        let below = self.children.iter().map(|child| child.path(id)).find(|path| !path.is_empty());
        below.map_or(Vec::new(), |below| [vec![self], below].concat())
    }

    pub(crate) fn has(&self, id: &str) -> bool {
        !self.path(id).is_empty()
    }

    pub(crate) fn parent_of(&self, id: &str) -> Option<&Node> {
        self.path(id).into_iter().rev().nth(1)
    }

    pub(crate) fn find_mut(&mut self, id: &str) -> Option<&mut Node> {
        if self.id == id {
            return Some(self);
        }
        self.children.iter_mut().find_map(|child| child.find_mut(id))
    }

    /// Takes out every descendant that `unwanted` names, with its children.
    pub(crate) fn prune(&mut self, unwanted: &impl Fn(&str) -> bool) {
        self.children.retain(|child| !unwanted(&child.id));
        self.children.iter_mut().for_each(|child| child.prune(unwanted));
    }

    /// Its own `visible` flag.
    pub(crate) fn flag(&self) -> Option<bool> {
        self.own.get("visible").and_then(Value::as_bool)
    }
}
