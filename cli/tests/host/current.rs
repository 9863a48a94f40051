//! `list`, `current` and `locate`.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::process;

use ambient_engine::{App, Element, Placement, Provider, Rect, Role};
use serde_json::{Value, json};

use crate::scene::{EDITOR, Scene, selected, selection, window};

const HOSTILE: &str = "\u{1b}]0;title\u{7}\u{1b}[2J\u{9b}1m\r\0\u{7f}\u{2028}\u{202e}\"\\</script>";

fn is_inert(text: &str) -> bool {
    text.chars().all(|c| c == '\n' || !(c.is_control() || matches!(c, '\u{2028}' | '\u{202e}')))
}

#[test]
fn json_is_the_answer_itself() {
    let scene = Scene::new();
    let provider = scene.provider(EDITOR, "thirty years");
    assert_eq!(scene.run(&["current", "--json"]).stdout, provider.snapshot().answer() + "\n");
}

#[test]
fn any_string_is_decoded_the_same_and_drives_no_terminal() {
    let scene = Scene::new();
    let app = App::new(EDITOR, HOSTILE, HOSTILE);
    let provider = Provider::builder(app).folder(scene.folder()).start().unwrap();
    provider.publish(selection(HOSTILE).title(HOSTILE));

    assert_eq!(selected(&scene.json(&["current"])), HOSTILE);
    assert_eq!(scene.json(&["list"])["providers"][0]["app"]["name"], HOSTILE);
    for args in [&["current"][..], &["current", "--json"], &["list"], &["list", "--json"]] {
        let shown = scene.run(args).stdout;
        assert!(is_inert(&shown) && shown.contains("]0;title"), "{shown:?}");
    }
    let _second = scene.provider("org.example.mail", "");
    let ambiguous = scene.failure(&["current"]);
    assert!(is_inert(&ambiguous) && ambiguous.contains("]0;title"), "{ambiguous:?}");
}

#[test]
fn drawing_is_coloured_only_when_the_output_wants_colour() {
    let scene = Scene::new();
    let _provider = scene.provider(EDITOR, "thirty years");
    let expected = [
        "   Application Editor #app\n",
        ">  └ Document #doc [focused]\n",
        " *   └ Text \"thirty years\" #sel [selected]\n",
    ];
    assert_eq!(scene.run(&["current"]).stdout, expected.concat());
    let mut forced = scene.command(&["current"]);
    let forced = forced.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR").output().unwrap();
    assert!(forced.stdout.contains(&0x1b));
}

