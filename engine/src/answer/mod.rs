//! The reader's side: turns snapshots into the bytes of `current`, and redoes only what is stale.

mod runs;
mod walk;

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use bytes::Bytes;

use self::runs::Runs;
use self::walk::Walk;
use crate::model::Settings;
use crate::tree::{Head, Plan, Slot, Tree};
use crate::wire::{pieces, unescape};

/// Renders one provider's snapshots, in the order that they were published. It holds none of
/// them, so the writer can use their memory again.
pub(crate) struct Renderer {
    instance: String,
    /// The last snapshot that was rendered.
    seen: Head,
    plan: Option<Plan>,
    focus_path: Vec<Slot>,
    runs: Runs,
    /// The twice-escaped answer: what comes before the root, then each run.
    parts: Arc<[Bytes]>,
    /// Counts the changes to what is served, hover aside.
    changes: u64,
    /// A hash of a cut answer, if a watch has needed one.
    digest: Option<u64>,
}

impl Renderer {
    pub fn new(instance: String) -> Self {
        Self {
            instance,
            seen: Head::default(),
            plan: None,
            focus_path: Vec::new(),
            runs: Runs::default(),
            parts: Arc::new([]),
            changes: 0,
            digest: None,
        }
    }

    /// The answer as the inside of a JSON string.
    pub fn escaped(&self) -> &Arc<[Bytes]> {
        &self.parts
    }

    /// The answer as JSON.
    pub fn plain(&mut self) -> impl Iterator<Item = Bytes> {
        let mut head = Vec::new();
        unescape(&self.parts[0], &mut head);
        [head.into()].into_iter().chain(self.runs.plain())
    }

    /// The answer as JSON, in one piece.
    pub fn into_plain(self) -> Vec<u8> {
        let mut plain = Vec::with_capacity(self.parts.iter().map(Bytes::len).sum());
        self.parts.iter().for_each(|part| unescape(part, &mut plain));
        plain
    }

    /// Moves when a rendered answer differs from the one before, hover aside. Unless `watched`
    /// was set, it may also move for a change to something that is cut.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// Brings the answer up to `tree`.
    pub fn render(&mut self, tree: &Tree, settings: &Settings, watched: bool) {
        let is_revised = tree.head.revision != self.seen.revision;
        if tree.head.stamp != self.seen.stamp {
            self.refresh(tree, settings);
            self.seen = tree.head;
        }
        if is_revised || (watched && self.digest.is_none()) {
            // The writer knows whether the tree changed, but not whether what is left of it did.
            let is_cut = self.plan.is_some() || tree.is_withheld(settings);
            let digest = (watched && is_cut).then(|| self.digest());
            self.changes += u64::from(is_revised && (digest.is_none() || digest != self.digest));
            self.digest = digest;
        }
    }

    fn refresh(&mut self, tree: &Tree, settings: &Settings) {
        if tree.is_withheld(settings) {
            (self.runs, self.plan, self.focus_path) = Default::default();
            let mut head = pieces::head(settings.protocol(), &self.instance, None, false);
            pieces::bare_root(&mut head, settings);
            self.parts = Arc::new([head.into_bytes().into()]);
            return;
        }
        let (now, seen) = (&tree.head, self.seen);
        let is_same = (now.revision, now.hover) == (seen.revision, seen.hover);
        self.forget_what_changed(tree);
        if is_same && self.runs.is_whole() {
            return;
        }
        let is_reshaped = now.shape != seen.shape;
        let needs_plan = match &self.plan {
            None => Plan::may_be_needed(tree, settings),
            Some(plan) => {
                is_reshaped
                    || now.focus != seen.focus
                    || plan.depends_on_bytes()
                    || Plan::may_be_too_long(tree, settings)
            }
        };
        if needs_plan {
            self.replan(tree, settings, is_reshaped);
        }
        // Depth is not tracked by the writer, since moving a subtree would cost its whole size.
        if self.join(tree, settings).is_none() {
            self.replan(tree, settings, true);
            self.join(tree, settings).expect("a plan leaves nothing too deep");
        }
        let display =
            tree.display.as_deref().filter(|_| self.plan.as_ref().is_none_or(|p| p.has_display));
        let head = pieces::head(settings.protocol(), &self.instance, display, now.sensitive);
        self.parts = [head.into_bytes().into()].into_iter().chain(self.runs.escaped()).collect();
    }

    fn forget_what_changed(&mut self, tree: &Tree) {
        let (now, seen) = (&tree.head, &self.seen);
        if !self.runs.is_empty() {
            tree.written_since(seen.stamp).for_each(|slot| self.runs.forget(slot));
        }
        if now.hover != seen.hover {
            self.runs.forget(now.hover);
            self.runs.forget(seen.hover);
        }
        if now.inheritance != seen.inheritance {
            self.runs.forget_those_with_flags();
        }
        if (now.focus, now.shape) != (seen.focus, seen.shape) || self.focus_path.is_empty() {
            let path = tree.focus_path();
            let shared = path.iter().zip(&self.focus_path).take_while(|(a, b)| a == b).count();
            for &slot in path[shared..].iter().chain(&self.focus_path[shared..]) {
                self.runs.forget(slot);
            }
            self.focus_path = path;
        }
    }

    fn replan(&mut self, tree: &Tree, settings: &Settings, is_reshaped: bool) {
        let plan = Plan::of(tree, settings);
        // Under a plan, a run also depends on the links of the elements that it skips.
        if plan != self.plan || (is_reshaped && plan.is_some()) {
            self.runs = Runs::default();
        }
        self.plan = plan;
    }

    /// `None` if an element is too deep to serve, and no plan says what to do about it.
    fn join(&mut self, tree: &Tree, settings: &Settings) -> Option<()> {
        let (plan, focus_path) = (self.plan.as_ref(), &self.focus_path[..]);
        self.runs.join(&Walk { tree, limits: &settings.limits, plan, focus_path })
    }

    fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        hasher.write(&self.parts[0]);
        self.runs.without_hover().for_each(|bytes| hasher.write(bytes));
        hasher.finish()
    }
}
