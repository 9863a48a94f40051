//! simd-json, bumpalo and arc-swap, each used as the engine uses it, beside the plain alternative.

use std::hint::black_box;
use std::mem;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};
use arc_swap::ArcSwap;
use bumpalo::Bump;
use bytes::Bytes;
use serde_json::Value;
use simd_json::{Buffers, Tape};

use super::Made;
use crate::client::Call;
use crate::measure::{Operation, beside};
use crate::workload::Workload;

/// A step that gives a number, which must be the same as one that was worked out apart.
struct Counted<F> {
    step: F,
    steps: usize,
    expected: usize,
    got: usize,
}

fn counted(bytes: usize, expected: usize, step: impl FnMut() -> Result<usize> + 'static) -> Made {
    Ok(Box::new(Counted { step, steps: (256 * 1024 / bytes).max(1), expected, got: 0 }))
}

impl<F: FnMut() -> Result<usize>> Operation for Counted<F> {
    fn steps(&self) -> usize {
        self.steps
    }

    fn run(&mut self) -> Result<()> {
        (0..self.steps).try_for_each(|_| (self.step)().map(|got| self.got = black_box(got)))
    }

    fn verify(&mut self) -> Result<()> {
        ensure!(self.got == self.expected, "got {}, and not {}", self.got, self.expected);
        Ok(())
    }
}

/// A workload's tree as JSON.
pub fn tree(workload: &Workload) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(&workload.root)?)
}

/// The body of a request for `current`.
pub fn request() -> Result<Vec<u8>> {
    Ok(Call::Current.request("/mcp", "")?.into_body())
}

/// How many values and names there are in `value`, which is a tape's length.
fn nodes(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(nodes).sum(),
        Value::Object(members) => members.values().map(|member| 1 + nodes(member)).sum(),
        _ => 0,
    }
}

/// simd-json fills a reused tape from a copy of the text, since it overwrites what it parses.
pub fn simd_json(json: Vec<u8>) -> Made {
    let expected = nodes(&serde_json::from_slice(&json)?);
    let (mut copy, mut buffers, mut spare) = (Vec::new(), Buffers::default(), Tape::null());
    counted(json.len(), expected, move || {
        copy.clone_from(&json);
        let mut tape = mem::replace(&mut spare, Tape(Vec::new())).reset();
        simd_json::fill_tape(&mut copy, &mut buffers, &mut tape)?;
        let nodes = tape.0.len();
        spare = tape.reset();
        Ok(nodes)
    })
}

/// serde_json builds a `Value`, as input that may be malformed in any field needs.
pub fn serde_value(json: Vec<u8>) -> Made {
    let members = |value: Value| value.as_object().map_or(0, serde_json::Map::len);
    let expected =
        simd_json::to_tape(&mut json.clone())?.as_value().as_object().map_or(0, |o| o.len());
    counted(json.len(), expected, move || {
        Ok(members(serde_json::from_str(str::from_utf8(&json)?)?))
    })
}

/// An edit is spliced into a run: what is before it, itself, and what is after it.
const PIECES: usize = 3;

static POOL: Mutex<Vec<Bump>> = Mutex::new(Vec::new());

struct Pooled(Bump);

impl Drop for Pooled {
    fn drop(&mut self) {
        self.0.reset();
        POOL.lock().unwrap_or_else(PoisonError::into_inner).push(mem::take(&mut self.0));
    }
}

type Slice<'a> = &'a [u8];

self_cell::self_cell!(
    struct Arena {
        owner: Pooled,
        #[covariant]
        dependent: Slice,
    }
);

impl AsRef<[u8]> for Arena {
    fn as_ref(&self) -> &[u8] {
        self.borrow_dependent()
    }
}

/// Joins pieces in a pooled arena, wraps it as `Bytes` and gives it back.
pub fn bumpalo(json: Vec<u8>) -> Made {
    counted(json.len(), json.len(), move || {
        let bump = POOL.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default();
        let arena = Arena::new(Pooled(bump), |pooled| {
            let mut joined = bumpalo::collections::Vec::with_capacity_in(json.len(), &pooled.0);
            json.chunks(json.len().div_ceil(PIECES))
                .for_each(|piece| joined.extend_from_slice_copy(piece));
            joined.into_bump_slice()
        });
        Ok(black_box(Bytes::from_owner(arena)).clone().len())
    })
}

/// The same in a new `Vec`.
pub fn vec(json: Vec<u8>) -> Made {
    counted(json.len(), json.len(), move || {
        let mut joined = Vec::with_capacity(json.len());
        json.chunks(json.len().div_ceil(PIECES)).for_each(|piece| joined.extend_from_slice(piece));
        Ok(black_box(Bytes::from(joined)).clone().len())
    })
}

/// Where the current snapshot is kept.
pub trait Slot: Default + Sync + 'static {
    fn get(&self) -> Arc<usize>;
    fn put(&self, snapshot: Arc<usize>);
}

impl Slot for ArcSwap<usize> {
    fn get(&self) -> Arc<usize> {
        self.load_full()
    }

    fn put(&self, snapshot: Arc<usize>) {
        self.store(snapshot);
    }
}

impl Slot for Mutex<Arc<usize>> {
    fn get(&self) -> Arc<usize> {
        Arc::clone(&self.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn put(&self, snapshot: Arc<usize>) {
        let old = mem::replace(&mut *self.lock().unwrap_or_else(PoisonError::into_inner), snapshot);
        drop(old);
    }
}

/// What is done to a slot.
#[derive(Clone, Copy)]
pub enum Access {
    /// A reader takes a snapshot.
    Load,
    /// A writer stores one.
    Store,
    /// A writer stores one while a reader loops on another core.
    Contended,
}

struct Accesses<S> {
    slot: S,
    access: Access,
}

/// Enough that starting the reader's thread is lost among them.
const ACCESSES: usize = 50_000;

/// Accesses of a slot of this type.
pub fn slot<S: Slot>(access: Access) -> Made {
    let slot = S::default();
    slot.put(Arc::new(if let Access::Load = access { ACCESSES } else { 0 }));
    Ok(Box::new(Accesses { slot, access }))
}

impl<S: Slot> Operation for Accesses<S> {
    fn steps(&self) -> usize {
        ACCESSES
    }

    fn run(&mut self) -> Result<()> {
        let store = || (1..=ACCESSES).for_each(|n| self.slot.put(Arc::new(n)));
        match self.access {
            Access::Load => (0..ACCESSES).for_each(|_| drop(black_box(self.slot.get()))),
            Access::Store => store(),
            Access::Contended => {
                let load = || {
                    black_box(self.slot.get());
                    Ok(())
                };
                beside(load, store)?;
            }
        }
        Ok(())
    }

    fn verify(&mut self) -> Result<()> {
        ensure!(*self.slot.get() == ACCESSES, "the slot holds another snapshot than the last");
        Ok(())
    }
}
