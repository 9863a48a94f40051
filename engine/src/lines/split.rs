//! Cuts input into lines, each of which is parsed where it was read.

use std::io::{self, ErrorKind, Read};

use super::{MAX_LINE_BYTES, RETAINED_BYTES};
use crate::wire::parse::{PADDING, Padded};

/// Enough to make the calls few. What follows a line is moved once, so it is no more than that.
const READ_BYTES: usize = 64 << 10;
/// A line with no newline in this many bytes is too long, however it ends.
const MOST_BYTES: usize = MAX_LINE_BYTES + "\r\n".len();
/// Left unused. A large buffer starts 16 bytes into a page, and on AMD's Zen 3 and 4 the kernel
/// copies a pipe's pages ten times as slowly to anywhere less than 32 bytes into one.
const LEAD: usize = 48;

pub(super) struct Lines<R> {
    input: R,
    /// What has been read and not yet given out is at `start..end`.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// Whether that is the rest of a line that was too long.
    is_skipping: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        Self { input, buffer: vec![0; LEAD], start: LEAD, end: LEAD, is_skipping: false }
    }

    /// The next line, with its newline. Of one that is too long, only enough to show that it is.
    pub fn next(&mut self) -> io::Result<Option<Padded<'_>>> {
        let mut searched = 0;
        let len = loop {
            let unsearched = &self.buffer[self.start + searched..self.end];
            match (memchr::memchr(b'\n', unsearched), self.is_skipping) {
                (Some(at), false) => break searched + at + 1,
                (Some(at), true) => {
                    (self.start, self.is_skipping) = (self.start + at + 1, false);
                    continue;
                }
                (None, true) => self.start = self.end,
                (None, false) => searched = self.end - self.start,
            }
            self.is_skipping |= searched >= MOST_BYTES;
            if searched >= MOST_BYTES || !self.read_more()? {
                break searched;
            }
        };
        self.start += len;
        Ok((len > 0).then(|| Padded::new(&mut self.buffer[self.start - len..], len)))
    }

    /// `false` at the end of the input.
    fn read_more(&mut self) -> io::Result<bool> {
        if self.start > LEAD {
            self.buffer.copy_within(self.start..self.end, LEAD);
            (self.start, self.end) = (LEAD, LEAD + self.end - self.start);
            self.buffer.truncate(RETAINED_BYTES);
            self.buffer.shrink_to(RETAINED_BYTES);
        }
        let room = self.end..self.end + READ_BYTES;
        if self.buffer.len() < room.end + PADDING {
            self.buffer.resize(room.end + PADDING, 0);
        }
        loop {
            match self.input.read(&mut self.buffer[room.clone()]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => return read.inspect(|len| self.end += len).map(|len| len > 0),
            }
        }
    }
}
