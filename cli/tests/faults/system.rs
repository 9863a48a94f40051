//! Faults of the system and of the app: files, folders, signals and panics.

use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Barrier;
use std::{fs, thread};

use ambient_engine::{App, Element, Provider};
use rustix::process::Resource;

use crate::rig::{Door, Rig, Scratch};

const AMBIENT: &str = env!("CARGO_BIN_EXE_ambient");

fn files_in(folder: &Path) -> usize {
    fs::read_dir(folder).map_or(0, Iterator::count)
}

/// Runs `ambient serve` after a shell command, and gives the message that it fails with.
fn failure(setup: &str, folder: &Path) -> String {
    let script = format!("{setup}; exec \"$0\" serve --dir \"$1\"");
    let mut command = Command::new("sh");
    let output = command.args(["-c", &script, AMBIENT]).arg(folder).stdin(Stdio::null()).output();
    let output = output.unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &[][..]));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn host_is_answered_when_strangers_hold_every_file_descriptor() {
    let scratch = Scratch::new();
    let mut rig = Rig::start(&scratch);
    let files = rig.open_files();
    rig.cap(Resource::Nofile, files as u64 + 8);
    for _ in 0..3 {
        let idle: Vec<_> = (0..60).map(|_| rig.door.send(b"")).collect();
        rig.assert_serving();
        drop(idle);
    }
    rig.wait_for_open_files(files);
}

#[test]
fn deleted_folder_harms_neither_the_app_nor_a_host_that_has_the_token() {
    let scratch = Scratch::new();
    let mut rig = Rig::start(&scratch);
    fs::remove_dir_all(scratch.folder.path()).unwrap();
    rig.assert_serving();
    drop(rig.serve.child.stdin.take());
    assert!(rig.serve.child.wait().unwrap().success());
    Rig::start(&scratch).assert_serving();
}

#[test]
fn full_folder_is_an_error_that_leaves_no_file_and_spares_a_sibling() {
    let scratch = Scratch::new();
    let mut sibling = Rig::start(&scratch);
    // As on a full disk, a file can be made but not written. Mounting a real one needs root.
    let message = failure("trap '' XFSZ; ulimit -f 0", &scratch.folder.path());
    assert!(message.contains("providers") && message.contains("too large"), "{message}");
    assert_eq!(files_in(&scratch.folder.path()), 1);
    sibling.assert_serving();
}

#[test]
fn unwritable_folder_is_an_error_that_names_it() {
    let scratch = Scratch::new();
    // Modes don't stop root, and nobody can write in a process's folder of open files.
    let folder = if rustix::process::geteuid().is_root() {
        format!("/proc/{}/fd", std::process::id()).into()
    } else {
        fs::DirBuilder::new().mode(0o500).create(scratch.folder.path()).unwrap();
        scratch.folder.path()
    };
    let message = failure(":", &folder);
    assert!(message.contains("write") && message.contains(folder.to_str().unwrap()), "{message}");
}

#[test]
fn restart_after_sigkill_removes_only_the_stale_descriptor() {
    let scratch = Scratch::new();
    let [mut killed, mut sibling] = [(); 2].map(|()| Rig::start(&scratch));
    let _watch = killed.door.send(&killed.door.watch_request());
    killed.serve.child.kill().unwrap();
    killed.serve.child.wait().unwrap();
    assert!(killed.serve.descriptor_path().exists());

    let mut restarted = Rig::start(&scratch);
    assert!(!killed.serve.descriptor_path().exists() && sibling.serve.descriptor_path().exists());
    assert_eq!(files_in(&scratch.folder.path()), 2);
    restarted.assert_serving();
    sibling.assert_serving();
}

/// No input makes the binary's writer panic, so this test is the app, with the same listener.
#[test]
fn panic_in_the_middle_of_an_edit_publishes_nothing_and_stops_nobody() {
    let scratch = Scratch::new();
    let app = App::new("org.example.faults", "Faults", "1");
    let provider = Provider::builder(app).folder(scratch.folder.path()).start().unwrap();
    let door = Door::of(&provider.descriptor().unwrap());
    provider.publish(Element::application("app", "Faults").text("before"));

    let midway = Barrier::new(2);
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            provider.edit(|tree| {
                tree.set_text("app", "half done");
                midway.wait();
                midway.wait();
                panic!("the app has a bug");
            })
        });
        midway.wait();
        let during = scope.spawn(|| door.read()).join();
        midway.wait();
        assert!(during.unwrap().contains("before") && writer.join().is_err());
    });
    assert!(door.read().contains("before"));
    provider.edit(|tree| tree.display("after"));
    let response = door.read();
    assert!(response.contains("after") && !response.contains("half done"));
}
