use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, SystemTime};

use ambient_engine::host::{self, Answer, Client, Consent, Source, Watch};
use tokio::sync::oneshot;

use super::{ShowArgs, output};
use crate::signals;
use crate::terminal::note;

/// A provider that stops sends its watches' last message as it closes its other connections, so a
/// failed read may be this far ahead of the news.
const FAREWELL_WAIT: Duration = Duration::from_millis(250);

/// Show an app's context at once, and again at each change
///
/// Prints what `ambient current` would, up to four times a second, until Ctrl-C or until the app
/// stops. An answer that the app marks sensitive is left out, with a note on standard error,
/// unless --allow-sensitive names the app.
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  ambient watch
  ambient watch org.example.editor --json | jq -c .display")]
pub struct Args {
    #[command(flatten)]
    show: ShowArgs,
}

pub fn run(Args { show: args }: Args, dir: Option<&Path>) -> anyhow::Result<ExitCode> {
    let source = super::pick(args.target.app.as_deref(), dir)?;
    let viewer = Viewer { consent: args.consent.consent(), json: args.json, shown: Shown::Nothing };
    super::block_on(async {
        let termination = signals::termination()?;
        // On a thread of its own, so that Ctrl-C is heard while a full pipe holds up its printing.
        let (sender, followed) = oneshot::channel();
        thread::spawn(move || sender.send(super::block_on(viewer.follow(&source))));
        tokio::select! {
            () = termination => {}
            outcome = followed => {
                outcome???;
                note("the provider ended the watch");
            }
        }
        Ok(ExitCode::SUCCESS)
    })?
}

struct Viewer {
    consent: Consent,
    json: bool,
    shown: Shown,
}

/// What was printed last. A notice may follow a change that the last read already saw.
enum Shown {
    Nothing,
    Answer(Answer),
    LeftOut,
}

impl Viewer {
    async fn follow(mut self, source: &Source) -> anyhow::Result<()> {
        let mut client = source.client().await?;
        let opened = client.watch().await;
        if opened.is_err() {
            self.refresh(&mut client).await?;
        }
        let mut watch = opened?;
        let mut may_reopen = true;
        loop {
            if let Err(error) = self.refresh(&mut client).await {
                return if has_ended(&mut watch).await { Ok(()) } else { Err(error) };
            }
            match watch.changed().await {
                Ok(true) => {}
                Ok(false) => return Ok(()),
                Err(error) if may_reopen => {
                    may_reopen = false;
                    watch = client.watch().await.map_err(|_| error)?;
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    async fn refresh(&mut self, client: &mut Client) -> anyhow::Result<()> {
        match (client.current(&self.consent).await, &self.shown) {
            (Ok(answer), Shown::Answer(last)) if answer.json() == last.json() => {}
            (Ok(answer), last) => {
                if !self.json && !matches!(last, Shown::Nothing) {
                    let now = humantime::format_rfc3339_millis(SystemTime::now());
                    writeln!(io::stdout(), "\n── changed at {now}")?;
                }
                output::print_answer(&answer, self.json)?;
                self.shown = Shown::Answer(answer);
            }
            (Err(host::Error::Sensitive(_)), Shown::LeftOut) => {}
            (Err(error @ host::Error::Sensitive(_)), _) => {
                note(&super::explain(error).to_string());
                self.shown = Shown::LeftOut;
            }
            (Err(error), _) => return Err(error.into()),
        }
        Ok(())
    }
}

async fn has_ended(watch: &mut Watch) -> bool {
    let last_word = async {
        while watch.changed().await? {}
        Ok::<(), host::Error>(())
    };
    matches!(tokio::time::timeout(FAREWELL_WAIT, last_word).await, Ok(Ok(())))
}
