//! hyper on a thread of its own, which is how the engine runs too.

use std::error::Error;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::thread::{self, JoinHandle};

use http::header::{AUTHORIZATION, ORIGIN};
use http::{HeaderMap, StatusCode};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::Service;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::sync::oneshot;

/// The bearer token that every peer takes. It is as long as the engine's, and guards nothing.
pub const TOKEN: &str = "00000000000000000000000000000000";

/// Binds a free port on loopback.
pub fn bind() -> io::Result<TcpListener> {
    let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    // As the engine does, to keep BBR from pacing replies.
    #[cfg(target_os = "linux")]
    rustix::net::sockopt::set_tcp_congestion(&socket, "reno")?;
    Ok(socket)
}

/// A running server, which stops when it is dropped.
pub struct Listener {
    address: SocketAddr,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Listener {
    /// Serves `service` on `socket`, with a single-threaded runtime.
    pub fn spawn<S, B>(socket: TcpListener, service: S) -> io::Result<Self>
    where
        S: Service<Request<Incoming>, Response = Response<B>> + Clone + Send + 'static,
        S::Future: Send,
        S::Error: Into<Box<dyn Error + Send + Sync>>,
        B: Body<Data: Send, Error: Into<Box<dyn Error + Send + Sync>>> + Send + 'static,
    {
        let address = socket.local_addr()?;
        socket.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let socket = runtime.block_on(async { tokio::net::TcpListener::from_std(socket) })?;
        runtime.spawn(async move {
            let mut http = http1::Builder::new();
            http.auto_date_header(false);
            while let Ok((stream, _)) = socket.accept().await {
                if stream.set_nodelay(true).is_ok() {
                    tokio::spawn(http.serve_connection(TokioIo::new(stream), service.clone()));
                }
            }
        });
        let (stop, stopped) = oneshot::channel();
        let thread = thread::spawn(move || _ = runtime.block_on(stopped));
        Ok(Self { address, running: Some((stop, thread)) })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // A panic there has been printed, and has failed the client's request already.
            _ = thread.join();
        }
    }
}

/// The protocol's two gates, which no MCP library has.
pub(crate) fn refusal<B: Default>(headers: &HeaderMap) -> Option<Response<B>> {
    let token = headers.get(AUTHORIZATION).and_then(|v| v.as_bytes().strip_prefix(b"Bearer "));
    if headers.contains_key(ORIGIN) {
        Some(bare(StatusCode::FORBIDDEN))
    } else {
        (token != Some(TOKEN.as_bytes())).then(|| bare(StatusCode::UNAUTHORIZED))
    }
}

pub(crate) fn bare<B: Default>(status: StatusCode) -> Response<B> {
    let mut response = Response::default();
    *response.status_mut() = status;
    response
}
