//! `subscriptions/listen`: tells a host when the answer changes.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use atomic_waker::AtomicWaker;
use bytes::{Buf, Bytes};
use tokio::runtime::Handle;
use tokio::time::Instant;

use super::Session;
use super::timer::Timer;
use crate::mcp::{Reply, WatchEvents};
use crate::tree::Waiter;

/// The protocol asks for four. One more than this ends the oldest.
const MAX_WATCHES: usize = 16;
/// The protocol's least time between two notices on one watch.
const PACE: Duration = Duration::from_millis(250);
/// The protocol allows 15 s, but a Python client drops a stream that is quiet for 10.
const KEEP_ALIVE: Duration = Duration::from_secs(3);

/// The open watches of a session, oldest first. A watch that is not among them has to end.
#[derive(Default)]
pub(super) struct Watches {
    open: Mutex<VecDeque<Arc<AtomicWaker>>>,
    ended: AtomicBool,
}

impl Watches {
    pub fn have_ended(&self) -> bool {
        self.ended.load(SeqCst)
    }

    pub fn end_all(&self) {
        self.ended.store(true, SeqCst);
        let ended = mem::take(&mut *self.open());
        ended.iter().for_each(|waker| waker.wake());
    }

    fn add(&self, waker: Arc<AtomicWaker>) {
        let mut open = self.open();
        if !self.have_ended() {
            open.push_back(waker);
        }
        let oldest = (open.len() > MAX_WATCHES).then(|| open.pop_front()).flatten();
        drop(open);
        oldest.inspect(|waker| waker.wake());
    }

    fn open(&self) -> MutexGuard<'_, VecDeque<Arc<AtomicWaker>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One watch. It queues nothing and does its work only when polled, so a host that is slow or
/// gone costs nothing; and it asks the writer for a wake-up only when it could send a notice.
pub(super) struct Watch {
    session: Arc<Session>,
    runtime: Handle,
    events: WatchEvents,
    waker: Arc<AtomicWaker>,
    waiter: Waiter,
    unsent: Reply,
    /// The count of changes that the host has been told of.
    told: u64,
    /// The revision of the tree when it last looked.
    looked: u64,
    /// When a keep-alive is due.
    quiet_until: Instant,
    /// Until it may look again, if `is_pacing`; otherwise until `quiet_until`.
    timer: Timer,
    is_pacing: bool,
    is_complete: bool,
}

impl Watch {
    pub fn open(session: Arc<Session>, runtime: Handle, events: WatchEvents) -> Self {
        let waker = Arc::new(AtomicWaker::new());
        session.watches.add(waker.clone());
        let _clock = runtime.enter();
        let quiet_until = Instant::now() + KEEP_ALIVE;
        Self {
            waiter: Waiter::new(session.endpoint.store.clone(), waker.clone()),
            unsent: events.acknowledged.clone().into(),
            told: session.endpoint.begin_watch(),
            looked: session.endpoint.store.peek().head.revision,
            timer: Timer::new(&runtime, quiet_until),
            quiet_until,
            is_pacing: false,
            is_complete: false,
            session,
            runtime: runtime.clone(),
            events,
            waker,
        }
    }

    /// What is to be sent next. Empty once the watch is over.
    pub fn poll_unsent(&mut self, cx: &mut Context<'_>) -> Poll<&mut Reply> {
        if !self.unsent.has_remaining() && !self.is_complete {
            let event = ready!(self.poll_event(cx));
            self.is_complete = event.is_none();
            self.unsent = event.unwrap_or_else(|| self.events.complete.clone()).into();
        }
        Poll::Ready(&mut self.unsent)
    }

    /// `None` when it has to end.
    fn poll_event(&mut self, cx: &mut Context<'_>) -> Poll<Option<Bytes>> {
        self.waker.register(cx.waker());
        if !self.session.watches.open().iter().any(|open| Arc::ptr_eq(open, &self.waker)) {
            return Poll::Ready(None);
        }
        // The server that polls us may run on another clock, or on none.
        let _clock = self.runtime.enter();
        let event = loop {
            if self.is_pacing {
                let Ok(()) = ready!(self.timer.poll(cx)) else { return Poll::Ready(None) };
                self.is_pacing = false;
                self.timer = Timer::new(&self.runtime, self.quiet_until);
            }
            self.waiter.wait();
            let revision = self.session.endpoint.store.peek().head.revision;
            let changes = self.session.endpoint.changes();
            let is_told = mem::replace(&mut self.told, changes) == changes;
            // An edit to what is cut sends no notice, but costs as much to look at, so it is paced too.
            if mem::replace(&mut self.looked, revision) != revision || !is_told {
                self.is_pacing = true;
                self.timer = Timer::new(&self.runtime, Instant::now() + PACE);
            }
            if !is_told {
                break self.events.updated.clone();
            } else if Instant::now() >= self.quiet_until {
                break WatchEvents::KEEP_ALIVE;
            } else if !self.is_pacing && ready!(self.timer.poll(cx)).is_err() {
                return Poll::Ready(None);
            }
        };
        self.quiet_until = Instant::now() + KEEP_ALIVE;
        if !self.is_pacing {
            self.timer = Timer::new(&self.runtime, self.quiet_until);
        }
        Poll::Ready(Some(event))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.session.watches.open().retain(|open| !Arc::ptr_eq(open, &self.waker));
        self.session.endpoint.end_watch();
    }
}
