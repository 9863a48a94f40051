//! A folder of providers, and `ambient` run on it.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use ambient_engine::{App, Builder, Element, Provider, Role};
use serde_json::{Value, json};

use crate::common::{Folder, Serve};

pub const EDITOR: &str = "org.example.editor";

pub struct Scene(Folder);

/// What a command left behind.
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scene {
    pub fn new() -> Self {
        Self(Folder::new())
    }

    pub fn folder(&self) -> PathBuf {
        self.0.path()
    }

    /// A provider in this process, named after the last part of its id.
    pub fn builder(&self, id: &str) -> Builder {
        Provider::builder(App::new(id, id.rsplit('.').next().unwrap(), "1.0")).folder(self.folder())
    }

    /// A provider in this process, with `text` selected.
    pub fn provider(&self, id: &str, text: &str) -> Provider {
        let provider = self.builder(id).start().unwrap();
        provider.publish(selection(text));
        provider
    }

    /// `ambient serve` with these arguments, once it is serving `publication`.
    pub fn serve(&self, args: &[&str], publication: Value) -> Serve {
        let mut server = self.0.serve(args);
        server.send(publication.to_string());
        server
    }

    /// Rewrites one field of a provider's descriptor.
    pub fn alter(&self, provider: &Provider, field: &str, value: Value) {
        let mut descriptor = json!(provider.descriptor());
        descriptor[field] = value;
        fs::write(provider.descriptor_path().unwrap(), descriptor.to_string()).unwrap();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.0.command(args);
        command.env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        let output = self.command(args).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Ran { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// The one line of JSON that a command prints, which must succeed.
    pub fn json(&self, args: &[&str]) -> Value {
        let ran = self.run(&[args, &["--json"]].concat());
        assert_eq!((ran.status, ran.stdout.lines().count()), (0, 1), "{}", ran.stderr);
        serde_json::from_str(&ran.stdout).unwrap()
    }

    /// What a command says on stderr, which must fail and print nothing else.
    pub fn failure(&self, args: &[&str]) -> String {
        let ran = self.run(args);
        assert_eq!((ran.status, ran.stdout.as_str()), (1, ""), "{}", ran.stderr);
        ran.stderr
    }

    pub fn spawn(&self, args: &[&str]) -> Running {
        let mut command = self.command(args);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        Running { stdout: BufReader::new(child.stdout.take().unwrap()), child }
    }
}

/// A command that talks in lines of JSON. It is killed when dropped.
pub struct Running {
    pub child: Child,
    stdout: BufReader<ChildStdout>,
}

impl Running {
    pub fn send(&mut self, line: impl ToString) {
        let line = line.to_string() + "\n";
        self.child.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    }

    pub fn next(&mut self) -> Value {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// Closes its input, and gives its exit status and the lines that were not yet read.
    pub fn finish(&mut self) -> (i32, Vec<Value>) {
        drop(self.child.stdin.take());
        let lines = (&mut self.stdout).lines();
        let rest = lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
        (self.child.wait().unwrap().code().unwrap(), rest)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A focused document with `text` selected.
pub fn selection(text: &str) -> Element {
    let selected = Element::new("sel", Role::Text).selected().text(text);
    let document = Element::new("doc", Role::Document).focused().child(selected);
    Element::application("app", "Editor").child(document)
}

/// The text that [`selection`] put in an answer.
pub fn selected(answer: &Value) -> &str {
    answer["root"]["children"][0]["children"][0]["content"][0]["text"].as_str().unwrap()
}

/// A publication for `ambient serve`, with one window, and a `display` of this title.
pub fn window(title: &str, focused: bool) -> Value {
    let window = json!({"id": "win", "role": "Window", "title": title, "focused": focused});
    let root = json!({"id": "app", "role": "Application", "children": [window]});
    json!({"root": root, "display": {"title": title}})
}
