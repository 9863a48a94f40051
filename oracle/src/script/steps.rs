//! Random batches of steps.

use serde_json::{Value, json};

use super::Script;
use crate::json::items;
use crate::model::Model;

const FRAMES: [&str; 2] = ["editor", "pane"];

impl Script<'_> {
    /// The steps of one snapshot.
    pub(crate) fn batch(&mut self, model: &Model) -> Vec<Value> {
        if model.root.children.is_empty() && !self.dice.one_in(4) {
            return vec![self.publish_new(model)];
        }
        if self.large && self.dice.one_in(16) {
            return self.burst(model);
        }
        // Steps on one element in one batch are where the order of steps matters.
        let mut id = self.known_id(model);
        let steps = (0..self.dice.pick(&[1, 1, 1, 2, 2, 3, 6])).map(|_| {
            if self.dice.one_in(2) {
                id = self.known_id(model);
            }
            self.step(id.clone(), model)
        });
        steps.collect()
    }

    /// Up to hundreds of inserts and removals near one place in a list, which is what makes an
    /// index of positions split and merge.
    fn burst(&mut self, model: &Model) -> Vec<Value> {
        let (parent, near, stride) = (self.parent(model), self.index(), self.dice.below(4));
        let old = model.root.path(&parent).pop().map_or(&[][..], |node| &node.children);
        let mut old = old.iter().skip(near.min(old.len() / 2));
        let removals_in_four = self.dice.below(5);
        let steps = (0..=self.dice.below(300)).map(|nth| {
            if nth % 4 < removals_in_four
                && let Some(child) = old.next()
            {
                return json!({"op": "remove", "id": child.id});
            }
            let element = json!({"id": self.mint(), "role": "Row"});
            json!({"op": "set", "parent": parent, "index": near + nth * stride, "element": element})
        });
        steps.collect()
    }

    fn step(&mut self, id: String, model: &Model) -> Value {
        match self.dice.below(32) {
            0..=2 => json!({"op": "text", "id": id, "text": self.text()}),
            3..=6 => {
                let id = self.new_id(model);
                let element = self.tree(id, 1, model);
                self.set_under(element, model)
            }
            7 if self.dice.one_in(2) => {
                let parent = self.parent(model);
                let mut element = self.leaf(parent);
                element["visible"] = self.dice.one_in(2).into();
                json!({"op": "set", "element": element})
            }
            7 => json!({"op": "set", "element": self.tree(id, 2, model)}),
            8 | 9 => {
                let element = self.leaf(id);
                self.set_under(element, model)
            }
            10 | 11 => json!({"op": "set", "element": self.altered(&id, model)}),
            12 if self.typed => {
                let (parent, index) = (self.parent(model), self.index());
                json!({"op": "move", "id": id, "parent": parent, "index": index})
            }
            12 => json!({"op": "set", "element": self.leaf(id), "index": self.index()}),
            13..=15 => json!({"op": "remove", "id": id}),
            16 | 17 => json!({"op": "focus", "id": (!self.dice.one_in(8)).then_some(id)}),
            18 => json!({"op": "hover", "id": (!self.dice.one_in(4)).then_some(id)}),
            19 => {
                let mut step = self.display();
                step["op"] = "display".into();
                step
            }
            20 => json!({"op": "sensitive", "value": self.mark()}),
            21..=23 => self.place(id),
            24 => self.frame(),
            25..=27 => json!({"op": "keep", "id": id}),
            28 => json!({"op": "release", "id": id}),
            29 | 30 => {
                let root = self.altered(&model.root.id, model);
                self.publish(root)
            }
            _ if self.typed || self.dice.one_in(2) => self.publish_new(model),
            _ => self.dice.pick(&[json!({"op": "nope"}), json!({"op": "remove"}), json!(7)]),
        }
    }

    fn publish_new(&mut self, model: &Model) -> Value {
        let id = if self.dice.one_in(8) { self.new_id(model) } else { "app".to_owned() };
        let mut root = self.tree(id, 3, model);
        if !self.dice.one_in(8) {
            root["role"] = "Application".into();
        }
        if self.large && self.dice.one_in(2) {
            root["children"] = [items(&root["children"]), &self.rows()].concat().into();
        }
        self.publish(root)
    }

    fn publish(&mut self, root: Value) -> Value {
        let mut step = json!({"op": "publish"});
        step["root"] = root;
        if self.dice.one_in(3) {
            step["display"] = self.display();
        }
        if self.dice.one_in(6) {
            step["sensitive"] = self.mark();
        }
        step
    }

    /// The subtree at `id` as it stands, or nearly: what an app that sends everything would send.
    fn altered(&mut self, id: &str, model: &Model) -> Value {
        let Some(node) = model.root.path(id).pop() else { return self.leaf(id.to_owned()) };
        let mut tree = model.as_given(node);
        for _ in 0..self.dice.below(3) {
            let mut element = &mut tree;
            while !items(&element["children"]).is_empty() && !self.dice.one_in(3) {
                let index = self.dice.below(items(&element["children"]).len());
                element = &mut element["children"][index];
            }
            let mut children = items(&element["children"]).to_vec();
            let [first, second] = [(); 2].map(|()| self.dice.below(children.len()));
            match self.dice.below(7) {
                0 => {
                    let id = self.new_id(model);
                    children.insert(first, self.leaf(id));
                }
                1 if !children.is_empty() => drop(children.remove(first)),
                2 if !children.is_empty() => children.swap(first, second),
                3 => children.rotate_left(first),
                _ => {
                    self.change(element);
                    continue;
                }
            }
            element["children"] = children.into();
        }
        tree
    }

    fn set_under(&mut self, element: Value, model: &Model) -> Value {
        let mut step = json!({"op": "set", "parent": self.parent(model)});
        step["element"] = element;
        if self.dice.one_in(2) {
            step["index"] = self.index().into();
        }
        step
    }

    /// Half of the time some element's parent, which favours those that have many children.
    fn parent(&mut self, model: &Model) -> String {
        let id = self.known_id(model);
        let parent = model.root.parent_of(&id).filter(|_| self.dice.one_in(2));
        parent.map_or(id, |parent| parent.id.clone())
    }

    fn index(&mut self) -> usize {
        let bound = self.dice.pick(&[4, 4, if self.large { 420 } else { 12 }]);
        self.dice.below(bound)
    }

    fn display(&mut self) -> Value {
        let mut display = json!({});
        for name in ["title", "detail"] {
            if !self.dice.one_in(4) {
                display[name] = self.text().into();
            }
        }
        display
    }

    fn mark(&mut self) -> Value {
        match self.dice.below(4) {
            0 => true.into(),
            1 if !self.typed => self.dice.pick(&[json!(null), json!(0), json!("false"), json!([])]),
            _ => false.into(),
        }
    }

    /// On a coarse grid, so that edges often meet and every sum is exact.
    fn rect(&mut self, sizes: &[f64]) -> Value {
        let [x, y] = [(); 2].map(|()| self.dice.pick(&[0.0, 10.0, 20.0, -10.0, 12.5]));
        json!({"x": x, "y": y, "w": self.dice.pick(sizes), "h": self.dice.pick(sizes)})
    }

    fn place(&mut self, id: String) -> Value {
        let sizes = [10.0, 10.0, 20.0, 20.0, 2.5, 0.0, 0.0, -1.0];
        let rects: Vec<_> = (0..self.dice.pick(&[1, 1, 2, 0])).map(|_| self.rect(&sizes)).collect();
        let mut step = json!({"op": "place", "id": id, "rects": rects});
        if self.dice.one_in(2) {
            step["frame"] = self.dice.pick(&FRAMES).into();
        }
        match self.dice.below(6) {
            3 => step["window"] = self.dice.below(9).into(),
            4 => step["avoid"] = self.rect(&sizes),
            5 => step["edge"] = self.dice.pick(&["left", "right", "top", "bottom"]).into(),
            _ => {}
        }
        step
    }

    fn frame(&mut self) -> Value {
        let mut step = json!({"op": "frame", "frame": self.dice.pick(&FRAMES)});
        for axis in ["x", "y"] {
            if self.dice.one_in(2) {
                step[axis] = self.dice.pick(&[0.0, 10.0, -10.0]).into();
            }
        }
        if self.dice.one_in(2) {
            step["clip"] = self.rect(&[30.0, 20.0, 10.0, 0.0]);
        }
        step
    }
}
