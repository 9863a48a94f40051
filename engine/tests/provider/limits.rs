use ambient_engine::{Content, Element, Limits, Publication};
use serde_json::{Value, json};

use crate::support::*;

fn served_within(element_bytes: usize, element: Element) -> Value {
    let provider = limited(Limits { element_bytes, ..Limits::default() });
    let report = provider.publish(root([element]));
    let served = first_child(&provider);
    assert_eq!(codes(&report) == ["limit a"], served["attributes"]["cut"] == true);
    served
}

#[test]
fn a_byte_limit_inside_an_emoji_cuts_before_it() {
    let whole = served_within(10, text("a", "abcd😀").title("tt"));
    assert_eq!((&whole["content"][0]["text"], whole.get("attributes")), (&json!("abcd😀"), None));
    let cut = served_within(9, text("a", "abcd😀").title("tt"));
    assert_eq!(
        (&cut["content"][0]["text"], &cut["attributes"]),
        (&json!("abcd"), &json!({ "cut": true }))
    );
}

#[test]
fn a_url_an_attribute_or_base64_is_dropped_whole() {
    let small = || text("a", "kept").attribute("k", 1);
    let expected = json!({
        "id": "a", "role": "Text", "content": [{ "type": "text", "text": "kept" }],
        "attributes": { "k": 1, "cut": true },
    });
    assert_eq!(served_within(30, small().url("u".repeat(31))), expected);
    assert_eq!(served_within(30, small().attribute("big", "x".repeat(30))), expected);
    let with_image = small().attribute("cut", false).content(Content::image([0; 30], "m"));
    assert_eq!(served_within(30, with_image), expected);
}

#[test]
fn shorter_text_takes_the_mark_off() {
    let provider = limited(Limits { element_bytes: 8, ..Limits::default() });
    provider.publish(root([text("a", "")]));
    assert_eq!(codes(&provider.edit(|tree| tree.set_text("a", "far too long"))), ["limit a"]);
    assert_eq!(outline(&provider), "app(a~)");
    provider.edit(|tree| tree.set_text("a", "short"));
    assert_eq!(outline(&provider), "app(a)");
}

#[test]
fn focus_is_kept_first_then_selections_then_the_rest() {
    let tree = root([
        group("a", [group("b", [])]),
        group("c", [group("d", []).selected()]),
        group("e", [group("f", []).focused()]),
    ]);
    let outlines = ["app~", "app~(e>~)", "app~(e>(f>))", "app~(a~ e>(f>))", "app~(c(d*) e>(f>))"];
    let outlines = outlines.into_iter().chain(["app(a~ c(d*) e>(f>))", "app(a(b) c(d*) e>(f>))"]);
    for (elements, expected) in (1..).zip(outlines) {
        let provider = limited(Limits { elements, ..Limits::default() });
        assert_eq!(provider.publish(&tree).repairs().len(), expected.matches('~').count());
        assert_eq!(outline(&provider), expected);
    }
}

#[test]
fn five_thousand_selections_under_a_limit_of_a_hundred_keep_the_focused_one() {
    let provider = limited(Limits { elements: 100, ..Limits::default() });
    provider.publish(root((0..5_000).map(|n| text(&format!("s{n}"), "x").selected())));
    provider.edit(|tree| tree.focus("s4321"));
    let kept: Vec<_> = (0..98).map(|n| format!("s{n}*")).collect();
    assert_eq!(outline(&provider), format!("app~({} s4321>*)", kept.join(" ")));
}

#[test]
fn an_element_that_is_cut_can_be_edited_and_returns_when_there_is_room() {
    let provider = limited(Limits { depth: 2, ..Limits::default() });
    let host = Direct::new(&provider);
    assert_eq!(codes(&provider.publish(root([group("a", [text("b", "old")])]))), ["limit a"]);
    assert_eq!(outline_of(&host.current()["root"]), "app(a~)");
    assert!(provider.edit(|tree| tree.set_text("b", "new")).is_clean());
    provider.edit(|tree| tree.move_to("b", "app", 0));
    assert_eq!(outline_of(&host.current()["root"]), "app(b a)");
    assert_eq!(host.current()["root"]["children"][0]["content"][0]["text"], "new");
}

