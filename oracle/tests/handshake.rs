//! The writer's handshake with readers, in every order that the memory model allows. Its file is
//! compiled here against loom's atomics. One more atomic stands for the snapshot, with no stronger
//! ordering than a swap of a pointer must have.

#[path = "../../engine/src/tree/handshake.rs"]
mod handshake;

use loom::sync::Arc;
use loom::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use loom::sync::atomic::{self, AtomicBool, AtomicU32};
use loom::thread::{self, JoinHandle};

#[derive(Default)]
struct Store {
    handshake: handshake::Handshake,
    snapshot: AtomicU32,
    /// Stands for each watch's `AtomicWaker`.
    asleep: [AtomicBool; 2],
}

const WITH_THE_ID: u32 = 1;
const WITHOUT_IT: u32 = 2;

impl Store {
    fn read(&self) -> u32 {
        self.handshake.read(|| self.snapshot.load(Acquire))
    }

    /// Brings an id into the tree and takes it out, and says whether it counts as read.
    fn pass_an_id(&self) -> bool {
        let birth = self.handshake.birth();
        self.snapshot.store(WITH_THE_ID, Release);
        self.snapshot.store(WITHOUT_IT, Release);
        self.handshake.was_read(birth)
    }

    /// Swaps in a change, and says whether it had to wake the watches.
    fn change(&self, to: u32) -> bool {
        self.snapshot.store(to, Release);
        let wakes = self.handshake.take_waiting();
        for asleep in self.asleep.iter().filter(|_| wakes) {
            asleep.swap(false, AcqRel);
        }
        wakes
    }

    /// Leaves a watch's waker, and gives the last snapshot that the watch sees before it sleeps.
    fn sleep(&self, watch: usize) -> u32 {
        self.asleep[watch].swap(true, AcqRel);
        self.handshake.wait();
        self.snapshot.load(Acquire)
    }
}

/// Three threads with no bound on preemptions take minutes.
fn explore(test: fn()) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(2);
    model.check(test);
}

fn spawn(store: &Arc<Store>, work: fn(&Store) -> u32) -> JoinHandle<u32> {
    let store = store.clone();
    thread::spawn(move || work(&store))
}

#[test]
fn id_that_a_reader_saw_counts_as_read() {
    explore(|| {
        let store = Arc::new(Store::default());
        let readers = [(); 2].map(|()| spawn(&store, Store::read));
        let counts = store.pass_an_id();
        let seen = readers.map(|reader| reader.join().unwrap());
        assert!(counts || !seen.contains(&WITH_THE_ID));
    });
}

#[test]
fn id_born_after_every_read_does_not_count_as_read() {
    explore(|| {
        let store = Arc::new(Store::default());
        for reader in [(); 2].map(|()| spawn(&store, Store::read)) {
            reader.join().unwrap();
        }
        assert!(!store.pass_an_id());
    });
}

#[test]
fn no_watch_sleeps_through_the_last_change() {
    explore(|| {
        let store = Arc::new(Store::default());
        let watches =
            [spawn(&store, |store| store.sleep(0)), spawn(&store, |store| store.sleep(1))];
        store.change(1);
        store.change(2);
        for (watch, asleep) in watches.into_iter().zip(&store.asleep) {
            assert!(watch.join().unwrap() == 2 || !asleep.load(Acquire));
        }
    });
}

#[test]
fn writer_wakes_nobody_unless_a_watch_waits() {
    explore(|| {
        let store = Store::default();
        assert!(!store.change(1));
        store.sleep(0);
        assert_eq!([store.change(2), store.change(3)], [true, false]);
    });
}
