//! Somewhere for escaped bytes to go, so that one piece of code both measures and writes them.

use super::Piece;

pub(crate) trait Sink {
    fn put(&mut self, escaped: &[u8]);

    /// For bytes that may be known to hold no escape, which spares a sink from looking for one.
    #[inline(always)]
    fn put_value(&mut self, escaped: &[u8], _has_no_escape: bool) {
        self.put(escaped);
    }

    /// For bytes that are mostly empty, to save the call that would copy them.
    #[inline(always)]
    fn put_any(&mut self, escaped: &[u8]) {
        if !escaped.is_empty() {
            self.put(escaped);
        }
    }

    /// Puts a field's name and its value, unless the value is empty.
    #[inline(always)]
    fn put_after(&mut self, name: Piece, value: &[u8], has_no_escape: bool) {
        if !value.is_empty() {
            self.put(name.bytes);
            self.put_value(value, has_no_escape);
        }
    }
}

/// Counts them.
impl Sink for usize {
    #[inline(always)]
    fn put(&mut self, escaped: &[u8]) {
        *self += escaped.len();
    }
}

impl Sink for Vec<u8> {
    fn put(&mut self, escaped: &[u8]) {
        self.extend_from_slice(escaped);
    }
}

/// Fills the slice from its start, and leaves what is still to fill.
impl Sink for &mut [u8] {
    #[inline(always)]
    fn put(&mut self, escaped: &[u8]) {
        let (filled, rest) = std::mem::take(self).split_at_mut(escaped.len());
        filled.copy_from_slice(escaped);
        *self = rest;
    }
}

impl Sink for super::arena::ArenaVec<'_> {
    #[inline(always)]
    fn put(&mut self, escaped: &[u8]) {
        self.extend_from_slice_copy(escaped);
    }
}
