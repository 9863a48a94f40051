//! One connection to our own listener, and its time limits.

use std::convert::Infallible;
use std::io::{self, ErrorKind, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use http::header::CONNECTION;
use http::{HeaderValue, Request, StatusCode};
use http_body::Body as _;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::{Sleep, sleep, timeout};

use super::Session;
use super::body::{Kind, Vectored};
use super::session::refuse;
use crate::mcp::{MAX_REQUEST_BYTES, Refusal};
use crate::wire::arena;

/// How long a request may take to arrive, a connection to show its token, and a write to move.
const STALL: Duration = Duration::from_secs(10);
/// Closing with input unread resets the connection, and the peer may then lose our refusal. So
/// this much is read and thrown away first, for this long at most.
const LINGER_BYTES: u64 = 1 << 20;
const LINGER: Duration = Duration::from_secs(1);

/// What the listener, the service and the socket need to know of a connection. Only its own task
/// writes it.
#[derive(Default)]
pub(super) struct Standing {
    /// When it last showed the token, by [`CLOCK`]; 0 if it never has.
    trusted: AtomicU64,
    /// Whether part of a request has come, and has had no answer yet.
    is_receiving: AtomicBool,
    is_watching: AtomicBool,
}

/// Counts the requests that showed a token. It orders them for less than the time would cost.
static CLOCK: AtomicU64 = AtomicU64::new(1);

impl Standing {
    fn begin(&self, has_token: bool) {
        self.is_receiving.store(true, Relaxed);
        if has_token {
            self.trusted.store(CLOCK.fetch_add(1, Relaxed), Relaxed);
        }
    }

    fn answered(&self, with_watch: bool) {
        self.is_receiving.store(false, Relaxed);
        self.is_watching.store(with_watch, Relaxed);
    }

    /// Its claim to stay open. The least is displaced first.
    pub fn claim(&self) -> impl Ord + use<> {
        (self.is_watching(), self.trusted.load(Relaxed))
    }

    pub fn is_trusted(&self) -> bool {
        self.trusted.load(Relaxed) != 0
    }

    pub fn is_watching(&self) -> bool {
        self.is_watching.load(Relaxed)
    }
}

pub(super) async fn serve(stream: TcpStream, session: Arc<Session>, standing: Arc<Standing>) {
    let _ = stream.set_nodelay(true);
    let (session, standing) = (&session, &*standing);
    let service = service_fn(|request: Request<Incoming>| {
        // Outside the future, which hyper moves whole and which would otherwise hold both forms.
        let (mut head, mut body) = request.into_parts();
        async move {
            let admitted = session.endpoint.admit(&head);
            standing.begin(!matches!(admitted, Err(Refusal::Origin | Refusal::Token)));
            let has_body = !body.is_end_stream();
            let mut response = match admitted {
                Ok(()) => session.serve(&mut head, Pin::new(&mut body)).await,
                Err(refusal) => refuse(refusal),
            };
            // hyper closes if it leaves a body unread, but does not always say so.
            let is_unread = admitted.is_err() || response.status() == StatusCode::PAYLOAD_TOO_LARGE;
            if has_body && is_unread {
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
            standing.answered(matches!(response.body().0, Kind::Watch(_)));
            Ok::<_, Infallible>(response.map(Vectored))
        }
    });
    let socket = Socket { stream, standing, read_stall: None, write_stall: None };
    let mut connection = http1::Builder::new()
        .half_close(true)
        .auto_date_header(false)
        .max_buf_size(MAX_REQUEST_BYTES)
        .max_header_size(MAX_REQUEST_BYTES)
        .serve_connection(TokioIo::new(socket), service);
    let ended = (&mut connection).await;
    arena::empty_pool();
    // hyper answers a malformed head itself, and that answer deserves to arrive too.
    if ended.err().is_none_or(|error| error.is_parse()) && !standing.is_watching() {
        let mut stream = connection.into_parts().io.into_inner().stream;
        let _ = stream.shutdown().await;
        let (mut unread, mut nowhere) = (stream.take(LINGER_BYTES), tokio::io::sink());
        let _ = timeout(LINGER, tokio::io::copy(&mut unread, &mut nowhere)).await;
    }
}

/// A stream that fails when it stalls. hyper's own timeout covers only a request's head, and sets
/// a timer for each one; here a timer is set only once something has had to wait, so a prompt
/// exchange and an idle host set none.
struct Socket<'a> {
    stream: TcpStream,
    standing: &'a Standing,
    read_stall: Option<Pin<Box<Sleep>>>,
    write_stall: Option<Pin<Box<Sleep>>>,
}

fn poll_stall<T>(stall: &mut Option<Pin<Box<Sleep>>>, cx: &mut Context<'_>) -> Poll<io::Result<T>> {
    ready!(stall.get_or_insert_with(|| Box::pin(sleep(STALL))).as_mut().poll(cx));
    Poll::Ready(Err(ErrorKind::TimedOut.into()))
}

/// `writev` raises SIGPIPE if the host has gone, which ends an app that has not set it aside.
#[cfg(any(target_os = "linux", target_os = "android"))]
fn poll_send(
    stream: &mut TcpStream,
    cx: &mut Context<'_>,
    slices: &[IoSlice<'_>],
) -> Poll<io::Result<usize>> {
    use std::io::Write;

    use rustix::net::{SendFlags, send, sendmsg};

    // Joining a short reply here costs less than having the kernel fetch its list of slices.
    let mut joined = [0; 1024];
    let len = slices.iter().map(|slice| slice.len()).sum();
    let mut joined = joined.get_mut(..len);
    if let Some(mut room) = joined.as_deref_mut() {
        let copied = room.write_vectored(slices)?;
        debug_assert_eq!(copied, len);
    }
    let send = || match &joined {
        Some(joined) => Ok(send(&*stream, joined, SendFlags::NOSIGNAL)?),
        None => Ok(sendmsg(&*stream, slices, &mut Default::default(), SendFlags::NOSIGNAL)?),
    };
    loop {
        match stream.try_io(tokio::io::Interest::WRITABLE, send) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                ready!(stream.poll_write_ready(cx))?;
            }
            sent => return Poll::Ready(sent),
        }
    }
}

