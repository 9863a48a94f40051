//! Recording a provider that runs in the test's own process.

use std::process::{Child, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use ambient_engine::lines::Interpreter;
use ambient_engine::sizes::Sample;
use ambient_engine::{App, Element, Provider, Role};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::json;
use tower_service::Service;

use crate::{Folder, MARKER, ambient, marked_root};

const FILE: &str = "samples.jsonl";

/// A pinned provider offers no watch.
fn provider(folder: &Folder, pinned: bool) -> Provider {
    let app = App::new(format!("org.example.{MARKER}"), MARKER, MARKER);
    Provider::builder(app).folder(folder.path().join("providers")).pinned(pinned).start().unwrap()
}

fn record(folder: &Folder) -> Child {
    let mut command = ambient(folder.path());
    command.args(["limits", "record", "--output", FILE, "--seconds", "120"]);
    command.stderr(Stdio::null()).spawn().unwrap()
}

/// Waits until the file has `count` samples.
fn samples(folder: &Folder, count: usize) -> Vec<Sample> {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        let text = std::fs::read_to_string(folder.path().join(FILE)).unwrap_or_default();
        if text.matches('\n').count() >= count {
            return text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        }
        assert!(Instant::now() < deadline, "no sample {count} came");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn each_change_is_sampled_by_watch_or_by_polling_until_the_provider_stops() {
    for pinned in [false, true] {
        let folder = Folder::new();
        let provider = provider(&folder, pinned);
        let mut recorder = record(&folder);
        samples(&folder, 1);
        provider.edit(|tree| tree.append("app", Element::new("a", Role::Text).text("0123456789")));
        assert_eq!(samples(&folder, 2)[1].sizes, provider.snapshot().sizes().unwrap());
        provider.edit(|tree| tree.remove("a"));
        samples(&folder, 3);
        provider.stop();
        assert!(recorder.wait().unwrap().success());

        let [_, added, removed] = &samples(&folder, 3)[..] else { panic!("too many samples") };
        assert_eq!((added.ids_arrived, removed.ids_left), (1, 1));
        assert_eq!(removed.lifetimes_ms, [(removed.at_ms - added.at_ms, 1)]);
        let report = folder.report(&[FILE]);
        assert_eq!((&report["answers"], &report["kept_ids"]["max"]), (&json!(3), &json!(1)));
    }
}

#[test]
fn a_recording_outlasts_dropped_reads_and_fails_if_they_go_on() {
    let folder = Folder::new();
    let app = App::new("org.example.editor", "Editor", "1");
    let builder = Provider::builder(app).folder(folder.path().join("providers"));
    let provider = builder.pinned(true).build().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let responder = provider.mount(&listener, "/mcp").unwrap();
    // Answers one request on each connection, unless told to hang up on so many.
    let (hang_up_on, orders) = mpsc::channel::<(usize, mpsc::Sender<()>)>();
    let serve = async move {
        let service = service_fn(|request| responder.clone().call(request));
        loop {
            let (socket, _) = listener.accept().await.unwrap();
            let Ok((count, _done)) = orders.try_recv() else {
                let mut server = http1::Builder::new();
                _ = server.keep_alive(false).serve_connection(TokioIo::new(socket), &service).await;
                continue;
            };
            drop(socket);
            for _ in 1..count {
                drop(listener.accept().await);
            }
        }
    };
    std::thread::spawn(move || runtime.block_on(serve));

    let mut recorder = record(&folder);
    samples(&folder, 1);
    let (done, wait) = mpsc::channel();
    hang_up_on.send((4, done)).unwrap();
    assert_eq!(wait.recv_timeout(Duration::from_secs(60)), Err(RecvTimeoutError::Disconnected));
    provider.edit(|tree| tree.append("app", Element::new("a", Role::Text)));
    assert_eq!(samples(&folder, 2)[1].sizes.elements, 2);

    hang_up_on.send((usize::MAX, mpsc::channel().0)).unwrap();
    assert_eq!(recorder.wait().unwrap().code(), Some(1));
}

#[test]
fn samples_hold_nothing_of_a_tree_or_its_app() {
    let folder = Folder::new();
    let provider = provider(&folder, false);
    let line = json!({"root": marked_root(), "display": {"title": MARKER}, "sensitive": true});
    Interpreter::new(provider.clone()).line(line.to_string().as_bytes(), |_| {});
    assert!(provider.snapshot().answer().matches(MARKER).count() > 20);

    let mut recorder = record(&folder);
    assert_eq!(samples(&folder, 1)[0].sizes.elements, 2);
    provider.publish(Element::application("app", "A"));
    assert_eq!(samples(&folder, 2)[1].ids_left, 2);
    provider.stop();
    recorder.wait().unwrap();
    folder.report(&[FILE, "--html", "page.html"]);
    assert!(!(folder.read(FILE) + &folder.read("page.html")).contains(MARKER));
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_every_sample_and_takes_the_last_change() {
    use rustix::process::{Pid, Signal, kill_process};

    let folder = Folder::new();
    let provider = provider(&folder, true);
    let mut recorder = record(&folder);
    samples(&folder, 1);
    provider.edit(|tree| tree.append("app", Element::new("a", Role::Text)));
    kill_process(Pid::from_child(&recorder), Signal::INT).unwrap();
    assert!(recorder.wait().unwrap().success());
    let elements: Vec<_> = samples(&folder, 1).iter().map(|sample| sample.sizes.elements).collect();
    assert_eq!(elements, [1, 2]);
}

#[test]
fn a_recording_is_appended_on_a_line_of_its_own() {
    let folder = Folder::new().with(FILE, r#"{"format":1,"at_"#);
    let _provider = provider(&folder, false);
    for _ in 0..2 {
        assert_eq!(folder.limits(&["record", "-o", FILE, "--seconds", "0.5"]).code, Some(0));
    }
    assert_eq!(folder.limits(&["report", FILE, "--json", "--no-costs"]).json()["answers"], 2);
}

#[test]
fn with_no_provider_nothing_is_written() {
    let folder = Folder::new();
    assert_eq!(folder.limits(&["record", "--output", FILE]).code, Some(1));
    assert!(!folder.path().join(FILE).exists());
}

#[test]
fn only_samples_as_plain_text_are_appended_to() {
    let utf16 = "\u{feff}{\"format\":1,\"at_ms\":0}".encode_utf16().flat_map(u16::to_le_bytes);
    let tree = json!({"id": "app", "attributes": {"at_ms": 5}});
    let [compact, pretty] = [format!("{tree}"), format!("{tree:#}")].map(String::into_bytes);
    for bytes in [b"\x1f\x8b".into(), utf16.collect(), compact, pretty] {
        let folder = Folder::new().with(FILE, &bytes);
        let _provider = provider(&folder, false);
        assert_eq!(folder.limits(&["record", "-o", FILE, "--seconds", "0.5"]).code, Some(1));
        assert_eq!(std::fs::read(folder.path().join(FILE)).unwrap(), bytes);
    }
}
