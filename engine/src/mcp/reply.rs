//! A JSON-RPC reply, in the pieces that it is sent in.

use std::io::IoSlice;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use serde::Serialize;
use serde_json::{Value, json};

use super::request::Id;
use crate::wire::arena::{self, ArenaVec};

/// Room for an id of the usual size and what stands around it.
const ENVELOPE_BYTES: usize = 96;

/// What is particular to one reply, in an arena of its own; then the runs that it shares with
/// others; then a fixed end. As a [`Buf`] it is written with one vectored call, and never copied.
#[derive(Default)]
pub(crate) struct Reply {
    /// What is left of the piece that is being sent. Empty only at the very end.
    current: Bytes,
    shared: Option<Arc<[Bytes]>>,
    /// Which shared piece comes next.
    next: usize,
    end: &'static [u8],
    remaining: usize,
}

impl Reply {
    /// A reply whose `result` is, or starts with, what `write` writes: about `capacity` bytes.
    pub(super) fn result(
        id: &Id<'_>,
        capacity: usize,
        write: impl FnOnce(&mut ArenaVec<'_>),
    ) -> Self {
        Self::from(arena::fill(ENVELOPE_BYTES + capacity, |out| {
            out.extend_from_slice_copy(br#"{"jsonrpc":"2.0","id":"#);
            write_json(out, id);
            out.extend_from_slice_copy(br#","result":"#);
            write(out);
        }))
    }

    pub(super) fn whole(id: &Id<'_>, result: &Value) -> Self {
        Self::starting(id, &result.to_string()).ending("}")
    }

    /// A reply whose `result` starts with `json`.
    pub(super) fn starting(id: &Id<'_>, json: &str) -> Self {
        Self::result(id, json.len(), |out| out.extend_from_slice_copy(json.as_bytes()))
    }

    pub(super) fn error(
        id: Option<&Id<'_>>,
        code: i32,
        message: &str,
        data: Option<Value>,
    ) -> Self {
        let mut reply = json!({ "jsonrpc": "2.0", "error": { "code": code, "message": message } });
        if let Some(id) = id {
            reply["id"] = json!(id);
        }
        if let Some(data) = data {
            reply["error"]["data"] = data;
        }
        Self::from(arena::fill(2 * ENVELOPE_BYTES + message.len(), |out| write_json(out, &reply)))
    }

    /// Goes on with `shared`, none of which is empty.
    pub(super) fn then(mut self, shared: Arc<[Bytes]>) -> Self {
        self.remaining += shared.iter().map(Bytes::len).sum::<usize>();
        self.shared = Some(shared);
        self
    }

    pub(super) fn ending(mut self, end: &'static str) -> Self {
        self.remaining += end.len();
        self.end = end.as_bytes();
        self
    }

    /// Takes the next piece whole.
    #[inline]
    pub fn next_piece(&mut self) -> Option<Bytes> {
        let piece = std::mem::take(&mut self.current);
        self.remaining -= piece.len();
        self.refill();
        Some(piece).filter(|piece| !piece.is_empty())
    }

    fn later(&self) -> &[Bytes] {
        self.shared.as_ref().map_or(&[], |shared| &shared[self.next..])
    }

    #[inline]
    fn refill(&mut self) {
        self.current = match self.later().first().cloned() {
            Some(piece) => {
                self.next += 1;
                piece
            }
            None => Bytes::from_static(std::mem::take(&mut self.end)),
        };
    }
}

impl From<Bytes> for Reply {
    fn from(bytes: Bytes) -> Self {
        Self { remaining: bytes.len(), current: bytes, shared: None, next: 0, end: &[] }
    }
}

impl Buf for Reply {
    fn remaining(&self) -> usize {
        self.remaining
    }

    fn chunk(&self) -> &[u8] {
        &self.current
    }

    fn chunks_vectored<'a>(&'a self, slices: &mut [IoSlice<'a>]) -> usize {
        let pieces = [&self.current].into_iter().chain(self.later()).map(|piece| &piece[..]);
        let pieces = pieces.chain([self.end]).filter(|piece| !piece.is_empty());
        slices.iter_mut().zip(pieces).map(|(slice, piece)| *slice = IoSlice::new(piece)).count()
    }

    fn advance(&mut self, mut count: usize) {
        self.remaining -= count;
        if self.remaining == 0 {
            *self = Self::default();
            return;
        }
        while count >= self.current.len() {
            count -= self.current.len();
            self.refill();
        }
        self.current.advance(count);
    }
}

fn write_json(out: &mut ArenaVec<'_>, value: &impl Serialize) {
    serde_json::to_writer(out, value).expect("an arena takes any write");
}
