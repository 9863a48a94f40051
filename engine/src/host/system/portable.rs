//! macOS and Windows.

use std::cell::OnceCell;

use listeners::{Protocol, SocketState};
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate};

use super::{Listener, Process};

#[derive(Default)]
pub(in crate::host) struct System {
    listening: OnceCell<Result<Vec<listeners::Listener>, String>>,
}

impl System {
    pub(in crate::host) fn process(&self, pid: u32) -> Option<Process> {
        examine(pid, ProcessRefreshKind::nothing(), |process| {
            let parent = process.parent().map(Pid::as_u32);
            (process.status() != ProcessStatus::Zombie).then_some(Process { parent })
        })
    }

    /// Every socket that listens on `port`, and whether `pid` holds it.
    pub(in crate::host) fn listeners(&self, port: u16, pid: u32) -> Result<Vec<Listener>, String> {
        let listening = self.listening.get_or_init(listening).as_ref()?;
        let on_port = listening.iter().filter(|entry| entry.socket.port() == port);
        let listener = |entry: &listeners::Listener| Listener {
            address: entry.socket.ip(),
            held: entry.process.pid == pid,
        };
        Ok(on_port.map(listener).collect())
    }

    /// The id of the bundle whose program `pid` runs: `NAME.app/Contents/MacOS/PROGRAM`.
    #[cfg(target_os = "macos")]
    pub(in crate::host) fn bundle_id(&self, pid: u32) -> Option<String> {
        let with_program = ProcessRefreshKind::nothing().with_exe(sysinfo::UpdateKind::Always);
        examine(pid, with_program, |process| {
            let programs = process.exe()?.parent().filter(|dir| dir.ends_with("Contents/MacOS"))?;
            let info = plist::Value::from_file(programs.with_file_name("Info.plist")).ok()?;
            info.into_dictionary()?.remove("CFBundleIdentifier")?.into_string()
        })
    }

    #[cfg(not(target_os = "macos"))]
    pub(in crate::host) fn bundle_id(&self, _pid: u32) -> Option<String> {
        None
    }
}

fn examine<T>(
    pid: u32,
    details: ProcessRefreshKind,
    look: impl FnOnce(&sysinfo::Process) -> Option<T>,
) -> Option<T> {
    let pid = Pid::from_u32(pid);
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details);
    look(system.process(pid)?)
}

fn listening() -> Result<Vec<listeners::Listener>, String> {
    let sockets = listeners::get_all().map_err(|error| error.to_string())?.into_iter();
    Ok(sockets.filter(|s| s.protocol == Protocol::TCP && s.state == SocketState::Listen).collect())
}