#[test]
fn an_answer_at_its_byte_limit_is_whole_and_any_less_is_cut_to_fit() {
    let lines = (0..12).map(|n| text(&format!("l{n}"), "a \"line\"\n").visible(n % 2 == 0));
    let document = group("doc", lines)
        .text("\0".repeat(99))
        .child(text("sel", &"é".repeat(200)).focused().hovered());
    let tree = root([document]);
    let answer_within = |answer_bytes| {
        let provider = limited(Limits { answer_bytes, ..Limits::default() });
        let report = provider.publish(Publication::new(&tree).display("doc").sensitive(true));
        (provider.snapshot().answer(), report.is_clean())
    };
    let whole = answer_within(usize::MAX).0.len();
    assert!(matches!(answer_within(whole), (answer, true) if answer.len() == whole));
    for limit in (384..whole).rev().step_by(7) {
        let (answer, is_clean) = answer_within(limit);
        let outline = outline_of(&serde_json::from_str::<Value>(&answer).unwrap()["root"]);
        assert!(answer.len() <= limit && !is_clean && outline.contains('~'), "{limit}: {outline}");
        assert!(limit < 700 || outline.contains("sel>^"), "{limit}: {outline}");
    }
}

#[test]
fn a_focused_document_of_any_length_leaves_room_for_its_selection() {
    let selection = "s".repeat(20_000);
    for len in (0..90_000).step_by(1_300).chain(64_900..65_400).step_by(3) {
        let provider = limited(Limits { answer_bytes: 65_536, ..Limits::default() });
        let line = group("line", [text("sel", &selection).selected()]);
        provider.publish(root([group("doc", [line]).text("d".repeat(len)).focused()]));
        let document = first_child(&provider);
        assert!(document["children"][0]["children"][0]["content"][0]["text"] == selection, "{len}");
        let kept = document["content"][0]["text"].as_str().unwrap().len();
        assert!(if len < 45_000 { kept == len } else { kept > 31_000 }, "{kept} of {len}");
    }
}

#[test]
fn a_focused_selection_that_has_room_stays_whole_inside_a_long_document() {
    let provider = limited(Limits { answer_bytes: 10_000, ..Limits::default() });
    let selection = text("sel", &"s".repeat(6_000)).selected().focused();
    provider.publish(root([group("doc", [selection]).text("d".repeat(20_000))]));
    assert_eq!(first_child(&provider)["children"][0]["content"][0]["text"], "s".repeat(6_000));
}

#[test]
fn a_focused_document_gives_no_room_to_a_selection_that_cannot_be_served() {
    let image = json!({"type": "image", "mimeType": "image/png", "data": "A".repeat(100_000)});
    for (elements, selection) in [
        (2, text("sel", &"s".repeat(40_000))),
        (9, group("sel", []).content(Content::from_json(image))),
    ] {
        let provider = limited(Limits { elements, answer_bytes: 65_536, ..Limits::default() });
        let document = group("doc", [selection.selected()]).text("d".repeat(40_000));
        provider.publish(root([document.focused()]));
        assert_eq!(first_child(&provider)["content"][0]["text"].as_str().unwrap().len(), 40_000);
    }
}

