//! What the report reads, and what it says of the rest.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::{Folder, answer, example, spread};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn percentiles_are_of_the_answers_given_overall_and_by_source() {
    let lines: String = (1..200).map(|rows| format!("{}\n", answer(rows, "abc"))).collect();
    let large = answer(999, "é\"").to_string();
    let folder = Folder::new().with("in/a.jsonl", lines).with("in/more/b.json.gz", gzip(&large));
    let report = folder.report(&["in"]);
    assert_eq!(report["answers"], 200);
    assert_eq!(report["elements"], spread(101, 199, 1_000));
    assert_eq!(report["depth"], spread(2, 2, 2));
    assert_eq!(report["element_bytes"], spread(3, 3, 3));
    assert_eq!(report["answer_bytes"]["max"], large.len());
    assert_eq!(report["sources"][0]["elements"], spread(101, 199, 200));
    assert_eq!(report["sources"][1]["answers"], 1);
    assert_eq!(report["candidates"]["elements"][0]["bound"], 256);
    assert_eq!(report["candidates"]["elements"][0]["cuts"], 0.005);
    // The long file does not outvote the short one.
    assert_eq!(report["recommended"]["elements"], 2_048);
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let (a, b) = (answer(2, "文 \\\"]}"), answer(5, "x"));
    let clean = format!("{a}\n{b}\n");
    let utf16 = "\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes);
    let report = |bytes: &[u8]| Folder::new().with("file", bytes).report(&["file"]);
    let expected = report(clean.as_bytes());
    assert_eq!(expected["answers"], 2);
    for variant in [
        format!("\u{feff}{a}\r\n\r\n  \r\n\u{feff}{b}").into_bytes(),
        format!("{a:#}\n{b:#}\n").replace('\n', "\r\n").into_bytes(),
        format!("{a:#}{b}").replace("  ", "").into_bytes(),
        format!("[{a:#},\n{b:#}]").into_bytes(),
        clean.replace('\n', "\r").replace('文', "\\u6587").into_bytes(),
        [gzip(&format!("{a}\n")), gzip(&format!("{b}\n"))].concat(),
        utf16.collect(),
    ] {
        assert_eq!(report(&variant), expected, "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn a_log_counts_each_answer_that_its_lines_make() {
    let log = [
        answer(2, "abc"),
        json!({"op": "text", "id": "r0", "text": "0123456789"}),
        json!({"op": "sync", "seq": 1}),
        json!({"op": "place", "id": "r0", "rects": []}),
        json!([
            {"op": "set", "parent": "r1", "element": {"id": "a", "role": "Group"}},
            {"op": "set", "parent": "a", "element": {"id": "b", "role": "Group"}},
        ]),
        json!({"op": "publish", "root": answer(1, "x")["root"]}),
        answer(1, "x")["root"].clone(),
    ];
    let log: String = log.iter().map(|line| format!("{line}\n")).collect();
    let report = Folder::new().with("serve.log", log).report(&["serve.log"]);
    assert_eq!(report["answers"], 5);
    assert_eq!(report["elements"], spread(3, 5, 5));
    assert_eq!(report["depth"]["max"], 4);
    assert_eq!(report["element_bytes"]["max"], 10);
}

#[test]
fn a_trace_gives_the_lives_of_its_lines_and_no_answers() {
    let edit = |second: u32, patch: Value| json!({"time": format!("2024-01-01T00:00:{second:02}.000Z"), "patches": [patch]});
    let txns = [
        edit(0, json!([1, 0, "\n文\nc\nd"])),
        edit(2, json!([1, 4, ""])),
        edit(9, json!([0, 2, "x"])),
        edit(30, json!([2, 0, "!"])),
    ];
    let trace = json!({"startContent": "a", "endContent": "xd!", "txns": txns});
    let folder = Folder::new().with("trace.json", trace.to_string());
    let report = folder.report(&["trace.json", "--hold", "10"]);
    assert_eq!((&report["answers"], &report["elements"]), (&json!(0), &Value::Null));
    assert_eq!(report["id_lifetime_ms"], spread(2_000, 9_000, 9_000));
    assert_eq!(report["kept_ids"], spread(0, 3, 3));
}

#[test]
fn screenfuls_come_from_locations_and_are_not_counted_as_answers() {
    let place = |row: usize| (format!("r{row}"), json!({"x": 0, "y": row * 100, "w": 9, "h": 100}));
    let locations: Value = (0..20).map(place).collect();
    let folder = Folder::new()
        .with("page.json.gz", gzip(&answer(20, "x").to_string()))
        .with("page.locations.json", locations.to_string());
    let report = folder.report(&["."]);
    assert_eq!((&report["answers"], &report["elements"]), (&json!(1), &spread(21, 21, 21)));
    assert_eq!(report["screenfuls"]["answers"], 4);
    assert_eq!(report["screenfuls"]["elements"], spread(9, 9, 9));
}

#[test]
fn other_files_in_a_folder_are_skipped_but_are_errors_when_named() {
    let folder = Folder::new()
        .with("a.json", answer(1, "x").to_string())
        .with("README.md", "[![badge](x)]\n# Notes\n")
        .with("limits.json", r#"{"format":1,"elements":9}"#)
        .with("logo.png", [0x89, b'P', b'N', b'G', 0xff, 0])
        .with(".git/b.json", answer(1, "x").to_string());
    let report = folder.report(&["."]);
    assert_eq!(report["answers"], 1);
    assert_eq!(report["skipped"].as_array().unwrap().len(), 3);

    let named = folder.limits(&["report", "limits.json"]);
    assert_eq!((named.code, &*named.stdout), (Some(1), ""));
    assert!(named.stderr.contains("limits.json: line 1: not an answer"), "{}", named.stderr);
}

#[test]
fn a_damaged_file_is_named_with_its_cause_and_the_rest_is_still_reported() {
    let good = answer(1, "x").to_string();
    let whole = gzip(&answer(500, "x").to_string());
    let folder = Folder::new()
        .with("in/torn.jsonl", format!("{good}\n{}\n{good}\n", &good[..16]))
        .with("in/short.json.gz", &whole[..whole.len() / 2])
        .with("in/root.json", r#"{"root":7}"#)
        .with("in/new.jsonl", r#"{"format":2,"at_ms":0}"#)
        .with("in/step.jsonl", r#"{"op":"dance"}"#)
        .with("in/trace.json", r#"{"txns":[{"time":"2024-01-01T00:00:00Z","patches":[[5,0,""]]}]}"#)
        .with("in/alone.locations.json", "{}");
    let outcome = folder.limits(&["report", "in", "absent.json", "--json", "--no-costs"]);
    assert_eq!((outcome.code, &outcome.json()["answers"]), (Some(1), &json!(2)));
    for complaint in [
        "torn.jsonl: line 2: the JSON is cut short",
        "short.json.gz: ",
        "root.json: line 1: not an answer: its `root` is not an object",
        "new.jsonl: line 1: a sample of format 2; this version reads format 1",
        "step.jsonl: line 1: not a step of the line protocol",
        "trace.json: line 1: edit 1 reaches past the end of the text",
        "alone.locations.json: there is no alone.json beside",
        "absent.json: ",
    ] {
        assert!(outcome.stderr.contains(complaint), "{complaint}\n{}", outcome.stderr);
    }
}

#[test]
fn the_committed_samples_open() {
    let path = example("neovim.jsonl");
    let report = Folder::new().report(&[path.to_str().unwrap()]);
    let text = std::fs::read_to_string(path).unwrap();
    let samples: Vec<Value> =
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(report["answers"], samples.len());
    for name in ["elements", "depth", "element_bytes", "answer_bytes", "bytes_per_s"] {
        let most = samples.iter().map(|sample| sample[name].as_u64().unwrap()).max();
        assert_eq!(report[name]["max"].as_u64(), most, "{name}");
    }
}
