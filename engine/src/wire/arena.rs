//! Pooled bumpalo arenas, whose memory reaches the socket without a copy.

use std::mem;
use std::sync::{Mutex, PoisonError};

use bumpalo::Bump;
use bytes::Bytes;

/// What a reply or a run is written into.
pub(crate) type ArenaVec<'a> = bumpalo::collections::Vec<'a, u8>;

/// Enough for the runs that an edit or two make stale, and for replies in flight.
const POOL_ARENAS: usize = 16;
/// A larger arena goes back to the allocator, so the pool holds 2.5 MiB at the very most.
const POOL_ARENA_BYTES: usize = 160 << 10;

/// Shared, since an arena is given back on whichever thread finishes sending it.
static POOL: Mutex<Vec<Bump>> = Mutex::new(Vec::new());

/// Lets `write` fill an arena that has room for `capacity` bytes, and grows if need be. The arena
/// returns to the pool when the last clone of the bytes is dropped.
pub(crate) fn fill(capacity: usize, write: impl FnOnce(&mut ArenaVec<'_>)) -> Bytes {
    Bytes::from_owner(Filled::new(Pooled::take(capacity), |arena| {
        let mut bytes = ArenaVec::with_capacity_in(capacity, &arena.0);
        write(&mut bytes);
        bytes.into_bump_slice()
    }))
}

/// Gives the pool's memory back, for when no reader is about.
pub(crate) fn empty_pool() {
    POOL.lock().unwrap_or_else(PoisonError::into_inner).clear();
}

/// About `bytes`, but such that it fills an arena and leaves a little to grow into. bumpalo takes
/// whole pages, and keeps the end of the last for itself.
pub(crate) fn snug(bytes: usize) -> usize {
    (bytes + 2048) / 4096 * 4096 - 192
}

struct Pooled(Bump);

impl Pooled {
    fn take(capacity: usize) -> Self {
        // A run may rest in its arena for hours, so it does not get one far larger than it is.
        let snug = capacity..=capacity + capacity / 4 + capacity.clamp(512, 4096);
        let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
        let found = pool.iter().rposition(|arena| snug.contains(&arena.chunk_capacity()));
        let pooled = found.map(|at| pool.remove(at));
        drop(pool);
        Self(pooled.unwrap_or_else(|| Bump::with_capacity(capacity)))
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        self.0.reset();
        if self.0.chunk_capacity() <= POOL_ARENA_BYTES {
            let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
            if pool.len() == POOL_ARENAS {
                pool.remove(0);
            }
            pool.push(mem::take(&mut self.0));
        }
    }
}

type Written<'a> = &'a [u8];

self_cell::self_cell!(
    struct Filled {
        owner: Pooled,
        #[covariant]
        dependent: Written,
    }
);

impl AsRef<[u8]> for Filled {
    fn as_ref(&self) -> &[u8] {
        self.borrow_dependent()
    }
}
