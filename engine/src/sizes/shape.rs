use super::{Filling, Text, json};
use crate::{Element, Role};

/// A recipe for a valid tree. The same shape always gives the same tree, so the size report, the
/// benchmarks and the fuzzer can name a case by these few numbers.
///
/// The tree grows depth first, so it reaches `depth` as soon as it can. A `fan_out` of 1 gives
/// chains that hang from the root, and a huge one gives a stem with every leaf at its end. The
/// first branch has the focus. Every element but the root is filled alike.
///
/// ```
/// use ambient_engine::sizes::{Shape, Text};
///
/// let shape = Shape { elements: 4, depth: 2, text: Text::Cjk, ..Shape::default() };
/// assert_eq!(shape.tree().children.len(), 3);
/// assert!(shape.json().starts_with(r#"{"id":"app","role":"Application""#));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shape {
    /// How many elements, the root included. At a `depth` of 1 there is only the root.
    pub elements: usize,
    /// The deepest element; the root is at depth 1.
    pub depth: usize,
    /// The most children of an element. The root takes more when nothing else has room.
    pub fan_out: usize,
    /// Each element's bytes, as [`Limits::element_bytes`](crate::Limits) counts them. A filling
    /// that is made of whole pieces may fall short by less than one piece.
    pub text_bytes: usize,
    /// Which characters the text has.
    pub text: Text,
    /// Where in an element its bytes are.
    pub filling: Filling,
    /// The least length of an id, up to 128.
    pub id_bytes: usize,
    /// Whether every element's `visible` differs from its parent's, and so has to be sent.
    pub flicker: bool,
    /// Whether every element is selected.
    pub selected: bool,
    /// Changes the text, and no id or size.
    pub seed: usize,
    /// Added to the number in each id but the root's.
    pub id_offset: usize,
}

impl Default for Shape {
    /// A hundred elements with a line of ASCII each.
    fn default() -> Self {
        Self {
            elements: 100,
            depth: 8,
            fan_out: 8,
            text_bytes: 64,
            text: Text::Ascii,
            filling: Filling::Text,
            id_bytes: 8,
            flicker: false,
            selected: false,
            seed: 0,
            id_offset: 0,
        }
    }
}

impl Shape {
    /// Builds the tree, at any depth.
    pub fn tree(&self) -> Element {
        // The path from the root to the element that was made last.
        let mut path = vec![Element::application(self.id(0), "S")];
        let close = |path: &mut Vec<Element>| {
            let done = path.pop();
            if let Some(parent) = path.last_mut() {
                parent.children.extend(done);
            }
        };
        for (index, depth) in self.depths() {
            while path.len() >= depth {
                close(&mut path);
            }
            path.push(self.fill(self.bare(index, depth), index));
        }
        while path.len() > 1 {
            close(&mut path);
        }
        path.swap_remove(0)
    }

    /// The same tree as the JSON text of its root element, on one line. It is what a provider
    /// serves as `root`, up to the order of keys.
    pub fn json(&self) -> String {
        json::of_tree(&self.tree())
    }

    /// The id of the element at `index` in document order. The root, at 0, is `app`.
    pub fn id(&self, index: usize) -> String {
        if index == 0 {
            return "app".into();
        }
        let digits = self.id_bytes.clamp(1, 128) - 1;
        format!("e{:0digits$}", index.wrapping_add(self.id_offset))
    }

    /// This shape with other text and all new ids. Publishing one after the other shares nothing,
    /// which is the most work that a publish can be.
    #[must_use]
    pub fn successor(self) -> Self {
        let id_offset = self.id_offset.wrapping_add(self.elements);
        Self { seed: self.seed.wrapping_add(1), id_offset, ..self }
    }

    /// How many elements the tree really has.
    pub(super) fn count(&self) -> usize {
        if self.depth <= 1 { 1 } else { self.elements.max(1) }
    }

    /// The index and depth of each element below the root, in document order.
    pub(super) fn depths(&self) -> impl Iterator<Item = (usize, usize)> {
        // How many children each element on the path has so far.
        let mut path = vec![0];
        (1..self.count()).map(move |index| {
            while let [_, .., children] = path[..]
                && (path.len() >= self.depth || children >= self.fan_out.max(1))
            {
                path.pop();
            }
            let parent = path.len() - 1;
            path[parent] += 1;
            path.push(0);
            (index, path.len())
        })
    }

    /// An element below the root, with no filling and no children.
    pub(super) fn bare(&self, index: usize, depth: usize) -> Element {
        let mut element = Element::new(self.id(index), Role::Group);
        // Only on the first branch has every step so far gone down.
        element.focused = depth == index + 1;
        element.selected = self.selected;
        element.visible = self.flicker.then_some(!depth.is_multiple_of(2));
        element
    }

    pub(super) fn fill(&self, element: Element, index: usize) -> Element {
        self.filling.fill(element, self.text, self.text_bytes, self.seed.wrapping_add(index))
    }
}
