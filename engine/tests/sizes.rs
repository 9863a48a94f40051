//! Size figures agree with the engine's limits, and generated trees are what their shapes say.

use std::time::Duration;

use ambient_engine::sizes::{Filling, Sampler, Shape, Sizes, Text};
use ambient_engine::{Annotations, App, Content, Element, Limits, Link, Provider, Resource, Role};
use serde_json::{Value, json};

/// The answer, its figures, and whether the publish reported nothing.
fn serve(limits: Limits, tree: &Element) -> (Value, Sizes, bool) {
    let app = App::new("org.example.sizes", "Sizes", "1");
    let provider = Provider::builder(app).limits(limits).build().unwrap();
    let clean = provider.publish(tree).is_clean();
    let (answer, sizes) = (provider.snapshot().answer(), provider.snapshot().sizes().unwrap());
    assert_eq!(sizes.answer_bytes, answer.len());
    (serde_json::from_str(&answer).unwrap(), sizes, clean)
}

fn every_kind() -> impl Iterator<Item = Shape> {
    let kinds = Text::ALL.into_iter().flat_map(|text| Filling::ALL.map(|filling| (text, filling)));
    kinds.map(|(text, filling)| Shape { elements: 5, text, filling, ..Shape::default() })
}

/// One tree for each way that an element can hold bytes.
fn assorted_trees() -> Vec<Element> {
    let text = "\"é\\\n\0\u{7f}\u{2028}😀";
    let bare = || Element::new("e", Role::Text);
    let elements = [
        bare().subrole(text).title(text).url(text).text(text).text("").text(text),
        bare().attribute(text, json!([1.5e300, -7, 0.1, null, true, {}, [], {text: text}])),
        bare().attribute("author", text).attribute("cut", "no").title(text),
        bare().content(Content::image([1, 2, 3, 4], "image/png").meta(text, text)),
        bare().content(Content::text(text).annotations(Annotations::new().priority(0.25))),
        bare().content(Link::new(text, text).size(1_234_u64).icons(vec![json!({"src": text})])),
        bare().content(Content::from(Resource::text(text, text).meta("a", 1)).meta("b", 2)),
        bare().content(Resource::blob(text, [9; 10]).mime_type("audio/wav")),
    ];
    // Long ids keep the answer above the least limit on its bytes.
    let root = || Element::application("a".repeat(128), "A").attribute("via", "plugin");
    let tree = |element| root().child(Element::new("g".repeat(128), Role::Group).child(element));
    let mut trees = Vec::from(elements.map(tree));
    trees.push(tree(bare()).attribute("zoom", 1.25));
    trees.extend(every_kind().map(|shape| shape.tree()));
    trees
}

#[test]
fn limits_at_a_trees_sizes_pass_it_whole_and_one_less_cuts_it() {
    for (number, tree) in assorted_trees().iter().enumerate() {
        let (whole, sizes, _) = serve(Limits::default(), tree);
        let Sizes { elements, depth, element_bytes, answer_bytes, .. } = sizes;
        let exact = Limits { elements, depth, element_bytes, answer_bytes, kept_ids: 0 };
        let (answer, at, clean) = serve(exact, tree);
        assert_eq!((&answer["root"], at.cut, clean), (&whole["root"], 0, true), "tree {number}");
        for less in [
            Limits { elements: elements - 1, ..exact },
            Limits { depth: depth - 1, ..exact },
            Limits { element_bytes: element_bytes - 1, ..exact },
            Limits { answer_bytes: answer_bytes - 1, ..exact },
        ] {
            let (_, past, clean) = serve(less, tree);
            assert!(past.cut > 0 && !clean && is_inside(past, less), "tree {number}: {less:?}");
        }
    }
}

fn is_inside(sizes: Sizes, limits: Limits) -> bool {
    sizes.elements <= limits.elements
        && sizes.depth <= limits.depth
        && sizes.element_bytes <= limits.element_bytes
        && sizes.answer_bytes <= limits.answer_bytes
}

