//! `ambient demo`: a provider that is typed into, and a host that reads it.

mod editor;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use ambient_engine::host::{Client, Consent};
use ambient_engine::{App, Provider};
use anyhow::{Context, ensure};
use tokio::time::sleep;

use self::editor::Editor;
use crate::{read, signals};

const SENTENCE: &str = "The command line lasted thirty years as the way to work.";
const PASSAGE: &str = "thirty years";
/// Slow enough to watch.
const KEY_INTERVAL: Duration = Duration::from_millis(35);
/// How many times the sentence is typed again, flat out, for the latencies.
const TIMED_SENTENCES: usize = 20;

/// Watch a built-in editor be typed into, and read over HTTP as a host would read it
#[derive(clap::Args)]
pub struct Args {
    /// Keep the editor running and typing, for `ambient current` and other hosts to read
    #[arg(long)]
    serve: bool,
}

pub fn run(args: Args, dir: Option<&Path>) -> anyhow::Result<ExitCode> {
    // A demo that nobody else is meant to read leaves the user's own folder alone.
    let scratch = (dir.is_none() && !args.serve).then(tempfile::tempdir).transpose()?;
    let folder = scratch.as_ref().map(|scratch| scratch.path().join("providers"));
    let mut builder =
        Provider::builder(App::new("ambient.demo", "Demo Editor", env!("CARGO_PKG_VERSION")));
    if let Some(folder) = folder.as_deref().or(dir) {
        builder = builder.folder(folder);
    }
    let provider = builder.build()?;
    let mut editor = Editor::open(provider.clone());
    let shown = read::block_on(async {
        let termination = signals::termination()?;
        provider.start()?;
        tokio::select! {
            () = termination => Ok(()),
            shown = show(&provider, &mut editor, args.serve) => shown,
        }
    });
    provider.stop_within(signals::LAST_WORDS);
    shown?.map(|()| ExitCode::SUCCESS)
}

async fn show(provider: &Provider, editor: &mut Editor, keeps_serving: bool) -> anyhow::Result<()> {
    let descriptor = provider.descriptor().context("the provider is off")?;
    let mut out = io::stdout();
    writeln!(
        out,
        "An editor is serving at {}. A host reads it after each key:\n",
        descriptor.endpoint
    )?;
    let mut host = Host { client: Client::new(descriptor)?, edits: Vec::new(), reads: Vec::new() };
    for typed in keystrokes() {
        host.follow(editor, typed).await?;
        if out.is_terminal() {
            write!(out, "\r  {typed}")?;
            out.flush()?;
            sleep(KEY_INTERVAL).await;
        }
    }
    match out.is_terminal() {
        true => writeln!(out, "\n")?,
        false => writeln!(out, "  {SENTENCE}\n")?,
    }

    let selection = editor.select(SENTENCE, PASSAGE);
    writeln!(out, "The user selects two words. The host asks for `current`:\n")?;
    read::draw::print(&host.client.current(&Consent::default()).await?)?;
    let location = host.client.locate(&selection).await?;
    writeln!(out, "\nThen it asks to `locate` the selection:\n")?;
    writeln!(out, "{}", read::locate::describe(&location).trim_end())?;

    editor.deselect();
    (host.edits, host.reads) = Default::default();
    for typed in (0..TIMED_SENTENCES).flat_map(|_| keystrokes()) {
        host.follow(editor, typed).await?;
    }
    writeln!(
        out,
        "\nOver {} more keystrokes, flat out, with each read checked:\n",
        host.edits.len()
    )?;
    writeln!(out, "  a keystroke, on the editor's thread   {}", spread(&mut host.edits))?;
    writeln!(out, "  a read over HTTP, parsed by the host  {}", spread(&mut host.reads))?;

    if keeps_serving {
        writeln!(out, "\nStill typing. Try `ambient current` or `ambient watch`; Ctrl-C stops.")?;
        loop {
            editor.select(SENTENCE, PASSAGE);
            sleep(Duration::from_secs(5)).await;
            editor.deselect();
            for typed in keystrokes() {
                editor.type_line(typed);
                sleep(2 * KEY_INTERVAL).await;
            }
        }
    }
    Ok(())
}

/// The line as it stands after each key.
fn keystrokes() -> impl Iterator<Item = &'static str> {
    (1..=SENTENCE.len()).map(|len| &SENTENCE[..len])
}

struct Host {
    client: Client,
    edits: Vec<Duration>,
    reads: Vec<Duration>,
}

impl Host {
    /// Types a key, reads the provider, and times both.
    async fn follow(&mut self, editor: &Editor, typed: &str) -> anyhow::Result<()> {
        let start = Instant::now();
        editor.type_line(typed);
        let published = Instant::now();
        let answer = self.client.current(&Consent::default()).await?;
        self.reads.push(published.elapsed());
        self.edits.push(published - start);
        ensure!(
            answer.json().contains(&format!(r#""text":"{typed}""#)),
            "a read missed a keystroke"
        );
        Ok(())
    }
}

fn spread(times: &mut [Duration]) -> String {
    times.sort_unstable();
    let micros = |percent: usize| times[times.len() * percent / 100].as_secs_f64() * 1e6;
    format!("median {:5.1} µs, p99 {:5.1} µs", micros(50), micros(99))
}
