//! One view of an incoming element, whether it came as an [`Element`] or as JSON.

use std::slice;

#[cfg(feature = "lines")]
use super::parse::{Items, Json};
use crate::model::{Block, Content, Element, Object, RepairKind, Role};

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

/// The fields that go into an element's own bytes. They own nothing, so a publish keeps them in
/// registers, and has nothing to drop.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fields<'a> {
    pub id: &'a str,
    pub role: Option<Role>,
    pub subrole: &'a str,
    pub title: &'a str,
    pub url: &'a str,
    pub content: Blocks<'a>,
    pub attributes: Option<Attributes<'a>>,
}

/// An element's content.
#[derive(Clone, Copy, Default)]
pub(crate) enum Blocks<'a> {
    #[default]
    None,
    /// One block of plain text, as nearly all content is.
    Text(&'a str),
    List(&'a [Content]),
    #[cfg(feature = "lines")]
    Json(Items<'a>),
}

/// An element's attributes.
#[derive(Clone, Copy)]
pub(crate) enum Attributes<'a> {
    Object(&'a Object),
    #[cfg(feature = "lines")]
    Json(Json<'a>),
}

impl<'a> Blocks<'a> {
    #[inline(always)]
    pub fn of(blocks: &'a [Content]) -> Self {
        match blocks {
            [] => Self::None,
            [Content(Block::Text(text))] => Self::Text(text),
            _ => Self::List(blocks),
        }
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
                content: Blocks::of(&self.content),
                attributes: (!self.attributes.is_empty())
                    .then_some(Attributes::Object(&self.attributes)),
            },
            selected: self.selected,
            focused: self.focused,
            hovered: self.hovered,
            visible: self.visible,
            children: self.gives_children().then(|| self.children.iter()),
        }
    }
}
