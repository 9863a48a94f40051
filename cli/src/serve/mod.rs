//! `ambient serve`: a provider that any program can drive.

mod output;

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::thread;

use ambient_engine::lines::{Event, Interpreter};
use ambient_engine::protocol::{PINNED_VERSION, VERSION};
use ambient_engine::{App, Limits, Provider};
use anyhow::{Context, bail, ensure};
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::sync::oneshot;

use self::output::Output;
use crate::{files, json, read, signals};

/// Enough for the app to write a tree of some 2,000 elements without waiting.
#[cfg(target_os = "linux")]
const PIPE_BYTES: usize = 256 << 10;

/// Be a provider: serve a file, or what another program writes to stdin
///
/// Without FILE, it takes the line protocol on stdin, one JSON value a line, and stops at the end
/// of input, at its parent's death or at a signal. It prints one JSON event a line.
#[derive(clap::Args)]
#[command(after_long_help = r#"Examples:
  ambient serve answer.json

  (echo '{"id":"app","role":"Application","children":[{"id":"t","role":"Text"}]}'
   echo '{"op":"text","id":"t","text":"thirty years"}'; sleep 60) | ambient serve"#)]
pub struct Args {
    /// An answer or a root element, as JSON or gzipped JSON, to serve until a signal
    file: Option<PathBuf>,

    /// The app's id, in reverse-DNS form
    #[arg(long, value_name = "ID", default_value = "ambient.serve")]
    app_id: String,
    /// The app's name, for people
    #[arg(long, default_value = "Ambient")]
    name: String,
    /// The app's version
    #[arg(long, value_name = "VERSION", default_value = env!("CARGO_PKG_VERSION"))]
    app_version: String,

    /// The protocol version to declare; 0.2.0 has no display, watch, helpers or sensitive mark
    #[arg(long, value_name = "VERSION", default_value = VERSION, value_parser = [VERSION, PINNED_VERSION])]
    protocol: String,
    /// Offer the context_current tool, for MCP clients that can't read resources
    #[arg(long)]
    tool: bool,
    /// Do not offer locate, as an app with no geometry should not
    #[arg(long)]
    no_locate: bool,
    /// Answer as a helper for this app, which must be the parent process
    #[arg(long = "for", value_name = "APP_ID", requires = "via")]
    principal: Option<String>,
    /// One lowercase word for how the helper knows, such as "plugin"
    #[arg(long, value_name = "WORD", requires = "principal")]
    via: Option<String>,

    #[command(flatten, next_help_heading = "Limits")]
    bounds: Bounds,
}

#[derive(clap::Args)]
struct Bounds {
    /// A limits file, which the options below override
    #[arg(long, value_name = "FILE")]
    limits: Option<PathBuf>,
    /// The most elements in an answer [default: 200000]
    #[arg(long, value_name = "N")]
    max_elements: Option<usize>,
    /// The deepest element in an answer; the root is 1 [default: 60]
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// The most bytes of one element [default: 1 MiB]
    #[arg(long, value_name = "N")]
    max_element_bytes: Option<usize>,
    /// The most bytes of an answer [default: 64 MiB]
    #[arg(long, value_name = "N")]
    max_answer_bytes: Option<usize>,
}

impl Bounds {
    fn limits(&self) -> anyhow::Result<Limits> {
        let base = match &self.limits {
            Some(path) => {
                Limits::from_json(&files::read_text(path)?).context(path.display().to_string())?
            }
            None => Limits::default(),
        };
        Ok(Limits {
            elements: self.max_elements.unwrap_or(base.elements),
            depth: self.max_depth.unwrap_or(base.depth),
            element_bytes: self.max_element_bytes.unwrap_or(base.element_bytes),
            answer_bytes: self.max_answer_bytes.unwrap_or(base.answer_bytes),
            ..base
        })
    }
}

