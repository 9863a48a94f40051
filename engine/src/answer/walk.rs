//! An answer's elements as a chain of steps, each of which depends on one node alone.

use crate::model::Limits;
use crate::tree::{NONE, Node, Plan, Slot, Tree};
use crate::wire::pieces::{self, CHILDREN, FOCUSED, HIDDEN, HOVERED, SELECTED, Then, VISIBLE};
use crate::wire::{Encoded, Sink};

/// The start of an element, or the end of one that has children.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Step {
    /// `NONE` after the last step.
    pub slot: Slot,
    pub is_end: bool,
    pub depth: u32,
}

/// What one step writes.
pub(super) struct Stretch<'a> {
    /// `None` at the end of an element.
    start: Option<Start<'a>>,
    /// What opens its children, or ends it.
    tail: &'static [u8],
}

struct Start<'a> {
    own: &'a Encoded,
    lost_children: bool,
    selected: bool,
    focused: bool,
    visible: Option<bool>,
    hovered: bool,
}

impl Stretch<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        let mut len = 0;
        self.write(&mut len);
        len
    }

    /// No less than [`len`](Self::len), and cheaper to work out.
    #[inline(always)]
    pub fn most_len(&self) -> usize {
        const STATES: usize =
            SELECTED.bytes.len() + FOCUSED.bytes.len() + HIDDEN.bytes.len() + HOVERED.bytes.len();
        self.start.as_ref().map_or(0, |start| start.own.most_len() + STATES) + self.tail.len()
    }

    #[inline(always)]
    pub fn write(&self, out: &mut impl Sink) {
        if let Some(start) = &self.start {
            start.own.write(start.lost_children, out);
            if start.selected {
                out.put(SELECTED.bytes);
            }
            if start.focused {
                out.put(FOCUSED.bytes);
            }
            if let Some(visible) = start.visible {
                out.put(if visible { VISIBLE.bytes } else { HIDDEN.bytes });
            }
            if start.hovered {
                out.put(HOVERED.bytes);
            }
        }
        out.put(self.tail);
    }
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
        served.min(self.limits.answer_bytes) / 8 * 9
    }

    /// What a step writes, and the step after it; `None` if its element is too deep.
    #[inline(always)]
    pub fn take(&self, step: Step, node: &'a Node) -> Option<(Stretch<'a>, Step)> {
        let Step { slot, is_end, depth } = step;
        let mut start = None;
        if !is_end {
            start = Some(self.start(slot, depth as usize, node)?);
            let child = self.served_from(node.first_child);
            if child != NONE {
                let next = Step { slot: child, is_end: false, depth: depth + 1 };
                return Some((Stretch { start, tail: CHILDREN.bytes }, next));
            }
        }
        let (then, next) = match (self.served_from(node.next_sibling), node.parent) {
            (NONE, NONE) => (Then::AnswersEnd, Step { slot: NONE, ..step }),
            (NONE, parent) => {
                (Then::ParentsEnd, Step { slot: parent, is_end: true, depth: depth - 1 })
            }
            (sibling, _) => (Then::Sibling, Step { slot: sibling, is_end: false, depth }),
        };
        Some((Stretch { start, tail: pieces::end(is_end, then) }, next))
    }

    #[inline(always)]
    fn start(&self, slot: Slot, depth: usize, node: &'a Node) -> Option<Start<'a>> {
        let own = self.plan.and_then(|plan| plan.shortened(slot)).unwrap_or_else(|| node.own());
        if depth > self.limits.depth || own.levels() > self.limits.levels_at(depth) {
            return None;
        }
        Some(Start {
            own,
            lost_children: self.plan.is_some_and(|plan| plan.lost_children(slot)),
            selected: node.selected,
            focused: depth > 1 && self.focus_path.get(depth - 1) == Some(&slot),
            visible: self.tree.sent_visibility(node, depth),
            hovered: slot == self.tree.head.hover,
        })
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
