//! The runtime that the engine's tasks and timers run on.

use std::sync::{Mutex, PoisonError};
use std::{io, thread};

use tokio::runtime::{self, Handle};
use tokio::sync::oneshot;

use super::listener::MAX_CONNECTIONS;

/// The app's runtime, or a thread of our own that starts when it is first needed and ends when
/// this is dropped.
pub(crate) enum Executor {
    Apps(Handle),
    Own(Mutex<Option<(Handle, oneshot::Sender<()>)>>),
}

impl Executor {
    pub fn new(apps: Option<Handle>) -> Self {
        apps.map_or_else(|| Self::Own(Mutex::default()), Self::Apps)
    }

    pub fn handle(&self) -> io::Result<Handle> {
        let mut own = match self {
            Self::Apps(handle) => return Ok(handle.clone()),
            Self::Own(own) => own.lock().unwrap_or_else(PoisonError::into_inner),
        };
        let (handle, _) = match &mut *own {
            Some(running) => running,
            none => none.insert(start_thread()?),
        };
        Ok(handle.clone())
    }
}

fn start_thread() -> io::Result<(Handle, oneshot::Sender<()>)> {
    /// Never waits for a callback that hangs, and may be dropped inside another runtime.
    struct Detached(Option<runtime::Runtime>);
    impl Drop for Detached {
        fn drop(&mut self) {
            self.0.take().into_iter().for_each(runtime::Runtime::shutdown_background);
        }
    }

    let runtime = runtime::Builder::new_current_thread()
        .enable_io()
        .max_io_events_per_tick(MAX_CONNECTIONS)
        .enable_time()
        .thread_name("ambient-locate")
        .build()?;
    let handle = runtime.handle().clone();
    let runtime = Detached(Some(runtime));
    let (alive, dropped) = oneshot::channel();
    thread::Builder::new().name("ambient-engine".into()).spawn(move || {
        let runtime = runtime;
        runtime.0.as_ref().map(|runtime| runtime.block_on(dropped));
    })?;
    Ok((handle, alive))
}
