use std::fmt;
use std::sync::Arc;

use crate::answer::Renderer;
use crate::model::Location;
use crate::tree::{Store, Tree};

/// The tree at one moment. It never changes, and holding it makes no writer wait.
///
/// ```
/// use ambient_engine::{App, Element, Provider};
///
/// let provider = Provider::builder(App::new("org.example.editor", "Editor", "1.0")).build()?;
/// provider.publish(Element::application("app", "Editor").text("rice"));
/// let held = provider.snapshot();
/// provider.edit(|tree| tree.set_text("app", "limes"));
/// assert!(held.answer().contains("rice"));
/// # Ok::<(), ambient_engine::Error>(())
/// ```
#[derive(Clone)]
pub struct Snapshot {
    tree: triomphe::Arc<Tree>,
    store: Arc<Store>,
    instance: Arc<String>,
}

impl Snapshot {
    pub(super) fn new(store: Arc<Store>, instance: Arc<String>) -> Self {
        Self { tree: store.read(), store, instance }
    }

    /// The JSON that a host would get for `current`, cut to the limits: for showing users what is
    /// shared, and for tests. It takes time in proportion to the tree.
    pub fn answer(&self) -> String {
        let mut renderer = Renderer::new(self.instance.to_string());
        renderer.render(&self.tree, &self.store.settings, false);
        String::from_utf8(renderer.into_plain()).expect("only whole strings are encoded")
    }

    /// What a host would get for `locate`; `None` if the id is unknown or has no placement, or if
    /// `locate` is not offered. It takes no lock, walks only the element's ancestors, and does not
    /// ask the callback.
    pub fn locate(&self, id: &str) -> Option<Location> {
        self.tree.locate(id, None, &self.store.settings).location()
    }

    /// How many elements the app's tree has, before any cut. The root is always there.
    #[expect(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.tree.head.elements
    }

    /// A number that grows with each snapshot whose uncut answer differs from the one before.
    /// Hover, geometry and setting what is already there do not move it.
    pub fn revision(&self) -> u64 {
        self.tree.head.revision
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("len", &self.len())
            .field("revision", &self.revision())
            .finish_non_exhaustive()
    }
}
