use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::{io, thread};

use ambient_engine::Provider;
use ambient_engine::host::Endpoint;
use serde_json::json;

use crate::scene::{EDITOR, Scene, selected, window};

#[test]
fn watch_prints_at_once_and_at_each_change_until_the_provider_stops() {
    let scene = Scene::new();
    let provider = scene.provider(EDITOR, "one");
    let mut watch = scene.spawn(&["watch", "--json"]);
    assert_eq!(selected(&watch.next()), "one");
    for text in ["two", "three"] {
        provider.edit(|tree| tree.set_text("sel", text));
        assert_eq!(selected(&watch.next()), text);
    }
    // However many changes share a notice, the last is shown.
    for count in 0..=100 {
        provider.edit(|tree| tree.set_text("sel", count.to_string()));
    }
    while selected(&watch.next()) != "100" {}
    provider.stop();
    assert_eq!(watch.finish(), (0, vec![]));
}

#[test]
fn watch_leaves_out_a_sensitive_answer_and_goes_on() {
    let scene = Scene::new();
    let provider = scene.provider(EDITOR, "public");
    let mut watch = scene.spawn(&["watch", "--json"]);
    let mut allowed = scene.spawn(&["watch", "--json", "--allow-sensitive", EDITOR]);
    assert_eq!([selected(&watch.next()), selected(&allowed.next())], ["public"; 2]);

    let show = |text, sensitive| {
        provider.edit(|tree| {
            tree.set_text("sel", text);
            tree.sensitive(sensitive);
        })
    };
    show("private", true);
    assert_eq!(selected(&allowed.next()), "private");
    let note = BufReader::new(watch.child.stderr.as_mut().unwrap()).lines().next();
    assert!(note.unwrap().unwrap().contains("marked sensitive"));
    show("public", false);
    assert_eq!(selected(&watch.next()), "public");
}

#[test]
fn watch_fails_when_its_provider_is_killed() {
    let scene = Scene::new();
    let server = scene.serve(&[], window("a", true));
    let mut watch = scene.spawn(&["watch", "--json"]);
    assert_eq!(watch.next()["display"]["title"], "a");
    drop(server);
    assert_eq!(watch.finish(), (1, vec![]));
}

#[test]
#[cfg(unix)]
fn ctrl_c_ends_a_watch_with_success_even_if_its_output_is_not_read() {
    use rustix::process::{Pid, Signal, kill_process};
    let scene = Scene::new();
    let _provider = scene.provider(EDITOR, &"more than a pipe holds ".repeat(20_000));
    let mut command = scene.command(&["watch", "--json"]);
    let mut watch = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    watch.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    kill_process(Pid::from_child(&watch), Signal::INT).unwrap();
    assert_eq!(watch.wait().unwrap().code(), Some(0));
}

#[test]
fn watch_says_so_when_none_is_offered() {
    let scene = Scene::new();
    let _provider = scene.builder(EDITOR).pinned(true).start().unwrap();
    let ran = scene.run(&["watch", "--json"]);
    assert_eq!((ran.status, ran.stdout.lines().count()), (1, 1));
    assert_eq!(ran.stderr, "ambient: the provider does not offer a watch\n");
}

/// Points a provider's descriptor at a relay, and hands over each watch's connection, for the
/// test to break, once its acknowledgment has passed.
fn relay(scene: &Scene, provider: &Provider) -> Receiver<TcpStream> {
    let endpoint = Endpoint::parse(&provider.descriptor().unwrap().endpoint).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    scene.alter(provider, "endpoint", json!(format!("http://{address}{}", endpoint.path())));
    let (sender, watches) = mpsc::channel();
    thread::spawn(move || {
        for host in listener.incoming().flatten() {
            let (server, sender) =
                (TcpStream::connect(endpoint.address()).unwrap(), sender.clone());
            let (mut from, mut to) = (host.try_clone().unwrap(), server.try_clone().unwrap());
            thread::spawn(move || io::copy(&mut from, &mut to));
            thread::spawn(move || {
                let mut piece = [0; 4096];
                while let Ok(length @ 1..) = (&server).read(&mut piece) {
                    let _ = (&host).write_all(&piece[..length]);
                    if String::from_utf8_lossy(&piece[..length]).contains("acknowledged") {
                        let _ = sender.send(host.try_clone().unwrap());
                    }
                }
            });
        }
    });
    watches
}

#[test]
fn broken_watch_is_reopened_once_only() {
    let scene = Scene::new();
    let provider = scene.provider(EDITOR, "one");
    let watches = relay(&scene, &provider);
    let mut watch = scene.spawn(&["watch", "--json"]);
    assert_eq!(selected(&watch.next()), "one");

    watches.recv().unwrap().shutdown(Shutdown::Both).unwrap();
    let reopened = watches.recv().unwrap();
    provider.edit(|tree| tree.set_text("sel", "two"));
    assert_eq!(selected(&watch.next()), "two");

    reopened.shutdown(Shutdown::Both).unwrap();
    assert_eq!(watch.finish(), (1, vec![]));
}
