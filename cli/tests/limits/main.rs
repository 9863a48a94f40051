//! `ambient limits`, run as a user runs it.

mod inputs;
mod record;
mod report;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

/// In every field of [`marked_root`], and so never to be seen in any output.
const MARKER: &str = "zqmarker";

fn ambient(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ambient"));
    command.current_dir(folder).arg("--dir").arg(folder.join("providers"));
    command
}

/// A committed example.
fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/bounds").join(name)
}

struct Folder(tempfile::TempDir);

struct Outcome {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    fn limits(&self, args: &[&str]) -> Outcome {
        let output = ambient(self.path()).arg("limits").args(args).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Outcome { code: output.status.code(), stdout, stderr }
    }

    /// The JSON of a report that measures no costs, and must succeed.
    fn report(&self, args: &[&str]) -> Value {
        let outcome = self.limits(&[&["report", "--json", "--no-costs"], args].concat());
        assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
        outcome.json()
    }
}

impl Outcome {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// An answer whose root has `rows` children, each with `text`.
fn answer(rows: usize, text: &str) -> Value {
    let content = json!([{"type": "text", "text": text}]);
    let row = |n| json!({"id": format!("r{n}"), "role": "Text", "content": content});
    let children: Value = (0..rows).map(row).collect();
    let root = json!({"id": "app", "role": "Application", "title": "A", "children": children});
    json!({"protocol": "0.2.4", "instance": "i", "root": root})
}

fn spread(p50: usize, p99: usize, max: usize) -> Value {
    json!({"p50": p50, "p99": p99, "max": max})
}

fn marked_root() -> Value {
    let m = MARKER;
    let content = json!([
        {"type": "text", "text": m, "_meta": {m: m}, "annotations": {"lastModified": m}},
        {"type": "image", "data": m, "mimeType": m},
        {"type": "resource_link", "uri": m, "name": m, "title": m, "description": m},
        {"type": "resource", "resource": {"uri": m, "text": m, "mimeType": m}},
    ]);
    let child = json!({
        "id": format!("{m}-2"), "role": "Text", "subrole": m, "title": m, "url": m, "content": content,
        "selected": true, "attributes": {m: m, "author": m, "related": [{m: m}]},
    });
    json!({"id": m, "role": "Application", "title": m, "attributes": {"via": m}, "children": [child]})
}
