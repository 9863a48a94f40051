//! All that the writer and the readers tell each other, other than the snapshot itself.

use super::atomic::Ordering::SeqCst;
use super::atomic::{AtomicBool, AtomicU32, fence};

/// Each exchange has two sides that write one thing and then read the other's, so every operation
/// is sequentially consistent: at least one side then sees what the other did.
#[derive(Default)]
pub(super) struct Handshake {
    reads_begun: AtomicU32,
    reads_ended: AtomicU32,
    watch_waits: AtomicBool,
}

impl Handshake {
    /// A reader loads the snapshot inside this.
    pub fn read<T>(&self, load: impl FnOnce() -> T) -> T {
        self.reads_begun.fetch_add(1, SeqCst);
        fence(SeqCst);
        let snapshot = load();
        self.reads_ended.fetch_add(1, SeqCst);
        snapshot
    }

    /// The writer notes this before it swaps in an id's first snapshot.
    pub fn birth(&self) -> u32 {
        self.reads_ended.load(SeqCst)
    }

    /// The writer asks this after it swaps in the first snapshot without the id. `false` means
    /// that every read so far had ended before the id was born, so none can have seen it.
    pub fn was_read(&self, birth: u32) -> bool {
        fence(SeqCst);
        self.reads_begun.load(SeqCst) != birth
    }

    /// A watch says this, and then looks at the snapshot once more before it sleeps.
    pub fn wait(&self) {
        self.watch_waits.store(true, SeqCst);
        fence(SeqCst);
    }

    /// The writer asks this after it swaps in a change, and wakes the watches if so.
    pub fn take_waiting(&self) -> bool {
        fence(SeqCst);
        self.watch_waits.load(SeqCst) && self.watch_waits.swap(false, SeqCst)
    }
}
