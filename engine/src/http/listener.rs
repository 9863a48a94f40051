//! Our own listener: accepts connections, bounds their number, and stops.

use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::task::Poll;
use std::time::Duration;

use atomic_waker::AtomicWaker;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::{JoinHandle, yield_now};
use tokio::time::{Instant, sleep, timeout_at};

use super::connection::{self, Standing};
use super::{Executor, Session};

/// A host needs one or two. One more than this displaces another.
pub(super) const MAX_CONNECTIONS: usize = 64;
/// Deep enough that a flood does not make the system drop a host's attempt, which it would repeat
/// only after a second.
const BACKLOG: u32 = 4_096;
/// How long a stop gives watches to send their last message.
const FAREWELL: Duration = Duration::from_millis(40);
/// How long accepting rests when the process is out of file descriptors.
const REST: Duration = Duration::from_millis(10);

/// A socket on 127.0.0.1 and the task that serves it. Dropping it closes the socket at once, and
/// the connections soon after.
pub(crate) struct Listener {
    door: Arc<Door>,
    address: SocketAddr,
    /// Disconnects when every connection is closed. `None` on the app's runtime, where waiting
    /// for that could block the very thread that has to do it.
    closed: Option<mpsc::Receiver<()>>,
}

struct Door {
    socket: Mutex<Option<TcpListener>>,
    waker: AtomicWaker,
}

impl Listener {
    pub fn start(session: &Arc<Session>) -> io::Result<Self> {
        let runtime = session.executor.handle()?;
        let _inside = runtime.enter();
        let socket = TcpSocket::new_v4()?;
        // Loopback has no congestion. Where BBR is the default, its pacing slows a large reply.
        #[cfg(target_os = "linux")]
        let _ = rustix::net::sockopt::set_tcp_congestion(&socket, "reno");
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let socket = socket.listen(BACKLOG)?;
        let address = socket.local_addr()?;
        let door = Arc::new(Door { socket: Mutex::new(Some(socket)), waker: AtomicWaker::new() });
        let (open, closed) = mpsc::channel();
        runtime.spawn(run(door.clone(), session.clone(), open));
        let closed = matches!(*session.executor, Executor::Own(_)).then_some(closed);
        Ok(Self { door, address, closed })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Closes it, and waits up to `patience` for its connections to close too.
    pub fn close(mut self, patience: Duration) {
        let closed = self.closed.take();
        drop(self);
        if let Some(closed) = closed {
            let _ = closed.recv_timeout(patience);
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.door.socket.lock().unwrap_or_else(PoisonError::into_inner).take();
        self.door.waker.wake();
    }
}

impl Door {
    /// `None` once the socket is closed.
    async fn accept(&self) -> Option<io::Result<TcpStream>> {
        poll_fn(|cx| {
            self.waker.register(cx.waker());
            match &*self.socket.lock().unwrap_or_else(PoisonError::into_inner) {
                Some(socket) => socket.poll_accept(cx).map_ok(|(stream, _)| stream).map(Some),
                None => Poll::Ready(None),
            }
        })
        .await
    }
}

/// The open connections, oldest first.
#[derive(Default)]
struct Connections(Vec<(Arc<Standing>, JoinHandle<()>)>);

async fn run(door: Arc<Door>, session: Arc<Session>, _open: mpsc::Sender<()>) {
    let mut connections = Connections::default();
    while let Some(accepted) = door.accept().await {
        connections.0.retain(|(_, task)| !task.is_finished());
        match accepted {
            Ok(stream) => {
                if connections.0.len() >= MAX_CONNECTIONS {
                    connections.displace_one().await;
                }
                let standing = Arc::<Standing>::default();
                let task =
                    tokio::spawn(connection::serve(stream, session.clone(), standing.clone()));
                connections.0.push((standing, task));
            }
            Err(error) if is_the_peers(&error) => {}
            Err(_) => connections.make_room().await,
        }
        // A flood must not keep a host from showing its token before it is the oldest.
        yield_now().await;
    }
    connections.close().await;
}

fn is_the_peers(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset)
}

impl Connections {
    /// Closes the oldest that has shown no token, or else the longest idle; a watch goes last.
    async fn displace_one(&mut self) {
        if let Some(at) = (0..self.0.len()).min_by_key(|&at| self.0[at].0.claim()) {
            let (_, task) = self.0.remove(at);
            task.abort();
            let _ = task.await;
        }
    }

    /// For when the process is out of file descriptors. Linux says so whether or not anyone is
    /// waiting, so the newest connection, which may be a host's, gets time to show its token.
    async fn make_room(&mut self) {
        let strangers =
            |all: &Self| all.0.iter().filter(|(standing, _)| !standing.is_trusted()).count();
        if strangers(self) < 2 {
            sleep(REST).await;
        }
        if strangers(self) > 0 || self.0.len() > 2 {
            self.displace_one().await;
        }
    }

    async fn close(mut self) {
        let deadline = Instant::now() + FAREWELL;
        self.0
            .iter()
            .filter(|(standing, _)| !standing.is_watching())
            .for_each(|(_, task)| task.abort());
        for (_, task) in &mut self.0 {
            if timeout_at(deadline, &mut *task).await.is_err() {
                task.abort();
                let _ = task.await;
            }
        }
    }
}
