//! Finds and opens the report's inputs, and gathers their figures.

mod log;
mod screens;
mod source;
mod trace;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use walkdir::WalkDir;

pub use self::screens::SCREEN_HEIGHT;
use self::source::Contents;
pub use self::source::Kind;
use self::values::Values;
use super::figures::{Figures, Quantity, Summary};
use crate::files::decode;
use crate::terminal::inert;

/// Everything that was read.
#[derive(Default)]
pub struct Data {
    /// Of the answers, samples and traces that were given.
    pub given: Figures,
    /// Derived from pages, and so kept apart.
    pub screenfuls: Figures,
    pub files: Files,
    /// The files that are too small to stand alone, together.
    small: Figures,
    /// The highest 99th percentiles of the others.
    large_p99: BTreeMap<Quantity, usize>,
}

#[derive(Default, Serialize)]
pub struct Files {
    pub sources: Vec<Source>,
    /// Files in a folder that are something else, such as its README.
    pub skipped: Vec<Remark>,
    /// Files that should have been read, and could not be, in whole or in part.
    pub unreadable: Vec<Remark>,
}

#[derive(Serialize)]
pub struct Source {
    pub path: String,
    pub kinds: BTreeSet<Kind>,
    #[serde(flatten)]
    pub summary: Summary,
    /// Answers of a long log that were not measured.
    pub passed_over: u64,
}

#[derive(Serialize)]
pub struct Remark {
    pub path: String,
    pub cause: String,
}

/// Reads every file at or under `paths`, one value at a time.
pub fn read(paths: &[PathBuf], hold_ms: u64) -> anyhow::Result<Data> {
    let mut data = Data::default();
    let mut files = Vec::new();
    for path in paths {
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        let hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !hidden(entry.file_name())) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                // A pipe is read only when it is named, since it might never end.
                Ok(entry) if entry.depth() > 0 && !entry.file_type().is_file() => {}
                Ok(entry) => files.push(entry),
                Err(error) => data.files.unreadable.push(Remark {
                    path: error.path().unwrap_or(path).display().to_string(),
                    cause: error.io_error().map_or("a loop of links".into(), io::Error::to_string),
                }),
            }
        }
    }
    let bytes = files.iter().filter_map(|file| file.metadata().ok()).map(|meta| meta.len()).sum();
    let style = ProgressStyle::with_template("reading   {bar:30} {percent:>3}% {wide_msg}")?;
    let progress = ProgressBar::new(bytes).with_style(style);
    for file in files {
        progress.set_message(inert(&file.file_name().to_string_lossy()).into_owned());
        let contents =
            read_file(file.path(), hold_ms, &progress).unwrap_or_else(|error| Contents {
                fault: Some((format!("{error:#}"), 0)),
                damaged: true,
                ..Contents::default()
            });
        data.add(file.path(), file.depth() == 0, contents);
    }
    progress.finish_and_clear();
    Ok(data)
}

impl Data {
    /// For each quantity with data, the highest 99th percentile of any source. One of all the
    /// data would let a long recording of one app outvote every other.
    pub fn highest_p99(&self) -> BTreeMap<Quantity, usize> {
        let mut highest = self.large_p99.clone();
        raise(&mut highest, &self.small.summary());
        highest
    }

    fn add(&mut self, file: &Path, named: bool, contents: Contents) {
        let Contents { figures, kinds, passed_over, fault, damaged } = contents;
        let path = file.display().to_string();
        let data_file = ["json", "jsonl", "ndjson"].iter().any(|end| stem(file).ends_with(end));
        let foreign = kinds.is_empty() && !named && !(damaged && data_file);
        let cause = match fault {
            Some((cause, 0)) => Some(cause),
            Some((cause, _)) if kinds.is_empty() => Some(cause),
            Some((cause, more)) => Some(format!("{cause} (and {more} more)")),
            None if figures.is_empty() => Some("it holds no answer, sample or edit".into()),
            None => None,
        };
        let remarks = if foreign { &mut self.files.skipped } else { &mut self.files.unreadable };
        remarks.extend(cause.map(|cause| Remark { path: path.clone(), cause }));
        if figures.is_empty() {
            return;
        }
        let summary = figures.summary();
        if kinds.contains(&Kind::Screenfuls) {
            self.screenfuls.absorb(figures);
        } else {
            if figures.is_small() {
                self.small.absorb(figures.clone());
            } else {
                raise(&mut self.large_p99, &summary);
            }
            self.given.absorb(figures);
        }
        self.files.sources.push(Source { path, kinds, summary, passed_over });
    }
}

fn raise(highest: &mut BTreeMap<Quantity, usize>, summary: &Summary) {
    for (quantity, spread) in &summary.spreads {
        if let Some(spread) = spread {
            let p99 = highest.entry(*quantity).or_default();
            *p99 = spread.p99.max(*p99);
        }
    }
}

/// The file's name, without `.gz`.
fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_suffix(".gz").unwrap_or(&name).to_owned()
}

fn read_file(path: &Path, hold_ms: u64, progress: &ProgressBar) -> anyhow::Result<Contents> {
    let text = decode(progress.wrap_read(File::open(path)?))?;
    let name = stem(path);
    let Some(page) = name.strip_suffix(".locations.json") else {
        return Ok(source::read(text, hold_ms));
    };
    let beside = [".json", ".json.gz"].map(|end| path.with_file_name(format!("{page}{end}")));
    let beside = beside.iter().find(|path| path.is_file());
    let beside =
        beside.with_context(|| format!("there is no {page}.json beside these locations"))?;
    let answer = first_value(decode(File::open(beside)?)?)?;
    let figures = screens::read(&answer, &first_value(text)?)?;
    Ok(Contents { figures, kinds: [Kind::Screenfuls].into(), ..Contents::default() })
}

fn first_value(text: impl BufRead) -> io::Result<String> {
    Ok(Values::new(text).next()?.map(|(_, value)| value.to_owned()).unwrap_or_default())
}
