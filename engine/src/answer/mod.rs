//! The reader's side: turns snapshots into the bytes of `current`, and redoes only what is stale.

mod runs;
mod walk;

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use bytes::Bytes;

use self::runs::Runs;
use self::walk::Walk;
use crate::model::{Caption, Settings};
use crate::tree::{Head, Plan, Slot, Tree};
use crate::wire::{pieces, unescape};

/// Past this many stale elements, their runs are joined again and not mended one by one.
const MOST_MENDS: usize = 8;

/// Renders one provider's snapshots, in the order that they were published. It holds none of
/// them, so the writer can use their memory again.
pub(crate) struct Renderer {
    instance: String,
    /// The last snapshot that was rendered.
    seen: Head,
    plan: Option<Plan>,
    focus_path: Vec<Slot>,
    runs: Runs,
    /// The stale elements that will be mended.
    mends: Vec<Slot>,
    /// The `display` and the `sensitive` that the first part was written for.
    heading: Option<(Option<Caption>, bool)>,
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
            mends: Vec::new(),
            heading: None,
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
            (self.runs, self.plan, self.focus_path, self.heading) = Default::default();
            let mut head = pieces::head(settings.protocol(), &self.instance, None, false);
            pieces::bare_root(&mut head, settings);
            self.parts = Arc::new([head.into_bytes().into()]);
            return;
        }
        let (now, seen) = (&tree.head, self.seen);
        let is_same = (now.revision, now.hover) == (seen.revision, seen.hover);
        self.find_what_is_stale(tree);
        if is_same && self.runs.is_whole() && self.mends.is_empty() {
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
        self.gather(tree, settings);
    }

    /// Lines up the answer's parts.
    fn gather(&mut self, tree: &Tree, settings: &Settings) {
        let has_display = self.plan.as_ref().is_none_or(|plan| plan.has_display);
        let (display, sensitive) =
            (tree.display.as_deref().filter(|_| has_display), tree.head.sensitive);
        let head = match &self.heading {
            Some((was, marked)) if (was.as_ref(), *marked) == (display, sensitive) => {
                self.parts[0].clone()
            }
            _ => {
                self.heading = Some((display.cloned(), sensitive));
                pieces::head(settings.protocol(), &self.instance, display, sensitive)
                    .into_bytes()
                    .into()
            }
        };
        let runs = self.runs.escaped();
        // Unless a reply still holds the list, only its stale entries need replacing.
        match Arc::get_mut(&mut self.parts) {
            Some([first, rest @ ..]) if rest.len() == runs.len() => {
                *first = head;
                let stale =
                    rest.iter_mut().zip(runs).filter(|(part, run)| part.as_ptr() != run.as_ptr());
                stale.for_each(|(part, run)| part.clone_from(run));
            }
            _ => self.parts = [head].into_iter().chain(runs.cloned()).collect(),
        }
    }

    fn find_what_is_stale(&mut self, tree: &Tree) {
        let Self { seen, runs, mends, focus_path, .. } = self;
        let now = &tree.head;
        if now.inheritance != seen.inheritance {
            runs.forget_those_with_flags();
        }
        let has_runs = !runs.is_empty();
        let mut stale = |slot| match now.shape == seen.shape && mends.len() < MOST_MENDS {
            true => mends.push(slot),
            false => runs.forget(slot),
        };
        if has_runs {
            tree.written_since(seen.stamp).for_each(&mut stale);
        }
        if now.hover != seen.hover {
            [now.hover, seen.hover].into_iter().for_each(&mut stale);
        }
        if (now.focus, now.shape) != (seen.focus, seen.shape) || focus_path.is_empty() {
            let path = tree.focus_path();
            let shared = path.iter().zip(&*focus_path).take_while(|(a, b)| a == b).count();
            path[shared..].iter().chain(&focus_path[shared..]).copied().for_each(stale);
            *focus_path = path;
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
        let walk = Walk { tree, limits: &settings.limits, plan, focus_path };
        self.mends.drain(..).for_each(|slot| self.runs.mend(&walk, slot));
        if self.runs.is_whole() { Some(()) } else { self.runs.join(&walk) }
    }

    fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        hasher.write(&self.parts[0]);
        self.runs.without_hover(self.seen.hover).for_each(|bytes| hasher.write(bytes));
        hasher.finish()
    }
}
