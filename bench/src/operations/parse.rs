//! An app in another language sends a line of JSON.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use ambient_engine::Provider;
use ambient_engine::lines::Interpreter;
use ambient_peers::Node;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Made, encode};
use crate::client::{Call, Client, Endpoint, answer_text};
use crate::measure::Operation;
use crate::programs;
use crate::workload::{Change, Document, Workload, root_of, same_tree};

/// Whatever takes a line in.
pub trait Sink {
    /// Returns once the line is being served.
    fn take(&mut self, line: &[u8]) -> Result<()>;
    /// The tree that it holds.
    fn root(&mut self) -> Result<Node>;
}

/// One line: a `text` step if one element changes, and otherwise the whole tree.
pub struct Parse {
    sink: Box<dyn Sink>,
    document: Document,
    change: Change,
    line: Vec<u8>,
}

impl Parse {
    fn feeding(mut sink: impl Sink + 'static, document: Document, change: Change) -> Made {
        let mut line = serde_json::to_vec(&document.model)?;
        line.push(b'\n');
        sink.take(&line)?;
        Ok(Box::new(Self { sink: Box::new(sink), document, change, line }))
    }

    /// Through a pipe to `ambient serve`, until it answers a `sync`.
    pub fn serve(change: Change, workload: &Workload) -> Made {
        Self::feeding(Serve::start()?, Document::new(workload), change)
    }

    /// Through the same interpreter, in this process.
    pub fn interpreter(change: Change, workload: &Workload) -> Made {
        let document = Document::new(workload);
        let provider = encode::provider(&document)?;
        Self::feeding((Interpreter::new(provider.clone()), provider), document, change)
    }

    /// By serde_json into a typed tree that replaces the last, in this process and with no pipe.
    pub fn serde(workload: &Workload) -> Made {
        Self::feeding(workload.root.clone(), Document::new(workload), Change::Percent)
    }
}

impl Operation for Parse {
    fn prepare(&mut self) -> Result<()> {
        self.line.clear();
        if self.change == Change::One {
            let edit = self.document.retype()?;
            let step = json!({ "op": "text", "id": edit.id, "text": edit.text });
            serde_json::to_writer(&mut self.line, &step)?;
        } else {
            self.document.change(self.change)?;
            serde_json::to_writer(&mut self.line, &self.document.model)?;
        }
        self.line.push(b'\n');
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        self.sink.take(&self.line)
    }

    fn verify(&mut self) -> Result<()> {
        same_tree(&self.sink.root()?, &self.document.model)
    }
}

impl Sink for Node {
    fn take(&mut self, line: &[u8]) -> Result<()> {
        // Checking the UTF-8 once is quicker than `from_slice`, which checks string by string.
        *self = serde_json::from_str(str::from_utf8(line)?)?;
        Ok(())
    }

    fn root(&mut self) -> Result<Node> {
        Ok(self.clone())
    }
}

impl Sink for (Interpreter, Provider) {
    fn take(&mut self, line: &[u8]) -> Result<()> {
        let mut problems = 0;
        self.0.line(line, |_| problems += 1);
        ensure!(problems == 0, "the interpreter reported a problem");
        Ok(())
    }

    fn root(&mut self) -> Result<Node> {
        root_of(&self.1.snapshot().answer())
    }
}

/// A child process that runs `ambient serve`.
struct Serve {
    child: Child,
    input: Option<ChildStdin>,
    events: BufReader<ChildStdout>,
    event: String,
    client: Client,
    _folder: TempDir,
}

impl Serve {
    fn start() -> Result<Self> {
        let folder = TempDir::new()?;
        let mut command = programs::ambient()?;
        command.args(["serve", "--dir"]).arg(folder.path().join("providers"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut events = BufReader::new(child.stdout.take().context("no pipe")?);
        let mut event = String::new();
        events.read_line(&mut event)?;
        let ready: Value = serde_json::from_str(&event).context("`ambient serve` did not start")?;
        let descriptor = fs::read(ready["descriptor"].as_str().context("no descriptor is named")?)?;
        let client = Client::new(Endpoint::described(&serde_json::from_slice(&descriptor)?)?);
        Ok(Self { input: child.stdin.take(), child, events, event, client, _folder: folder })
    }
}

impl Sink for Serve {
    fn take(&mut self, line: &[u8]) -> Result<()> {
        const SYNC: &[u8] = b"{\"op\":\"sync\",\"seq\":1}\n";
        let input = self.input.as_mut().context("no pipe")?;
        // In one write if the pipe takes it, as an app's buffered writer would send them.
        let sent = input.write_vectored(&[line, SYNC].map(std::io::IoSlice::new))?;
        input.write_all(line.get(sent..).unwrap_or_default())?;
        input.write_all(&SYNC[sent.saturating_sub(line.len())..])?;
        self.event.clear();
        self.events.read_line(&mut self.event)?;
        ensure!(self.event.contains("\"synced\""), "`ambient serve` said {:?}", self.event);
        Ok(())
    }

    fn root(&mut self) -> Result<Node> {
        root_of(&answer_text(self.client.call(Call::Current)?)?)
    }
}

impl Drop for Serve {
    fn drop(&mut self) {
        // It exits at the end of its input.
        self.input = None;
        _ = self.child.wait();
    }
}
