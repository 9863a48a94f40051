//! One file's values: tells their kinds apart, and counts each.

use std::collections::BTreeSet;
use std::io::BufRead;

use ambient_engine::sizes::{Sample, Sizes};
use anyhow::{anyhow, bail};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::error::Category;
use serde_json::value::RawValue;

use super::log::Replay;
use super::trace;
use super::values::Values;
use crate::json::inside;
use crate::limits::figures::{Departures, Figures};

/// A file that has given nothing after this many values is of some other kind.
const MAX_LEADING_FAULTS: u64 = 1_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Answers,
    Log,
    Samples,
    Trace,
    Screenfuls,
}

/// What one file held.
#[derive(Default)]
pub struct Contents {
    pub figures: Figures,
    pub kinds: BTreeSet<Kind>,
    /// Answers of a log that were not measured.
    pub passed_over: u64,
    /// The first thing that could not be read, and how many more there were.
    pub fault: Option<(String, u64)>,
    /// Whether anything was worse than sound JSON of another kind.
    pub damaged: bool,
}

/// The members that tell a value's kind. The rest is skipped, at any depth, and never held.
#[derive(Default, Deserialize)]
struct Head<'a> {
    op: Option<IgnoredAny>,
    root: Option<IgnoredAny>,
    #[serde(borrow)]
    role: Option<&'a RawValue>,
    at_ms: Option<IgnoredAny>,
    #[serde(borrow)]
    format: Option<&'a RawValue>,
    txns: Option<IgnoredAny>,
}

/// Parses `json`. serde's own messages quote what they met, which may be someone's content.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a str, expected: &str) -> anyhow::Result<T> {
    serde_json::from_str(json).map_err(|error| match error.classify() {
        Category::Data => {
            anyhow!("not {expected}: a member is missing, repeated or of the wrong type")
        }
        Category::Eof => anyhow!("the JSON is cut short"),
        Category::Syntax | Category::Io => {
            let message = error.to_string();
            anyhow!("not JSON: {}", message.split(" at line ").next().unwrap_or_default())
        }
    })
}

pub fn read(text: impl BufRead, hold_ms: u64) -> Contents {
    let mut reader = Reader {
        contents: Contents::default(),
        hold_ms,
        departures: Departures::new(hold_ms),
        replay: None,
        last_answer: String::new(),
    };
    let mut values = Values::new(text);
    loop {
        match values.next() {
            Ok(Some((line, value))) => reader.list_or_value(line, value),
            Ok(None) => break,
            Err(error) => {
                reader.contents.add_fault(error.to_string(), true);
                break;
            }
        }
        let Contents { kinds, fault, .. } = &reader.contents;
        if kinds.is_empty() && fault.as_ref().is_some_and(|fault| fault.1 >= MAX_LEADING_FAULTS) {
            break;
        }
    }
    let Reader { mut contents, replay, .. } = reader;
    match replay.map_or(Ok(0), |replay| replay.finish(&mut contents.figures)) {
        Ok(passed_over) => contents.passed_over = passed_over,
        Err(error) => contents.add_fault(error.to_string(), true),
    }
    contents
}

impl Contents {
    pub fn add_fault(&mut self, cause: String, damaged: bool) {
        self.damaged |= damaged;
        match &mut self.fault {
            Some((_, more)) => *more += 1,
            None => self.fault = Some((cause, 0)),
        }
    }
}

struct Reader {
    contents: Contents,
    hold_ms: u64,
    departures: Departures,
    replay: Option<Replay>,
    /// The newest answer, until the replay has seen it. Most files have no edits, and never ask.
    last_answer: String,
}

impl Reader {
    /// A list is a batch of the line protocol, or else values that something such as `jq -s` joined.
    fn list_or_value(&mut self, line: u64, json: &str) {
        let list = json.starts_with('[').then(|| parse::<IgnoredAny>(json, "a list"));
        let is_step = |item: &&str| head(item).is_ok_and(|head| head.op.is_some());
        match list.map(|sound| sound.map(|_| inside(json).collect::<Vec<_>>())) {
            None => self.count(line, |reader| reader.value(json)),
            Some(Err(error)) => self.count(line, |_| Err(error)),
            Some(Ok(items)) if items.iter().any(is_step) => {
                self.count(line, |reader| reader.step(json, false));
            }
            Some(Ok(items)) => {
                items.iter().for_each(|item| self.count(line, |reader| reader.value(item)));
            }
        }
    }

    fn count(&mut self, line: u64, read: impl FnOnce(&mut Self) -> anyhow::Result<Option<Kind>>) {
        match read(self) {
            Ok(Some(kind)) => _ = self.contents.kinds.insert(kind),
            Ok(None) => {
                let cause = "not an answer, a step of the line protocol, a sample or a trace";
                self.contents.add_fault(format!("line {line}: {cause}"), false);
            }
            Err(error) => self.contents.add_fault(format!("line {line}: {error}"), true),
        }
    }

    fn value(&mut self, json: &str) -> anyhow::Result<Option<Kind>> {
        let figures = &mut self.contents.figures;
        let kind = match head(json)? {
            Head { op: Some(_), root, .. } => return self.step(json, root.is_some()),
            Head { root: Some(_), .. } => {
                figures.add(&Sizes::of_answer(json)?);
                json.clone_into(&mut self.last_answer);
                Kind::Answers
            }
            Head { role: Some(role), .. } if role.get() == r#""Application""# => {
                self.step(json, true)?;
                Kind::Answers
            }
            Head { at_ms: Some(_), format: Some(format), .. } => {
                self.sample(json, format.get())?;
                Kind::Samples
            }
            Head { txns: Some(_), .. } => {
                trace::read(json, self.hold_ms, figures)?;
                Kind::Trace
            }
            _ => return Ok(None),
        };
        Ok(Some(kind))
    }

    fn step(&mut self, json: &str, whole: bool) -> anyhow::Result<Option<Kind>> {
        let replay = match &mut self.replay {
            Some(replay) => replay,
            none => none.insert(Replay::new()?),
        };
        if !self.last_answer.is_empty() {
            replay.start_from(&std::mem::take(&mut self.last_answer));
        }
        replay.line(json, whole, &mut self.contents.figures)?;
        Ok(Some(Kind::Log))
    }

    fn sample(&mut self, json: &str, format: &str) -> anyhow::Result<()> {
        match format.parse::<f64>() {
            Ok(format) if format == f64::from(Sample::FORMAT) => {}
            Ok(format) => {
                bail!("a sample of format {format}; this version reads format {}", Sample::FORMAT)
            }
            Err(_) => bail!("a sample whose format is not a number"),
        }
        let sample: Sample = parse(json, "a sample")?;
        let figures = &mut self.contents.figures;
        figures.add(&sample.sizes);
        figures.departures.add(self.departures.at(sample.at_ms, sample.ids_left), 1);
        figures.answers_per_s.add(sample.answers_per_s, 1);
        figures.bytes_per_s.add(sample.bytes_per_s, 1);
        for (lifetime_ms, ids) in sample.lifetimes_ms {
            figures.lifetimes_ms.add(lifetime_ms as usize, ids as u64);
        }
        Ok(())
    }
}

fn head(json: &str) -> anyhow::Result<Head<'_>> {
    if json.starts_with('{') {
        return parse(json, "an answer");
    }
    parse(json, "JSON").map(|IgnoredAny| Head::default())
}
