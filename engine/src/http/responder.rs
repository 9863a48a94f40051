//! The endpoint, for a server that the app runs.

use std::convert::Infallible;
use std::fmt;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};

use arc_swap::ArcSwapOption;
use http::request::Parts;
use http::{Request, Response};

use super::session::refuse;
use super::{Body, Mounted, Session};
use crate::mcp::{MAX_REQUEST_BYTES, Refusal, refuse_origin};

/// A provider's endpoint, without a listener: a request in, a response out, every check made.
///
/// [`Provider::mount`](crate::Provider::mount) returns one. With a tower server, [`wrap`](Self::wrap)
/// the app's whole service in it. With any other, pass it each request for its [`path`](Self::path)
/// through [`respond`](Self::respond), before any middleware sees that request. It is a tower
/// service itself too, which answers whatever it is given.
///
/// It follows its provider off and on. While that is off, no token is right. Clones are cheap.
#[derive(Clone)]
pub struct Responder {
    session: Arc<ArcSwapOption<Session>>,
    path: Arc<str>,
}

impl Responder {
    /// A server need read no more of a request's body than this and one byte.
    pub const MAX_BODY_BYTES: usize = MAX_REQUEST_BYTES;

    pub(crate) fn new(path: &str) -> Self {
        Self { session: Arc::default(), path: path.into() }
    }

    pub(crate) fn attach(&self, session: Option<Arc<Session>>) {
        self.session.store(session);
    }

    /// The path that the descriptor names.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Answers one request. It does no I/O, needs no runtime, and never waits for a writer.
    ///
    /// ```
    /// use std::io::read_to_string;
    /// use ambient_engine::{App, Provider};
    ///
    /// let provider = Provider::builder(App::new("org.example.editor", "Editor", "1.0")).build()?;
    /// let (responder, token) = provider.unlisted_responder()?;
    /// let (head, ()) = http::Request::post("/mcp")
    ///     .header("authorization", format!("Bearer {}", token.expose()))
    ///     .body(())?
    ///     .into_parts();
    /// let response = responder.respond(&head, br#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#);
    /// assert_eq!(read_to_string(response.into_body())?, r#"{"jsonrpc":"2.0","id":1,"result":{}}"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn respond(&self, head: &Parts, body: &[u8]) -> Response<Body> {
        match &*self.session.load() {
            Some(session) => session.respond(head, body),
            None => refuse(while_off(head)),
        }
    }

    /// Puts the endpoint in front of the app's whole service. A request for our path never reaches
    /// `app`, so none of its layers can add a CORS header or log the token; every other request
    /// goes to it untouched. `into_body` turns our [`Body`] into the app's type of body, as
    /// `axum::body::Body::new` does.
    ///
    /// Serve what this returns, and add no layer around it.
    pub fn wrap<S, B>(&self, app: S, into_body: fn(Body) -> B) -> Mounted<S, B> {
        Mounted::new(self.clone(), app, into_body)
    }

    pub(super) fn serve<B>(
        &self,
        request: Request<B>,
    ) -> impl Future<Output = Response<Body>> + use<B>
    where
        B: http_body::Body,
    {
        let (session, (mut head, body)) = (self.session.load_full(), request.into_parts());
        async move {
            let Some(session) = session else { return refuse(while_off(&head)) };
            match session.endpoint.admit(&head) {
                Ok(()) => session.serve(&mut head, pin!(body)).await,
                Err(refusal) => refuse(refusal),
            }
        }
    }
}

fn while_off(head: &Parts) -> Refusal {
    refuse_origin(head).err().unwrap_or(Refusal::Token)
}

impl<B> tower_service::Service<Request<B>> for Responder
where
    B: http_body::Body<Data: Send, Error: Send> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = Pin<Box<dyn Future<Output = Result<Response<Body>, Infallible>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let response = self.serve(request);
        Box::pin(async { Ok(response.await) })
    }
}

impl fmt::Debug for Responder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Responder").field("path", &self.path).finish_non_exhaustive()
    }
}
