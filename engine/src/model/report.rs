use std::{fmt, slice};

use super::Limit;

/// What the engine changed to keep the answer valid. It is empty when nothing was wrong.
///
/// A publish is never refused whole, since that would leave older, perhaps private, text being
/// served. A report names elements by id and never by content, so it is safe to log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    repairs: Vec<Repair>,
}

impl Report {
    /// The most repairs that one report lists. Any more are still made.
    pub const MAX_REPAIRS: usize = 65_536;

    /// Whether everything is served as it was given.
    pub fn is_clean(&self) -> bool {
        self.repairs.is_empty()
    }

    /// Each repair, in the order made.
    pub fn repairs(&self) -> &[Repair] {
        &self.repairs
    }

    #[cold]
    pub(crate) fn add(&mut self, id: &str, kind: RepairKind) {
        if self.repairs.len() < Self::MAX_REPAIRS {
            self.repairs.push(Repair { id: id.to_owned(), kind });
        }
    }
}

impl<'a> IntoIterator for &'a Report {
    type Item = &'a Repair;
    type IntoIter = slice::Iter<'a, Repair>;

    fn into_iter(self) -> Self::IntoIter {
        self.repairs.iter()
    }
}

/// One thing that the engine changed or skipped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repair {
    /// A valid id: the element's, or else its parent's or the root's.
    pub id: String,
    /// What was wrong.
    pub kind: RepairKind,
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.id, self.kind)
    }
}

/// What was wrong, and so what is served.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RepairKind {
    /// The id came twice. The later element is left out, with its children.
    DuplicateId,
    /// An id was missing or malformed. That element is left out with its children; a root gets
    /// the id `app`.
    InvalidId,
    /// A role was missing, unknown or out of place. The root is `Application`; any other, `Group`.
    Role,
    /// Focus was marked on a second branch, and that mark is ignored.
    Focus,
    /// Hover was marked on a second branch, and that mark is ignored.
    Hover,
    /// The field of this name was malformed, and the element is served without it.
    InvalidField(&'static str),
    /// The element lost text or children to this bound, and has `attributes.cut`.
    Limit(Limit),
    /// A step named an id that is not in the tree, and was skipped.
    UnknownId,
    /// A step would have moved an element into its own subtree, and was skipped.
    Cycle,
    /// A step would have removed the root, and was skipped.
    Root,
    /// The tree is sensitive and the provider is pinned to 0.2.0, which can't say so. A bare root
    /// is served.
    Sensitive,
}

impl RepairKind {
    /// Its code in the line protocol, such as `duplicate-id`.
    pub fn code(self) -> &'static str {
        match self {
            Self::DuplicateId => "duplicate-id",
            Self::InvalidId => "invalid-id",
            Self::Role => "role",
            Self::Focus => "focus",
            Self::Hover => "hover",
            Self::InvalidField(_) => "invalid-field",
            Self::Limit(_) => "limit",
            Self::UnknownId => "unknown-id",
            Self::Cycle => "cycle",
            Self::Root => "root",
            Self::Sensitive => "sensitive",
        }
    }
}

impl fmt::Display for RepairKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DuplicateId => "the id came twice; the later element is left out",
            Self::InvalidId => {
                "an id at or under this element is missing, or is not 1 to 128 of A-Za-z0-9_-"
            }
            Self::Role => "the role is missing, unknown or out of place, and was replaced",
            Self::Focus => "focus is already on another branch; this mark is ignored",
            Self::Hover => "hover is already on another branch; this mark is ignored",
            Self::InvalidField(name) => return write!(f, "left out a malformed `{name}`"),
            Self::Limit(limit) => return write!(f, "cut to the limit on {limit}"),
            Self::UnknownId => "no element in the tree has this id; the step is skipped",
            Self::Cycle => "an element can't move into its own subtree; the step is skipped",
            Self::Root => "the root can't be removed; the step is skipped",
            Self::Sensitive => "protocol 0.2.0 can't mark a tree sensitive; a bare root is served",
        })
    }
}
