use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::ops::Range;

use crate::model::{Caption, Element, Frame, Placement, Publication, Report};
use crate::tree::{Batch, Store};

/// The room that a thread keeps between edits.
const RETAINED_BYTES: usize = 64 << 10;
const RETAINED_STEPS: usize = 64;

thread_local! {
    static SPARE: Cell<Option<Box<Edit>>> = const { Cell::new(None) };
}

/// The steps of one [`Provider::edit`](crate::Provider::edit).
///
/// They apply in order. One that can't apply, such as an edit of an absent id, is skipped and
/// reported, and the others still apply. Whether an element has left is judged at the end, so
/// removing it and inserting it elsewhere is a move.
///
/// ```
/// use ambient_engine::{App, Caption, Element, Provider, Rect, Role};
///
/// let provider = Provider::builder(App::new("org.example.editor", "Editor", "1.0")).build()?;
/// let selection = provider.mint_id("sel");
/// let report = provider.edit(|tree| {
///     tree.append("app", Element::new("doc-1", Role::Document).title("draft.md").focused());
///     tree.append("doc-1", Element::new(&selection, Role::Text).selected().text("thirty years"));
///     tree.place(&selection, [Rect::new(425.0, 233.0, 480.0, 20.0)]);
///     tree.keep(&selection);
///     tree.display(Caption::new("draft.md").detail("2 words selected"));
/// });
/// assert!(report.is_clean());
/// # Ok::<(), ambient_engine::Error>(())
/// ```
pub struct Edit {
    steps: Vec<Step>,
    /// The steps' ids and texts, end to end, so that a keystroke allocates nothing here.
    text: String,
}

/// A part of [`Edit::text`].
type Text = Range<usize>;

enum Step {
    Publish(Box<Publication<'static>>),
    Set { element: Element, parent: Option<Text>, index: Option<usize> },
    Move { id: Text, parent: Text, index: usize },
    SetText { id: Text, text: Text },
    Remove(Text),
    Focus(Option<Text>),
    Hover(Option<Text>),
    Display(Option<Caption>),
    Sensitive(bool),
    Place(Text, Placement),
    Frame(Text, Option<Frame>),
    Keep(Text),
    Release(Text),
}

impl Edit {
    /// Replaces the whole tree and `display`, as [`Provider::publish`](crate::Provider::publish)
    /// does, so that placements can go in the same snapshot. A borrowed tree is cloned.
    pub fn publish<'a>(&mut self, publication: impl Into<Publication<'a>>) {
        let Publication { root, display, sensitive } = publication.into();
        let root = Cow::Owned(root.into_owned());
        self.steps.push(Step::Publish(Box::new(Publication { root, display, sensitive })));
    }

    /// Replaces all the own fields of the element that has this id.
    ///
    /// Its children are replaced only if some are given, or [`Element::children`] was called; each
    /// is then given whole, and one that is elsewhere in the tree moves here. A `focused` or
    /// `hovered` mark moves that state, though focus stays if the marked element is on its path.
    pub fn set(&mut self, element: Element) {
        self.steps.push(Step::Set { element, parent: None, index: None });
    }

    /// Like [`set`](Self::set), and inserts or moves the element to be the last child of `parent`.
    /// If it is a child of `parent` already, it stays where it is.
    pub fn append(&mut self, parent: &str, element: Element) {
        let parent = Some(self.hold(parent));
        self.steps.push(Step::Set { element, parent, index: None });
    }

    /// Like [`set`](Self::set), and inserts or moves the element so that it ends up at `index`
    /// among the children of `parent`, or last if there are fewer.
    pub fn insert(&mut self, parent: &str, index: usize, element: Element) {
        let parent = Some(self.hold(parent));
        self.steps.push(Step::Set { element, parent, index: Some(index) });
    }

    /// Moves an element, as it is, so that it ends up at `index` among the children of `parent`.
    pub fn move_to(&mut self, id: &str, parent: &str, index: usize) {
        let (id, parent) = (self.hold(id), self.hold(parent));
        self.steps.push(Step::Move { id, parent, index });
    }

    /// Replaces only an element's content, with one block of text. This is the keystroke.
    #[inline]
    pub fn set_text(&mut self, id: &str, text: impl AsRef<str>) {
        let (id, text) = (self.hold(id), self.hold(text.as_ref()));
        self.steps.push(Step::SetText { id, text });
    }

    /// Removes an element with its children. Focus inside it moves to the nearest ancestor that
    /// is left. `display` is cleared, since it may name what has gone, unless this edit sets it.
    pub fn remove(&mut self, id: &str) {
        self.on(id, Step::Remove);
    }

    /// Moves the focus. The engine marks the path to it.
    pub fn focus(&mut self, id: &str) {
        self.on(id, |id| Step::Focus(Some(id)));
    }

    /// Says that nothing has the focus.
    pub fn clear_focus(&mut self) {
        self.steps.push(Step::Focus(None));
    }

