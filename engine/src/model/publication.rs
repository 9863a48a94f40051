use std::borrow::Cow;
use std::fmt;

use super::Element;
use super::protocol::MAX_DISPLAY_CHARS;

/// A whole tree with its `display` and its `sensitive` mark, which change in one snapshot. An
/// [`Element`], or a reference to one, converts into a publication with neither.
///
/// ```
/// use ambient_engine::{Caption, Element, Publication};
///
/// let root = Element::application("app", "Mail");
/// let publication = Publication::new(&root).display(Caption::new("Inbox")).sensitive(true);
/// ```
#[derive(Debug)]
pub struct Publication<'a> {
    pub(crate) root: Cow<'a, Element>,
    pub(crate) display: Option<Caption>,
    pub(crate) sensitive: Option<bool>,
}

impl<'a> Publication<'a> {
    /// A publication that clears `display`, and leaves `sensitive` as it is.
    pub fn new(root: impl Into<Self>) -> Self {
        root.into()
    }

    /// Sets `display`.
    #[must_use]
    pub fn display(self, display: impl Into<Caption>) -> Self {
        Self { display: Some(display.into()), ..self }
    }

    /// Sets or clears the mark that asks a host to get the user's consent.
    #[must_use]
    pub fn sensitive(self, sensitive: bool) -> Self {
        Self { sensitive: Some(sensitive), ..self }
    }
}

impl From<Element> for Publication<'_> {
    fn from(root: Element) -> Self {
        Self { root: Cow::Owned(root), display: None, sensitive: None }
    }
}

impl<'a> From<&'a Element> for Publication<'a> {
    fn from(root: &'a Element) -> Self {
        Self { root: Cow::Borrowed(root), display: None, sensitive: None }
    }
}

/// The answer's `display`: a line or two that a host shows the user for what it took. It must name
/// nothing that the tree does not hold.
///
/// Each line is joined with spaces and cut to 80 code points. With an empty title, no `display` is
/// sent. A string converts into a caption with no detail.
#[derive(Clone, PartialEq, Eq)]
pub struct Caption {
    pub(crate) title: String,
    pub(crate) detail: String,
}

impl Caption {
    /// A caption with this title, such as a file's name.
    pub fn new(title: impl AsRef<str>) -> Self {
        Self { title: one_line(title.as_ref()), detail: String::new() }
    }

    /// Sets the second line, such as `3 lines selected`.
    #[must_use]
    pub fn detail(self, detail: impl AsRef<str>) -> Self {
        Self { detail: one_line(detail.as_ref()), ..self }
    }
}

impl<T: AsRef<str>> From<T> for Caption {
    fn from(title: T) -> Self {
        Self::new(title)
    }
}

impl fmt::Debug for Caption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caption").finish_non_exhaustive()
    }
}

fn one_line(text: &str) -> String {
    let breaks = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    let lines = text.split(breaks).filter(|line| !line.is_empty());
    let joined = lines.flat_map(|line| [' '].into_iter().chain(line.chars())).skip(1);
    joined.take(MAX_DISPLAY_CHARS).collect()
}
