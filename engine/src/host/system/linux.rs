//! Linux. Only the named process's files are looked at, so other processes cost nothing.

use std::cell::OnceCell;
use std::collections::HashSet;

use procfs::process::{self, FDTarget};
use procfs::{ProcError, ProcResult};

use super::sockets::{Listening, listening};
use super::{Listener, Process};

#[derive(Default)]
pub(in crate::host) struct System {
    listening: OnceCell<ProcResult<Vec<Listening>>>,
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
        let on_port = listening.iter().filter(|(address, _)| address.port() == port);
        let listener = |(address, inode): &Listening| Listener {
            address: address.ip(),
            held: held.contains(inode),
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

fn sockets_of(pid: u32) -> ProcResult<HashSet<u64>> {
    let inode = |file: process::FDInfo| match file.target {
        FDTarget::Socket(inode) => Some(inode),
        _ => None,
    };
    Ok(open(pid)?.fd()?.flatten().filter_map(inode).collect())
}
