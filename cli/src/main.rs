//! The `ambient` command.

mod bridge;
mod check;
mod demo;
mod files;
mod install;
mod json;
mod limits;
mod read;
mod serve;
mod signals;
mod terminal;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
#[cfg(unix)]
use rustix::io::ioctl_fionbio;

/// Serve, read and check Ambient Context Protocol providers.
///
/// A provider is an app that tells an AI agent what the user has open and selected, and where it
/// is on screen. Start with `ambient demo`.
#[derive(Parser)]
#[command(name = "ambient", version)]
struct Cli {
    /// The folder of provider descriptors [default: $AMBIENT_CONTEXT_DIR, or the platform's]
    #[arg(long, global = true, value_name = "DIR")]
    dir: Option<PathBuf>,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Serve(serve::Args),
    List(read::list::Args),
    Current(read::current::Args),
    Locate(read::locate::Args),
    Watch(read::watch::Args),
    Check(check::Args),
    Limits(limits::Args),
    Mcp(bridge::Args),
    Install(install::Args),
    /// Print a completion script for a shell
    Completions {
        /// The shell that will source the script
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let Cli { dir, command } = Cli::parse();
    let dir = dir.as_deref();
    // These two are given pipes of their own. If the parent left them non-blocking, any wait fails.
    #[cfg(unix)]
    if matches!(command, Command::Serve(_) | Command::Mcp(_)) {
        let _ = [ioctl_fionbio(io::stdin(), false), ioctl_fionbio(io::stdout(), false)];
    }
    let outcome = match command {
        Command::Demo(args) => demo::run(args, dir),
        Command::Serve(args) => serve::run(args, dir),
        Command::List(args) => read::list::run(args, dir),
        Command::Current(args) => read::current::run(args, dir),
        Command::Locate(args) => read::locate::run(args, dir),
        Command::Watch(args) => read::watch::run(args, dir),
        Command::Check(args) => check::run(args, dir),
        Command::Limits(args) => limits::run(args, dir),
        Command::Mcp(args) => bridge::run(args, dir),
        Command::Install(args) => install::run(args),
        Command::Completions { shell } => print_completions(shell),
    };
    outcome.unwrap_or_else(|error| {
        // The reader has what it wanted, as in `ambient current | head`.
        if error.downcast_ref().is_some_and(|e: &io::Error| e.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        let message = format!("{error:#}");
        for (number, line) in message.lines().enumerate() {
            let lead = if number == 0 { "ambient: " } else { "" };
            let _ = writeln!(io::stderr(), "{lead}{}", terminal::inert(line));
        }
        ExitCode::FAILURE
    })
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ambient", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
