//! Asks the app where an element is.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::time::timeout;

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

    /// `None` if the app does not know, is late or panics.
    pub(super) async fn ask(self, id: String) -> Option<Placement> {
        let Self { call, calls, deadline } = self;
        let (turn, runtime) = (calls.try_acquire_owned().ok()?, Handle::current());
        // On a thread apart, since one that blocks would stall every connection. The inner
        // deadline frees that thread, and the outer one holds even if the callback never yields.
        let placing = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            runtime.block_on(async { timeout(deadline, call(id)).await.ok()? })
        });
        timeout(deadline, placing).await.ok()?.ok()?
    }
}
