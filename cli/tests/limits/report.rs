//! The recommendation, and the files that the report writes.

use ambient_engine::Limits;
use serde_json::{Value, json};

use crate::{Folder, MARKER, answer, example, marked_root};

fn notes(report: &Value) -> Vec<&str> {
    report["notes"].as_array().unwrap().iter().map(|note| note["code"].as_str().unwrap()).collect()
}

#[test]
fn the_committed_limits_file_is_the_librarys_recommendation() {
    let text = std::fs::read_to_string(example("limits.json")).unwrap();
    assert_eq!(Limits::from_json(&text).unwrap(), Limits::recommended());
}

#[test]
fn the_written_limits_are_the_recommended_ones_and_hold_the_data() {
    let folder = Folder::new().with("a.json", answer(3, &"x".repeat(100_000)).to_string());
    let report = folder.report(&["a.json", "--write", "limits.json"]);
    let limits = Limits::from_json(&folder.read("limits.json")).unwrap();
    assert_eq!(limits.to_json(), report["recommended"]);
    assert_eq!((limits.element_bytes, limits.answer_bytes), (256 << 10, 1 << 20));
    assert_eq!(report["cuts"], 0.0);
}

#[test]
fn an_earlier_report_is_replaced_and_data_is_not() {
    let text = answer(3, "x").to_string();
    let cut_short = &text[..text.len() - 3];
    let folder = Folder::new().with("a.json", cut_short).with("b.json", &text);
    for option in ["--html", "--write"] {
        for (name, held) in [("a.json", cut_short), ("b.json", &text)] {
            let refused = folder.limits(&["report", "--no-costs", option, name, "b.json"]);
            assert!(refused.code == Some(1) && refused.stderr.contains("not replaced"));
            assert_eq!(folder.read(name), held);
            folder.report(&[option, "saved", "b.json"]);
        }
    }
}

#[test]
fn few_answers_are_called_too_little_data() {
    let warnings = |answers: usize| {
        let folder = Folder::new().with("a.jsonl", format!("{}\n", answer(1, "x")).repeat(answers));
        folder
            .limits(&["report", "a.jsonl", "--no-costs"])
            .stdout
            .matches("Too little data:")
            .count()
    };
    assert_eq!((warnings(99), warnings(100)), (1, 0));
}

/// No machine publishes in a nanosecond, so this asserts nothing about speed.
#[test]
fn a_budget_that_cannot_be_met_is_measured_and_called_a_conflict() {
    let folder = Folder::new().with("a.json", answer(5_000, "x").to_string());
    let args = ["report", "a.json", "--json", "--publish-ms", "0.000001", "--html", "page.html"];
    let outcome = folder.limits(&args);
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    let report = outcome.json();
    assert!(notes(&report).contains(&"over-budget") && notes(&report).contains(&"conflict"));
    assert_eq!(report["asked"]["elements"], 16_384);
    assert_eq!((&report["recommended"]["elements"], &report["cuts"]), (&json!(256), &json!(1.0)));

    // Quotes and backslashes double again on the wire.
    let bound = report["recommended"]["answer_bytes"].as_f64().unwrap();
    let ratio = report["worst"]["wire_bytes"].as_f64().unwrap() / bound;
    assert!((1.98..2.01).contains(&ratio), "{ratio}");
    assert!(report["worst"]["memory_bytes"].as_f64().unwrap() > bound);
    assert_eq!(folder.read("page.html").matches("publish, worst").count(), 5);
}

#[test]
fn nothing_from_a_tree_reaches_the_report_even_by_way_of_an_error() {
    let m = MARKER;
    let answer =
        json!({"protocol": m, "instance": m, "root": marked_root(), "display": {"title": m}});
    let lines = [
        answer,
        json!({"op": m, "id": m}),
        json!({"op": "text", "id": m, "text": m}),
        json!({"format": 1, "at_ms": m}),
        json!({"format": m, "at_ms": 0}),
        json!({"txns": [{"time": m, "patches": []}]}),
        json!({"root": m}),
    ];
    let mut folder = Folder::new().with("in/junk.json", format!("{{{m}}}"));
    for (number, line) in lines.iter().enumerate() {
        folder = folder.with(&format!("in/{number}.json"), line.to_string());
    }
    for form in [&["--json"][..], &["--html", "page.html"]] {
        let outcome = folder.limits(&[&["report", "in", "--no-costs"], form].concat());
        assert!(outcome.stdout.contains("0.json") && outcome.stderr.contains("junk.json"));
        assert!(!(outcome.stdout + &outcome.stderr).contains(m));
    }
    assert!(!folder.read("page.html").contains(m));
}

#[cfg(unix)]
#[test]
fn a_files_name_stays_text_in_the_terminal_and_in_a_page_that_loads_nothing() {
    let name = "<img src=x onerror=alert(1)>&lt;\u{1b}[2J";
    let folder = Folder::new()
        .with(&format!("in/{name}.json"), answer(1, "x").to_string())
        .with(&format!("in/{name}.jsonl"), "{");
    let outcome =
        folder.limits(&["report", "in", "--no-costs", "--html", "p.html", "--plots", "svg"]);
    assert!(!(outcome.stdout + &outcome.stderr).contains('\u{1b}'));
    let page = folder.read("p.html");
    assert_eq!(page.matches("&lt;img src=x onerror=alert(1)&gt;&amp;lt;\\u{1b}[2J").count(), 2);
    assert_eq!(page.matches("<svg").count(), 5);
    assert!(["<img", "<script", "<link", "href", "url("].iter().all(|load| !page.contains(load)));
    assert!(page.contains(&folder.read("svg/depth.svg")));
}

#[test]
fn a_budget_that_is_not_a_time_is_wrong_usage() {
    for budget in ["0", "-1", "NaN", "inf", "8ms"] {
        let option = format!("--publish-ms={budget}");
        assert_eq!(Folder::new().limits(&["report", ".", &option]).code, Some(2), "{budget}");
    }
}
