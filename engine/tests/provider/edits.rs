use std::panic::{AssertUnwindSafe, catch_unwind};

use ambient_engine::{Edit, Element, Provider, Publication, Rect, Role};
use serde_json::json;

use crate::support::*;

fn two_panes() -> Provider {
    let provider = provider();
    let tree = root([
        group("left", [group("doc", [text("sel", "rice").focused().hovered()])]),
        group("right", []),
    ]);
    provider.publish(Publication::new(tree).display("doc"));
    provider
}

#[test]
fn set_text_replaces_only_the_content() {
    let provider = provider();
    provider.publish(root([text("a", "one")
        .text("two")
        .title("t")
        .attribute("k", "\"")
        .selected()]));
    provider.edit(|tree| tree.set_text("a", "three"));
    let expected = json!({
        "id": "a", "role": "Text", "title": "t", "selected": true,
        "content": [{ "type": "text", "text": "three" }], "attributes": { "k": "\"" },
    });
    assert_eq!(first_child(&provider), expected);
}

#[test]
fn set_replaces_children_only_if_they_are_given() {
    let provider = two_panes();
    provider.edit(|tree| tree.set(Element::new("doc", Role::Document).focused()));
    assert_eq!(outline(&provider), "app(left>(doc>(sel>^)) right)");
    provider.edit(|tree| tree.set(Element::new("doc", Role::Document).children([])));
    assert_eq!(outline(&provider), "app(left>(doc>) right)");
}

#[test]
fn a_document_moves_between_panes_with_its_steps_in_either_order() {
    let empty: fn(&mut Edit) = |tree| tree.set(group("left", []));
    let fill: fn(&mut Edit) =
        |tree| tree.set(group("right", [group("doc", [text("sel", "rice")])]));
    for steps in [[empty, fill], [fill, empty]] {
        let provider = two_panes();
        assert!(provider.edit(|tree| steps.iter().for_each(|step| step(tree))).is_clean());
        assert_eq!(outline(&provider), "app(left right>(doc>(sel>^)))");
        assert_eq!(answer(&provider)["display"]["title"], "doc");
    }
}

#[test]
fn an_index_is_the_final_position_among_few_siblings_or_many() {
    for count in [3, 1_000] {
        let provider = provider();
        let mut expected: Vec<_> = (0..count).map(|n| format!("n{n}")).collect();
        provider.publish(root(expected.iter().map(|id| group(id, []))));
        for (from, to) in [(0, count - 1), (count - 1, 1), (1, count / 2), (2, usize::MAX), (2, 0)]
        {
            let id = expected.remove(from);
            provider.edit(|tree| tree.move_to(&id, "app", to));
            expected.insert(to.min(count - 1), id);
            assert_eq!(outline(&provider), format!("app({})", expected.join(" ")));
        }
    }
}

#[test]
fn an_index_is_final_though_the_element_takes_a_sibling_as_its_child() {
    let provider = provider();
    provider.publish(root(["a", "b", "c"].map(|id| group(id, []))));
    provider.edit(|tree| tree.insert("app", 2, group("w", [group("b", [])])));
    assert_eq!(outline(&provider), "app(a c w(b))");
}

#[test]
fn a_step_that_cannot_apply_is_skipped_and_the_others_apply() {
    let provider = two_panes();
    let report = provider.edit(|tree| {
        tree.focus("absent");
        tree.move_to("left", "sel", 0);
        tree.set(group("sel", [group("left", [])]));
        tree.remove("app");
        tree.append("right", group("new", []));
    });
    assert_eq!(codes(&report), ["unknown-id absent", "cycle left", "cycle sel", "root app"]);
    assert_eq!(outline(&provider), "app(left>(doc>(sel>^)) right(new))");
}

#[test]
fn removal_moves_focus_up_and_clears_hover_and_display() {
    let provider = two_panes();
    provider.edit(|tree| tree.remove("doc"));
    assert_eq!(outline(&provider), "app(left> right)");
    assert_eq!(answer(&provider).get("display"), None);
    provider.edit(|tree| {
        tree.display("left");
        tree.remove("right");
    });
    assert_eq!(answer(&provider)["display"]["title"], "left");
}

#[test]
fn what_leaves_the_answer_as_it_was_is_no_change() {
    let provider = provider();
    let tree = root([text("a", "x").attribute("k", json!({ "b": 1, "a": 2 })), group("b", [])]);
    provider.publish(&tree);
    let revision = provider.snapshot().revision();
    provider.publish(&tree);
    provider.edit(|tree| {
        tree.hover("a");
        tree.place("a", [Rect::new(0.0, 0.0, 1.0, 1.0)]);
        tree.set_text("a", "y");
        tree.set_text("a", "x");
        tree.remove("b");
        tree.append("app", group("b", []).visible(true));
        tree.focus("app");
    });
    assert_eq!(provider.snapshot().revision(), revision);
    provider.edit(|tree| tree.focus("a"));
    assert_eq!(provider.snapshot().revision(), revision + 1);
}

#[test]
fn a_far_flag_follows_its_ancestors_visibility_from_one_read_to_the_next() {
    let provider = provider();
    let lines = (0..2_000).map(|n| text(&format!("l{n}"), "a line"));
    let inside = lines.chain([group("last", []).visible(false)]);
    provider.publish(root([group("tab", inside)]));
    let host = Direct::new(&provider);
    for (is_visible, end) in [(true, " last-))"), (false, " last))"), (true, " last-))")] {
        provider.edit(|tree| tree.set(Element::new("tab", Role::Group).visible(is_visible)));
        assert!(outline_of(&host.current()["root"]).ends_with(end));
    }
}

#[test]
fn a_closure_that_panics_publishes_nothing() {
    let provider = two_panes();
    let before = provider.snapshot().answer();
    let edit = |tree: &mut Edit| {
        tree.remove("left");
        panic!("the app's own fault");
    };
    assert!(catch_unwind(AssertUnwindSafe(|| provider.edit(edit))).is_err());
    assert!(provider.edit(|_| {}).is_clean());
    assert_eq!(provider.snapshot().answer(), before);
}

#[test]
fn a_closure_may_call_the_provider() {
    let provider = provider();
    provider.edit(|tree| {
        tree.append("inner", group("outer", []));
        provider.edit(|tree| tree.append("app", group("inner", [])));
        assert_eq!(provider.snapshot().len(), 2);
    });
    assert_eq!(outline(&provider), "app(inner(outer))");
}

#[test]
fn a_very_deep_tree_overflows_no_stack() {
    let run = || {
        let chain = (0..50_000)
            .fold(text("leaf", "x").focused(), |inner, n| group(&format!("n{n}"), [inner]));
        let provider = provider();
        provider.publish(root([chain.clone()]));
        assert_eq!(provider.snapshot().len(), 50_002);
        assert_eq!(provider.snapshot().answer().matches("focused").count(), 59);
        assert!(provider.edit(|tree| tree.remove("n49999")).is_clean());
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn minted_ids_are_valid_and_distinct() {
    let provider = provider();
    let ids = ["sel", "sel", "", "a b/é", &"x".repeat(500)].map(|prefix| provider.mint_id(prefix));
    assert!(provider.publish(root(ids.iter().map(|id| group(id, [])))).is_clean());
}
