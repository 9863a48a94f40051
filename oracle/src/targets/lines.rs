//! The line protocol, split at any byte.

use std::io::{self, Read};

use serde_json::{Value, json};

use crate::model::Settings;
use crate::rules;
use crate::subject::Subject;

/// Runs `input` as a whole, then a byte at a time, then in pieces whose sizes its own bytes give.
/// Events, the answer and the location of every word in it must be the same each time.
///
/// # Panics
///
/// They differ, or the answer breaks a rule.
pub fn lines(input: &[u8]) {
    let whole = outcome(input, input);
    let uneven: Vec<usize> = input.iter().rev().map(|byte| 1 + usize::from(byte % 61)).collect();
    for sizes in [&[1][..], &uneven] {
        let pieces = Pieces { rest: input, sizes: sizes.iter().copied().cycle() };
        assert_eq!(outcome(input, pieces), whole);
    }
}

fn outcome(input: &[u8], reader: impl Read) -> Value {
    let settings = Settings::default();
    let mut subject = Subject::new(settings);
    let mut events = Vec::new();
    subject.lines.run(reader, |event| events.push(json!(event))).expect("the reader can't fail");
    let snapshot = subject.provider.snapshot();
    let words = input.split(|&byte| byte == b'"').filter_map(|word| str::from_utf8(word).ok());
    let locations: Vec<_> = words.filter_map(|word| snapshot.locate(word)).collect();
    let answer = rules::check(&subject.current(), settings.limits);
    json!({"events": events, "answer": answer, "locations": locations})
}

/// Gives its bytes in pieces of the given sizes, as a pipe might.
struct Pieces<'a, I> {
    rest: &'a [u8],
    sizes: I,
}

impl<I: Iterator<Item = usize>> Read for Pieces<'_, I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = self.sizes.next().unwrap_or(1).min(buffer.len());
        self.rest.read(&mut buffer[..size])
    }
}
