//! An answer's elements as a chain of steps, each of which depends on one node alone.

use crate::model::Limits;
use crate::tree::{NONE, Node, Plan, Slot, Tree};
use crate::wire::pieces::{self, CHILDREN, FOCUSED, HIDDEN, HOVERED, SELECTED, Then, VISIBLE};

/// The start of an element, or the end of one that has children.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Step {
    /// `NONE` after the last step.
    pub slot: Slot,
    pub is_end: bool,
    pub depth: u32,
}

/// A snapshot, as it is to be served.
pub(super) struct Walk<'a> {
    pub tree: &'a Tree,
    pub limits: &'a Limits,
    pub plan: Option<&'a Plan>,
    pub focus_path: &'a [Slot],
}

impl<'a> Walk<'a> {
    pub fn first(&self) -> Step {
        Step { slot: self.tree.head.root, is_end: false, depth: 1 }
    }

    /// A rough count of the answer's bytes on the wire.
    pub fn estimate(&self) -> usize {
        let head = &self.tree.head;
        let served = head.own_bytes / head.elements * head.elements.min(self.limits.elements);
        served.min(self.limits.answer_bytes) / 2 * 3
    }

    /// Adds a step's bytes to `out`, and returns the next step; `None` if this one is too deep.
    /// A `hovered` mark is the last piece but one.
    #[inline]
    pub fn take(&self, step: Step, node: &'a Node, out: &mut Vec<&'a [u8]>) -> Option<Step> {
        let Step { slot, is_end, depth } = step;
        if !is_end {
            self.start(slot, depth as usize, node, out)?;
            let child = self.served_from(node.first_child);
            if child != NONE {
                out.push(CHILDREN.bytes);
                return Some(Step { slot: child, is_end: false, depth: depth + 1 });
            }
        }
        let (then, next) = match (self.served_from(node.next_sibling), node.parent) {
            (NONE, NONE) => (Then::AnswersEnd, Step { slot: NONE, ..step }),
            (NONE, parent) => {
                (Then::ParentsEnd, Step { slot: parent, is_end: true, depth: depth - 1 })
            }
            (sibling, _) => (Then::Sibling, Step { slot: sibling, is_end: false, depth }),
        };
        out.push(pieces::end(is_end, then));
        Some(next)
    }

    #[inline]
    fn start(
        &self,
        slot: Slot,
        depth: usize,
        node: &'a Node,
        out: &mut Vec<&'a [u8]>,
    ) -> Option<()> {
        let own = self.plan.and_then(|plan| plan.shortened(slot)).unwrap_or_else(|| node.own());
        if depth > self.limits.depth || own.levels() > self.limits.levels_at(depth) {
            return None;
        }
        let (bytes, mark) = own.served(self.plan.is_some_and(|plan| plan.lost_children(slot)));
        out.push(bytes);
        if !mark.is_empty() {
            out.push(mark);
        }
        if node.selected {
            out.push(SELECTED.bytes);
        }
        if depth > 1 && self.focus_path.get(depth - 1) == Some(&slot) {
            out.push(FOCUSED.bytes);
        }
        if let Some(visible) = self.tree.sent_visibility(node, depth) {
            out.push(if visible { VISIBLE.bytes } else { HIDDEN.bytes });
        }
        if slot == self.tree.head.hover {
            out.push(HOVERED.bytes);
        }
        Some(())
    }

    /// The first of `slot` and its later siblings that is served.
    #[inline]
    fn served_from(&self, slot: Slot) -> Slot {
        match self.plan {
            None => slot,
            Some(plan) => self.tree.siblings(slot).find(|&slot| plan.serves(slot)).unwrap_or(NONE),
        }
    }
}
