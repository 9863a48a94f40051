use std::{fmt, mem};

use serde_json::Value;

use super::{Content, Object};

/// One thing that the user has open, with the things inside it.
///
/// Build one with the methods, or change its fields in place and publish it again. An empty
/// string, list or map means that the field is absent. Nothing is checked here: the engine repairs
/// what it is given, and says so in a [`Report`](crate::Report).
///
/// ```
/// use ambient_engine::{Element, Role};
///
/// let root = Element::application("app", "Editor").child(
///     Element::new("doc-1", Role::Document)
///         .title("draft.md")
///         .focused()
///         .child(Element::new("sel-1", Role::Text).selected().text("thirty years")),
/// );
/// assert_eq!(root.children[0].title, "draft.md");
/// ```
///
/// Children may nest to any depth, as cloning and dropping don't recurse into them. Attributes and
/// blocks are serde_json's values, which do. `Debug` shows no content.
pub struct Element {
    /// 1 to 128 of `A-Za-z0-9_-`. It names one appearance of one thing for the whole run, and is
    /// never reused; [`Provider::mint_id`](crate::Provider::mint_id) makes such ids.
    pub id: String,
    /// What kind of thing this is.
    pub role: Role,
    /// The app's own word for it, such as `task` or `pane`.
    pub subrole: String,
    /// A line for a person.
    pub title: String,
    /// Where the thing lives, such as a `file:` url.
    pub url: String,
    /// What it holds.
    pub content: Vec<Content>,
    /// Whether the user has selected it.
    pub selected: bool,
    /// Whether it has the keyboard focus. Mark the innermost element; the engine marks its path.
    pub focused: bool,
    /// Whether it is the innermost element under the pointer.
    pub hovered: bool,
    /// Whether it is on screen. `None` inherits from the parent.
    pub visible: Option<bool>,
    /// Anything else. `author` (a string), `related` (an array of objects) and `via` (on the root,
    /// one lowercase word) are reserved.
    pub attributes: Object,
    /// The things inside it, in the app's order.
    pub children: Vec<Element>,
    children_given: bool,
}

impl Element {
    /// An element with nothing but an id and a role.
    pub fn new(id: impl Into<String>, role: Role) -> Self {
        Self {
            id: id.into(),
            role,
            subrole: String::new(),
            title: String::new(),
            url: String::new(),
            content: Vec::new(),
            selected: false,
            focused: false,
            hovered: false,
            visible: None,
            attributes: Object::new(),
            children: Vec::new(),
            children_given: false,
        }
    }

    /// A tree's root, titled with the app's name.
    pub fn application(id: impl Into<String>, name: impl Into<String>) -> Self {
        Self::new(id, Role::Application).title(name)
    }

    /// Sets the subrole.
    #[must_use]
    pub fn subrole(mut self, subrole: impl Into<String>) -> Self {
        self.subrole = subrole.into();
        self
    }

    /// Sets the title.
    #[must_use]
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    /// Sets the url.
    #[must_use]
    pub fn url(mut self, url: impl Into<String>) -> Self {
        self.url = url.into();
        self
    }

    /// Adds a block of text to the content.
    #[must_use]
    pub fn text(self, text: impl Into<String>) -> Self {
        self.content(Content::text(text))
    }

    /// Adds a block to the content.
    #[must_use]
    pub fn content(mut self, block: impl Into<Content>) -> Self {
        // Most elements have one block, and a plain `push` would make room for four.
        if self.content.is_empty() {
            self.content.reserve_exact(1);
        }
        self.content.push(block.into());
        self
    }

    /// Marks it selected. Selected text is a selected `Text` inside the element that holds it.
    #[must_use]
    pub fn selected(mut self) -> Self {
        self.selected = true;
        self
    }

    /// Marks it focused.
    #[must_use]
    pub fn focused(mut self) -> Self {
        self.focused = true;
        self
    }

