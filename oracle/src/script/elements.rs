//! Random ids, texts and elements, some of them malformed.

use serde_json::{Value, json};

use super::Script;
use crate::model::Model;
use crate::model::repair::ROLES;

/// Few enough that ids collide, leave and return.
const NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "app"];
const WORDS: [&str; 10] = [
    "rice",
    "limes",
    "",
    "thirty years or more",
    "\"quoted\" \\ back",
    "two\nlines\r\n",
    "é😀é😀",
    "\0\u{1f}\u{7f}\u{2028}",
    "</script>",
    " ",
];

impl Script<'_> {
    /// An id that is in the tree.
    pub(super) fn present_id(&mut self, model: &Model) -> String {
        self.dice.pick(&model.root.all()).id.clone()
    }

    /// An id for a step to name: most often one that is in the tree.
    pub(crate) fn known_id(&mut self, model: &Model) -> String {
        let notable = model.notable_ids();
        match self.dice.below(10) {
            0..=4 => self.present_id(model),
            5..=7 if !notable.is_empty() => self.dice.pick(&notable).clone(),
            8 => format!("n{}", self.dice.below(self.minted + 1)),
            _ => self.dice.pick(&NAMES).to_owned(),
        }
    }

    /// An id for a new element: most often one that is not in the tree.
    pub(super) fn new_id(&mut self, model: &Model) -> String {
        match self.dice.below(24) {
            0..=9 => self.dice.pick(&NAMES[..7]).to_owned(),
            10..=18 => self.mint(),
            19..=21 => self.known_id(model),
            22 => "L".repeat(self.dice.pick(&[128, 129, 22, 23, 24])),
            _ => self.dice.pick(&["", "a b", "é", "a/b"]).to_owned(),
        }
    }

    pub(super) fn mint(&mut self) -> String {
        self.minted += 1;
        format!("n{}", self.minted)
    }

    pub(super) fn text(&mut self) -> String {
        let word = self.dice.pick(&WORDS);
        match self.dice.below(8) {
            6 => word.repeat(self.dice.below(12)),
            7 if self.large => word.repeat(self.dice.below(700)),
            _ => word.to_owned(),
        }
    }

    /// An element with up to `depth` levels under it.
    pub(super) fn tree(&mut self, id: String, depth: usize, model: &Model) -> Value {
        let mut element = self.leaf(id);
        match self.dice.below(12) {
            _ if depth == 0 => {}
            0..=2 => {}
            10 if self.large => element["children"] = self.rows().into(),
            11 if self.dice.one_in(4) => element["children"] = json!([self.chain()]),
            _ => {
                let children = (0..self.dice.below(4)).map(|_| {
                    let id = self.new_id(model);
                    self.tree(id, depth - 1, model)
                });
                element["children"] = children.collect();
            }
        }
        element
    }

    /// Up to hundreds of siblings, for a few bytes of input.
    pub(super) fn rows(&mut self) -> Vec<Value> {
        let text = self.dice.pick(&WORDS).repeat(self.dice.below(8));
        let (cells, selected_every) = (self.dice.below(3), self.dice.pick(&[1000, 50, 7]));
        // Whether a flag is sent depends on ancestors, which may be far away in the answer.
        let flag = self.dice.pick(&[Some(true), Some(false), None]);
        let rows = (1..self.dice.below(400 / (1 + cells))).map(|row| {
            let cells: Vec<_> =
                (0..cells).map(|_| json!({"id": self.mint(), "role": "Cell"})).collect();
            json!({
                "id": self.mint(),
                "role": "Row",
                "content": [{"type": "text", "text": text}],
                "selected": row % selected_every == 0,
                "visible": flag.filter(|_| row % 9 == 0),
                "children": cells,
            })
        });
        rows.collect()
    }

    /// Nested elements, which may pass the default depth limit.
    fn chain(&mut self) -> Value {
        let innermost = self.mint();
        let mut chain = self.leaf(innermost);
        for _ in 0..self.dice.below(if self.large { 64 } else { 8 }) {
            let mut outer = json!({"id": self.mint(), "role": "Group"});
            outer["children"] = Value::Array(vec![chain]);
            chain = outer;
        }
        chain
    }

    pub(super) fn leaf(&mut self, id: String) -> Value {
        let mut element = json!({"id": id, "role": self.dice.pick(&ROLES)});
        for _ in 0..self.dice.below(4) {
            self.change(&mut element);
        }
        element
    }

    /// Sets one of an element's own fields.
    pub(super) fn change(&mut self, element: &mut Value) {
        let (name, value) = match self.dice.below(17) {
            0 | 1 => ("title", self.text().into()),
            2 => ("subrole", self.text().into()),
            3 => ("url", self.text().into()),
            4 | 5 => ("content", json!([{"type": "text", "text": self.text()}])),
            6 => ("content", (0..self.dice.below(4)).map(|_| self.block()).collect()),
            7 => ("attributes", (0..self.dice.below(4)).map(|_| self.attribute()).collect()),
            8 | 9 => ("selected", (!self.dice.one_in(4)).into()),
            10 | 11 => ("focused", (!self.dice.one_in(4)).into()),
            12 => ("hovered", (!self.dice.one_in(4)).into()),
            13 | 14 => ("visible", self.dice.one_in(3).into()),
            15 => ("role", self.dice.pick(&["Group", "Text", "Application"]).into()),
            _ if self.typed => return,
            _ => self.oddity(),
        };
        element[name] = value;
    }

    /// A field that only JSON can give: malformed, or in an unusual form that is normal.
    fn oddity(&mut self) -> (&'static str, Value) {
        let names =
            ["title", "url", "subrole", "role", "selected", "focused", "hovered", "visible"];
        let lists = ["content", "attributes", "children"];
        match self.dice.below(6) {
            0 => (self.dice.pick(&names), self.dice.pick(&[json!(null), json!(7), json!([1])])),
            1 => (self.dice.pick(&lists), self.dice.pick(&[json!(null), json!([]), json!({})])),
            2 => (self.dice.pick(&lists[..2]), self.dice.pick(&[json!(7), json!("x")])),
            3 => ("role", self.dice.pick(&["Button", "text", ""]).into()),
            4 => ("id", self.dice.pick(&[json!(null), json!(true)])),
            _ => ("unknown", json!({"id": "a"})),
        }
    }

    fn attribute(&mut self) -> (String, Value) {
        let (name, value) = match self.dice.below(10) {
            0 | 1 => (self.dice.pick(&["line", "a", "zone", "q\"\n"]), self.text().into()),
            2 => ("line", self.dice.below(200).into()),
            3 => ("deep", json!({"z": [1, -2, 0.5, null], "a": {}})),
            4 => ("author", self.dice.pick(&[json!("me"), json!(7)])),
            5 => ("related", self.dice.pick(&[json!([{"rel": "in", "id": "a"}]), json!(["a"])])),
            6 => ("via", self.dice.pick(&["plugin", "Two Words"]).into()),
            7 => ("cut", true.into()),
            _ => ("modified", self.dice.one_in(2).into()),
        };
        (name.to_owned(), value)
    }

    fn block(&mut self) -> Value {
        let data = "AAAA".repeat(1 + self.dice.below(8));
        let mut block = match self.dice.below(9) {
            0..=2 => json!({"type": "text", "text": self.text()}),
            3 => {
                json!({"type": self.dice.pick(&["image", "audio"]), "data": data, "mimeType": "a/b"})
            }
            4 => json!({"type": "resource_link", "uri": "file:///a", "name": "a", "size": 12}),
            5 => json!({
                "type": "resource_link", "uri": "a:b", "name": "b", "title": "B",
                "icons": self.dice.pick(&[json!([{"src": "a:c", "sizes": ["any"]}]), json!([{}])]),
            }),
            6 => json!({"type": "resource", "resource": {"uri": "a:b", "text": self.text()}}),
            7 => {
                json!({"type": "resource", "resource": {"uri": "a:b", "blob": data, "mimeType": "a/b"}})
            }
            _ => {
                return self.dice.pick(&[
                    json!({"type": "text"}),
                    json!({"type": "video", "text": "x"}),
                    json!({"type": "image", "data": "not base64!", "mimeType": "a/b"}),
                    json!({"type": "resource", "resource": {"uri": "a:b"}}),
                    json!(7),
                ]);
            }
        };
        match self.dice.below(10) {
            5 => block["annotations"] = json!({"audience": ["user"], "priority": 0.5}),
            6 => block["_meta"] = json!({"z": self.text(), "a": 1}),
            7 => block["annotations"] = self.dice.pick(&[json!({"priority": 2}), json!("x")]),
            8 => block["_meta"] = self.dice.pick(&[json!(null), json!(7)]),
            _ => {}
        }
        block
    }
}
