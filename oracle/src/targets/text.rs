//! Text through the encoder.

use ambient_engine::{Content, Element, Limits, Link, Role};
use serde_json::{Value, json};

use crate::dice::Dice;
use crate::json::assert_same;
use crate::model::Settings;
use crate::model::budget::prefix;
use crate::subject::{Subject, reply};

/// Puts the text in every kind of string that an element has. serde_json must decode the same text
/// from a reply, from the tool's result, and after a cut at any byte.
///
/// # Panics
///
/// It decodes something else.
pub fn text(input: &[u8]) {
    let mut dice = Dice::new(input);
    // Padding moves the text across the edges of the encoder's vectors.
    let (padding, cut_at) = ("x".repeat(1 + dice.below(64)), dice.below(256));
    let text = padding + &String::from_utf8_lossy(dice.rest());

    let element = Element::new("e", Role::Text)
        .subrole(&text)
        .title(&text)
        .url(&text)
        .attribute(format!("-{text}"), json!([text]))
        .text(&text)
        .content(Content::text(&text).meta(&text, text.as_str()))
        .content(Link::new(&text, &text));
    let expected = json!({
        "id": "e", "role": "Text", "subrole": text, "title": text, "url": text,
        "attributes": {format!("-{text}"): [text]},
        "content": [
            {"type": "text", "text": text},
            {"type": "text", "text": text, "_meta": {&text: text}},
            {"type": "resource_link", "uri": text, "name": text},
        ],
    });
    let mut subject = with_element_bytes(256 << 20);
    subject.provider.publish(Element::application("app", "A").child(element));
    let answer = check_child(&subject, &expected);
    let tool = reply(subject.request("tools/call", json!({"name": "context_current"})));
    assert_same("the tool's result", &tool["result"]["structuredContent"], &answer);

    let line = json!({"id": "other", "role": "Application", "children": [expected]});
    assert_eq!(subject.line(line.to_string().as_bytes()), []);
    check_child(&subject, &expected);

    let subject = with_element_bytes(cut_at);
    subject.provider.publish(Element::application("app", "A").child(Element::new("e", Role::Text)));
    subject.provider.edit(|tree| tree.set_text("e", &text));
    let mut expected = json!({"id": "e", "role": "Text"});
    if cut_at > 0 {
        expected["content"] = json!([{"type": "text", "text": prefix(&text, cut_at)}]);
    }
    if cut_at < text.len() {
        expected["attributes"] = json!({"cut": true});
    }
    check_child(&subject, &expected);
}

fn with_element_bytes(element_bytes: usize) -> Subject {
    let limits = Limits { element_bytes, ..Limits::default() };
    Subject::new(Settings { limits, ..Settings::default() })
}

fn check_child(subject: &Subject, expected: &Value) -> Value {
    let [_, served] = [subject.provider.snapshot().answer(), subject.current()].map(|text| {
        let answer: Value = serde_json::from_str(&text).expect("the answer is JSON");
        assert_same("the element", &answer["root"]["children"][0], expected);
        answer
    });
    served
}
