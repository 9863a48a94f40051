use ambient_engine::{Annotations, Audience, Content, Element, Link, Resource, Role};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn every_role_and_field_is_served() {
    let provider = provider();
    for role in &Role::ALL[1..] {
        let element = Element::new("a", *role)
            .subrole("s")
            .title("t")
            .url("u:")
            .text("c")
            .attribute("k", 1.5);
        assert!(
            provider
                .publish(root([element.selected().focused().hovered().visible(false)]))
                .is_clean()
        );
        let expected = json!({
            "id": "a", "role": format!("{role:?}"), "subrole": "s", "title": "t", "url": "u:",
            "content": [{ "type": "text", "text": "c" }], "attributes": { "k": 1.5 },
            "selected": true, "focused": true, "hovered": true, "visible": false,
        });
        assert_eq!(first_child(&provider), expected);
    }
}

#[test]
fn the_five_blocks_are_served_with_their_optional_fields() {
    let provider = provider();
    let hints =
        Annotations::new().audience([Audience::User]).priority(0.5).last_modified("2026-01-01");
    let link = Link::new("u:", "n").title("t").description("d").mime_type("m").size(3u64);
    let element = group("a", [])
        .content(Content::text("x").annotations(hints).meta("k", [1]))
        .content(Content::image(b"abc", "image/png"))
        .content(Content::audio(b"a", "audio/wav"))
        .content(link.icons(vec![json!({ "src": "i:" })]))
        .content(Resource::text("u:", "x").mime_type("m").meta("k", 1))
        .content(Resource::blob("u:", b"abc"));
    assert!(provider.publish(root([element])).is_clean());
    let hints = json!({ "audience": ["user"], "priority": 0.5, "lastModified": "2026-01-01" });
    let expected = json!([
        { "type": "text", "text": "x", "annotations": hints, "_meta": { "k": [1] } },
        { "type": "image", "data": "YWJj", "mimeType": "image/png" },
        { "type": "audio", "data": "YQ==", "mimeType": "audio/wav" },
        { "type": "resource_link", "uri": "u:", "name": "n", "title": "t", "description": "d",
          "mimeType": "m", "size": 3, "icons": [{ "src": "i:" }] },
        { "type": "resource", "resource": { "uri": "u:", "text": "x", "mimeType": "m", "_meta": { "k": 1 } } },
        { "type": "resource", "resource": { "uri": "u:", "blob": "YWJj" } },
    ]);
    assert_eq!(first_child(&provider)["content"], expected);
}

#[test]
fn a_malformed_block_or_optional_field_is_left_out_alone() {
    let provider = provider();
    let good = json!({ "type": "text", "text": "kept" });
    let cases: [(Value, usize); 6] = [
        (json!({ "type": "video" }), 1),
        (json!({ "type": "text" }), 1),
        (json!({ "type": "image", "data": "not base64", "mimeType": "m" }), 1),
        (json!({ "type": "resource", "resource": { "uri": "u:" } }), 1),
        (json!("text"), 1),
        (json!({ "type": "text", "text": "kept", "annotations": { "priority": 7 } }), 2),
    ];
    for (bad, blocks) in cases {
        let report =
            provider.publish(root([group("a", []).content(Content::from_json(bad)).text("kept")]));
        assert_eq!(first_child(&provider)["content"], json!(vec![&good; blocks]));
        assert_eq!(codes(&report), ["invalid-field a"]);
    }
}

#[test]
fn a_host_decodes_the_same_strings() {
    let hard = "\"quoted\" \\ \\\" \0 \u{2028} </script> \u{1b}[2J \n 😀";
    let provider = provider();
    provider.publish(root([text("a", hard)
        .title(hard)
        .subrole(hard)
        .url(hard)
        .attribute(hard, hard)]));
    let served = &Direct::new(&provider).current()["root"]["children"][0];
    for field in [&served["title"], &served["subrole"], &served["url"], &served["attributes"][hard]]
    {
        assert_eq!(field, hard);
    }
    assert_eq!(served["content"][0]["text"], hard);
}

#[test]
fn a_null_hint_is_no_hint() {
    let provider = provider();
    let hints = json!({ "audience": ["user"], "priority": null });
    let block = json!({ "type": "text", "text": "x", "annotations": hints, "_meta": null });
    assert!(provider.publish(root([group("a", []).content(Content::from_json(block))])).is_clean());
    let served = json!([{ "type": "text", "text": "x", "annotations": { "audience": ["user"] } }]);
    assert_eq!(first_child(&provider)["content"], served);
}