    /// Says which element is the innermost under the pointer.
    pub fn hover(&mut self, id: &str) {
        self.on(id, |id| Step::Hover(Some(id)));
    }

    /// Says that no element is under the pointer.
    pub fn clear_hover(&mut self) {
        self.steps.push(Step::Hover(None));
    }

    /// Sets `display`.
    pub fn display(&mut self, display: impl Into<Caption>) {
        self.steps.push(Step::Display(Some(display.into())));
    }

    /// Clears `display`.
    pub fn clear_display(&mut self) {
        self.steps.push(Step::Display(None));
    }

    /// Sets or clears the mark that asks a host to get the user's consent. Nothing else clears it.
    pub fn sensitive(&mut self, sensitive: bool) {
        self.steps.push(Step::Sensitive(sensitive));
    }

    /// Says where an element is drawn, for as long as its id is in the tree or kept. It encodes
    /// nothing again, and sends no notice.
    pub fn place(&mut self, id: &str, placement: impl Into<Placement>) {
        self.on(id, |id| Step::Place(id, placement.into()));
    }

    /// Sets a frame, which moves every placement that names it.
    pub fn frame(&mut self, name: &str, frame: Frame) {
        self.on(name, |name| Step::Frame(name, Some(frame)));
    }

    /// Removes a frame, which leaves every placement that names it offscreen.
    pub fn remove_frame(&mut self, name: &str) {
        self.on(name, |name| Step::Frame(name, None));
    }

    /// Makes an id stay locatable after it leaves the tree, as a past selection must. Its text is
    /// not kept. It lasts until its last parent is gone, it is released, or it is the oldest past
    /// [`Limits::kept_ids`](crate::Limits::kept_ids).
    pub fn keep(&mut self, id: &str) {
        self.on(id, Step::Keep);
    }

    /// Undoes [`keep`](Self::keep).
    pub fn release(&mut self, id: &str) {
        self.on(id, Step::Release);
    }

    fn on(&mut self, id: &str, step: impl FnOnce(Text) -> Step) {
        let id = self.hold(id);
        self.steps.push(step(id));
    }

    #[inline]
    fn hold(&mut self, text: &str) -> Text {
        let start = self.text.len();
        self.text.push_str(text);
        start..self.text.len()
    }

    /// Collects steps with no lock held, and then applies them.
    #[inline]
    pub(super) fn run(store: &Store, steps: impl FnOnce(&mut Self)) -> Report {
        let spare = SPARE.try_with(Cell::take).ok().flatten();
        // A step is large, and a plain `push` would make room for four.
        let new = || Box::new(Self { steps: Vec::with_capacity(1), text: String::new() });
        let mut edit = spare.unwrap_or_else(new);
        steps(&mut edit);
        edit.commit(store)
    }

    fn commit(mut self: Box<Self>, store: &Store) -> Report {
        let Self { steps, text } = &mut *self;
        let report = store.write(|batch| steps.iter_mut().for_each(|step| step.apply(batch, text)));
        steps.clear();
        steps.shrink_to(RETAINED_STEPS);
        text.clear();
        text.shrink_to(RETAINED_BYTES);
        let _ = SPARE.try_with(|spare| spare.set(Some(self)));
        report
    }
}

impl Step {
    #[inline]
    fn apply(&mut self, batch: &mut Batch<'_>, held: &str) {
        let get = |text: &Text| &held[text.clone()];
        match self {
            Self::Publish(publication) => publish(batch, publication),
            Self::Set { element, parent, index } => {
                batch.set(&*element, parent.as_ref().map(get), *index)
            }
            Self::Move { id, parent, index } => batch.move_to(get(id), get(parent), *index),
            Self::SetText { id, text } => batch.set_text(get(id), get(text)),
            Self::Remove(id) => batch.remove(get(id)),
            Self::Focus(id) => batch.focus(id.as_ref().map(get)),
            Self::Hover(id) => batch.hover(id.as_ref().map(get)),
            Self::Display(display) => batch.display(display.take()),
            Self::Sensitive(sensitive) => batch.sensitive(*sensitive),
            Self::Place(id, placement) => batch.place(get(id), std::mem::take(placement)),
            Self::Frame(name, frame) => batch.frame(get(name), *frame),
            Self::Keep(id) => batch.keep(get(id)),
            Self::Release(id) => batch.release(get(id)),
        }
    }
}

/// Borrows the publication, so that its tree is dropped after the writer's turn and not in it.
pub(super) fn publish(batch: &mut Batch<'_>, publication: &mut Publication<'_>) {
    batch.publish(&*publication.root);
    batch.display(publication.display.take());
    if let Some(sensitive) = publication.sensitive {
        batch.sensitive(sensitive);
    }
}

impl fmt::Debug for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Edit").field("steps", &self.steps.len()).finish_non_exhaustive()
    }
}
