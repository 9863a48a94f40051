//! Linux. Only the named process's files are looked at, so other processes cost nothing.

use std::cell::OnceCell;
use std::collections::HashSet;

use procfs::net::{self, TcpNetEntry, TcpState};
use procfs::process::{self, FDTarget};
use procfs::{ProcError, ProcResult};

use super::{Listener, Process};

#[derive(Default)]
pub(in crate::host) struct System {
    listening: OnceCell<ProcResult<Vec<TcpNetEntry>>>,
}

impl System {
    pub(in crate::host) fn process(&self, pid: u32) -> Option<Process> {
        let stat = open(pid).and_then(|process| process.stat()).ok()?;
        // A zombie has exited, unless only its first thread has.
        let exited = matches!(stat.state, 'Z' | 'X') && stat.num_threads <= 1;
        (!exited).then(|| Process { parent: stat.ppid.try_into().ok() })
    }

    /// Every socket that listens on `port`, and whether `pid` holds it.
    pub(in crate::host) fn listeners(&self, port: u16, pid: u32) -> Result<Vec<Listener>, String> {
        let listening =
            self.listening.get_or_init(listening).as_ref().map_err(|e| e.to_string())?;
        let held = sockets_of(pid).map_err(|e| e.to_string())?;
        let on_port = listening.iter().filter(|socket| socket.local_address.port() == port);
        let listener = |socket: &TcpNetEntry| Listener {
            address: socket.local_address.ip(),
            held: held.contains(&socket.inode),
        };
        Ok(on_port.map(listener).collect())
    }

    pub(in crate::host) fn bundle_id(&self, _pid: u32) -> Option<String> {
        None
    }
}

fn open(pid: u32) -> ProcResult<process::Process> {
    process::Process::new(pid.try_into().map_err(|_| ProcError::NotFound(None))?)
}

/// The table is this process's own view, so a provider in another network namespace, which a
/// connection would not reach, is not in it.
fn listening() -> ProcResult<Vec<TcpNetEntry>> {
    let mut sockets = net::tcp()?;
    match net::tcp6() {
        // The kernel has IPv6 turned off.
        Err(ProcError::NotFound(_)) => {}
        more => sockets.extend(more?),
    }
    sockets.retain(|socket| socket.state == TcpState::Listen);
    Ok(sockets)
}

fn sockets_of(pid: u32) -> ProcResult<HashSet<u64>> {
    let inode = |file: process::FDInfo| match file.target {
        FDTarget::Socket(inode) => Some(inode),
        _ => None,
    };
    Ok(open(pid)?.fd()?.flatten().filter_map(inode).collect())
}
