use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use ambient_engine::{Location, Presence, Rect, host, is_valid_id};
use anyhow::Context;

use super::{AppArg, output};

/// Show where an element is on screen
///
/// The element is visible, with its rectangles; offscreen; or gone. Rectangles are in screen
/// points, from the top left of the primary display. All three exit with status 0. An id that the
/// app never issued, or can't place, exits with status 1.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  ambient locate sel-1
  ambient locate sel-1 org.example.editor --json")]
pub struct Args {
    /// The element's id, which `ambient current` shows after a #
    #[arg(value_parser = element_id)]
    id: String,

    #[command(flatten)]
    target: AppArg,

    /// Print the location as one line of JSON
    #[arg(long)]
    json: bool,
}

/// Takes an id as `ambient current` draws it, too.
fn element_id(text: &str) -> Result<String, host::Error> {
    let id = text.strip_prefix('#').unwrap_or(text);
    if is_valid_id(id) { Ok(id.into()) } else { Err(host::Error::InvalidId) }
}

pub fn run(args: Args, dir: Option<&Path>) -> anyhow::Result<ExitCode> {
    let source = super::pick(args.target.app.as_deref(), dir)?;
    let location = super::block_on(async { source.client().await?.locate(&args.id).await })?
        .with_context(|| format!("could not locate {}", args.id))?;
    if args.json {
        output::print_json(&serde_json::to_string(&location)?)?;
    } else {
        io::stdout().write_all(describe(&location).as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A location for a person: its state on the first line, and a line for each other fact.
pub fn describe(location: &Location) -> String {
    let state = match location.state {
        Presence::Visible => "visible",
        Presence::Offscreen => "offscreen",
        Presence::Gone => "gone",
    };
    let rect = |label, Rect { x, y, w, h }| format!("  {label:<7} x {x}  y {y}  w {w}  h {h}\n");
    let mut text = format!("{} is {state}\n", location.id);
    text.extend(location.rects.iter().map(|shown| rect("rect", *shown)));
    text.extend(location.window.map(|window| format!("  window  {window}\n")));
    text.extend(location.avoid.map(|avoid| rect("avoid", avoid)));
    text.extend(location.edge.map(|edge| format!("  edge    {edge:?}\n").to_lowercase()));
    text
}
