//! Off, on, and off again.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use http::uri::PathAndQuery;
use tokio::runtime::Handle;

use super::Shared;
use crate::discovery::{self, Descriptor, Principal, Registration, Token, random_hex};
use crate::http::{Callback, Executor, Listener, Responder, Session};
use crate::mcp::Endpoint;
use crate::model::Error;

/// The path on a listener of our own.
const OWN_PATH: &str = "/mcp";

/// How long a stop waits for connections to close. It may be on the app's UI thread.
pub(super) const PATIENCE: Duration = Duration::from_millis(80);

/// What each start needs.
#[derive(Default)]
pub(super) struct Setup {
    pub folder: Option<PathBuf>,
    pub principal: Option<Principal>,
    pub runtime: Option<Handle>,
    pub callback: Option<Callback>,
}

pub(super) struct Lifecycle {
    setup: Setup,
    mount: Option<(SocketAddr, Responder)>,
    running: Option<Running>,
}

pub(super) struct Running {
    pub descriptor: Descriptor,
    pub registration: Registration,
    session: Arc<Session>,
    listener: Option<Listener>,
}

impl Lifecycle {
    pub fn new(setup: Setup) -> Self {
        Self { setup, mount: None, running: None }
    }

    pub fn running(&self) -> Option<&Running> {
        self.running.as_ref()
    }

    pub fn start(&mut self, shared: &Shared) -> Result<(), Error> {
        if self.running.is_some() {
            return Ok(());
        }
        let folder = discovery::folder(self.setup.folder.as_deref())?;
        let (session, token, instance) =
            self.session(shared, self.mount.is_none().then_some(OWN_PATH))?;
        let (endpoint, listener) = match &self.mount {
            Some((address, responder)) => {
                responder.attach(Some(session.clone()));
                (format!("http://{address}{}", responder.path()), None)
            }
            None => {
                let listener =
                    Listener::start(&session).map_err(Error::during("listen on 127.0.0.1"))?;
                (format!("http://{}{OWN_PATH}", listener.address()), Some(listener))
            }
        };
        let settings = &shared.store.settings;
        let descriptor = Descriptor {
            protocol: settings.protocol().into(),
            app: settings.app.clone(),
            pid: std::process::id(),
            instance: instance.clone(),
            endpoint,
            token,
            started: humantime::format_rfc3339_seconds(
                SystemTime::now().max(SystemTime::UNIX_EPOCH),
            )
            .to_string(),
            principal: self.setup.principal.clone(),
        };
        let registration =
            Registration::new(&folder, &descriptor).inspect_err(|_| self.detach())?;
        shared.instance.store(Arc::new(instance));
        self.running = Some(Running { descriptor, registration, session, listener });
        Ok(())
    }

    pub fn stop(&mut self, patience: Duration) {
        let Some(Running { registration, session, listener, .. }) = self.running.take() else {
            return;
        };
        // The file goes first, so that it never names a port that another program could take.
        drop(registration);
        self.detach();
        session.end();
        if let Some(listener) = listener {
            listener.close(patience);
        }
    }

    pub fn mount(
        &mut self,
        shared: &Shared,
        address: SocketAddr,
        path: &str,
    ) -> Result<Responder, Error> {
        if address.ip() != Ipv4Addr::LOCALHOST {
            return Err(Error::Invalid(format!(
                "the listener is bound to {address}; a provider's must be bound to 127.0.0.1 only"
            )));
        }
        let is_plain = path.parse::<PathAndQuery>().is_ok_and(|parsed| parsed.path() == path);
        if !(path.starts_with('/') && path.is_ascii() && is_plain) {
            return Err(Error::Invalid(format!("{path:?} is not a path such as \"/ambient\"")));
        }
        self.stop(PATIENCE);
        let responder = match &self.mount {
            Some((_, earlier)) if earlier.path() == path => earlier.clone(),
            _ => Responder::new(path),
        };
        let earlier = self.mount.replace((address, responder.clone()));
        self.start(shared).inspect_err(|_| self.mount = earlier)?;
        Ok(responder)
    }

    pub fn unlisted(&self, shared: &Shared) -> Result<(Responder, Token), Error> {
        let (session, token, _) = self.session(shared, Some(OWN_PATH))?;
        let responder = Responder::new(OWN_PATH);
        responder.attach(Some(session));
        Ok((responder, token))
    }

    /// A session, with its new token and instance.
    fn session(
        &self,
        shared: &Shared,
        path: Option<&'static str>,
    ) -> Result<(Arc<Session>, Token, String), Error> {
        let (token, instance, callback) =
            (Token::random()?, random_hex()?, self.setup.callback.clone());
        let endpoint = Endpoint::new(
            shared.store.clone(),
            token.clone(),
            instance.clone(),
            path,
            callback.is_some(),
        );
        Ok((
            Session::new(endpoint, Executor::new(self.setup.runtime.clone()), callback),
            token,
            instance,
        ))
    }

    fn detach(&self) {
        if let Some((_, responder)) = &self.mount {
            responder.attach(None);
        }
    }
}

impl Drop for Lifecycle {
    fn drop(&mut self) {
        self.stop(PATIENCE);
    }
}
