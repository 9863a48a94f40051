use std::path::Path;
use std::process::ExitCode;

use super::{ShowArgs, output};

/// Show what the user has open and selected in an app
///
/// Draws the app's tree, one element a line, each with its #id. In the margin, `>` marks the focus
/// path and `*` marks what is selected. Long text is shortened and attributes are left out; --json
/// has everything.
///
/// An answer that the app marks sensitive is left out, with exit status 1, unless
/// --allow-sensitive names the app. A read gives up after 5 seconds.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  ambient current
  ambient current org.example.editor --json | jq .display")]
pub struct Args {
    #[command(flatten)]
    show: ShowArgs,
}

pub fn run(Args { show: args }: Args, dir: Option<&Path>) -> anyhow::Result<ExitCode> {
    let source = super::pick(args.target.app.as_deref(), dir)?;
    let answer = super::block_on(source.current(&args.consent.consent()))?;
    output::print_answer(&answer.map_err(super::explain)?, args.json)?;
    Ok(ExitCode::SUCCESS)
}
