//! `ambient limits`: size bounds, set from what providers send and from what they cost.

mod cost;
mod figures;
mod input;
mod probe;
mod record;
mod report;
mod rule;
mod show;

use std::path::Path;
use std::process::ExitCode;

/// Measure the sizes of answers, and recommend bounds for them
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Record(record::Args),
    Report(report::Args),
    #[command(hide = true)]
    Probe(probe::Args),
}

pub fn run(args: Args, dir: Option<&Path>) -> anyhow::Result<ExitCode> {
    match args.command {
        Command::Record(args) => record::run(args, dir),
        Command::Report(args) => report::run(&args),
        Command::Probe(args) => probe::run(&args),
    }
}

/// Parses an option that is a length of time.
fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number| *number > 0.0 && *number <= 1e9);
    number.ok_or("expected a number above 0 and at most 1000000000")
}
