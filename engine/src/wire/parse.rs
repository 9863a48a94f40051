//! Parses JSON with simd-json, on buffers that are used again.

use std::{fmt, mem};

use serde::de::IgnoredAny;
use serde_json::{Number, Value};
use simd_json::prelude::ValueAsScalar;
use simd_json::tape::{Node, Tape};
use simd_json::{Buffers, ErrorType, StaticNode};

use super::data::Form;
use crate::model::whole_number;

/// A JSON parser and its buffers.
pub(crate) struct Parser {
    buffers: Buffers,
    tape: Tape<'static>,
    max_levels: usize,
}

/// The parser's vector loads reach this far past the end of the text.
pub(crate) const PADDING: usize = simd_json::INPUT_PADDING;

/// Text, and after it at least [`PADDING`] bytes of anything, which the parser leaves as they are.
pub(crate) struct Padded<'a> {
    bytes: &'a mut [u8],
    len: usize,
}

impl<'a> Padded<'a> {
    pub fn copy(text: &[u8], buffer: &'a mut Vec<u8>) -> Self {
        buffer.clear();
        buffer.reserve(text.len() + PADDING);
        buffer.extend_from_slice(text);
        Self::extend(buffer)
    }

    pub fn extend(text: &'a mut Vec<u8>) -> Self {
        let len = text.len();
        text.extend_from_slice(&[0; PADDING]);
        Self { bytes: text, len }
    }
}

#[cfg(feature = "lines")]
impl<'a> Padded<'a> {
    pub fn new(bytes: &'a mut [u8], len: usize) -> Self {
        Self { bytes, len }
    }

    pub fn text(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// Just the last `len` bytes of the text.
    pub fn last(self, len: usize) -> Self {
        Self { bytes: &mut self.bytes[self.len - len..], len }
    }
}

/// Why text could not be parsed. It says where, and never quotes the text.
#[derive(Debug)]
pub(crate) enum Unparsed {
    TooDeep { levels: usize },
    HugeNumber,
    Malformed { cause: &'static str, at: usize },
}

impl fmt::Display for Unparsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooDeep { levels } => write!(f, "the JSON nests more than {levels} levels"),
            Self::HugeNumber => f.write_str("a number is too large for 64-bit floating point"),
            Self::Malformed { cause, at: 0 } => write!(f, "not JSON: {cause}"),
            Self::Malformed { cause, at } => write!(f, "not JSON: {cause}, near byte {at}"),
        }
    }
}

impl Parser {
    pub fn new(max_levels: usize) -> Self {
        Self { buffers: Buffers::with_max_depth(0, max_levels), tape: Tape::null(), max_levels }
    }