pub fn run(args: Args, dir: Option<&Path>) -> anyhow::Result<ExitCode> {
    let orphaning = signals::orphaning();
    let provider = build(&args, dir)?;
    // Before the start, so that no host reads the bare root in its place.
    let repairs = args.file.as_deref().map(|path| publish_file(&provider, path)).transpose()?;
    let output = Output::start()?;
    let served = read::block_on(async {
        let termination = signals::termination()?;
        provider.start()?;
        output.always(&json!({
            "event": "ready",
            "descriptor": provider.descriptor_path().map(|path| path.to_string_lossy().into_owned()),
            "endpoint": provider.descriptor().map(|descriptor| descriptor.endpoint),
            "limits": provider.limits().to_json(),
        }));
        repairs.iter().flatten().for_each(|event| output.event(event));
        let takes_input = args.file.is_none();
        let (provider, output) = (provider.clone(), output.clone());
        let orphaned = detached(orphaning);
        tokio::select! {
            () = termination => Ok(()),
            ended = orphaned, if takes_input || args.principal.is_some() => ended,
            ended = detached(|| follow_input(provider, output)), if takes_input => ended?,
        }
    });
    provider.stop_within(signals::LAST_WORDS);
    output.finish();
    served?.map(|()| ExitCode::SUCCESS)
}

fn build(args: &Args, dir: Option<&Path>) -> anyhow::Result<Provider> {
    let mut builder = Provider::builder(App::new(&args.app_id, &args.name, &args.app_version))
        .limits(args.bounds.limits()?)
        .pinned(args.protocol == PINNED_VERSION)
        .tool(args.tool)
        .locate(!args.no_locate);
    if let Some(dir) = dir {
        builder = builder.folder(dir);
    }
    if let (Some(app), Some(via)) = (&args.principal, &args.via) {
        builder = builder.helper_for(app, via);
    }
    Ok(builder.build()?)
}

/// Returns the repairs that it took. A file that holds no tree is an error.
fn publish_file(provider: &Provider, path: &Path) -> anyhow::Result<Vec<Event>> {
    let (mut text, name) = (files::read_text(path)?, path.display());
    ensure!(!text.trim().is_empty(), "{name} is empty");
    // A person needs a line and a column, which only the slower parser gives.
    serde_json::from_str::<IgnoredAny>(&text).with_context(|| format!("{name} is not JSON"))?;
    let members = json::members(&text);
    let member = |name: &str| members.get(name).copied().filter(|raw| *raw != "null");
    match (member("op"), member("root")) {
        (None | Some(r#""publish""#), Some(root)) if root.starts_with('{') => {}
        (None, None) if member("id").or(member("role")).is_some() => {
            // The mark counts here as it does when the element is a line.
            let mark = member("sensitive").unwrap_or("null");
            text = format!(r#"{{"root":{text},"sensitive":{mark}}}"#)
        }
        _ => bail!("{name} is not an answer or a root element"),
    }
    let mut events = Vec::new();
    Interpreter::new(provider.clone()).line(text.as_bytes(), |event| events.push(event));
    for event in &events {
        if let Event::Problem { code: "bad-line", message, .. } = event {
            bail!("{name} can't be served: {}", message.split(';').next().unwrap_or_default());
        }
    }
    Ok(events)
}

fn follow_input(provider: Provider, output: Output) -> anyhow::Result<()> {
    #[cfg(target_os = "linux")]
    if rustix::pipe::fcntl_getpipe_size(io::stdin()).is_ok_and(|bytes| bytes < PIPE_BYTES) {
        let _ = rustix::pipe::fcntl_setpipe_size(io::stdin(), PIPE_BYTES);
    }
    Interpreter::new(provider)
        .run(io::stdin().lock(), |event| output.event(&event))
        .context("could not read stdin")
}

/// Runs `work` on a thread that the exit does not wait for, since it can't be cancelled.
async fn detached<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> anyhow::Result<T> {
    let (end, ended) = oneshot::channel();
    thread::Builder::new().spawn(move || drop(end.send(work())))?;
    Ok(ended.await?)
}
