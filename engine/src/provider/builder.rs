use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arc_swap::ArcSwap;
use tokio::runtime::Handle;

use super::lifecycle::{Lifecycle, Setup};
use super::{Provider, Shared};
use crate::discovery::{Principal, check_app_id, parent_pid, random_hex};
use crate::http::Callback;
use crate::model::protocol::is_valid_via;
use crate::model::{App, Error, Limits, Placement, Settings};
use crate::tree::Store;

/// Inside the 250 ms that the first host gives a read.
const LOCATE_DEADLINE: Duration = Duration::from_millis(200);

/// A [`Provider`]'s settings. The defaults suit most apps.
#[must_use]
pub struct Builder {
    settings: Settings,
    setup: Setup,
    helps: Option<String>,
    deadline: Duration,
}

impl Builder {
    pub(super) fn new(app: App) -> Self {
        let settings = Settings {
            app,
            limits: Limits::default(),
            pinned: false,
            via: None,
            offers_tool: false,
            offers_locate: true,
        };
        Self { settings, setup: Setup::default(), helps: None, deadline: LOCATE_DEADLINE }
    }

    /// Puts the descriptor in this folder, in place of `AMBIENT_CONTEXT_DIR` or the platform's.
    pub fn folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.setup.folder = Some(folder.into());
        self
    }

    /// Bounds the answer. The default is [`Limits::default`].
    pub fn limits(mut self, limits: Limits) -> Self {
        self.settings.limits = limits;
        self
    }

    /// Whether to offer the `context_current` tool, for MCP clients that can't read resources.
    /// Off by default. The tool leaves out an answer that is marked sensitive, and says so.
    pub fn tool(mut self, offer: bool) -> Self {
        self.settings.offers_tool = offer;
        self
    }

    /// Whether to offer `locate`. Turn it off in an app that has no geometry at all.
    pub fn locate(mut self, offer: bool) -> Self {
        self.settings.offers_locate = offer;
        self
    }

    /// Whether to declare protocol 0.2.0 in place of 0.2.4. A pinned provider sends no `display`,
    /// offers no watch, can't be a helper, and serves a bare root while its tree is sensitive.
    pub fn pinned(mut self, pinned: bool) -> Self {
        self.settings.pinned = pinned;
        self
    }

    /// Makes this process a helper that answers for the app `app_id`, which must be its direct
    /// parent. `via` is one lowercase word for how it knows, such as `plugin`. The helper itself
    /// has to exit when that app does.
    pub fn helper_for(mut self, app_id: impl Into<String>, via: impl Into<String>) -> Self {
        (self.helps, self.settings.via) = (Some(app_id.into()), Some(via.into()));
        self
    }

    /// Runs on the app's tokio runtime, which must have I/O and time enabled, in place of a thread
    /// of the engine's own.
    pub fn runtime(mut self, runtime: Handle) -> Self {
        self.setup.runtime = Some(runtime);
        self
    }

    /// Asks `callback` where an element is, whenever a host locates one that is visible and has no
    /// placement. It suits an app that can't afford to push geometry.
    ///
    /// Each call runs on a thread apart, so one that is slow, blocks or panics holds up no other
    /// request. If it gives `None`, panics or misses the [deadline](Self::locate_deadline), the
    /// host is told that the id can't be placed. A callback that holds a clone of the provider
    /// keeps it from stopping on drop.
    ///
    /// ```
    /// use ambient_engine::{App, Placement, Provider, Rect};
    ///
    /// let provider = Provider::builder(App::new("org.example.editor", "Editor", "1.0"))
    ///     .on_locate(|id| async move {
    ///         let line: f64 = id.strip_prefix("line-")?.parse().ok()?;
    ///         Some(Placement::new([Rect::new(0.0, line * 20.0, 640.0, 20.0)]))
    ///     })
    ///     .build()?;
    /// # Ok::<(), ambient_engine::Error>(())
    /// ```
    pub fn on_locate<F>(mut self, callback: impl Fn(String) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<Placement>> + 'static,
    {
        self.setup.callback = Some(Callback::new(callback));
        self
    }

    /// How long the `locate` callback may take. The default is 200 ms.
    pub fn locate_deadline(mut self, deadline: Duration) -> Self {
        self.deadline = deadline;
        self
    }

    /// A provider that is off: it has no thread, socket or file until it is
    /// [started](Provider::start) or [mounted](Provider::mount). Its tree is a bare root.
    ///
    /// # Errors
    ///
    /// An app id is not a safe file name, a limit is out of range, `via` is not one lowercase
    /// word, or a helper is pinned.
    pub fn build(self) -> Result<Provider, Error> {
        let Self { settings, mut setup, helps, deadline } = self;
        check_app_id(&settings.app.id)?;
        settings.limits.check()?;
        if let Some(id) = helps {
            check_app_id(&id)?;
            if settings.pinned {
                return Err(Error::Invalid(
                    "protocol 0.2.0 has no helpers: `for` needs 0.2.3".into(),
                ));
            }
            if let Some(via) = settings.via.as_ref().filter(|via| !is_valid_via(via)) {
                return Err(Error::Invalid(format!("via {via:?} is not one lowercase word")));
            }
            let pid = parent_pid()
                .ok_or_else(|| Error::Invalid("a helper needs a parent process".into()))?;
            setup.principal = Some(Principal { id, pid });
        }
        if let Some(callback) = &mut setup.callback {
            callback.deadline = deadline;
        }
        Ok(Provider(Arc::new(Shared {
            store: Arc::new(Store::new(settings)),
            lifecycle: Mutex::new(Lifecycle::new(setup)),
            instance: ArcSwap::from_pointee(random_hex()?),
            minted: AtomicU64::new(0),
        })))
    }

    /// A provider that is on, with a listener of its own and a descriptor.
    ///
    /// # Errors
    ///
    /// Those of [`build`](Self::build) and of [`Provider::start`].
    pub fn start(self) -> Result<Provider, Error> {
        let provider = self.build()?;
        provider.start()?;
        Ok(provider)
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("settings", &self.settings).finish_non_exhaustive()
    }
}
