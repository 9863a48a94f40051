//! Holds the current snapshot, and gives writers their turns.

use std::mem;
use std::sync::{Arc, Mutex, PoisonError};

use arc_swap::{ArcSwap, ArcSwapAny};
use atomic_waker::AtomicWaker;

use super::batch::{Batch, Ledger};
use super::handshake::Handshake;
use super::paged::unshared;
use super::settle::RETAINED_SLOTS;
use super::state::Tree;
use crate::model::{Element, Report, Role, Settings};

/// The one place where the app's threads and the engine's meet.
pub(crate) struct Store {
    pub settings: Settings,
    current: ArcSwapAny<triomphe::Arc<Tree>>,
    /// No reader ever takes this lock.
    writer: Mutex<Writer>,
    handshake: Handshake,
    wakers: ArcSwap<Vec<Arc<AtomicWaker>>>,
}

/// Two trees that take turns: a batch is written into the draft, which is swapped in, and the
/// tree that it replaces catches up to become the next draft. If a reader still holds that one,
/// only the pages that differ are copied, so no snapshot changes and no writer waits.
struct Writer {
    published: triomphe::Arc<Tree>,
    draft: triomphe::Arc<Tree>,
    ledger: Ledger,
}

impl Store {
    /// A store whose tree is a bare root.
    pub fn new(settings: Settings) -> Self {
        let empty = triomphe::Arc::new(Tree::default());
        let writer =
            Writer { published: empty.clone(), draft: empty.clone(), ledger: Ledger::new() };
        let store = Self {
            settings,
            current: ArcSwapAny::new(empty),
            writer: Mutex::new(writer),
            handshake: Handshake::default(),
            wakers: ArcSwap::default(),
        };
        store.write(|batch| batch.clear());
        store
    }

    /// Makes one snapshot of `steps`, which must not run the app's code.
    #[inline]
    pub fn write(&self, steps: impl FnOnce(&mut Batch<'_>)) -> Report {
        let mut writer = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        let Writer { published, draft, ledger } = &mut *writer;
        let tree = unshared(draft);
        let mut batch = Batch::new(tree, published, ledger, &self.settings, self.handshake.birth());
        steps(&mut batch);
        let report = batch.settle();
        let changed = draft.head.revision != published.head.revision;

        self.current.store(draft.clone());
        mem::swap(published, draft);
        let next = unshared(draft);
        next.catch_up(published);
        for (print, birth) in ledger.departures.drain(..) {
            if self.handshake.was_read(birth) {
                next.departed.add_read(print);
            }
        }
        ledger.departures.shrink_to(RETAINED_SLOTS);
        drop(writer);

        if changed && self.handshake.take_waiting() {
            self.wakers.load().iter().for_each(|waker| waker.wake());
        }
        report
    }

    /// The current snapshot, for someone who may pass its ids on.
    pub fn read(&self) -> triomphe::Arc<Tree> {
        // Owned, because a guard would make the writer settle its debt at the next swap.
        self.handshake.read(|| self.current.load_full())
    }

    /// The current snapshot, for the engine's own use.
    pub fn peek(&self) -> triomphe::Arc<Tree> {
        self.current.load_full()
    }
}

impl Batch<'_> {
    /// Publishes a bare root.
    pub fn clear(&mut self) {
        self.publish(&Element::new("app", Role::Application));
    }
}

/// A watch's standing request to be woken by a change.
pub(crate) struct Waiter {
    store: Arc<Store>,
    waker: Arc<AtomicWaker>,
}

impl Waiter {
    pub fn new(store: Arc<Store>, waker: Arc<AtomicWaker>) -> Self {
        store.wakers.rcu(|all| all.iter().chain([&waker]).cloned().collect::<Vec<_>>());
        Self { store, waker }
    }

    /// Asks the next change to wake the waker. Look at the snapshot after this, and not before.
    pub fn wait(&self) {
        self.store.handshake.wait();
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        let others = |waker: &&Arc<AtomicWaker>| !Arc::ptr_eq(waker, &self.waker);
        self.store.wakers.rcu(|all| all.iter().filter(others).cloned().collect::<Vec<_>>());
    }
}
