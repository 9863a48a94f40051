//! `ambient limits record`: follows a provider, and keeps only numbers.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use ambient_engine::host::{self, Answer, Client, Consent, Endpoint};
use ambient_engine::sizes::{Sample, Sampler};
use anyhow::Context;
use serde::Deserialize;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

use crate::read::{self, AppArg};
use crate::signals::termination;
use crate::terminal::note;

/// As often as a watch would tell of changes, so that samples of both kinds compare.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// How many reads in a row a provider that is still listening may drop.
const MOST_FAILURES: usize = 8;
/// How long the last read may keep a user waiting who has asked to stop.
const LAST_READ_LIMIT: Duration = Duration::from_millis(500);

/// Sample a running provider's sizes, never its content
///
/// Appends a line of JSON at once and at each change, up to four a second, until Ctrl-C or until
/// the app stops. A line holds only numbers: counts, depth, bytes, rates, and how long ids lived.
/// So the file is safe to share, and answers marked sensitive are sampled too. Give the file to
/// `ambient limits report`.
#[derive(clap::Args)]
#[command(after_long_help = "Example:
  ambient limits record org.example.editor --output samples.jsonl --seconds 600")]
pub struct Args {
    #[command(flatten)]
    target: AppArg,
    /// The file to append the samples to
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// Stop after this long
    #[arg(long, value_name = "N", value_parser = super::positive)]
    seconds: Option<f64>,
}

pub fn run(args: Args, dir: Option<&Path>) -> anyhow::Result<ExitCode> {
    let source = read::pick(args.target.app.as_deref(), dir)?;
    read::block_on(async {
        let mut recorder = Recorder::new(source.client().await?, &args.output)?;
        // Only now, so that Ctrl-C still ends a wait for the reader of a named pipe.
        let interrupted = termination()?;
        let length = args.seconds.map_or(Duration::MAX, Duration::from_secs_f64);
        let followed = tokio::select! {
            followed = timeout(length, recorder.follow()) => followed.ok(),
            () = interrupted => None,
        };
        let outcome = match followed {
            Some(outcome) => outcome.map(|()| note("the provider has stopped")),
            None => recorder.finish().await,
        };
        note(&format!("samples added to {}: {}", args.output.display(), recorder.samples));
        outcome.map(|()| ExitCode::SUCCESS)
    })?
}

struct Recorder<'a> {
    client: Client,
    consent: Consent,
    path: &'a Path,
    file: File,
    sampler: Sampler,
    started: Instant,
    last: Option<Answer>,
    samples: u64,
}

impl<'a> Recorder<'a> {
    fn new(client: Client, path: &'a Path) -> anyhow::Result<Self> {
        Ok(Self {
            // Nothing of an answer is passed on, so there is nothing to consent to.
            consent: [client.descriptor().subject_id()].into_iter().collect(),
            client,
            path,
            file: open(path).with_context(|| format!("can't write {}", path.display()))?,
            sampler: Sampler::new(),
            started: Instant::now(),
            last: None,
            samples: 0,
        })
    }

    /// Returns when the provider stops.
    async fn follow(&mut self) -> anyhow::Result<()> {
        let mut watch = self.client.watch().await.ok();
        let how = if watch.is_some() { "at each change" } else { "by polling: it has no watch" };
        note(&format!("sampling {} {how}; Ctrl-C stops", self.client.descriptor().app.name));
        let mut failures = 0;
        loop {
            match self.client.current(&self.consent).await {
                Ok(answer) => {
                    failures = 0;
                    self.add(answer)?;
                }
                Err(host::Error::Connection(_)) if self.samples > 0 && failures < MOST_FAILURES => {
                    if !self.is_listening().await {
                        return Ok(());
                    }
                    failures += 1;
                    sleep(POLL_INTERVAL).await;
                    continue;
                }
                Err(error) => return Err(error.into()),
            }
            // A watch also ends when newer ones displace it. The next read tells whether the
            // provider is still there.
            if let Some(open) = &mut watch
                && matches!(open.changed().await, Ok(true))
            {
                continue;
            }
            watch = None;
            sleep(POLL_INTERVAL).await;
        }
    }

    async fn is_listening(&self) -> bool {
        match Endpoint::parse(&self.client.descriptor().endpoint) {
            Some(endpoint) => TcpStream::connect(endpoint.address()).await.is_ok(),
            None => false,
        }
    }

    /// Takes the change that no notice has told of yet.
    async fn finish(&mut self) -> anyhow::Result<()> {
        match timeout(LAST_READ_LIMIT, self.client.current(&self.consent)).await {
            Ok(Ok(answer)) => self.add(answer),
            _ if self.samples > 0 => Ok(()),
            Ok(Err(error)) => Err(error.into()),
            Err(_) => anyhow::bail!("the provider gave no answer while the recording lasted"),
        }
    }

    fn add(&mut self, answer: Answer) -> anyhow::Result<()> {
        if self.last.as_ref().is_some_and(|last| last.json() == answer.json()) {
            return Ok(());
        }
        let sample = self.sampler.sample(answer.json(), self.started.elapsed())?;
        // One write for each line, and no buffer: not even SIGKILL loses a sample.
        let line = serde_json::to_string(&sample)? + "\n";
        let written = self.file.write_all(line.as_bytes());
        written.with_context(|| format!("can't write {}", self.path.display()))?;
        self.last = Some(answer);
        self.samples += 1;
        Ok(())
    }
}

/// Opens `path` for appending, on a new line.
fn open(path: &Path) -> io::Result<File> {
    let mut file = OpenOptions::new().append(true).create(true).open(path)?;
    if file.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
        let (mut old, mut start, mut last) = (File::open(path)?, Vec::new(), [0]);
        (&old).take(1 << 20).read_to_end(&mut start)?;
        if !starts_with_a_sample(&encoding_rs::UTF_8.decode_with_bom_removal(&start).0) {
            return Err(io::Error::other("it holds something other than samples as plain UTF-8"));
        }
        old.seek(SeekFrom::End(-1))?;
        old.read_exact(&mut last)?;
        if last != *b"\n" {
            file.write_all(b"\n")?;
        }
    }
    Ok(file)
}

/// Blank text counts, and so does a first sample that a full disk cut short.
fn starts_with_a_sample(text: &str) -> bool {
    let first_line = text.trim_start().lines().next().unwrap_or_default();
    let starts_alike = first_line.bytes().zip(*br#"{"format":1,"at_ms":"#).all(|(a, b)| a == b);
    // A brace alone on its line starts any pretty-printed object.
    (starts_alike && first_line != "{")
        || Sample::deserialize(&mut serde_json::Deserializer::from_str(text)).is_ok()
}