#[test]
fn reader_that_stops_early_is_no_failure() {
    let scene = Scene::new();
    let provider = scene.builder(EDITOR).start().unwrap();
    let rows = (0..20_000).map(|n| Element::new(format!("row-{n}"), Role::Row));
    provider.publish(Element::application("app", "Editor").children(rows));
    for args in [&["current"][..], &["current", "--json"], &["watch"]] {
        let mut command = scene.command(args);
        let mut child = command.stdout(process::Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn proxy_sees_nothing() {
    let scene = Scene::new();
    let _provider = scene.provider(EDITOR, "direct");
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    proxy.set_nonblocking(true).unwrap();
    let url = format!("http://{}", proxy.local_addr().unwrap());
    let mut command = scene.command(&["current", "--json"]);
    command.envs(["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"].map(|name| (name, &url)));
    let output = command.env_remove("no_proxy").env_remove("NO_PROXY").output().unwrap();
    assert_eq!(selected(&serde_json::from_slice(&output.stdout).unwrap()), "direct");
    assert_eq!(proxy.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn provider_that_never_answers_is_given_up_on() {
    let scene = Scene::new();
    let provider = scene.provider(EDITOR, "");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    scene.alter(&provider, "endpoint", json!(format!("http://{}/", silent.local_addr().unwrap())));
    assert_eq!(scene.failure(&["current"]), "ambient: the provider did not answer within 5s\n");
}

#[test]
fn sensitive_answer_is_left_out_unless_its_app_is_allowed() {
    let scene = Scene::new();
    let provider = scene.provider(EDITOR, "my diagnosis");
    provider.edit(|tree| tree.sensitive(true));
    for args in [&["current"][..], &["current", "--json", "--allow-sensitive", "editor"]] {
        let note = scene.failure(args);
        assert!(
            note.contains("--allow-sensitive org.example.editor") && !note.contains("diagnosis")
        );
    }
    let answer = scene.json(&["current", "--allow-sensitive", "a", "--allow-sensitive", EDITOR]);
    assert_eq!((selected(&answer), &answer["sensitive"]), ("my diagnosis", &json!(true)));
}

#[test]
fn helper_with_the_focus_path_wins_and_needs_its_apps_consent() {
    let scene = Scene::new();
    let helper = ["--app-id", "helper", "--for", "org.example.browser", "--via", "extension"];
    let mut helpers = ["a", "b", "c"].map(|title| scene.serve(&helper, window(title, false)));
    let title =
        |args: &[&str]| scene.json(&[&["current"], args].concat())["display"]["title"].clone();
    assert!(title(&[]).is_string());

    for (index, name) in ["a", "b", "c"].into_iter().enumerate() {
        let mut tell = |step: Value| helpers[index].send(step.to_string());
        tell(json!({"op": "focus", "id": "win"}));
        for app in ["helper", "org.example.browser", &process::id().to_string()] {
            assert_eq!(title(&[app]), name);
        }
        tell(json!({"op": "sensitive", "value": true}));
        scene.failure(&["current", "--allow-sensitive", "helper"]);
        assert_eq!(title(&["--allow-sensitive", "org.example.browser"]), name);
        tell(json!({"op": "sensitive", "value": false}));
        tell(json!({"op": "focus", "id": null}));
    }
    assert_eq!(title(&[&helpers[1].child.id().to_string()]), "b");
}

#[test]
fn list_shows_providers_and_why_others_were_ignored_but_no_token() {
    let scene = Scene::new();
    assert!(scene.run(&["list"]).stdout.starts_with("No provider is running"));
    assert!(scene.failure(&["current"]).contains("no provider is running"));

    let editor = scene.provider(EDITOR, "");
    let mail = scene.provider("org.example.mail", "");
    scene.alter(&mail, "protocol", json!("0.3.0"));
    let (pid, why) = (process::id(), "its protocol is \"0.3.0\", and this host speaks 0.2.x");
    let table = scene.run(&["list"]).stdout;
    let lines: Vec<_> =
        table.lines().map(|l| Vec::from_iter(l.split_whitespace()).join(" ")).collect();
    let row = format!("{EDITOR} editor 1.0 {pid} 0.2.4");
    let ignored = format!("ignored org.example.mail.{pid}.json: {why}");
    assert_eq!(lines, ["ID NAME VERSION PID PROTOCOL", &row, &ignored]);
    assert!(scene.failure(&["current", "mail"]).contains(why));

    let report = scene.json(&["list"]);
    let descriptor = editor.descriptor().unwrap();
    assert_eq!(report["providers"][0]["endpoint"], descriptor.endpoint);
    assert_eq!(report["ignored"][0]["failures"], json!([{"check": "protocol", "reason": why}]));

    let token = descriptor.token.expose();
    scene.alter(&editor, "endpoint", json!(format!("{}?key={token}", descriptor.endpoint)));
    assert!(!scene.json(&["list"]).to_string().contains(token));
}

#[test]
fn locate_succeeds_for_each_state_and_fails_for_an_unknown_id() {
    let scene = Scene::new();
    let provider = scene.provider(EDITOR, "text");
    let placement = Placement::new([Rect::new(-425.5, 233.0, 480.0, 20.0)]).window(7);
    provider.edit(|tree| {
        tree.place("sel", placement);
        tree.place("doc", Placement::new([]));
    });
    let described = "sel is visible\n  rect    x -425.5  y 233  w 480  h 20\n  window  7\n";
    assert_eq!(scene.run(&["locate", "#sel", "editor"]).stdout, described);
    assert_eq!(scene.json(&["locate", "sel"])["rects"][0]["x"], -425.5);
    assert_eq!(scene.json(&["locate", "doc"]), json!({"id": "doc", "state": "offscreen"}));
    provider.edit(|tree| tree.remove("doc"));
    assert_eq!(scene.json(&["locate", "sel"]), json!({"id": "sel", "state": "gone"}));
    assert!(scene.failure(&["locate", "other"]).contains("could not locate other"));
}

#[test]
fn dir_overrides_the_environment() {
    let (scene, other) = (Scene::new(), Scene::new());
    let _providers = [scene.provider(EDITOR, "by default"), other.provider(EDITOR, "by option")];
    let answer = scene.json(&["current", "--dir", other.folder().to_str().unwrap()]);
    assert_eq!(selected(&answer), "by option");
}

#[test]
fn wrong_usage_exits_with_2() {
    let scene = Scene::new();
    let tiny = ["mcp", "a", "--max-answer-bytes", "9"];
    for args in [&["locate"][..], &["locate", "a b"], &["current", "a", "b"], &["mcp"], &tiny] {
        assert_eq!(scene.run(args).status, 2, "{args:?}");
    }
}
