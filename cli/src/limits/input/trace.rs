//! Keystroke traces, replayed as an editor that gives each line an element and an id.
//!
//! The format is that of <https://github.com/josephg/editing-traces>.

use std::borrow::Cow;
use std::time::UNIX_EPOCH;

use anyhow::{Context, bail};
use serde::Deserialize;

use super::source::parse;
use crate::limits::figures::{Departures, Figures};

#[derive(Deserialize)]
struct Trace<'a> {
    #[serde(default, rename = "startContent")]
    start: String,
    #[serde(borrow)]
    txns: Vec<Edit<'a>>,
}

#[derive(Deserialize)]
struct Edit<'a> {
    #[serde(borrow)]
    time: Cow<'a, str>,
    /// Position, deleted and inserted. The first two count code points.
    patches: Vec<(usize, usize, String)>,
}

pub fn read(json: &str, hold_ms: u64, figures: &mut Figures) -> anyhow::Result<()> {
    let trace: Trace = parse(json, "a keystroke trace")?;
    let mut document = Document::default();
    document.patch(0, 0, &trace.start, None);
    let mut departures = Departures::new(hold_ms);
    let mut now_ms = 0;
    for (edit, number) in trace.txns.iter().zip(1..) {
        let time = humantime::parse_rfc3339_weak(&edit.time).ok();
        let time = time.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let time =
            time.with_context(|| format!("the time of edit {number} is not RFC 3339 in UTC"))?;
        now_ms = now_ms.max(time.as_millis() as u64);
        // Traces date the text that they start from to 1970.
        let born_ms = (now_ms > 0).then_some(now_ms);
        let mut left = 0;
        for (position, deleted, inserted) in &edit.patches {
            let Some(gone) = document.patch(*position, *deleted, inserted, born_ms) else {
                bail!("edit {number} reaches past the end of the text");
            };
            left += gone.len();
            for born_ms in gone.iter().filter_map(|line| line.born_ms) {
                figures.lifetimes_ms.add((now_ms - born_ms) as usize, 1);
            }
        }
        figures.departures.add(departures.at(now_ms, left), 1);
    }
    Ok(())
}

struct Line {
    /// Without the line break.
    chars: usize,
    born_ms: Option<u64>,
}

/// The lines on both sides of the last edit, since the next is nearly always close by.
struct Document {
    before: Vec<Line>,
    /// Where `current` starts.
    start: usize,
    current: Line,
    /// In reverse.
    after: Vec<Line>,
}

impl Default for Document {
    fn default() -> Self {
        let current = Line { chars: 0, born_ms: None };
        Self { before: Vec::new(), start: 0, current, after: Vec::new() }
    }
}

impl Document {
    /// Gives the lines that were joined to the one above them, or nothing if the patch is out of
    /// range. A line that is split keeps its id on its first part.
    fn patch(
        &mut self,
        position: usize,
        deleted: usize,
        inserted: &str,
        born_ms: Option<u64>,
    ) -> Option<Vec<Line>> {
        while position < self.start {
            self.after.push(std::mem::replace(&mut self.current, self.before.pop()?));
            self.start -= self.current.chars + 1;
        }
        while position > self.start + self.current.chars {
            let next = self.after.pop()?;
            self.advance(next);
        }
        let column = position - self.start;
        let mut gone = Vec::new();
        while self.current.chars - column < deleted {
            let joined = self.after.pop()?;
            self.current.chars += 1 + joined.chars;
            gone.push(joined);
        }
        let tail = self.current.chars - column - deleted;
        let mut pieces = inserted.split('\n').map(|piece| piece.chars().count());
        self.current.chars = column + pieces.next()?;
        pieces.for_each(|chars| self.advance(Line { chars, born_ms }));
        self.current.chars += tail;
        Some(gone)
    }

    fn advance(&mut self, next: Line) {
        self.start += self.current.chars + 1;
        self.before.push(std::mem::replace(&mut self.current, next));
    }
}
