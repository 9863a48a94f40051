//! `ambient serve` and `ambient demo`, as their users run them.

mod common;

use common::Folder;
use serde_json::json;

const TREE: &str =
    r#"{"id":"app","role":"Application","children":[{"id":"t","role":"Text","title":"é"}]}"#;

fn stderr(folder: &Folder, args: &[&str], code: i32) -> String {
    let output = folder.run(args);
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(code), &b""[..]));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_demo_shows_the_tree_a_location_and_latencies() {
    let folder = Folder::new();
    let output = folder.run(&["demo"]);
    let shown = String::from_utf8(output.stdout).unwrap();
    for part in ["\"thirty years\" #sel-1 [selected]", "sel-1 is visible", "x 432", "median"] {
        assert!(shown.contains(part), "{shown}");
    }
    assert!(output.status.success() && !folder.path().exists());
}

#[test]
fn lines_are_served_and_problems_name_their_line() {
    let folder = Folder::new();
    let limits =
        folder.file("limits.json", "\u{FEFF}{\"format\":1,\r\n\"elements\":5,\"depth\":9}\r\n");
    let mut serve = folder.serve(&["--name", "Mine", "--limits", &limits, "--max-depth", "3"]);
    assert_eq!(
        (&serve.ready["limits"]["elements"], &serve.ready["limits"]["depth"]),
        (&json!(5), &json!(3))
    );
    assert_eq!(serve.send(TREE).len(), 0);
    let problems = serve.send(r#"{"op":"remove","id":"absent"}"#);
    assert_eq!((&problems[0]["line"], &problems[0]["code"]), (&json!(3), &json!("unknown-id")));
    let root = &folder.json(&["current", "--json"])["root"];
    assert_eq!((&root["title"], &root["children"][0]["id"]), (&json!("Mine"), &json!("t")));
}

#[test]
fn a_file_is_served_however_it_was_saved() {
    let pretty = format!("\u{FEFF}{}\r\n\r\n", TREE.replace(',', ",\r\n  "));
    let utf16: Vec<u8> = pretty.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        pretty.into_bytes(),
        utf16,
        format!(r#"{{"protocol":"0.2.4","root":{TREE}}}"#).into_bytes(),
    ] {
        let folder = Folder::new();
        let mut serve = folder.serve(&[&folder.file("tree.json", bytes)]);
        drop(serve.child.stdin.take());
        assert_eq!(folder.json(&["current", "--json"])["root"]["children"][0]["title"], "é");
    }
}

#[test]
fn a_files_sensitive_mark_holds_on_an_answer_and_on_a_root_element() {
    for text in [
        format!(r#"{{"sensitive":true,"root":{TREE}}}"#),
        format!(r#"{{"sensitive":true,{}"#, &TREE[1..]),
        r#"{"sensitive":false,"sensitive":"yes","id":"app"}"#.into(),
    ] {
        let folder = Folder::new();
        let _serve = folder.serve(&[&folder.file("tree.json", text)]);
        assert!(stderr(&folder, &["current"], 1).contains("--allow-sensitive"));
    }
}

#[test]
fn an_attribute_with_serde_jsons_own_name_is_served_checked_and_measured() {
    let attributes = r#""attributes":{"$serde_json::private::RawValue":1}"#;
    let tree = format!(r#"{{"id":"app","role":"Application","title":"Notes",{attributes}}}"#);
    let folder = Folder::new();
    let _serve = folder.serve(&[&folder.file("tree.json", tree), "--tool"]);
    let answer = String::from_utf8(folder.run(&["current", "--json"]).stdout).unwrap();
    assert!(answer.contains(attributes), "{answer}");
    assert!(folder.run(&["check", "--watch", "0"]).status.success());
    let list = folder.file("answers.json", format!("[{answer}]"));
    let report = folder.json(&["limits", "report", &list, "--json", "--no-costs"]);
    assert_eq!(report["answer_bytes"]["max"], answer.trim_end().len());
}

#[test]
fn the_readmes_tree_is_served_and_drawn() {
    let folder = Folder::new();
    let _serve = folder.serve(&[concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/tree.json")]);
    let drawn = String::from_utf8(folder.run(&["current"]).stdout).unwrap();
    assert!(drawn.contains("\"limes\" #sel-1 [selected]"), "{drawn}");
}

#[test]
fn what_cannot_be_served_is_refused_with_its_cause() {
    let folder = Folder::new();
    for (text, cause) in [
        ("{\n\"id\":\n,}", "line 3 column 1"),
        (" ", "is empty"),
        (r#"{"op":"sync"}"#, "not an answer"),
        ("[]", "not an answer"),
        (r#"{"root":5}"#, "not an answer"),
        (r#"{"op":"sync","root":{"id":"app"}}"#, "not an answer"),
        (r#"{"op":"remove","id":"app"}"#, "not an answer"),
    ] {
        assert!(stderr(&folder, &["serve", &folder.file("bad.json", text)], 1).contains(cause));
    }
    assert!(stderr(&folder, &["serve", "absent.json"], 1).contains("could not read absent.json"));
    assert!(stderr(&folder, &["serve", "--app-id", "../up"], 1).contains("not a safe file name"));
    assert!(stderr(&folder, &["serve", "--max-elements", "0"], 1).contains("at least 1"));
    assert!(stderr(&folder, &["serve", "--for", "org.example.app"], 2).contains("--via"));
}

#[test]
fn a_parent_that_never_reads_stdout_does_not_stall_it() {
    let folder = Folder::new();
    let mut serve = folder.serve(&[]);
    serve.write("x\n".repeat(100_000));
    drop(serve.child.stdin.take());
    assert!(serve.child.wait().unwrap().success());
    assert!(!serve.descriptor_path().exists());
}

#[test]
fn events_keep_their_order_when_the_parent_reads_late() {
    let folder = Folder::new();
    let mut serve = folder.serve(&[]);
    // Several times what a pipe holds, and then few enough to go straight into it again.
    for count in [10_000, 10] {
        (0..count).for_each(|seq| serve.write(json!({ "op": "sync", "seq": seq }).to_string()));
        (0..count).for_each(|seq| assert_eq!(serve.event()["seq"], seq));
    }
}

#[cfg(unix)]
#[test]
fn no_event_is_lost_on_pipes_that_the_parent_made_non_blocking() {
    use std::io::{BufRead, BufReader, Write, pipe};

    let ((stdin, mut input), (events, stdout)) = (pipe().unwrap(), pipe().unwrap());
    rustix::io::ioctl_fionbio(&stdin, true).unwrap();
    rustix::io::ioctl_fionbio(&stdout, true).unwrap();
    let folder = Folder::new();
    let mut child = folder.command(&["serve"]).stdin(stdin).stdout(stdout).spawn().unwrap();
    let mut events = BufReader::new(events).lines().map(Result::unwrap);
    assert!(events.next().unwrap().contains("ready"));
    // More than the input's pipe holds, so that the output's is full before this reads any.
    let lines = "x\n".repeat(5_000) + &"\n".repeat(1 << 20) + r#"{"op":"sync"}"#;
    writeln!(input, "{lines}").unwrap();
    assert_eq!(events.position(|event| event.contains("synced")), Some(5_000));
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_new_start_removes_a_killed_runs_descriptor_and_keeps_a_siblings() {
    let folder = Folder::new();
    let (mut killed, sibling) = (folder.serve(&[]), folder.serve(&[]));
    killed.child.kill().unwrap();
    killed.child.wait().unwrap();
    assert!(killed.descriptor_path().exists());
    let _next = folder.serve(&[]);
    assert!(!killed.descriptor_path().exists() && sibling.descriptor_path().exists());
}

#[cfg(unix)]
#[test]
fn a_signal_ends_it_cleanly() {
    use rustix::process::{Pid, Signal, kill_process};
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        let folder = Folder::new();
        let mut serve = folder.serve(&[]);
        let _open = serve.child.stdin.take();
        kill_process(Pid::from_child(&serve.child), signal).unwrap();
        assert!(serve.child.wait().unwrap().success());
        assert!(!serve.descriptor_path().exists());
    }
}

#[cfg(unix)]
#[test]
fn it_exits_when_its_parent_dies_though_its_input_stays_open() {
    let folder = Folder::new();
    let mut shell = std::process::Command::new("sh");
    shell
        .args(["-c", r#""$0" serve --dir "$1"; true"#, env!("CARGO_BIN_EXE_ambient")])
        .arg(folder.path());
    let mut serve = common::Serve::start(&mut shell);
    let _open = serve.child.stdin.take();
    serve.child.kill().unwrap();
    serve.wait_for_end_of_output();
    assert!(!serve.descriptor_path().exists());
}
