//! The TCP sockets that listen in this process's network namespace, on Linux. A provider in
//! another, which a connection would not reach, is not among them.

use std::io;
use std::net::SocketAddr;

use netlink_packet_core::{NLM_F_DUMP, NLM_F_REQUEST, NetlinkMessage, NetlinkPayload};
use netlink_packet_sock_diag::inet::{ExtensionFlags, InetRequest, SocketId, StateFlags};
use netlink_packet_sock_diag::{AF_INET, AF_INET6, IPPROTO_TCP, SockDiagMessage};
use netlink_sys::protocols::NETLINK_SOCK_DIAG;
use procfs::net::{self, TcpState};
use procfs::{ProcError, ProcResult};

/// A socket's address, and the inode that names it among a process's files.
pub(super) type Listening = (SocketAddr, u64);

/// `/proc/net/tcp` walks the kernel's whole table of connections, which takes many times as long
/// as the rest of a command. So it is only for a kernel or sandbox that has no `sock_diag`.
pub(super) fn listening() -> ProcResult<Vec<Listening>> {
    by_sock_diag().or_else(|_| by_proc())
}

fn by_sock_diag() -> io::Result<Vec<Listening>> {
    let kernel = netlink_sys::Socket::new(NETLINK_SOCK_DIAG)?;
    // Once connected, it takes no other process's messages.
    kernel.connect(&netlink_sys::SocketAddr::new(0, 0))?;
    let mut found = Vec::new();
    for (family, socket_id) in [(AF_INET, SocketId::new_v4()), (AF_INET6, SocketId::new_v6())] {
        let (protocol, extensions) = (IPPROTO_TCP, ExtensionFlags::empty());
        let asked =
            InetRequest { family, protocol, extensions, states: StateFlags::LISTEN, socket_id };
        let mut request = NetlinkMessage::from(SockDiagMessage::InetRequest(asked));
        request.header.flags = NLM_F_REQUEST | NLM_F_DUMP;
        request.finalize();
        let mut bytes = vec![0; request.buffer_len()];
        request.serialize(&mut bytes);
        kernel.send(&bytes, 0)?;
        while take_in(&kernel.recv_from_full()?.0, &mut found)? {}
    }
    Ok(found)
}

/// Adds the sockets in one datagram, and says whether more are to come.
fn take_in(mut datagram: &[u8], found: &mut Vec<Listening>) -> io::Result<bool> {
    while !datagram.is_empty() {
        let message = NetlinkMessage::deserialize(datagram)
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?;
        match message.payload {
            NetlinkPayload::InnerMessage(SockDiagMessage::InetResponse(socket)) => {
                let SocketId { source_address, source_port, .. } = socket.header.socket_id;
                found.push(((source_address, source_port).into(), socket.header.inode.into()));
            }
            NetlinkPayload::Done(done) if done.code == 0 => return Ok(false),
            _ => return Err(io::ErrorKind::Unsupported.into()),
        }
        let len = (message.header.length as usize).next_multiple_of(4);
        datagram = datagram.get(len..).unwrap_or_default();
    }
    Ok(true)
}

fn by_proc() -> ProcResult<Vec<Listening>> {
    let mut sockets = net::tcp()?;
    match net::tcp6() {
        // The kernel has IPv6 turned off.
        Err(ProcError::NotFound(_)) => {}
        more => sockets.extend(more?),
    }
    let listening = sockets.iter().filter(|socket| socket.state == TcpState::Listen);
    Ok(listening.map(|socket| (socket.local_address, socket.inode)).collect())
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn both_sources_list_each_listener_once_and_no_connection() {
        // More than one datagram holds.
        let mut open: Vec<_> =
            (0..100).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
        open.extend(TcpListener::bind("[::1]:0"));
        let _connection = TcpStream::connect(open[0].local_addr().unwrap()).unwrap();
        let ours = |socket: &TcpListener| {
            (socket.local_addr().unwrap(), rustix::fs::fstat(socket).unwrap().st_ino)
        };
        let mut expected: Vec<_> = open.iter().map(ours).collect();
        expected.sort();
        // A sandbox may have no `sock_diag`, but one that has it must be understood.
        let asked = by_sock_diag();
        assert!(
            asked.as_ref().err().is_none_or(|error| error.kind() != io::ErrorKind::InvalidData)
        );
        for mut listed in asked.into_iter().chain([by_proc().unwrap()]) {
            listed.retain(|(address, _)| expected.iter().any(|(ours, _)| ours == address));
            listed.sort();
            assert_eq!(listed, expected);
        }
    }
}