#[test]
fn a_tree_at_each_recommended_bound_is_whole_and_one_past_it_is_cut_and_marked() {
    let limits = Limits::recommended();
    let small = Shape { text_bytes: 0, ..Shape::default() };
    let large = Shape { text_bytes: usize::MAX, ..Shape::default() }.fit(&limits);
    let spare = limits.answer_bytes - serve(limits, &large.tree()).1.answer_bytes;
    let trees = |past: usize| {
        [
            Shape { elements: limits.elements + past, ..small }.tree(),
            Shape { depth: limits.depth + past, ..small }.tree(),
            Shape { elements: 2, text_bytes: limits.element_bytes + past, ..small }.tree(),
            large.tree().title("S".repeat(1 + spare + past)),
        ]
    };
    let bounded = |s: Sizes| [s.elements, s.depth, s.element_bytes, s.answer_bytes];
    let bounds = [limits.elements, limits.depth, limits.element_bytes, limits.answer_bytes];
    for (which, (at, past)) in trees(0).iter().zip(&trees(1)).enumerate() {
        let (_, sizes, clean) = serve(limits, at);
        assert_eq!((bounded(sizes)[which], sizes.cut, clean), (bounds[which], 0, true));
        let (_, sizes, clean) = serve(limits, past);
        assert!(sizes.cut > 0 && !clean && is_inside(sizes, limits), "{which}: {sizes:?}");
    }
}

#[test]
fn one_kept_id_past_the_recommended_bound_drops_only_the_oldest() {
    let app = App::new("org.example.sizes", "Sizes", "1");
    let provider = Provider::builder(app).limits(Limits::recommended()).build().unwrap();
    let keep = |number: usize| {
        let id = format!("sel-{number}");
        provider.edit(|tree| {
            tree.append("app", Element::new(&id, Role::Text));
            tree.place(&id, [ambient_engine::Rect::new(0.0, 0.0, 9.0, 9.0)]);
            tree.keep(&id);
        });
        provider.edit(|tree| tree.remove(&id));
    };
    let state = |id| provider.snapshot().locate(id).map(|location| location.state);
    (0..Limits::recommended().kept_ids).for_each(keep);
    assert_eq!(state("sel-0"), Some(ambient_engine::Presence::Visible));
    keep(usize::MAX);
    assert_eq!(state("sel-0"), Some(ambient_engine::Presence::Gone));
    assert_eq!(state("sel-1"), Some(ambient_engine::Presence::Visible));
}

#[test]
fn how_an_answer_is_spelt_changes_no_figure() {
    let compact = r#"{"root":{"id":"a","title":"é/","attributes":{"k":["é",1]}}}"#;
    let loose = "{ \"root\": {\r\n \"id\": \"a\", \"title\": \"\\u00e9\\/\",\n\
        \"attributes\": { \"k\": [ \"\\u00e9\", 1 ] } } }";
    let sizes = Sizes::of_answer(compact).unwrap();
    assert_eq!((sizes.element_bytes, sizes.answer_bytes), (3 + 14, compact.len()));
    assert_eq!(Sizes::of_answer(loose).unwrap(), sizes);
}

#[test]
fn a_sampler_says_how_long_ids_lived_and_how_fast_answers_came() {
    let mut sampler = Sampler::new();
    let mut sample = |at_ms, ids: &[&str]| {
        let children: Vec<_> = ids.iter().map(|id| json!({"id": id})).collect();
        let answer = json!({"root": {"id": "app", "children": children}}).to_string();
        assert!(sampler.sample(r#"{"root":7}"#, Duration::ZERO).is_err());
        let sample = sampler.sample(&answer, Duration::from_millis(at_ms)).unwrap();
        (sample.ids_arrived, sample.ids_left, sample.lifetimes_ms, sample.answers_per_s)
    };
    assert_eq!(sample(0, &["old"]), (0, 0, vec![], 1));
    assert_eq!(sample(300, &["old", "a", "b"]), (2, 0, vec![], 2));
    assert_eq!(sample(600, &["old", "a", "b", "c"]), (1, 0, vec![], 3));
    assert_eq!(sample(1_500, &[]), (0, 4, vec![(900, 1), (1_200, 2)], 2));
}

#[test]
fn a_shapes_json_is_what_the_engine_serves_for_its_tree() {
    for shape in every_kind() {
        let shape = Shape { flicker: true, selected: true, depth: 3, fan_out: 2, ..shape };
        let (answer, sizes, clean) = serve(Limits::default(), &shape.tree());
        assert_eq!(answer["root"], serde_json::from_str::<Value>(&shape.json()).unwrap());
        assert!(clean && (48..=64).contains(&sizes.element_bytes), "{shape:?}: {sizes:?}");
    }
}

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
    let sizes = Sizes::of_answer(&format!(r#"{{"root":{}}}"#, shape.json())).unwrap();
    assert_eq!((sizes.elements, sizes.depth), (50_000, 50_000));
}

#[test]
fn a_seed_changes_the_text_and_not_the_size() {
    for shape in every_kind() {
        assert_eq!(shape.text.generate(50, 7).len(), 50);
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
            let (_, sizes, clean) = serve(limits, &shape.successor().tree());
            assert!(clean && sizes.answer_bytes > answer_bytes * 9 / 10, "{name}: {sizes:?}");
        }
    }
}
