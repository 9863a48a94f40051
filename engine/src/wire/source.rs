//! One view of an incoming element, whether it came as an [`Element`] or as JSON.

use std::borrow::Cow;
use std::slice;

use crate::model::{Content, Element, Object, RepairKind, Role};

/// An element as the app gave it.
pub(crate) trait Source<'a>: Copy {
    type Children: Iterator<Item = Self> + Default;

    /// Borrows its fields. One that can't be read is left empty, and named in `problems`.
    fn read(self, problems: &mut Vec<RepairKind>) -> Given<'a, Self::Children>;
}

/// What a [`Source`] holds. Nothing in it has been checked.
pub(crate) struct Given<'a, C> {
    pub fields: Fields<'a>,
    pub selected: bool,
    pub focused: bool,
    pub hovered: bool,
    pub visible: Option<bool>,
    /// `None` if the app did not mention children, as against giving none.
    pub children: Option<C>,
}

/// The fields that go into an element's own bytes.
#[derive(Default)]
pub(crate) struct Fields<'a> {
    pub id: &'a str,
    pub role: Option<Role>,
    pub subrole: &'a str,
    pub title: &'a str,
    pub url: &'a str,
    pub content: Blocks<'a>,
    pub attributes: Option<Cow<'a, Object>>,
}

/// An element's content.
pub(crate) enum Blocks<'a> {
    /// One block of plain text, which needs no allocation to pass along.
    #[cfg_attr(not(feature = "lines"), expect(dead_code))]
    Text(&'a str),
    List(Cow<'a, [Content]>),
}

impl Default for Blocks<'_> {
    fn default() -> Self {
        Self::List(Cow::Borrowed(&[]))
    }
}

impl<'a> Source<'a> for &'a Element {
    type Children = slice::Iter<'a, Element>;

    #[inline]
    fn read(self, _: &mut Vec<RepairKind>) -> Given<'a, Self::Children> {
        Given {
            fields: Fields {
                id: &self.id,
                role: Some(self.role),
                subrole: &self.subrole,
                title: &self.title,
                url: &self.url,
                content: Blocks::List(Cow::Borrowed(&self.content)),
                attributes: (!self.attributes.is_empty())
                    .then_some(Cow::Borrowed(&self.attributes)),
            },
            selected: self.selected,
            focused: self.focused,
            hovered: self.hovered,
            visible: self.visible,
            children: self.gives_children().then(|| self.children.iter()),
        }
    }
}
