//! The handle that ties the store, the endpoint and the descriptor together.

mod builder;
mod edit;
mod lifecycle;
mod snapshot;

use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use self::builder::Builder;
pub use self::edit::Edit;
use self::lifecycle::Lifecycle;
pub use self::snapshot::Snapshot;
use crate::discovery::{Descriptor, Token};
use crate::http::{Listening, Responder};
use crate::model::{App, Error, Limits, Publication, Report};
use crate::tree::Store;

/// An app's side of the protocol: it holds the app's tree, and answers hosts from it.
///
/// Clones are cheap, share everything, and work from any thread. Dropping the last one stops it.
///
/// ```
/// use ambient_engine::{App, Element, Provider, Rect, Role};
/// # let folder = tempfile::tempdir()?;
///
/// let provider = Provider::builder(App::new("org.example.editor", "Editor", "2.3.0"))
/// #   .folder(folder.path().join("providers"))
///     .start()?;
///
/// provider.publish(Element::application("app", "Editor").child(
///     Element::new("doc-1", Role::Document).title("draft.md").focused()
///         .child(Element::new("sel-1", Role::Text).selected().text("thirty years")),
/// ));
///
/// let report = provider.edit(|tree| {
///     tree.set_text("sel-1", "thirty years or more");
///     tree.place("sel-1", [Rect::new(425.0, 233.0, 480.0, 20.0)]);
/// });
/// assert!(report.is_clean());
/// assert!(provider.snapshot().answer().contains("thirty years or more"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Provider(Arc<Shared>);

struct Shared {
    store: Arc<Store>,
    /// Publishes and edits never take this lock.
    lifecycle: Mutex<Lifecycle>,
    /// Apart from the lifecycle, so that taking a snapshot does not wait for a stop.
    instance: arc_swap::ArcSwap<String>,
    minted: AtomicU64,
}

impl Provider {
    /// Begins to set a provider up.
    pub fn builder(app: App) -> Builder {
        Builder::new(app)
    }

    /// Replaces the whole tree and `display`, in one snapshot.
    ///
    /// It takes time in proportion to the tree, but allocates only for what changed, so it suits
    /// an app that describes itself on every frame. It does no I/O and never waits for a reader.
    /// Pass a reference to keep the tree, or a [`Publication`] to set `display` or `sensitive`.
    pub fn publish<'a>(&self, publication: impl Into<Publication<'a>>) -> Report {
        let mut publication = publication.into();
        self.0.store.write(|batch| edit::publish(batch, &mut publication))
    }

    /// Applies the steps that `steps` gives, as one snapshot.
    ///
    /// It takes time in proportion to what the steps touch, whatever the tree's size. It does no
    /// I/O and never waits for a reader. The steps apply after the closure returns: if it panics
    /// nothing is published, and it may call this provider.
    pub fn edit(&self, steps: impl FnOnce(&mut Edit)) -> Report {
        Edit::run(&self.0.store, steps)
    }

    /// The tree as it is now, which later changes leave alone. It takes no lock, and counts as a
    /// read when ids that have left are remembered.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::new(self.0.store.clone(), self.0.instance.load_full())
    }

    /// An id that this provider has never minted before: `prefix`, a hyphen and a number. What an
    /// id can't hold is left out of the prefix.
    ///
    /// ```
    /// # use ambient_engine::{App, Provider};
    /// # let provider = Provider::builder(App::new("org.example.editor", "Editor", "1.0")).build()?;
    /// assert_eq!(provider.mint_id("sel"), "sel-1");
    /// assert_eq!(provider.mint_id("sel"), "sel-2");
    /// # Ok::<(), ambient_engine::Error>(())
    /// ```
    pub fn mint_id(&self, prefix: &str) -> String {
        let allowed = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
        let prefix: String = prefix.chars().filter(allowed).take(100).collect();
        format!("{prefix}-{}", self.0.minted.fetch_add(1, Ordering::Relaxed) + 1)
    }

    /// The limits that it was built with.
    pub fn limits(&self) -> Limits {
        self.0.store.settings.limits
    }

    /// Turns it on, with a new token and instance: on a listener of its own, or where it was
    /// [mounted](Self::mount). Does nothing if it is on.
    ///
    /// # Errors
    ///
    /// The listener could not be opened, the folder is not private, or the descriptor could not
    /// be written. It is then still off.
    ///
    /// # Panics
    ///
    /// tokio does, if [`Builder::runtime`] named a runtime without I/O.
    pub fn start(&self) -> Result<(), Error> {
        self.lifecycle().start(&self.0)
    }

    /// Turns it off: removes the descriptor, closes the listener, ends each watch and voids the
    /// token. It returns within 100 ms. The tree stays, and can be changed while it is off.
    pub fn stop(&self) {
        self.stop_within(lifecycle::PATIENCE);
    }

    /// Like [`stop`](Self::stop), but waits up to `patience` for the engine's thread to send each
    /// watch its last message. It suits a process that is about to exit, in case that thread is busy.
    pub fn stop_within(&self, patience: Duration) {
        self.lifecycle().stop(patience);
    }

    /// Turns it on as `path` of a server that the app runs, in place of any listener of its own,
    /// and writes the descriptor. Requests for that path must then go to the [`Responder`]. The one
    /// that it replaces goes on working if the path is the same, and otherwise takes no token again.
    ///
    /// # Errors
    ///
    /// `listener` is bound to anything but 127.0.0.1, `path` is not a plain absolute path, or the
    /// descriptor could not be written. The last of these leaves the provider off.
    pub fn mount(&self, listener: &impl Listening, path: &str) -> Result<Responder, Error> {
        let address = listener.address().map_err(Error::during("ask the listener its address"))?;
        self.lifecycle().mount(&self.0, address, path)
    }

    /// An endpoint at `/mcp` with a token and an instance of its own, and no socket or descriptor.
    /// It lets tests and benchmarks run the very code that answers hosts. Starting and stopping
    /// the provider do not touch it.
    ///
    /// # Errors
    ///
    /// The system gave no random bytes.
    pub fn unlisted_responder(&self) -> Result<(Responder, Token), Error> {
        self.lifecycle().unlisted(&self.0)
    }

    /// What its descriptor says, the token included; `None` while it is off.
    pub fn descriptor(&self) -> Option<Descriptor> {
        self.lifecycle().running().map(|running| running.descriptor.clone())
    }

    /// Where its descriptor is; `None` while it is off.
    pub fn descriptor_path(&self) -> Option<PathBuf> {
        self.lifecycle().running().map(|running| running.registration.path().to_owned())
    }

    #[cfg(feature = "lines")]
    pub(crate) fn store(&self) -> &Store {
        &self.0.store
    }

    fn lifecycle(&self) -> MutexGuard<'_, Lifecycle> {
        self.0.lifecycle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Provider").field("app", &self.0.store.settings.app).finish_non_exhaustive()
    }
}
