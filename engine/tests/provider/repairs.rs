use ambient_engine::{Caption, Element, Publication, Role};
use serde_json::json;

use crate::support::*;

#[test]
fn a_new_provider_serves_a_bare_root() {
    let mut answer = answer(&provider());
    assert_eq!(answer["instance"].take().as_str().unwrap().len(), 32);
    let root = json!({ "id": "app", "role": "Application", "title": "Editor" });
    assert_eq!(answer, json!({ "protocol": "0.2.4", "instance": null, "root": root }));
}

#[test]
fn the_later_of_two_equal_ids_is_left_out_with_its_children() {
    let provider = provider();
    let report =
        provider.publish(root([group("a", []), group("a", [group("b", [])]), group("app", [])]));
    assert_eq!(outline(&provider), "app(a)");
    assert_eq!(codes(&report), ["duplicate-id a", "duplicate-id app"]);
}

#[test]
fn a_malformed_id_is_reported_under_its_parent() {
    let (provider, longest) = (provider(), "x".repeat(128));
    let children = ["", "my secret", &"x".repeat(129), &longest].map(|id| group(id, []));
    let report = provider.publish(Element::application("no good", "").child(group("a", children)));
    assert_eq!(outline(&provider), format!("app(a({longest}))"));
    assert_eq!(codes(&report), ["invalid-id app", "invalid-id a", "invalid-id a", "invalid-id a"]);
    assert_eq!(codes(&provider.edit(|tree| tree.remove("my secret"))), ["invalid-id app"]);
}

#[test]
fn only_the_root_is_an_application() {
    let provider = provider();
    let report =
        provider.publish(Element::new("top", Role::Window).child(Element::application("a", "")));
    assert_eq!(answer(&provider)["root"]["role"], "Application");
    assert_eq!(first_child(&provider)["role"], "Group");
    assert_eq!(codes(&report), ["role top", "role a"]);
}

#[test]
fn the_innermost_mark_of_the_first_branch_wins() {
    let provider = provider();
    let marked = |id: &str, children: Vec<Element>| group(id, children).focused().hovered();
    let report = provider.publish(root([
        group("a", [marked("b", vec![marked("c", vec![]), marked("d", vec![])])]),
        marked("e", vec![]),
    ]));
    assert_eq!(outline(&provider), "app(a>(b>(c>^ d)) e)");
    assert_eq!(codes(&report), ["focus d", "hover d", "focus e", "hover e"]);
}

#[test]
fn visible_is_sent_only_where_it_differs_from_the_parents() {
    let provider = provider();
    let inside = [group("c", []).visible(false), group("d", [group("e", []).visible(true)])];
    provider.publish(root([group("a", []).visible(true), group("b", inside).visible(false)]));
    assert_eq!(outline(&provider), "app(a b-(c d(e+)))");
}

#[test]
fn malformed_reserved_attributes_are_left_out() {
    let provider = provider();
    let element = group("a", [])
        .attribute("author", 7)
        .attribute("related", json!([1]))
        .attribute("via", "x");
    let report =
        provider.publish(root([element.attribute("row", 3)]).attribute("via", "browser-extension"));
    assert_eq!(first_child(&provider)["attributes"], json!({ "row": 3 }));
    assert_eq!(answer(&provider)["root"]["attributes"], json!({ "via": "browser-extension" }));
    assert_eq!(codes(&report), ["invalid-field a"; 3]);
}

#[test]
fn display_is_one_line_of_eighty_code_points() {
    let (provider, root) = (provider(), root([]));
    provider.publish(
        Publication::new(&root).display(Caption::new("a\r\nb\u{2028}c").detail("é".repeat(81))),
    );
    assert_eq!(answer(&provider)["display"], json!({ "title": "a b c", "detail": "é".repeat(80) }));
    provider.edit(|tree| tree.display(Caption::new("").detail("no title")));
    assert_eq!(answer(&provider).get("display"), None);
}

#[test]
fn only_false_clears_sensitive() {
    let provider = provider();
    provider.publish(Publication::new(root([])).sensitive(true));
    provider.publish(root([group("a", [])]));
    assert_eq!(answer(&provider)["sensitive"], true);
    provider.publish(Publication::new(root([])).sensitive(false));
    assert_eq!(answer(&provider).get("sensitive"), None);
}

#[test]
fn a_pinned_provider_withholds_a_sensitive_tree_and_sends_no_display() {
    let provider = builder().pinned(true).build().unwrap();
    let host = Direct::new(&provider);
    let tree = root([text("a", "secret").visible(false)]).title("secret");
    provider.publish(Publication::new(&tree).display("secret"));
    assert_eq!(host.current().as_object().unwrap().len(), 3);
    assert_eq!(codes(&provider.edit(|tree| tree.sensitive(true))), ["sensitive app"]);

    let withheld = host.current();
    assert_eq!(withheld["root"], json!({ "id": "app", "role": "Application", "title": "Editor" }));
    assert_eq!((&withheld["protocol"], withheld.get("sensitive")), (&json!("0.2.0"), None));
    assert_eq!(host.locate("a")["error"]["code"], -32602);
    provider.edit(|tree| tree.sensitive(false));
    assert_eq!(outline_of(&host.current()["root"]), "app(a-)");
}

#[test]
fn debug_output_holds_no_content_and_no_token() {
    let (provider, _folder) = started(builder());
    let element = text("a", "secret").title("secret").attribute("k", "secret");
    let publication = Publication::new(&element).display("secret");
    let descriptor = provider.descriptor().unwrap();
    let mut shown = format!("{publication:?} {:?} {descriptor:?}", element.content);
    let report = provider.edit(|tree| {
        tree.append("app", element.clone().child(text("secret!", "")));
        shown += &format!("{tree:?}");
    });
    let host = Direct::new(&provider);
    let response = host.respond(read(&host.token, CURRENT));
    shown += &format!(
        "{report:?} {provider:?} {:?} {:?} {response:?}",
        provider.snapshot(),
        host.responder
    );
    assert!(!shown.contains("secret") && !shown.contains(descriptor.token.expose()), "{shown}");
}