    /// Marks it hovered.
    #[must_use]
    pub fn hovered(mut self) -> Self {
        self.hovered = true;
        self
    }

    /// Says whether it, and so by default its children, is on screen.
    #[must_use]
    pub fn visible(mut self, visible: bool) -> Self {
        self.visible = Some(visible);
        self
    }

    /// Sets one attribute.
    #[must_use]
    pub fn attribute(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.attributes.insert(name.into(), value.into());
        self
    }

    /// Adds a child, last.
    #[must_use]
    pub fn child(self, child: Element) -> Self {
        self.children([child])
    }

    /// Adds children, last. Even with none, [`Edit::set`](crate::Edit::set) then replaces the
    /// children that are in the tree, so a list that has emptied leaves nothing stale.
    #[must_use]
    pub fn children(mut self, children: impl IntoIterator<Item = Element>) -> Self {
        self.children.extend(children);
        self.children_given = true;
        self
    }

    pub(crate) fn gives_children(&self) -> bool {
        self.children_given || !self.children.is_empty()
    }

    fn clone_without_children(&self) -> Self {
        Self {
            id: self.id.clone(),
            subrole: self.subrole.clone(),
            title: self.title.clone(),
            url: self.url.clone(),
            content: self.content.clone(),
            attributes: self.attributes.clone(),
            children: Vec::with_capacity(self.children.len()),
            ..*self
        }
    }
}

impl Clone for Element {
    fn clone(&self) -> Self {
        let mut root = self.clone_without_children();
        let mut pending = vec![(self, &mut root)];
        while let Some((from, to)) = pending.pop() {
            to.children.extend(from.children.iter().map(Self::clone_without_children));
            let pairs = from.children.iter().zip(&mut to.children);
            pending.extend(pairs.filter(|(child, _)| !child.children.is_empty()));
        }
        root
    }
}

impl Drop for Element {
    fn drop(&mut self) {
        let mut pending = Vec::new();
        let mut siblings = mem::take(&mut self.children);
        loop {
            let parents = siblings.iter_mut().filter(|child| !child.children.is_empty());
            pending.extend(parents.map(|child| mem::take(&mut child.children)));
            let Some(next) = pending.pop() else { break };
            siblings = next;
        }
    }
}

impl fmt::Debug for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Element")
            .field("role", &self.role)
            .field("children", &self.children.len())
            .finish_non_exhaustive()
    }
}

/// Whether `id` may name an element: 1 to 128 of `A-Za-z0-9_-`.
///
/// ```
/// assert!(ambient_engine::is_valid_id("doc-1"));
/// assert!(!ambient_engine::is_valid_id("src/main.rs"));
/// ```
pub fn is_valid_id(id: &str) -> bool {
    (1..=128).contains(&id.len())
        && id.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-')
}

macro_rules! roles {
    ($($(#[$doc:meta])* $role:ident,)*) => {
        /// What kind of thing an [`Element`] is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Role {
            $($(#[$doc])* $role,)*
        }

        impl Role {
            /// Every role.
            pub const ALL: [Role; 13] = [$(Role::$role,)*];

            /// The role as the protocol spells it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Role::$role => stringify!($role),)*
                }
            }

            /// The role that the protocol spells so, if there is one.
            #[inline(always)]
            pub fn from_name(name: &str) -> Option<Role> {
                match name {
                    $(stringify!($role) => Some(Role::$role),)*
                    _ => None,
                }
            }
        }
    };
}

roles! {
    /// The root, and only the root.
    Application,
    /// One of the app's windows.
    Window,
    /// A container with no better role, such as a pane or a tab.
    Group,
    /// Items in order.
    List,
    /// Rows of cells.
    Table,
    /// A row of a table.
    Row,
    /// A cell of a row.
    Cell,
    /// A run of text, such as a line or a selection.
    Text,
    /// A heading.
    Heading,
    /// A link.
    Link,
    /// A picture.
    Image,
    /// A page.
    Page,
    /// A document, such as an open file.
    Document,
}
