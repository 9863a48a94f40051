//! In a process of its own, since a signal's handler belongs to the whole process.
#![cfg(unix)]

mod support;

use std::task::{Context, Waker};

use rustix::process::{Signal, getpid, kill_process};
use support::*;
use tokio::signal::unix::{SignalKind, signal};

/// Rust ignores SIGPIPE before `main`, but an app in another language dies of it.
#[tokio::test]
async fn a_host_that_leaves_during_a_reply_raises_no_signal() {
    let mut broken_pipe = signal(SignalKind::pipe()).unwrap();
    let mut marker = signal(SignalKind::user_defined1()).unwrap();
    let (provider, _folder) = started(builder());
    let page = "x".repeat(1 << 19);
    provider.publish(root((0..16).map(|n| text(&format!("t{n}"), &page))));

    let token = provider.descriptor().unwrap().token;
    for _ in 0..4 {
        Wire::new(&provider).ask(&read(token.expose(), CURRENT));
        // By the end of this, the engine's one thread has tried to answer the host that left.
        Wire::new(&provider).read(CURRENT);
    }

    // Signals are handed on in order, so any earlier one has come by the time that this does.
    kill_process(getpid(), Signal::USR1).unwrap();
    marker.recv().await;
    assert!(broken_pipe.poll_recv(&mut Context::from_waker(Waker::noop())).is_pending());
}
