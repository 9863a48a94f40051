//! The endpoint as one path of the app's own server.

use std::net::SocketAddr;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::{fmt, io};

use http::{Request, Response};
use tower_service::Service;

use super::{Body, Responder};

/// The app's service, with the endpoint in front of it. See [`Responder::wrap`].
pub struct Mounted<S, B> {
    responder: Responder,
    app: S,
    into_body: fn(Body) -> B,
}

impl<S, B> Mounted<S, B> {
    pub(super) fn new(responder: Responder, app: S, into_body: fn(Body) -> B) -> Self {
        Self { responder, app, into_body }
    }
}

impl<S, In, Out> Service<Request<In>> for Mounted<S, Out>
where
    S: Service<Request<In>, Response = Response<Out>, Future: Send + 'static>,
    In: http_body::Body<Data: Send, Error: Send> + Send + 'static,
    Out: 'static,
{
    type Response = Response<Out>;
    type Error = S::Error;
    type Future = Pin<Box<dyn Future<Output = Result<Response<Out>, S::Error>> + Send>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.app.poll_ready(cx)
    }

    fn call(&mut self, request: Request<In>) -> Self::Future {
        if request.uri().path() != self.responder.path() {
            return Box::pin(self.app.call(request));
        }
        let (response, into_body) = (self.responder.serve(request), self.into_body);
        Box::pin(async move { Ok(response.await.map(into_body)) })
    }
}

impl<S: Clone, B> Clone for Mounted<S, B> {
    fn clone(&self) -> Self {
        Self::new(self.responder.clone(), self.app.clone(), self.into_body)
    }
}

impl<S, B> fmt::Debug for Mounted<S, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mounted").field("responder", &self.responder).finish_non_exhaustive()
    }
}

/// A socket that is listening. [`Provider::mount`](crate::Provider::mount) asks it for its address
/// and does not take the app's word for it. Implement it for a server that hides its socket.
pub trait Listening {
    /// The address that the socket is bound to.
    ///
    /// # Errors
    ///
    /// The system could not say.
    fn address(&self) -> io::Result<SocketAddr>;
}

impl Listening for std::net::TcpListener {
    fn address(&self) -> io::Result<SocketAddr> {
        self.local_addr()
    }
}

impl Listening for tokio::net::TcpListener {
    fn address(&self) -> io::Result<SocketAddr> {
        self.local_addr()
    }
}
