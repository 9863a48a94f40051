//! Splits text into JSON values, whether they come one to a line or pretty-printed.
//!
//! A JSON parser stops for good at its first error. This only matches brackets, so the lines after
//! a torn one are still read.

use std::io::{self, BufRead, Read};

use ambient_engine::lines::MAX_LINE_BYTES;

pub struct Values<R> {
    text: R,
    /// The line being split, and how much of it is used.
    line: String,
    used: usize,
    number: u64,
    value: String,
    /// Whether a value has been seen whole on one line.
    one_to_a_line: bool,
}

impl<R: BufRead> Values<R> {
    pub fn new(text: R) -> Self {
        Self {
            text,
            line: String::new(),
            used: 0,
            number: 0,
            value: String::new(),
            one_to_a_line: false,
        }
    }

    /// The next stretch of text that should be one value, and the line that it starts on.
    pub fn next(&mut self) -> io::Result<Option<(u64, &str)>> {
        self.value.clear();
        let (mut first_line, mut depth) = (0, 0);
        while self.used < self.line.len() || self.read_line()? {
            // Files that were joined end to end have byte-order marks between their values.
            let rest =
                self.line[self.used..].trim_start_matches([' ', '\t', '\r', '\n', '\u{feff}']);
            if self.value.is_empty() {
                first_line = self.number;
            } else if self.starts_anew() {
                break;
            }
            let (length, ended) = scan(rest, &mut depth);
            self.value.push_str(rest[..length].trim_end());
            self.used = self.line.len() - rest.len() + length;
            if ended && !self.value.is_empty() {
                self.one_to_a_line |= first_line == self.number;
                break;
            }
            // Without the line break, `1` and `2` on two lines would read as 12.
            if self.value.ends_with(|c: char| c.is_ascii_alphanumeric()) {
                self.value.push('\n');
            }
        }
        Ok((!self.value.is_empty()).then_some((first_line, &self.value)))
    }

    /// Whether the open value was torn, and this line starts another.
    fn starts_anew(&self) -> bool {
        let could_go_on = self.value.ends_with(['[', ',', ':']);
        self.line.starts_with(['{', '[']) && !could_go_on
            || self.one_to_a_line && self.line.starts_with("{\"")
    }

    fn read_line(&mut self) -> io::Result<bool> {
        self.line.clear();
        self.used = 0;
        self.number += 1;
        let room = MAX_LINE_BYTES.saturating_sub(self.value.len());
        // As bytes, since the limit may fall inside a character.
        let mut bytes = std::mem::take(&mut self.line).into_bytes();
        let read = self.text.by_ref().take(room as u64 + 1).read_until(b'\n', &mut bytes)?;
        if read > room {
            let (line, most) = (self.number, MAX_LINE_BYTES >> 20);
            return Err(io::Error::other(format!(
                "line {line}: a value is longer than {most} MiB"
            )));
        }
        self.line = String::from_utf8(bytes).map_err(io::Error::other)?;
        Ok(read > 0)
    }
}

/// How much of `line` belongs to a value that is `depth` brackets deep, and whether it ends there.
fn scan(line: &str, depth: &mut usize) -> (usize, bool) {
    if *depth == 0 && !line.starts_with(['{', '[']) {
        return (line.len(), true);
    }
    let (mut in_string, mut escaped) = (false, false);
    for (at, byte) in line.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => *depth += 1,
            b'}' | b']' if *depth == 1 => return (at + 1, true),
            b'}' | b']' => *depth -= 1,
            _ => {}
        }
    }
    // A string can't span lines, so a line that ends inside one is torn.
    (line.len(), in_string)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Vec<(u64, String)> {
        let mut values = Values::new(text.as_bytes());
        std::iter::from_fn(|| values.next().unwrap().map(|(n, v)| (n, v.to_owned()))).collect()
    }

    #[test]
    fn values_may_share_a_line_or_span_many() {
        let found = split("{\"a\":\"}\\\"\"} [1]\r\n\r\n{\n\"b\": [\n{}\n]\n}");
        let expected = [(1, "{\"a\":\"}\\\"\"}"), (1, "[1]"), (3, "{\"b\": [{}]}")];
        assert_eq!(found, expected.map(|(line, value)| (line, value.to_owned())));
    }

    #[test]
    fn a_torn_line_does_not_swallow_the_next() {
        for torn in ["{\"a\":1", "{\"a", "junk", "{\"a\":[{}"] {
            let found = split(&format!("{torn}\n{{}}\n"));
            assert_eq!(found[1..], [(2, "{}".to_owned())], "{torn}");
        }
    }
}
