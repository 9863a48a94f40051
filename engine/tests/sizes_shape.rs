//! Generated trees are what their shapes say.

use ambient_engine::Limits;
use ambient_engine::sizes::{Filling, Shape, Text};
use serde_json::Value;

/// Elements, depth, and the most children of an element below the root.
fn count(element: &Value) -> (usize, usize, usize) {
    let children = element["children"].as_array().map_or(&[][..], |list| list);
    let own = if element["id"] == "app" { 0 } else { children.len() };
    children.iter().map(count).fold((1, 1, own), |(n, depth, fan), child| {
        (n + child.0, depth.max(child.1 + 1), fan.max(child.2))
    })
}

#[test]
fn a_tree_has_the_count_depth_and_fan_out_asked_for() {
    for (elements, depth, fan_out) in [(500, 5, 3), (500, 30, 1), (40, 3, 38), (2, 2, 0)] {
        let shape = Shape { elements, depth, fan_out, ..Shape::default() };
        let root = serde_json::from_str(&shape.json()).unwrap();
        assert_eq!(count(&root), (elements, depth, fan_out));
    }
}

#[test]
fn a_very_deep_shape_overflows_no_stack() {
    let shape = Shape { elements: 50_000, depth: 50_000, text_bytes: 0, ..Shape::default() };
    assert_eq!(shape.json().matches("children").count(), 49_999);
}

#[test]
fn a_seed_changes_the_text_and_not_the_size() {
    for (text, filling) in Text::ALL.into_iter().flat_map(|t| Filling::ALL.map(|f| (t, f))) {
        assert_eq!(text.generate(50, 7).len(), 50);
        let shape = Shape { elements: 5, text, filling, ..Shape::default() };
        let (first, second) = (shape.json(), Shape { seed: 1, ..shape }.json());
        assert_ne!(first, second, "{shape:?}");
        assert_eq!(first.len(), second.len(), "{shape:?}");
    }
}

#[test]
fn costly_shapes_use_most_of_the_answer_and_no_more() {
    for (elements, answer_bytes) in [(100, 100_000), (100_000, 20_000)] {
        let limits = Limits { elements, answer_bytes, element_bytes: 2_000, ..Limits::default() };
        for (name, shape) in Shape::costliest(&limits) {
            let bytes = shape.json().len();
            assert!((answer_bytes * 9 / 10..answer_bytes).contains(&bytes), "{name}: {bytes}");
        }
    }
}