    /// Parses the text, which it overwrites, and lends the value to `read`.
    pub fn parse<T>(
        &mut self,
        Padded { bytes, len }: Padded<'_>,
        read: impl FnOnce(Json<'_>) -> T,
    ) -> Result<T, Unparsed> {
        if is_bracket_flood(&bytes[..len], self.max_levels) {
            return Err(Unparsed::TooDeep { levels: self.max_levels });
        }
        replace_lone_surrogates(&mut bytes[..len]);
        let mut tape = mem::replace(&mut self.tape, Tape(Vec::new())).reset();
        let parsed = simd_json::fill_tape_padded(bytes, len, &mut self.buffers, &mut tape);
        let outcome = parsed.map(|()| read(Json(&tape.0)));
        self.tape = tape.reset();
        outcome.map_err(|error| {
            let cause = match error.error() {
                ErrorType::DepthLimitExceeded => {
                    return Unparsed::TooDeep { levels: self.max_levels };
                }
                ErrorType::Eof => "there is no value",
                ErrorType::InvalidUtf8 => "it is not UTF-8",
                ErrorType::TrailingData => "more follows the first value",
                ErrorType::UnterminatedString => "a string is not closed",
                ErrorType::InvalidEscape
                | ErrorType::InvalidUnicodeEscape
                | ErrorType::InvalidUnicodeCodepoint => "a string has a bad escape",
                ErrorType::InvalidNumber | ErrorType::InvalidExponent | ErrorType::Overflow => {
                    if is_huge_number(&bytes[..len], error.index()) {
                        return Unparsed::HugeNumber;
                    }
                    "a number is malformed"
                }
                ErrorType::ExpectedObjectKey | ErrorType::KeyMustBeAString => {
                    "expected a name in quotes"
                }
                ErrorType::ExpectedObjectColon => "expected a colon",
                ErrorType::ExpectedArrayContent | ErrorType::ExpectedObjectContent => {
                    "expected a comma or a closing bracket"
                }
                _ => "a character is out of place, or the value ends early",
            };
            Unparsed::Malformed { cause, at: error.index() }
        })
    }
}

/// Whether the number that the parser stopped in, or just after, is well formed and so out of its
/// range. That range depends on the features that an app's other crates give simd-json.
fn is_huge_number(text: &[u8], at: usize) -> bool {
    let is_part = |byte: &&u8| !(byte.is_ascii_whitespace() || b",:[]{}".contains(byte));
    let (before, after) = text.split_at(at.min(text.len()));
    let start = before.len() - before.iter().rev().take_while(is_part).count();
    let number = &text[start..before.len() + after.iter().take_while(is_part).count()];
    serde_json::from_slice::<IgnoredAny>(number).is_ok()
}

/// Whether long text is thick with brackets and nests past `max_levels`. simd-json would refuse it
/// too, but only after taking 24 bytes of tape for each bracket. Other text is spared the walk.
fn is_bracket_flood(text: &[u8], max_levels: usize) -> bool {
    // `[` and `{` differ in one bit. A sum in bytes is made many at a time.
    let count = |chunk: &[u8]| chunk.iter().map(|&b| u8::from(b | 0x20 == b'{')).sum::<u8>();
    let brackets = || text.chunks(128).map(|chunk| usize::from(count(chunk))).sum::<usize>();
    if text.len() < 1 << 20 || brackets() < text.len() / 16 {
        return false;
    }
    let (mut levels, mut in_string, mut bytes) = (0_usize, false, text.iter());
    while let Some(byte) = bytes.next().filter(|_| levels <= max_levels) {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => levels += 1,
            (b']' | b'}', false) => levels = levels.saturating_sub(1),
            _ => {}
        }
    }
    levels > max_levels
}

/// Turns each escaped surrogate that lacks its partner into `\ufffd`. JavaScript writes one when
/// it cuts a string inside an emoji, and simd-json would refuse the whole text for it.
pub(crate) fn replace_lone_surrogates(text: &mut [u8]) {
    // Whether the escape at `at` is a high surrogate, if it is a surrogate at all.
    let is_high = |text: &[u8], at: usize| match text.get(at..at + 6)? {
        [b'\\', b'u', b'd' | b'D', digits @ ..] if digits.iter().all(u8::is_ascii_hexdigit) => {
            (digits[0] >= b'8').then(|| digits[0].to_ascii_lowercase() <= b'b')
        }
        _ => None,
    };
    let mut at = 0;
    while let Some(found) = text.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match is_high(text, at) {
            None => 2,
            Some(true) if is_high(text, at + 6) == Some(false) => 12,
            Some(_) => {
                text[at..at + 6].copy_from_slice(br"\ufffd");
                6
            }
        };
    }
}

/// One value on the tape: its own node, then those of everything inside it.
#[derive(Clone, Copy)]
pub(crate) struct Json<'a>(&'a [Node<'a>]);

impl<'a> Json<'a> {
    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        if let [Node::String(text)] = self.0 { Some(text) } else { None }
    }

    pub fn as_integer(self) -> Option<i128> {
        match self.0 {
            [Node::Static(StaticNode::I64(n))] => Some((*n).into()),
            [Node::Static(StaticNode::U64(n))] => Some((*n).into()),
            _ => None,
        }
    }

    pub fn is_object(self) -> bool {
        matches!(self.0, [Node::Object { .. }, ..])
    }

    /// An object's members; none, for any other value.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (&'a str, Json<'a>)> {
        let mut inside = Items(if self.is_object() { &self.0[1..] } else { &[] });
        std::iter::from_fn(move || {
            let [Node::String(name), rest @ ..] = inside.0 else { return None };
            inside.0 = rest;
            Some((*name, inside.next()?))
        })
    }

    /// The members of these names; the last, where there are several, as other parsers have it.
    #[inline(always)]
    pub fn pick<const N: usize>(self, names: [&str; N]) -> [Option<Json<'a>>; N] {
        let mut picked = [None; N];
        for (key, value) in self.members() {
            if let Some(at) = names.iter().position(|name| *name == key) {
                picked[at] = Some(value);
            }
        }
        picked
    }

    pub fn get(self, name: &str) -> Option<Json<'a>> {
        self.pick([name])[0]
    }

    /// An array's items. `{}` is an empty array too, as Lua can't tell them apart.
    #[inline]
    pub fn items(self) -> Option<Items<'a>> {
        match self.0 {
            [Node::Array { .. }, inside @ ..] => Some(Items(inside)),
            [Node::Object { .. }] => Some(Items::default()),
            _ => None,
        }
    }
}

