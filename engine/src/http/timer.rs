//! A timer that any thread may wait for.

use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::runtime::Handle;
use tokio::task::{JoinError, JoinHandle};
use tokio::time::{Instant, sleep_until};

/// A task that sleeps. tokio's own timer panics if it is polled after its runtime has shut down,
/// which an app's server may outlive; a task is merely cancelled.
pub(super) struct Timer(JoinHandle<()>);

impl Timer {
    pub fn new(runtime: &Handle, deadline: Instant) -> Self {
        Self(runtime.spawn(async move { sleep_until(deadline).await }))
    }

    /// Fails if the runtime has shut down. It is ready only once.
    pub fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), JoinError>> {
        Pin::new(&mut self.0).poll(cx)
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.0.abort();
    }
}
