//! Escapes text for both levels of JSON in one pass.

use std::io;

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use wide::u8x16;

use super::data::{Data, Form};

/// A fixed part of an answer, escaped for the reply that carries it.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub bytes: &'static [u8],
    /// Its length in the answer's own JSON.
    pub plain_len: usize,
}

impl Piece {
    /// `escaped` has a backslash before each quote, and no other.
    pub const fn new(escaped: &'static str) -> Self {
        let bytes = escaped.as_bytes();
        let (mut plain_len, mut at) = (0, 0);
        while at < bytes.len() {
            plain_len += (bytes[at] != b'\\') as usize;
            at += 1;
        }
        Self { bytes, plain_len }
    }
}

/// Makes a [`Piece`] at compile time.
macro_rules! piece {
    ($escaped:literal) => {
        const { $crate::wire::Piece::new($escaped) }
    };
}
pub(super) use piece;

/// For each byte: up to seven bytes that stand for it, then their number.
static ESCAPES: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < 256 {
        let hex = b"0123456789abcdef";
        table[byte] = match byte as u8 {
            b'"' => *b"\\\\\\\"\0\0\0\x04",
            b'\\' => *b"\\\\\\\\\0\0\0\x04",
            b'\n' => *b"\\\\n\0\0\0\0\x03",
            b'\r' => *b"\\\\r\0\0\0\0\x03",
            b'\t' => *b"\\\\t\0\0\0\0\x03",
            0x08 => *b"\\\\b\0\0\0\0\x03",
            0x0c => *b"\\\\f\0\0\0\0\x03",
            0..0x20 => [b'\\', b'\\', b'u', b'0', b'0', hex[byte >> 4], hex[byte & 15], 7],
            other => [other, 0, 0, 0, 0, 0, 0, 1],
        };
        byte += 1;
    }
    table
};

/// Writes an answer's JSON, twice escaped.
#[derive(Default)]
pub(crate) struct Escaper {
    pub(super) bytes: Vec<u8>,
}

impl Escaper {
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The length of what is written, in the answer's own JSON.
    pub fn plain_len(&self) -> usize {
        plain_len(&self.bytes)
    }

    /// Gives back the memory that one very large element took.
    pub(super) fn trim(&mut self, capacity: usize) {
        if self.bytes.capacity() > capacity {
            *self = Self::default();
        }
    }

    #[inline(always)]
    pub fn piece(&mut self, piece: Piece) {
        self.bytes.extend_from_slice(piece.bytes);
    }

    /// Writes text that is known to need no escape, such as an id.
    #[inline(always)]
    pub(super) fn word(&mut self, word: &str) {
        self.bytes.extend_from_slice(word.as_bytes());
    }

    /// Writes the inside of a string.
    #[inline]
    pub(super) fn text(&mut self, text: &str) {
        let text = text.as_bytes();
        let (chunks, tail) = text.as_chunks::<16>();
        let mut copied = 0;
        for (number, chunk) in chunks.iter().enumerate() {
            if needs_escape(*chunk) {
                self.bytes.extend_from_slice(&text[copied..number * 16]);
                self.translate(chunk);
                copied = (number + 1) * 16;
            }
        }
        if needs_escape(last_bytes(text)) {
            self.bytes.extend_from_slice(&text[copied..text.len() - tail.len()]);
            self.translate(tail);
        } else {
            self.bytes.extend_from_slice(&text[copied..]);
        }
    }

    /// Escapes up to 16 bytes, with no branch on any of them.
    fn translate(&mut self, chunk: &[u8]) {
        let mut out = [0; 16 * 8];
        let mut len = 0;
        for &byte in chunk {
            let entry = &ESCAPES[usize::from(byte)];
            out[len..len + 8].copy_from_slice(entry);
            len += usize::from(entry[7]);
        }
        self.bytes.extend_from_slice(&out[..len]);
    }

