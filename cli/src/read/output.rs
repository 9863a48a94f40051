//! Standard output, for answers of any size.

use std::io::{self, BufWriter, Write};

use ambient_engine::host::Answer;
use anstream::{AutoStream, ColorChoice};

use super::draw;
use crate::terminal;

/// Prints an answer as a drawn tree, or as one line of JSON.
pub fn print_answer(answer: &Answer, json: bool) -> anyhow::Result<()> {
    if json { Ok(print_json(answer.json())?) } else { draw::print(answer) }
}

/// Prints valid JSON on one line that can't drive a terminal.
pub fn print_json(json: &str) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    write_json(json, &mut out)?;
    out.flush()
}

/// Buffered standard output, and whether the user wants colour on it. Styles are left out at the
/// source, which is quicker than stripping them again.
pub fn styled_stdout() -> (impl Write, bool) {
    let stdout = io::stdout().lock();
    let colour = AutoStream::choice(&stdout) != ColorChoice::Never;
    let choice = if colour { ColorChoice::Always } else { ColorChoice::AlwaysAnsi };
    (BufWriter::with_capacity(64 << 10, AutoStream::new(stdout, choice)), colour)
}

/// Writes valid JSON as one line with the same value, without parsing it. A character below the
/// space can only be white space between tokens, and any other can only be inside a string.
pub fn write_json(json: &str, out: &mut impl Write) -> io::Result<()> {
    let mut rest = json;
    while !rest.is_empty() {
        let (piece, tail) = rest.split_at(rest.ceil_char_boundary(256));
        rest = tail;
        // With no early exit, this is checked many bytes at a time.
        if piece.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~')) {
            out.write_all(piece.as_bytes())?;
            continue;
        }
        let mut from = 0;
        for (at, c) in piece.char_indices().filter(|(_, c)| terminal::is_active(*c)) {
            out.write_all(&piece.as_bytes()[from..at])?;
            from = at + c.len_utf8();
            if c >= ' ' {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    write!(out, "\\u{unit:04x}")?;
                }
            }
        }
        out.write_all(&piece.as_bytes()[from..])?;
    }
    out.write_all(b"\n")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn json_keeps_its_value_on_one_inert_line_wherever_a_character_falls() {
        for padding in 240..260 {
            let text = "x".repeat(padding) + "\u{9b}2J\u{7f}é\u{2028}\u{202e}\\\u{85}\"\n😀";
            let value = json!({"text": text, "list": [1, 2]});
            let mut line = Vec::new();
            super::write_json(&format!("{value:#}").replace('\n', "\r\n\t"), &mut line).unwrap();
            let line = String::from_utf8(line).unwrap();
            assert!(!line.strip_suffix('\n').unwrap().contains(crate::terminal::is_active));
            assert_eq!(serde_json::from_str::<Value>(&line).unwrap(), value);
        }
    }
}