/// macOS's sockets are made with `SO_NOSIGPIPE`, and Windows has no such signal.
#[cfg(not(any(target_os = "linux", target_os = "android")))]
fn poll_send(
    stream: &mut TcpStream,
    cx: &mut Context<'_>,
    slices: &[IoSlice<'_>],
) -> Poll<io::Result<usize>> {
    Pin::new(stream).poll_write_vectored(cx, slices)
}

impl AsyncRead for Socket<'_> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        let read = Pin::new(&mut this.stream).poll_read(cx, buf);
        if this.standing.is_trusted() && !this.standing.is_receiving.load(Relaxed) {
            this.read_stall = None;
        } else if read.is_pending() {
            return poll_stall(&mut this.read_stall, cx);
        }
        if read.is_ready() {
            this.standing.is_receiving.store(true, Relaxed);
        }
        read
    }
}

impl AsyncWrite for Socket<'_> {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let this = self.get_mut();
        let written = poll_send(&mut this.stream, cx, slices);
        if written.is_pending() {
            return poll_stall(&mut this.write_stall, cx);
        }
        this.write_stall = None;
        written
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    /// hyper flushes each time that it is polled, which makes this the place to see a host close
    /// its watch: with `half_close`, hyper itself does not look until the next write fails.
    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        if this.standing.is_watching() {
            let mut ignored = [0; 512];
            let mut input = ReadBuf::new(&mut ignored);
            while Pin::new(&mut this.stream).poll_read(cx, &mut input)?.is_ready() {
                if input.filled().is_empty() {
                    return Poll::Ready(Err(ErrorKind::BrokenPipe.into()));
                }
                input.clear();
            }
        }
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.get_mut().stream).poll_shutdown(cx)
    }
}