    pub(super) fn string(&mut self, text: &str) {
        self.piece(piece!(r#"\""#));
        self.text(text);
        self.piece(piece!(r#"\""#));
    }

    /// Writes a member's name, up to its value.
    pub(super) fn name(&mut self, name: &str) {
        self.string(name);
        self.word(":");
    }

    /// Writes a value whose [`Data::levels`] the caller has checked.
    pub(super) fn value<'a>(&mut self, value: impl Data<'a>) {
        match value.form() {
            Form::Null => self.word("null"),
            Form::Bool(on) => self.word(if on { "true" } else { "false" }),
            Form::Number(number) => {
                serde_json::to_writer(&mut self.bytes, &number).expect("a Vec takes any write");
            }
            Form::Text(text) => self.string(text),
            Form::Array => {
                self.word("[");
                for (number, item) in value.list().enumerate() {
                    self.word(if number == 0 { "" } else { "," });
                    self.value(item);
                }
                self.word("]");
            }
            Form::Object => self.object(value.by_name()),
        }
    }

    pub(super) fn object<'a>(&mut self, members: impl Iterator<Item = (&'a str, impl Data<'a>)>) {
        self.word("{");
        for (number, (name, value)) in members.enumerate() {
            self.word(if number == 0 { "" } else { "," });
            self.name(name);
            self.value(value);
        }
        self.word("}");
    }

    /// The length, as plain JSON, of what `write` would write.
    pub(super) fn measure(&mut self, write: impl FnOnce(&mut Self)) -> usize {
        let start = self.bytes.len();
        write(self);
        let len = plain_len(&self.bytes[start..]);
        self.bytes.truncate(start);
        len
    }
}

#[inline(always)]
fn needs_escape(chunk: [u8; 16]) -> bool {
    let bytes = u8x16::from_array(chunk);
    let control = bytes.min(u8x16::splat(0x1f)).simd_eq(bytes);
    (control | bytes.simd_eq(u8x16::splat(b'"')) | bytes.simd_eq(u8x16::splat(b'\\'))).any()
}

/// A vector that holds each of the last 16 bytes of `text`, and otherwise nothing to escape.
/// Most strings are short, and overlapping loads test them without a loop.
#[inline(always)]
fn last_bytes(text: &[u8]) -> [u8; 16] {
    let halves = |low: u64, high: u64| (u128::from(low) | u128::from(high) << 64).to_le_bytes();
    if let Some(last) = text.last_chunk() {
        *last
    } else if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
        halves(u64::from_le_bytes(*first), u64::from_le_bytes(*last))
    } else {
        let both = match (text.first_chunk(), text.last_chunk()) {
            (Some(first), Some(last)) => {
                u64::from(u32::from_le_bytes(*first)) | u64::from(u32::from_le_bytes(*last)) << 32
            }
            _ => text.iter().fold(u64::from_le_bytes([b' '; 8]), |all, &b| all << 8 | u64::from(b)),
        };
        halves(both, both)
    }
}

/// Writes `value`, none of whose strings needs an escape, as the inside of a JSON string.
pub(crate) fn write_inside_string(out: impl io::Write, value: &impl Serialize) {
    struct EscapedQuotes;
    impl Formatter for EscapedQuotes {
        fn begin_string<W: io::Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
            out.write_all(br#"\""#)
        }

        fn end_string<W: io::Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
            self.begin_string(out)
        }
    }
    let written = value.serialize(&mut Serializer::with_formatter(out, EscapedQuotes));
    written.expect("plain data goes into memory");
}

/// The length of twice-escaped bytes in the answer's own JSON. The second level put a backslash
/// before each quote and each backslash, and changed nothing else.
#[inline(always)]
pub(crate) fn plain_len(escaped: &[u8]) -> usize {
    let in_chunk =
        |chunk: &[u8]| chunk.iter().map(|&b| u8::from(b == b'"' || b == b'\\')).sum::<u8>();
    escaped.len() - escaped.chunks(128).map(|chunk| usize::from(in_chunk(chunk))).sum::<usize>() / 2
}

/// Takes the second level of escapes off, which leaves the answer's own JSON.
pub(crate) fn unescape(escaped: &[u8], plain: &mut Vec<u8>) {
    let mut len = plain.len();
    plain.resize(len + escaped.len() + 2 * SPAN, 0);
    let mut rest = escaped;
    let mut last = [0; 2 * SPAN];
    while !rest.is_empty() {
        let window = rest.first_chunk().unwrap_or_else(|| {
            last.fill(0);
            last[..rest.len()].copy_from_slice(rest);
            &last
        });
        let out = plain[len..].first_chunk_mut().expect("there is room to spare");
        let (taken, dropped) = unescape_span(window, out);
        let taken = taken.min(rest.len());
        (rest, len) = (&rest[taken..], len + taken - dropped);
    }
    plain.truncate(len);
}

const SPAN: usize = 32;

/// Unescapes the first [`SPAN`] bytes, and one more if they end inside an escape. Returns how many
/// it took, and how many of those it dropped. At each backslash it copies a whole span over it,
/// which needs no branch on a length.
#[inline(always)]
fn unescape_span(window: &[u8; 2 * SPAN], out: &mut [u8; 2 * SPAN]) -> (usize, usize) {
    let halves = window.as_chunks::<16>().0;
    let found = |half| u8x16::from_array(half).simd_eq(u8x16::splat(b'\\')).to_bitmask();
    let mut backslashes = found(halves[0]) | found(halves[1]) << 16;
    out[..SPAN].copy_from_slice(&window[..SPAN]);
    let (mut taken, mut dropped) = (SPAN, 0);
    while backslashes != 0 {
        let at = backslashes.trailing_zeros() as usize;
        out[at - dropped..][..SPAN].copy_from_slice(&window[at + 1..][..SPAN]);
        backslashes &= !(0b11 << at);
        (taken, dropped) = (taken.max(at + 2), dropped + 1);
    }
    (taken, dropped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_at_every_place_is_escaped_as_serde_json_escapes_it_twice() {
        for special in (0..0x80).map(char::from).chain(['é', '\u{2028}', '😀']) {
            for len in 0..70 {
                for at in 0..=len {
                    let text = format!("{}{special}{}", "a".repeat(at), "b".repeat(len - at));
                    let once = serde_json::to_string(&text).unwrap();
                    let twice = serde_json::to_string(&once).unwrap();
                    let mut out = Escaper::default();
                    out.string(&text);
                    assert_eq!(out.bytes, &twice.as_bytes()[1..twice.len() - 1]);
                    assert_eq!(out.plain_len(), once.len());
                    let mut plain = Vec::new();
                    unescape(&out.bytes, &mut plain);
                    assert_eq!(plain, once.as_bytes());
                }
            }
        }
    }
}
