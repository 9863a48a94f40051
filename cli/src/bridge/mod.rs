//! `ambient mcp`: an MCP server on stdio, for agents that can't follow descriptors.

mod cut;
mod rpc;
mod stdio;
mod tool;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use ambient_engine::{Limits, discovery};

use crate::read::{self, ConsentArgs};

/// Let an AI agent read the named apps, as an MCP server on stdio
///
/// An agent starts this command itself, and gets one tool, context_current. It reads only the apps
/// named here, and only when the tool is called. They need not be running yet, and may restart. If
/// several are running, the tool lists them, and the agent picks one.
///
/// A large answer is cut to the recommended limits, keeping the focus path and the selection. One
/// that the app marks sensitive is left out, unless --allow-sensitive names the app.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  claude mcp add --scope user ambient -- ambient mcp nvim --max-answer-bytes 65536
  codex mcp add ambient -- ambient mcp nvim")]
pub struct Args {
    /// An app's id, name or pid, or a descriptor's path
    #[arg(value_name = "APP", required = true)]
    apps: Vec<String>,

    #[command(flatten)]
    consent: ConsentArgs,

    /// Cut each answer to this many bytes of JSON
    #[arg(
        long,
        value_name = "BYTES",
        default_value_t = Limits::recommended().answer_bytes,
        value_parser = answer_bytes,
    )]
    max_answer_bytes: usize,
}

fn answer_bytes(text: &str) -> anyhow::Result<usize> {
    let limits = Limits { answer_bytes: text.parse()?, ..Limits::default() };
    limits.check()?;
    Ok(limits.answer_bytes)
}

pub fn run(args: Args, dir: Option<&Path>) -> anyhow::Result<ExitCode> {
    let tool = tool::Tool {
        apps: args.apps,
        folders: [discovery::folder(dir)?].into_iter().chain(withheld_folder(dir)).collect(),
        consent: args.consent.consent(),
        limits: Limits { answer_bytes: args.max_answer_bytes, ..Limits::recommended() },
    };
    read::block_on(stdio::serve(tool))??;
    Ok(ExitCode::SUCCESS)
}

/// Codex and MCP's own client libraries start a server with a few variables only, and
/// `XDG_RUNTIME_DIR` is not among them. The user's apps do have it, so this is where they would
/// write with the value that a login gives it.
#[cfg(target_os = "linux")]
fn withheld_folder(dir: Option<&Path>) -> Option<PathBuf> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let settled = dir.is_some() || is_set("AMBIENT_CONTEXT_DIR") || is_set("XDG_RUNTIME_DIR");
    let user = rustix::process::geteuid().as_raw();
    (!settled).then(|| format!("/run/user/{user}/ambient-context/providers").into())
}

#[cfg(not(target_os = "linux"))]
fn withheld_folder(_: Option<&Path>) -> Option<PathBuf> {
    None
}
