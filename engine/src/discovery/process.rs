//! What a provider needs to know of other processes.

pub(super) use imp::is_alive;

/// The pid of this process's direct parent. It changes, or goes, when that parent dies.
pub fn parent_pid() -> Option<u32> {
    imp::parent_pid()
}

#[cfg(unix)]
mod imp {
    use rustix::{io::Errno, process};

    pub fn is_alive(pid: u32) -> bool {
        let pid = i32::try_from(pid).ok().and_then(process::Pid::from_raw);
        pid.is_some_and(|pid| process::test_kill_process(pid) != Err(Errno::SRCH))
    }

    pub fn parent_pid() -> Option<u32> {
        Some(std::os::unix::process::parent_id()).filter(|&pid| pid != 0)
    }
}

#[cfg(windows)]
mod imp {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

    /// The parent of a process, if that process is there.
    fn look_up(pid: u32) -> Option<Option<u32>> {
        let (mut system, pid) = (System::new().ok()?, Pid::from_u32(pid));
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[pid]),
            false,
            ProcessRefreshKind::nothing(),
        );
        system.process(pid).map(|process| process.parent().map(Pid::as_u32))
    }

    pub fn is_alive(pid: u32) -> bool {
        look_up(pid).is_some()
    }

    pub fn parent_pid() -> Option<u32> {
        // Windows goes on naming a parent that has exited.
        look_up(std::process::id())?.filter(|&pid| is_alive(pid))
    }
}
