//! The commands that read a provider as a host would, and what they share with other commands.

pub mod current;
pub mod draw;
pub mod list;
pub mod locate;
pub mod output;
pub mod watch;

use std::io;
use std::path::Path;

use ambient_engine::discovery;
use ambient_engine::host::{self, Consent, Source};

/// The `[APP]` argument.
#[derive(clap::Args)]
pub struct AppArg {
    /// An app's id, name or pid, or a descriptor's path [default: the only provider running]
    #[arg(value_name = "APP")]
    pub app: Option<String>,
}

/// The `--allow-sensitive` option.
#[derive(clap::Args)]
pub struct ConsentArgs {
    /// Pass on this app's answers even when it marks them sensitive; may be repeated
    #[arg(long, value_name = "APP_ID")]
    allow_sensitive: Vec<String>,
}

impl ConsentArgs {
    pub fn consent(&self) -> Consent {
        self.allow_sensitive.iter().collect()
    }
}

/// The arguments of the commands that show answers.
#[derive(clap::Args)]
struct ShowArgs {
    #[command(flatten)]
    target: AppArg,

    /// Print the answer itself, as one line of JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    consent: ConsentArgs,
}

/// The one running app that APP names in the folder that `--dir` gives.
pub fn pick(app: Option<&str>, dir: Option<&Path>) -> anyhow::Result<Source> {
    Ok(host::choose(&discovery::folder(dir)?, app)?)
}

/// Runs a command's reads on this thread.
pub fn block_on<T>(work: impl Future<Output = T>) -> io::Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work))
}

/// A failed read as a user should hear of it: with the option that gives consent, if that is what
/// is missing.
pub fn explain(error: host::Error) -> anyhow::Error {
    match &error {
        host::Error::Sensitive(app_id) => {
            anyhow::anyhow!("{error}; `--allow-sensitive {app_id}` passes it on")
        }
        _ => error.into(),
    }
}
