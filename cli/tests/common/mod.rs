//! Runs the real binary, with a descriptor folder of its own.
#![allow(dead_code, reason = "each test file uses a part")]

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Output, Stdio};

use ambient_engine::discovery::Descriptor;
use serde_json::Value;
use tempfile::TempDir;

/// A private folder for descriptors, which goes when this does.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Where descriptors go. The first provider creates it.
    pub fn path(&self) -> PathBuf {
        self.0.path().join("providers")
    }

    /// Writes a file beside the descriptors' folder.
    pub fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        let path = self.0.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path.to_str().unwrap().to_owned()
    }

    /// `ambient ARGS`, on this folder.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ambient"));
        command.args(args).env("AMBIENT_CONTEXT_DIR", self.path());
        command
    }

    pub fn run(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    /// The JSON that a command prints. It must succeed.
    pub fn json(&self, args: &[&str]) -> Value {
        let output = self.run(args);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Starts `ambient serve ARGS`, and waits until it is ready.
    pub fn serve(&self, args: &[&str]) -> Serve {
        Serve::start(self.command(&["serve"]).args(args))
    }
}

/// A running `ambient serve`, which is killed when this is dropped.
pub struct Serve {
    pub child: Child,
    pub ready: Value,
    events: BufReader<ChildStdout>,
}

impl Serve {
    /// Starts a command that runs `ambient serve`, and waits until that is ready.
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let events = BufReader::new(child.stdout.take().unwrap());
        let mut serve = Self { child, ready: Value::Null, events };
        serve.ready = serve.event();
        assert_eq!(serve.ready["event"], "ready");
        serve
    }

    pub fn event(&mut self) -> Value {
        let mut line = String::new();
        self.events.read_line(&mut line).unwrap();
        serde_json::from_str(&line).expect("the provider printed no event")
    }

    /// Returns when the provider has exited, even if it is not our own child.
    pub fn wait_for_end_of_output(&mut self) {
        std::io::copy(&mut self.events, &mut std::io::sink()).unwrap();
    }

    /// Writes one line, and does not wait.
    pub fn write(&mut self, line: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    /// Writes one line, waits until it is served, and returns the problems since the last wait.
    pub fn send(&mut self, line: impl AsRef<[u8]>) -> Vec<Value> {
        self.write(line);
        self.write(r#"{"op":"sync","seq":0}"#);
        std::iter::repeat_with(|| self.event()).take_while(|e| e["event"] != "synced").collect()
    }

    pub fn descriptor_path(&self) -> &Path {
        Path::new(self.ready["descriptor"].as_str().unwrap())
    }

    pub fn descriptor(&self) -> Descriptor {
        serde_json::from_slice(&std::fs::read(self.descriptor_path()).unwrap()).unwrap()
    }
}

impl Drop for Serve {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
