//! The reasons for a provider to stop that come from outside.

use std::io;
use std::time::Duration;

use ambient_engine::discovery::parent_pid;

/// How long a provider that is about to exit waits for its watches to end.
pub const LAST_WORDS: Duration = Duration::from_millis(800);

/// Catches the signals that ask a program to end, from now on, and resolves at the first of them.
#[cfg(unix)]
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

/// Catches Ctrl-C and the console's closing, from now on, and resolves at the first of them.
#[cfg(windows)]
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_c, ctrl_close};
    let (mut interrupt, mut close) = (ctrl_c()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = close.recv() => {}
        }
    })
}

/// Returns a function that blocks until the process's parent, as of now, has died.
pub fn orphaning() -> impl FnOnce() + Send {
    let parent = parent_pid();
    // Linux can wake us when it exits, so an idle provider need not poll. The parent-death signal
    // would not do: it comes when the thread that started us ends, though the app goes on.
    #[cfg(target_os = "linux")]
    let process = {
        use rustix::process::{Pid, PidfdFlags, pidfd_open};
        let pid = parent.and_then(|pid| Pid::from_raw(pid as i32));
        pid.and_then(|pid| pidfd_open(pid, PidfdFlags::empty()).ok())
    };
    move || {
        #[cfg(target_os = "linux")]
        if let Some(process) = process.filter(|_| parent_pid() == parent) {
            use rustix::event::{PollFd, PollFlags, poll};
            let _ = poll(&mut [PollFd::new(&process, PollFlags::IN)], None);
        }
        while parent_pid() == parent {
            std::thread::sleep(Duration::from_millis(250));
        }
    }
}
