//! Asks the app where an element is.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;

use super::Executor;
use crate::model::Placement;

/// A call that blocks holds a thread for as long as it likes, so their number is bounded. It is
/// the number of connections, each of which waits on one call at most.
const MAX_CALLS: usize = 64;

type Call = Pin<Box<dyn Future<Output = Option<Placement>>>>;

/// The app's `locate` callback.
#[derive(Clone)]
pub(crate) struct Callback {
    call: Arc<dyn Fn(String) -> Call + Send + Sync>,
    calls: Arc<Semaphore>,
    pub deadline: Duration,
}

impl Callback {
    pub fn new<F>(call: impl Fn(String) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<Placement>> + 'static,
    {
        Self {
            call: Arc::new(move |id| Box::pin(call(id))),
            calls: Arc::new(Semaphore::new(MAX_CALLS)),
            deadline: Duration::ZERO,
        }
    }

    /// `None` if the app does not know, is late or panics. `executor` is held until the call ends,
    /// so that a stop does not shut the runtime down under the app's own timers.
    pub(super) async fn ask(self, id: String, executor: Arc<Executor>) -> Option<Placement> {
        let Self { call, calls, deadline } = self;
        let (turn, runtime) = (calls.try_acquire_owned().ok()?, Handle::current());
        let (_waiting, mut given_up) = oneshot::channel::<()>();
        // On a thread apart, since one that blocks would stall every connection.
        let placing = tokio::task::spawn_blocking(move || {
            let _held = (turn, executor);
            let mut call = call(id);
            runtime.block_on(poll_fn(|cx| match Pin::new(&mut given_up).poll(cx) {
                Poll::Ready(_) => Poll::Ready(None),
                Poll::Pending => call.as_mut().poll(cx),
            }))
        });
        timeout(deadline, placing).await.ok()?.ok()?
    }
}
