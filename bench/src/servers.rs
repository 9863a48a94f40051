//! The engine and its peers behind one face, so that one operation drives them all.

use std::convert::Infallible;
use std::path::PathBuf;

use ambient_engine::{App, Body, Builder, Limits, Provider, Rect, Report};
use ambient_peers::{Context as PeerContext, Listener};
use anyhow::{Context, Result, bail};
use bytes::Bytes;
use http_body_util::{Either, Empty};
use hyper::body::Incoming;
use hyper_util::service::TowerToHyperService;
use tempfile::TempDir;

use crate::client::Endpoint;
use crate::workload::{Document, Retyped};

/// A running provider, as its app sees it.
pub trait Server: Send + Sync {
    /// Where a host finds it.
    fn endpoint(&self) -> Result<Endpoint>;
    /// Gives it the whole tree, which the app keeps.
    fn publish(&self, document: &Document) -> Result<()>;
    /// Tells it of one element's new text.
    fn set_text(&self, edit: &Retyped) -> Result<()>;
    /// Tells it where an element is drawn.
    fn place(&self, id: &str, rect: Rect) -> Result<()>;
}

/// Starts a server that serves a document.
pub type Start = fn(&Document) -> Result<Box<dyn Server>>;

/// The engine on its own listener.
pub fn engine(document: &Document) -> Result<Box<dyn Server>> {
    Ok(Box::new(Engine::serving(document)?))
}

/// The engine as one path of an app's hyper server.
pub fn mounted(document: &Document) -> Result<Box<dyn Server>> {
    let mut engine = Engine::off(|builder| builder)?;
    let socket = ambient_peers::bind()?;
    let app = tower::service_fn(|_: http::Request<Incoming>| async {
        Ok::<_, Infallible>(http::Response::new(Either::<Body, _>::Right(Empty::<Bytes>::new())))
    });
    let service = engine.provider.mount(&socket, "/ambient")?.wrap(app, Either::Left);
    engine.app_server = Some(Listener::spawn(socket, TowerToHyperService::new(service))?);
    engine.publish(document)?;
    Ok(Box::new(engine))
}

/// rmcp, over a plain tree behind a lock.
pub fn rmcp(document: &Document) -> Result<Box<dyn Server>> {
    let context = PeerContext::new(document.model.clone());
    Ok(Box::new(Peer { listener: ambient_peers::rmcp(context.clone())?, context }))
}

/// hyper and serde_json, over a plain tree behind a lock.
pub fn hyper_serde(document: &Document) -> Result<Box<dyn Server>> {
    let context = PeerContext::new(document.model.clone());
    Ok(Box::new(Peer { listener: ambient_peers::hyper_serde(context.clone())?, context }))
}

/// A provider whose descriptor is in a temporary folder, where no real host looks.
pub struct Engine {
    /// The provider.
    pub provider: Provider,
    app_server: Option<Listener>,
    /// Whether it is meant to report repairs, as a tree that is over its limits makes it.
    cuts: bool,
    scratch: TempDir,
}

impl Engine {
    /// The id of its app.
    pub const APP_ID: &str = "org.example.bench";

    fn off(configure: impl FnOnce(Builder) -> Builder) -> Result<Self> {
        let scratch = TempDir::new()?;
        let builder = Provider::builder(App::new(Self::APP_ID, "Bench", "1"));
        let provider = configure(builder.folder(scratch.path().join("providers"))).build()?;
        let cuts = provider.limits() != Limits::default();
        Ok(Self { provider, app_server: None, cuts, scratch })
    }

    /// A running provider with a bare root.
    pub fn start(configure: impl FnOnce(Builder) -> Builder) -> Result<Self> {
        let engine = Self::off(configure)?;
        engine.provider.start()?;
        Ok(engine)
    }

    /// A running provider that serves `document`, with the default settings.
    pub fn serving(document: &Document) -> Result<Self> {
        let engine = Self::start(|builder| builder)?;
        engine.publish(document)?;
        Ok(engine)
    }

    /// The folder of its descriptor.
    pub fn folder(&self) -> PathBuf {
        self.scratch.path().join("providers")
    }

    /// What it would answer now.
    pub fn answer(&self) -> String {
        self.provider.snapshot().answer()
    }
}

/// Fails on a repair, which would mean that the engine did other work than was meant.
#[inline]
pub fn clean(report: Report) -> Result<()> {
    match report.repairs() {
        [] => Ok(()),
        [repair, ..] => bail!("the engine repaired {repair}"),
    }
}

impl Server for Engine {
    fn endpoint(&self) -> Result<Endpoint> {
        Endpoint::described(&self.provider.descriptor().context("the provider is off")?)
    }

    fn publish(&self, document: &Document) -> Result<()> {
        let report = self.provider.publish(&document.element);
        if self.cuts { Ok(()) } else { clean(report) }
    }

    fn set_text(&self, edit: &Retyped) -> Result<()> {
        clean(self.provider.edit(|tree| tree.set_text(edit.id, edit.text)))
    }

    fn place(&self, id: &str, rect: Rect) -> Result<()> {
        clean(self.provider.edit(|tree| tree.place(id, [rect])))
    }
}

struct Peer {
    context: PeerContext,
    listener: Listener,
}

impl Server for Peer {
    fn endpoint(&self) -> Result<Endpoint> {
        Ok(Endpoint::of_peer(&self.listener))
    }

    fn publish(&self, document: &Document) -> Result<()> {
        self.context.publish(document.model.clone());
        Ok(())
    }

    fn set_text(&self, edit: &Retyped) -> Result<()> {
        self.context.set_text(edit.path, edit.text);
        Ok(())
    }

    fn place(&self, id: &str, Rect { x, y, w, h }: Rect) -> Result<()> {
        self.context.place(id, ambient_peers::Rect { x, y, w, h });
        Ok(())
    }
}

/// hyper sending one reply that the engine once gave. It can't be told of a change.
pub struct Floor(Listener);

impl Floor {
    /// Sends these bytes to every request.
    pub fn sending(reply: &[u8]) -> Result<Box<dyn Server>> {
        // Half way into a page, so that the kernel's copy is never the slow kind that `Client` names.
        let mut bytes = vec![0; reply.len() + 6144];
        let start = bytes.as_ptr().align_offset(4096) + 2048;
        let place = start..start + reply.len();
        bytes[place.clone()].copy_from_slice(reply);
        Ok(Box::new(Self(ambient_peers::floor(Bytes::from(bytes).slice(place))?)))
    }
}

impl Server for Floor {
    fn endpoint(&self) -> Result<Endpoint> {
        Ok(Endpoint::of_peer(&self.0))
    }

    fn publish(&self, _: &Document) -> Result<()> {
        bail!("the floor has no tree")
    }

    fn set_text(&self, _: &Retyped) -> Result<()> {
        bail!("the floor has no tree")
    }

    fn place(&self, _: &str, _: Rect) -> Result<()> {
        bail!("the floor has no geometry")
    }
}