#[test]
fn two_long_texts_on_one_path_share_alike_and_leave_room_for_what_follows() {
    let long = "x".repeat(20_000);
    // At 9,000 bytes, the document alone would fit.
    let marks = [Element::selected, Element::focused];
    for (mark, len) in marks.into_iter().flat_map(|mark| [(mark, 9_000), (mark, 20_000)]) {
        let provider = limited(Limits { answer_bytes: 10_000, ..Limits::default() });
        let children = [mark(text("a", &long)), text("b", "next").selected(), text("c", "last")];
        provider.publish(root([group("doc", children).text(&long[..len])]));
        let document = first_child(&provider);
        let len = |element: &Value| element["content"][0]["text"].as_str().unwrap().len();
        let (own, children) = (len(&document), document["children"].as_array().unwrap());
        assert!([own, len(&children[0])].iter().all(|len| (2_000..2_500).contains(len)));
        assert_eq!(children[1..].iter().map(len).collect::<Vec<_>>(), [4, 4]);
    }
}

#[test]
fn an_answer_nests_no_more_than_125_levels() {
    let nested = |levels| (0..levels).fold(json!(1), |inner, _| json!([inner]));
    for (depth, levels, is_cut) in
        [(60, 4, false), (60, 5, true), (2, 120, false), (2, 121, true), (2, 400, true)]
    {
        let leaf = text("leaf", "kept").attribute("deep", nested(levels)).attribute("k", 1);
        let provider = provider();
        let report = provider
            .publish(root([(2..depth).fold(leaf, |inner, n| group(&format!("n{n}"), [inner]))]));
        let answer = answer(&provider);
        let leaf = (1..depth).fold(&answer["root"], |element, _| &element["children"][0]);
        let cut = json!({ "k": 1, "cut": true });
        assert_eq!(
            leaf["attributes"],
            if is_cut { cut } else { json!({ "k": 1, "deep": nested(levels) }) }
        );
        assert_eq!((report.is_clean(), &leaf["content"][0]["text"]), (!is_cut, &json!("kept")));
    }
}

#[test]
fn a_bad_limits_file_names_the_cause() {
    let cause = |text| Limits::from_json(text).unwrap_err().to_string();
    assert!(cause(r#"{"format":2}"#).contains("format 2"));
    assert!(cause(r#"{"elements":5}"#).contains("lacks \"format\""));
    assert!(cause(r#"{"format":1,"element":5}"#).contains("\"element\""));
    assert!(cause(r#"{"format":1,"depth":-1}"#).contains("depth is not a whole number"));
    assert!(cause(r#"{"format":1,"depth":0}"#).contains("depth must be at least 1"));
    let limits = Limits::from_json(r#"{"format":1,"depth":2e1,"elements":null}"#).unwrap();
    assert_eq!(limits, Limits { depth: 20, ..Limits::default() });
}

#[test]
fn empty_blocks_do_not_take_an_answer_past_its_byte_limit() {
    let provider = limited(Limits { answer_bytes: 1_000, ..Limits::default() });
    let many_blocks = (0..1_000).fold(group("a", []).focused(), |element, _| element.text(""));
    for tree in [root([many_blocks]), root((0..99).map(|n| text(&format!("s{n}"), "").selected()))]
    {
        provider.publish(tree);
        assert!(provider.snapshot().answer().len() <= 1_000);
    }
}

#[test]
fn an_element_that_is_shortened_keeps_its_attributes_as_they_were() {
    let deepest = (0..118).fold(json!(0), |inner, _| json!([inner]));
    for value in [
        json!({"$serde_json::private::RawValue": 1}),
        json!({"$serde_json::private::RawValue": "[]"}),
        json!([0.1, 1e300, -5e-324, u64::MAX, i64::MIN, "\\ud800\0"]),
        deepest,
    ] {
        let provider = limited(Limits { answer_bytes: 2_000, ..Limits::default() });
        let long = text("a", &"x".repeat(5_000)).focused();
        provider.publish(root([long.attribute("a", value.clone())]));
        let answer = provider.snapshot().answer();
        assert!(answer.len() <= 2_000 && answer.contains("xxxx"));
        assert!(
            answer.contains(&format!(r#""attributes":{{"a":{value},"cut":true}}"#)),
            "{answer}"
        );
    }
}
