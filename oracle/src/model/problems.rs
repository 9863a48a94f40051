//! The repairs that a batch must report, and those that it may.

use std::collections::BTreeSet;

use super::repair::is_id;

/// A reported repair: its code, and the id that it names.
pub(crate) type Problem = (String, Option<String>);

#[derive(Debug, Default)]
pub(crate) struct Problems {
    /// With an id where the rules say which one is named.
    required: BTreeSet<(&'static str, Option<String>)>,
    allowed: BTreeSet<&'static str>,
}

impl Problems {
    pub(super) fn require(&mut self, code: &'static str) {
        self.required.insert((code, None));
        self.allow(code);
    }

    pub(super) fn require_at(&mut self, code: &'static str, id: &str) {
        self.required.insert((code, Some(id.to_owned())));
        self.allow(code);
    }

    pub(super) fn allow(&mut self, code: &'static str) {
        self.allowed.insert(code);
    }

    /// Adds what was found in a step. What is wrong inside a skipped step need not be reported.
    pub(super) fn absorb(&mut self, step: Self, applied: bool) {
        self.allowed.extend(step.allowed);
        if applied {
            self.required.extend(step.required);
        }
    }

    pub(crate) fn check(&self, reported: &[Problem]) {
        for (code, id) in reported {
            assert!(self.allowed.contains(code.as_str()), "{code} at {id:?} is needless");
            let named = id.as_deref().map_or(code == "bad-line", is_id);
            assert!(named, "{code} names {id:?}, which is not a valid id");
        }
        for (code, id) in &self.required {
            let found = reported.iter().any(|got| got.0 == *code && (id.is_none() || got.1 == *id));
            assert!(found, "{code} at {id:?} is missing from {reported:?}");
        }
    }
}
