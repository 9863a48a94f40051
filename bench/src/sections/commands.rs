//! Each `ambient` command, from its start to its exit, against a provider in this process.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use ambient_engine::Rect;
use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Session;
use crate::measure::Samples;
use crate::programs;
use crate::report::{Findings, Table, units};
use crate::servers::{Engine, Server};
use crate::workload::{Document, Workload};

/// A command's arguments, and something that it prints only if it worked.
const COMMANDS: [(&str, &str); 14] = [
    ("--version", "ambient"),
    ("list", Engine::APP_ID),
    ("current", "Application"),
    ("current --json", r#""root":"#),
    ("locate app", "visible"),
    ("watch --json", r#""root":"#),
    ("mcp org.example.bench", "Application"),
    ("serve", r#""synced""#),
    ("check --watch 0", "passed"),
    ("limits record --output samples.jsonl --seconds 0.1", ""),
    ("limits report --json answer.json", r#""recommended":"#),
    ("install nvim", ""),
    ("completions bash", "ambient"),
    ("demo", "Application"),
];

/// A command is run again until this much time has gone on it.
const TIME_FOR_EACH: Duration = Duration::from_millis(300);

pub fn run(session: &Session) -> Result<Findings> {
    let pages = [session.page_near(217)?, session.page_near(20_403)?];
    let mut columns = Vec::new();
    for page in &pages[..if session.smoke { 1 } else { 2 }] {
        columns.push((page, time_all(session, page)?));
    }
    let heads = columns.iter().map(|(page, _)| format!("{} elements", units::count(page.elements)));
    let mut table = Table::new(["Command".into()].into_iter().chain(heads));
    for (index, (arguments, _)) in COMMANDS.into_iter().enumerate() {
        let times = columns.iter().map(|(_, times)| units::time(times[index]));
        table.row([format!("`{arguments}`")].into_iter().chain(times));
    }
    Ok(Findings::default().table("From start to exit, unpinned:", table))
}

fn time_all(session: &Session, page: &Workload) -> Result<Vec<f64>> {
    let engine = Engine::serving(&Document::new(page))?;
    engine.place(&page.root.id, Rect::new(0.0, 0.0, 1280.0, 800.0))?;
    let home = tempfile::tempdir()?;
    fs::write(home.path().join("answer.json"), engine.answer())?;
    let time = |(arguments, expected): (&str, &str)| {
        let input = input(arguments, page)?;
        // The report's own measuring takes minutes in the debug build that a smoke test may use.
        let brief = session.smoke && arguments.starts_with("limits report");
        let arguments = &format!("{arguments}{}", if brief { " --no-costs" } else { "" });
        let (began, mut times) = (Instant::now(), Vec::new());
        while times.is_empty() || (!session.smoke && began.elapsed() < TIME_FOR_EACH) {
            let time = time_once(arguments, &input, expected, &engine.folder(), home.path());
            times.push(time.with_context(|| format!("running `ambient {arguments}`"))?);
        }
        Ok(Samples::from_iter(times).median())
    };
    COMMANDS.into_iter().map(time).collect()
}

fn input(arguments: &str, page: &Workload) -> Result<String> {
    let lines = match arguments.split(' ').next() {
        Some("serve") => vec![serde_json::to_value(&page.root)?, json!({ "op": "sync", "seq": 1 })],
        Some("mcp") => {
            let client = json!({ "name": "bench", "version": "0" });
            let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
            let call = json!({ "name": "context_current" });
            vec![
                json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello }),
                json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
                json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call }),
            ]
        }
        _ => Vec::new(),
    };
    Ok(lines.iter().map(|line| format!("{line}\n")).collect())
}

fn time_once(
    arguments: &str,
    input: &str,
    expected: &str,
    folder: &Path,
    home: &Path,
) -> Result<Duration> {
    let mut command = programs::ambient()?;
    command.args(arguments.split(' ')).env("AMBIENT_CONTEXT_DIR", folder);
    // What a command writes stays in the temporary folder.
    command.current_dir(home).env("XDG_DATA_HOME", home);
    let complaints = home.join("stderr");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(fs::File::create(&complaints)?);

    let started = Instant::now();
    let mut child = command.spawn()?;
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).context("no pipe")?;
    stdin.write_all(input.as_bytes())?;
    let mut stdout = BufReader::new(stdout);
    let mut lines = (&mut stdout).lines().map_while(Result::ok);
    let printed = expected.is_empty() || lines.any(|line| line.contains(expected));
    drop(stdin);
    // A watch has no end of its own, so it is timed to its first answer.
    let endless = arguments.starts_with("watch");
    if endless {
        child.kill()?;
    }
    io::copy(&mut stdout, &mut io::sink())?;
    let status = child.wait()?;
    let took = started.elapsed();
    ensure!(
        endless || status.success(),
        "it failed ({status}): {}",
        fs::read_to_string(complaints)?
    );
    ensure!(printed, "it did not print {expected:?}");
    Ok(took)
}
