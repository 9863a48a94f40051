//! The shapes that do the most with what given limits allow.

use foldhash::{HashMap, HashMapExt};

use super::{Filling, Shape, Text, json};
use crate::{Element, Limits, Role};

/// Room for what an answer has around its root: the protocol's version and the instance.
const ENVELOPE_BYTES: usize = 96;

impl Shape {
    /// Named candidates for the most costly tree that `limits` let through whole. Which one wins
    /// depends on the cost (publish, read, memory or wire), so measure them all.
    ///
    /// They spend the answer's bytes in different ways: on as many elements as allowed or on a few
    /// full ones, and on escapes, blocks, attributes, ids or flags.
    ///
    /// ```
    /// use ambient_engine::{Limits, sizes::Shape};
    ///
    /// let limits = Limits { elements: 50, answer_bytes: 20_000, ..Limits::default() };
    /// for (name, shape) in Shape::costliest(&limits) {
    ///     assert!(shape.json().len() < 20_000, "{name}");
    /// }
    /// ```
    pub fn costliest(limits: &Limits) -> Vec<(&'static str, Self)> {
        let full = Self {
            elements: limits.elements,
            depth: limits.depth,
            fan_out: usize::MAX,
            text_bytes: limits.element_bytes,
            ..Self::default()
        };
        let escapes = Self { text: Text::Escapes, ..full };
        let quotes = Self { text: Text::Quotes, ..full };
        // One more than fit when full, so that what is left of the answer is used too.
        let few = Self { elements: quotes.fit_count(limits).elements + 1, ..quotes };
        // A title is the shortest way to hold text, which leaves the most room for elements.
        let titled = Self { filling: Filling::Title, ..quotes };
        let flagged = Self { flicker: true, selected: true, fan_out: 1, ..titled };
        let candidates = [
            ("many elements of escapes", escapes.fit(limits)),
            ("many elements of quotes", quotes.fit(limits)),
            ("many elements of controls", Self { text: Text::Controls, ..full }.fit(limits)),
            ("few full elements of quotes", few.fit(limits)),
            ("deep chains with every flag", flagged.fit(limits)),
            ("longest ids", Self { id_bytes: 128, fan_out: 2, ..escapes }.fit(limits)),
            ("one-letter blocks", Self { filling: Filling::Blocks, ..escapes }.fit(limits)),
            ("annotated blocks", Self { filling: Filling::AnnotatedBlocks, ..escapes }.fit(limits)),
            ("many attributes", Self { filling: Filling::Attributes, ..full }.fit(limits)),
            ("lists of digits", Self { filling: Filling::Numbers, ..full }.fit(limits)),
            ("lists of tiny objects", Self { filling: Filling::Records, ..full }.fit(limits)),
        ];
        candidates.into()
    }

    /// The nearest shape that `limits` let through whole. Where the answer would be too long, text
    /// gives way first, then elements. It builds no tree.
    #[must_use]
    pub fn fit(self, limits: &Limits) -> Self {
        let shape = self.clamp(limits);
        let bare = Self { text_bytes: 0, ..shape }.fit_count(limits);
        let spare = room(limits).saturating_sub(bare.json_bytes());
        let each = spare / (bare.count() - 1).max(1);
        let fits = |text_bytes| Self { text_bytes, ..bare }.filling_bytes() <= each;
        Self { text_bytes: largest(0, shape.text_bytes.min(each), fits), ..bare }
    }

    /// Like [`fit`](Self::fit), but elements give way first, down to one below the root.
    fn fit_count(self, limits: &Limits) -> Self {
        let mut shape = self.clamp(limits);
        if shape.text_bytes > 0 && shape.count() > 1 {
            shape.text_bytes = Self { elements: 2, ..shape }.fit(limits).text_bytes;
        }
        // No element is shorter than this, which bounds the counting below.
        let least = r#"{"id":"e1","role":"Group"}"#.len() + shape.filling_bytes();
        shape.elements = shape.elements.min(1 + room(limits) / least);
        loop {
            let bytes = shape.json_bytes();
            if bytes <= room(limits) || shape.elements == 1 {
                return shape;
            }
            let excess = (bytes - room(limits)) / bytes.div_ceil(shape.elements);
            shape.elements = shape.elements.saturating_sub(excess.max(1)).max(1);
        }
    }

    fn clamp(self, limits: &Limits) -> Self {
        // A list of objects nests three levels below its element, as annotations do, and an answer
        // has room for that at any depth that the limits allow.
        let depth = self.depth.min(limits.depth);
        let elements = Self { depth, ..self }.count().min(limits.elements).max(1);
        Self { elements, depth, text_bytes: self.text_bytes.min(limits.element_bytes), ..self }
    }

    /// The length of [`json`](Self::json), without building the tree.
    fn json_bytes(&self) -> usize {
        let mut bytes = Self { elements: 1, ..*self }.json().len();
        // Elements that are alike in these have the same length.
        let mut lengths = HashMap::new();
        let mut last_depth = 1;
        for (index, depth) in self.depths() {
            let digits = index.wrapping_add(self.id_offset).checked_ilog10();
            let length = lengths.entry((digits, depth % 2, depth == index + 1));
            bytes += *length.or_insert_with(|| json::of_tree(&self.bare(index, depth)).len());
            bytes += if depth > last_depth { r#","children":[]"#.len() } else { ",".len() };
            last_depth = depth;
        }
        bytes.saturating_add(self.filling_bytes().saturating_mul(self.count() - 1))
    }

    /// What the filling adds to one element's JSON.
    fn filling_bytes(&self) -> usize {
        let bare = || Element::new("e", Role::Group);
        json::of_tree(&self.fill(bare(), 0)).len() - json::of_tree(&bare()).len()
    }
}

fn room(limits: &Limits) -> usize {
    limits.answer_bytes.saturating_sub(ENVELOPE_BYTES)
}

/// The largest number from `low` to `high` that fits, given that `low` does.
fn largest(mut low: usize, mut high: usize, fits: impl Fn(usize) -> bool) -> usize {
    if fits(high) {
        return high;
    }
    while high - low > 1 {
        let middle = low.midpoint(high);
        if fits(middle) { low = middle } else { high = middle }
    }
    low
}
