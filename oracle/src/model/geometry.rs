//! The model's placements, frames and `locate`.

use serde_json::{Value, json};

use super::{Model, Problems};
use crate::json::items;

/// `x`, `y`, `w` and `h`.
type Rect = [f64; 4];

pub(super) struct Placement {
    rects: Vec<Rect>,
    frame: Option<String>,
    /// `window`, `avoid` and `edge`, as they are answered.
    hints: Value,
}

pub(super) struct Frame {
    origin: [f64; 2],
    clip: Option<Rect>,
}

fn rect(given: &Value) -> Option<Rect> {
    let [x, y, w, h] = ["x", "y", "w", "h"].map(|name| given[name].as_f64());
    Some([x?, y?, w.filter(|w| *w >= 0.0)?, h.filter(|h| *h >= 0.0)?])
}

fn rect_json([x, y, w, h]: Rect) -> Value {
    // A whole number is written as one.
    let number = |n: f64| if n.fract() == 0.0 { json!(n as i64) } else { json!(n) };
    json!({"x": number(x), "y": number(y), "w": number(w), "h": number(h)})
}

impl Frame {
    fn show(&self, mut rect: Rect) -> Option<Rect> {
        for axis in 0..2 {
            rect[axis] += self.origin[axis];
            let Some(clip) = self.clip else { continue };
            let from = rect[axis].max(clip[axis]);
            let to = (rect[axis] + rect[axis + 2]).min(clip[axis] + clip[axis + 2]);
            let is_caret = rect[axis + 2] == 0.0;
            if to < from || (to == from && !is_caret) {
                return None;
            }
            (rect[axis], rect[axis + 2]) = (from, to - from);
        }
        Some(rect)
    }
}

impl Model {
    pub(super) fn place(&mut self, id: &str, step: &Value, problems: &mut Problems) {
        let given = items(&step["rects"]);
        let rects: Vec<_> = given.iter().filter_map(rect).collect();
        let mut malformed = rects.len() < given.len();
        let mut hints = json!({});
        let edges = ["left", "right", "top", "bottom"];
        for (name, hint) in [
            ("window", step["window"].as_i64().map(Value::from)),
            ("avoid", rect(&step["avoid"]).map(rect_json)),
            ("edge", step["edge"].as_str().filter(|edge| edges.contains(edge)).map(Value::from)),
        ] {
            match hint {
                Some(hint) => hints[name] = hint,
                None => malformed |= !step[name].is_null(),
            }
        }
        if malformed {
            problems.require_at("invalid-field", id);
        }
        let frame = step["frame"].as_str().map(str::to_owned);
        self.placements.insert(id.to_owned(), Placement { rects, frame, hints });
    }

    pub(super) fn set_frame(&mut self, name: &str, step: &Value) {
        if ["x", "y", "clip"].iter().all(|field| step[field].is_null()) {
            self.frames.remove(name);
        } else {
            let origin = ["x", "y"].map(|axis| step[axis].as_f64().unwrap_or(0.0));
            self.frames.insert(name.to_owned(), Frame { origin, clip: rect(&step["clip"]) });
        }
    }

    /// The `locate` answer, or `null` for the unknown-resource error.
    pub(crate) fn locate(&self, id: &str) -> Value {
        let bare = |state: &str| json!({"id": id, "state": state});
        if self.is_withheld() {
            return Value::Null;
        }
        if !self.is_locatable(id) {
            return if self.issued.contains(id) { bare("gone") } else { Value::Null };
        }
        if !self.is_visible(id) {
            return bare("offscreen");
        }
        let Some(placement) = self.placements.get(id) else { return Value::Null };
        let shown = placement.rects.iter().filter_map(|&rect| match &placement.frame {
            Some(name) => self.frames.get(name)?.show(rect),
            None => Some(rect),
        });
        let rects: Vec<_> = shown.map(rect_json).collect();
        if rects.is_empty() {
            return bare("offscreen");
        }
        let mut location = placement.hints.clone();
        location["id"] = id.into();
        location["state"] = "visible".into();
        location["rects"] = rects.into();
        location
    }

    fn is_visible(&self, id: &str) -> bool {
        match &self.root.path(id)[..] {
            [] => self.last_parent.get(id).is_none_or(|parent| self.is_visible(parent)),
            path => path.iter().rev().find_map(|node| node.flag()).unwrap_or(true),
        }
    }
}