#[cfg_attr(not(feature = "lines"), allow(dead_code))]
impl<'a> Json<'a> {
    pub fn as_bool(self) -> Option<bool> {
        if let [Node::Static(StaticNode::Bool(on))] = self.0 { Some(*on) } else { None }
    }

    pub fn as_f64(self) -> Option<f64> {
        match self.0 {
            [Node::Static(scalar)] => scalar.cast_f64(),
            _ => None,
        }
    }

    pub fn as_whole_number(self) -> Option<i128> {
        if let Form::Number(number) = self.form() { whole_number(&number) } else { None }
    }

    pub fn is_null(self) -> bool {
        matches!(self.0, [Node::Static(StaticNode::Null)])
    }

    /// Whether it is `[]` or `{}`.
    pub fn is_empty(self) -> bool {
        matches!(self.0, [Node::Array { .. } | Node::Object { .. }])
    }

    /// The text of a block that has no members but `text` and a `type` of `text`.
    #[inline(always)]
    pub fn as_plain_text(self) -> Option<&'a str> {
        use Node::{Object, String};
        match *self.0 {
            [Object { .. }, String("type"), String("text"), String("text"), String(text)]
            | [Object { .. }, String("text"), String(text), String("type"), String("text")] => {
                Some(text)
            }
            _ => None,
        }
    }

    /// A copy that owns its text. What nests deeper than any answer may is replaced by `null`,
    /// which bounds the recursion and still leaves the value too deep to be served.
    pub fn to_value(self) -> Value {
        self.to_value_within(128)
    }

    fn to_value_within(self, levels: usize) -> Value {
        let inner = |value: Json| value.to_value_within(levels - 1);
        match self.form() {
            _ if levels == 0 => Value::Null,
            Form::Null => Value::Null,
            Form::Bool(on) => on.into(),
            Form::Number(number) => number.into(),
            Form::Text(text) => text.into(),
            Form::Array => Items(&self.0[1..]).map(inner).collect(),
            Form::Object => self.members().map(|(name, v)| (name, inner(v))).collect(),
        }
    }

    pub(super) fn form(self) -> Form<'a> {
        match self.0[0] {
            Node::String(text) => Form::Text(text),
            Node::Array { .. } => Form::Array,
            Node::Object { .. } => Form::Object,
            Node::Static(StaticNode::Bool(on)) => Form::Bool(on),
            Node::Static(StaticNode::I64(n)) => Form::Number(n.into()),
            Node::Static(StaticNode::U64(n)) => Form::Number(n.into()),
            Node::Static(_) => {
                self.as_f64().and_then(Number::from_f64).map_or(Form::Null, Form::Number)
            }
        }
    }
}

/// Values that lie side by side on the tape.
#[derive(Clone, Copy, Default)]
pub(crate) struct Items<'a>(&'a [Node<'a>]);

#[cfg(feature = "lines")]
impl<'a> Items<'a> {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The item, if there is exactly one.
    #[inline]
    pub fn only(mut self) -> Option<Json<'a>> {
        self.next().filter(|_| self.0.is_empty())
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Json<'a>;

    #[inline]
    fn next(&mut self) -> Option<Json<'a>> {
        let inside = match self.0.first()? {
            Node::Object { count, .. } | Node::Array { count, .. } => *count,
            _ => 0,
        };
        let (value, rest) = self.0.split_at(1 + inside);
        self.0 = rest;
        Some(Json(value))
    }
}
