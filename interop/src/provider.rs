//! A running `ambient serve --tool` that shows the scene.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

const APP_ID: &str = "org.example.notes";

pub struct Provider {
    pub endpoint: String,
    pub token: String,
    child: Child,
    events: Lines<BufReader<ChildStdout>>,
    folder: TempDir,
}

pub fn scene() -> Value {
    serde_json::from_str(include_str!("../scene.json")).expect("the scene is JSON")
}

impl Provider {
    pub async fn start() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut serve = ambient(folder.path());
        serve
            .args(["serve", "--tool", "--app-id", APP_ID])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child =
            serve.spawn().context("can't start `ambient`: build it, or set $AMBIENT")?;
        let mut events = BufReader::new(child.stdout.take().context("no pipe")?).lines();

        let ready = next_event(&mut events, "ready").await?;
        let descriptor = std::fs::read(ready["descriptor"].as_str().context("no descriptor")?)?;
        let descriptor: Value = serde_json::from_slice(&descriptor)?;
        let field =
            |name: &str| descriptor[name].as_str().map(str::to_owned).context("no such field");
        let mut provider =
            Self { endpoint: field("endpoint")?, token: field("token")?, child, events, folder };

        let scene = scene();
        let location = &scene["location"];
        provider.apply(json!({"op": "publish", "root": scene["root"]})).await?;
        provider
            .apply(json!({"op": "place", "id": location["id"], "rects": location["rects"]}))
            .await?;
        Ok(provider)
    }

    /// Returns once the operation is being served.
    pub async fn apply(&mut self, operation: Value) -> Result<()> {
        let line = format!("{}\n", json!([operation, {"op": "sync", "seq": 1}]));
        self.child.stdin.as_mut().context("it has stopped")?.write_all(line.as_bytes()).await?;
        next_event(&mut self.events, "synced").await.map(drop)
    }

    /// Closes its input, and waits for it to exit.
    pub async fn stop(&mut self) -> Result<()> {
        ensure!(self.child.wait().await?.success(), "`ambient serve` failed");
        Ok(())
    }

    /// An `ambient mcp` that reads this provider.
    pub fn bridge(&self) -> Command {
        let mut command = ambient(self.folder.path());
        command.args(["mcp", APP_ID]);
        command
    }
}

fn ambient(temporary: &Path) -> Command {
    let built = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/debug/ambient");
    let mut command = Command::new(std::env::var_os("AMBIENT").unwrap_or_else(|| built.into()));
    // A folder that does not exist yet, so that `ambient` makes it private.
    command.arg("--dir").arg(temporary.join("providers")).kill_on_drop(true);
    command
}

async fn next_event(events: &mut Lines<BufReader<ChildStdout>>, kind: &str) -> Result<Value> {
    let event: Value = serde_json::from_str(&events.next_line().await?.context("it has exited")?)?;
    ensure!(event["event"] == kind, "expected `{kind}`, got {event}");
    Ok(event)
}
