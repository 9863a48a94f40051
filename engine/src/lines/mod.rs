//! The line protocol, which lets an app in any language be a provider: one JSON value a line.
//!
//! ```
//! use ambient_engine::{App, Provider, lines::Interpreter};
//!
//! let provider = Provider::builder(App::new("org.example.editor", "Editor", "1.0")).build()?;
//! let input = r#"{"op":"set","parent":"app","element":{"id":"t","role":"Text"}}
//!                {"op":"text","id":"t","text":"thirty years"}"#;
//! Interpreter::new(provider.clone()).run(input.as_bytes(), |event| panic!("{event:?}"))?;
//! assert!(provider.snapshot().answer().contains("thirty years"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod ops;
mod split;

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Read};

use serde::Serialize;
use serde_json::Value;

use self::split::Lines;
use crate::model::Report;
use crate::provider::Provider;
use crate::wire::parse::{Padded, Parser, Unparsed};

/// The longest line, in bytes: twice the default limit on an answer.
pub const MAX_LINE_BYTES: usize = 128 << 20;
/// The deepest nesting of a line, in levels of JSON.
pub const MAX_LINE_LEVELS: usize = 1_024;
/// After a line longer than this, the buffers that it took are given back.
const RETAINED_BYTES: usize = 32 << 20;

/// What the app is told. It serializes to the protocol's JSON, and never holds the app's text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    /// Something was repaired or skipped.
    Problem {
        /// The line, counted from 1.
        line: u64,
        /// `bad-line`, or a [`RepairKind::code`](crate::RepairKind::code).
        code: &'static str,
        /// The element concerned, if there is one.
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<String>,
        /// The cause, for a person.
        message: String,
    },
    /// A `sync` step's line, and every earlier one, is being served.
    Synced {
        /// The step's `seq`.
        seq: Value,
    },
}

/// Applies lines to a provider.
pub struct Interpreter {
    provider: Provider,
    parser: Parser,
    line: u64,
}

impl Interpreter {
    /// An interpreter that has seen no line yet.
    pub fn new(provider: Provider) -> Self {
        Self { provider, parser: Parser::new(MAX_LINE_LEVELS), line: 0 }
    }

    /// Applies each line of `input`, to its end, reading in large pieces. A bad line is an
    /// [`Event`], and no error.
    ///
    /// # Errors
    ///
    /// Reading `input` failed.
    pub fn run(&mut self, input: impl Read, mut tell: impl FnMut(Event)) -> io::Result<()> {
        let mut lines = Lines::new(input);
        while let Some(line) = lines.next()? {
            self.apply(line, &mut tell);
        }
        Ok(())
    }

    /// Applies one JSON value, which may be spread over many lines, as it is in a file. A
    /// byte-order mark is honoured, and broken UTF-8 becomes U+FFFD.
    pub fn line(&mut self, text: &[u8], mut tell: impl FnMut(Event)) {
        self.apply(Padded::copy(text, &mut Vec::new()), &mut tell);
    }

    fn apply(&mut self, text: Padded<'_>, tell: &mut dyn FnMut(Event)) {
        self.line += 1;
        let line = self.line;
        let problem = |code, id, message| Event::Problem { line, code, id, message };
        let mut outcome = ops::Outcome::default();
        let report = match self.interpret(text, &mut outcome) {
            Ok(report) => report,
            Err(why) => {
                // The line was meant to replace what is served, which may be private by now.
                outcome.skipped.push(format!("{why}; a bare root is served"));
                self.provider.store().write(|batch| batch.clear())
            }
        };
        outcome.skipped.into_iter().for_each(|why| tell(problem("bad-line", None, why)));
        for repair in &report {
            tell(problem(repair.kind.code(), Some(repair.id.clone()), repair.kind.to_string()));
        }
        outcome.synced.into_iter().for_each(|seq| tell(Event::Synced { seq }));
    }

    /// Fails if the line is past a limit.
    fn interpret(
        &mut self,
        line: Padded<'_>,
        outcome: &mut ops::Outcome,
    ) -> Result<Report, String> {
        let bytes = line.text();
        let unended =
            bytes.strip_suffix(b"\n").map_or(bytes, |l| l.strip_suffix(b"\r").unwrap_or(l));
        if unended.len() > MAX_LINE_BYTES {
            return Err(format!("the line is longer than {} MiB", MAX_LINE_BYTES >> 20));
        }
        let mut decoded;
        let text = match encoding_rs::UTF_8.decode(bytes).0 {
            Cow::Borrowed(text) => {
                let len = text.len();
                line.last(len)
            }
            Cow::Owned(text) => {
                decoded = text.into_bytes();
                Padded::extend(&mut decoded)
            }
        };
        if text.text().trim_ascii().is_empty() {
            return Ok(Report::default());
        }
        let (store, len) = (self.provider.store(), text.text().len());
        let parsed =
            self.parser.parse(text, |json| store.write(|batch| ops::apply(batch, json, outcome)));
        if len > RETAINED_BYTES {
            self.parser = Parser::new(MAX_LINE_LEVELS);
        }
        match parsed {
            Ok(report) => Ok(report),
            Err(why @ (Unparsed::TooDeep { .. } | Unparsed::HugeNumber)) => Err(why.to_string()),
            Err(why) => {
                outcome.skipped.push(why.to_string());
                Ok(Report::default())
            }
        }
    }
}

impl fmt::Debug for Interpreter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interpreter").field("line", &self.line).finish_non_exhaustive()
    }
}
