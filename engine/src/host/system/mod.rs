//! What the operating system knows of processes and their sockets. A `System` reads the table of
//! sockets once, when it is first asked, however many descriptors there are.

use std::net::IpAddr;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod portable;
#[cfg(target_os = "linux")]
mod sockets;

#[cfg(target_os = "linux")]
pub(super) use linux::System;
#[cfg(not(target_os = "linux"))]
pub(super) use portable::System;

/// A process that has not exited.
pub(super) struct Process {
    pub(super) parent: Option<u32>,
}

/// A listening TCP socket.
pub(super) struct Listener {
    pub(super) address: IpAddr,
    /// Whether the process that was asked about has it open.
    pub(super) held: bool,
}
