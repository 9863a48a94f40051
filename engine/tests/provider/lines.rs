use std::io::{self, Read};

use ambient_engine::lines::{Event, Interpreter, MAX_LINE_BYTES};
use ambient_engine::{Provider, Rect};
use serde_json::json;

use crate::support::*;

fn with_text() -> Provider {
    let provider = provider();
    provider.publish(root([text("t", "old")]));
    provider
}

#[test]
fn broken_text_is_served_with_replacement_characters() {
    for (given, served) in [
        (&b"\xC3\xA9\xF0"[..], "é\u{FFFD}"),
        (br"a\ud83d", "a\u{FFFD}"),
        (br"\uDE00\ud83d\ud83d\ude00", "\u{FFFD}\u{FFFD}😀"),
        (br"\\ud83d", r"\ud83d"),
    ] {
        let provider = with_text();
        assert_eq!(
            feed(&provider, [br#"{"op":"text","id":"t","text":""#, given, br#""}"#].concat()),
            [""; 0]
        );
        assert_eq!(first_child(&provider)["content"][0]["text"], served);
    }
}

#[test]
fn other_languages_ways_to_say_nothing_are_no_problem() {
    let provider = provider();
    let child = r#"{"id":"a","role":"Text","attributes":[],"children":{},"content":{},"title":"","url":null,"selected":false,"new":1}"#;
    let line = format!(
        r#"{{"root":{{"id":"app","role":"Application","children":[{child}]}},"display":[],"sensitive":null}}"#
    );
    assert_eq!(feed(&provider, format!("\u{FEFF}{line}\r\n\r\n  \n[]\n")), [""; 0]);
    assert_eq!(first_child(&provider), json!({ "id": "a", "role": "Text" }));
}

#[test]
fn members_are_served_by_name_and_the_last_of_a_name_counts() {
    let provider = with_text();
    let deep = "[".repeat(200) + &"]".repeat(200);
    let attributes =
        format!(r#"{{"b":{{"y":{deep},"x":-1.5,"y":null}},"author":7,"author":"Ana"}}"#);
    let block =
        r#"{"text":7,"type":"image","annotations":{"priority":null},"text":"x","type":"text"}"#;
    let element =
        format!(r#"{{"id":"t","role":"Text","attributes":{attributes},"content":[{block}]}}"#);
    assert_eq!(feed(&provider, format!(r#"{{"op":"set","element":{element}}}"#)), [""; 0]);
    let content = r#""content":[{"type":"text","annotations":{},"text":"x"}]"#;
    let served = format!(r#"{content},"attributes":{{"author":"Ana","b":{{"x":-1.5,"y":null}}}}"#);
    assert!(provider.snapshot().answer().contains(&served));
}

#[test]
fn a_bad_line_or_step_is_skipped_and_named() {
    let provider = with_text();
    let input = [
        "not json",
        "",
        r#"[{"op":"dance"},{"op":"sync","seq":1},{"op":"focus","id":"t"},{"op":"text","id":"t"}]"#,
        r#"{"op":"set","element":{"id":"t","role":"Banner","title":7}}"#,
        r#"{"id":"w","role":"Window"}"#,
    ];
    let events = [
        "1 bad-line",
        "3 bad-line",
        "3 bad-line",
        "synced 1",
        "4 invalid-field t",
        "4 role t",
        "5 bad-line",
    ];
    assert_eq!(feed(&provider, input.join("\n")), events);
    assert_eq!(outline(&provider), "app(t>)");
}

#[test]
fn a_problem_names_the_cause_and_none_of_the_text() {
    for (line, cause) in [
        (r#"{"op":"text","id":"t","text":"secret"#, "not JSON"),
        (r#"{"op":"secret"}"#, "`op`"),
        (r#"[{"op":"text","id":["secret"]}]"#, "step 1: `id` must be a string"),
        (r#"{"op":"remove","id":"my secret"}"#, "A-Za-z0-9_-"),
    ] {
        let mut told = String::new();
        Interpreter::new(with_text())
            .line(line.as_bytes(), |event| told += &json!(event).to_string());
        assert!(told.contains(cause) && !told.contains("secret"), "{told}");
    }
}

#[test]
fn anything_but_false_marks_the_tree_sensitive() {
    for (line, is_marked) in [
        (r#"{"op":"sensitive"}"#, true),
        (r#"{"op":"sensitive","value":null}"#, true),
        (r#"{"op":"sensitive","value":0}"#, true),
        (r#"{"root":{"id":"app","role":"Application"},"sensitive":"no"}"#, true),
        (r#"{"root":{"id":"app","role":"Application"},"sensitive":null}"#, false),
        (r#"[{"op":"sensitive"},{"op":"sensitive","value":false}]"#, false),
    ] {
        let provider = provider();
        assert_eq!(feed(&provider, line), [""; 0]);
        assert_eq!(answer(&provider)["sensitive"] == true, is_marked, "{line}");
    }
}

#[test]
fn geometry_comes_through() {
    let provider = with_text();
    let place = r#"{"op":"place","id":"t","frame":"f","window":3.0,"edge":"up","rects":[{"x":1,"y":2,"w":3,"h":4},{"x":1}]}"#;
    let events = feed(&provider, format!("{place}\n{}", r#"{"op":"frame","frame":"f","y":10}"#));
    assert_eq!(events, ["1 invalid-field t"; 2]);
    let location = provider.snapshot().locate("t").unwrap();
    assert_eq!((location.rects, location.window), (vec![Rect::new(1.0, 12.0, 3.0, 4.0)], Some(3)));
    feed(&provider, r#"{"op":"frame","frame":"f"}"#);
    assert_eq!(provider.snapshot().locate("t").unwrap().rects, []);
}

#[test]
fn a_placements_empty_strings_are_absent_and_a_window_out_of_range_is_reported() {
    let provider = with_text();
    let place = |more: &str| {
        let line =
            format!(r#"{{"op":"place","id":"t","rects":[{{"x":1,"y":2,"w":3,"h":4}}],{more}}}"#);
        let (events, location) = (feed(&provider, line), provider.snapshot().locate("t").unwrap());
        assert_eq!((location.rects.len(), location.window), (1, None), "{more}");
        events
    };
    assert_eq!(place(r#""frame":"","edge":"""#), [""; 0]);
    assert_eq!(place(r#""window":18446744073709551615"#), ["1 invalid-field t"]);
    assert_eq!(place(r#""window":-1e300"#), ["1 invalid-field t"]);
    assert_eq!(feed(&provider, r#"{"op":"frame","frame":"","x":1}"#), ["1 bad-line"]);
}

#[test]
fn a_line_of_1024_levels_is_taken_and_a_deeper_one_leaves_a_bare_root() {
    let nested = |levels: usize| {
        format!(
            r#"{{"op":"focus","id":"t","x":{}{}}}"#,
            "[".repeat(levels - 1),
            "]".repeat(levels - 1)
        )
    };
    let provider = with_text();
    assert_eq!((feed(&provider, nested(1_024)).len(), outline(&provider)), (0, "app(t>)".into()));
    assert_eq!(feed(&provider, nested(1_025)), ["1 bad-line"]);
    assert_eq!(outline(&provider), "app");
}

#[test]
fn brackets_in_a_long_text_are_not_nesting() {
    let (provider, brackets) = (with_text(), "[".repeat(1 << 20));
    let line = format!(r#"{{"op":"focus","id":"t","x":"\"{brackets}"}}"#);
    assert_eq!((feed(&provider, line).len(), outline(&provider)), (0, "app(t>)".into()));
    assert_eq!((feed(&provider, brackets).len(), outline(&provider)), (1, "app".into()));
}

#[test]
fn a_line_past_128_mib_leaves_a_bare_root_and_the_next_line_is_taken() {
    for extra in [1, 100] {
        let provider = with_text();
        let input = io::repeat(b'x')
            .take((MAX_LINE_BYTES + extra) as u64)
            .chain(&b"\n{\"op\":\"sync\",\"seq\":1}"[..]);
        let mut events = Vec::new();
        Interpreter::new(provider.clone()).run(input, |event| events.push(event)).unwrap();
        assert!(
            matches!(&events[..], [Event::Problem { message, .. }, Event::Synced { .. }] if message.contains("128 MiB"))
        );
        assert_eq!(outline(&provider), "app");
    }
}

#[test]
fn json_with_a_number_past_floating_point_leaves_a_bare_root() {
    for (number, left) in [
        ("1e999", "app"),
        ("-1E+400", "app"),
        (&"9".repeat(401), "app"),
        ("1e", "app(t)"),
        ("1e999x", "app(t)"),
        ("01", "app(t)"),
        ("1x", "app(t)"),
        ("-", "app(t)"),
    ] {
        let provider = with_text();
        assert_eq!(feed(&provider, format!(r#"{{"op":"focus","x":{number}}}"#)), ["1 bad-line"]);
        assert_eq!(outline(&provider), left, "{number}");
    }
}

#[test]
fn a_lines_problems_are_bounded() {
    let repeated = format!(r#"{{"id":"app","role":"Application"{}}}"#, r#","url":1"#.repeat(1_000));
    assert_eq!(feed(&provider(), repeated), ["1 invalid-field app"]);
    let ones = vec!["1"; 70_000].join(",");
    for line in [format!("[{ones}]"), format!(r#"{{"role":"Application","children":[{ones}]}}"#)] {
        assert_eq!(feed(&provider(), line).len(), ambient_engine::Report::MAX_REPAIRS);
    }
}
