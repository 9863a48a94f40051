//! A snapshot's frames.

use foldhash::HashMap;
use triomphe::Arc;

use crate::model::Frame;

/// Frames by name. Like a `Paged` array, it is copied only if it is written while shared.
#[derive(Clone, Default)]
pub(super) struct Frames {
    by_name: Arc<HashMap<String, Frame>>,
    written: Vec<String>,
}

impl Frames {
    pub fn get(&self, name: &str) -> Option<Frame> {
        self.by_name.get(name).copied()
    }

    pub fn set(&mut self, name: &str, frame: Option<Frame>) {
        if self.get(name) != frame {
            self.put(name, frame);
            self.written.push(name.to_owned());
        }
    }

    fn put(&mut self, name: &str, frame: Option<Frame>) {
        let by_name = Arc::make_mut(&mut self.by_name);
        match (by_name.get_mut(name), frame) {
            (Some(old), Some(frame)) => *old = frame,
            (None, Some(frame)) => drop(by_name.insert(name.to_owned(), frame)),
            (_, None) => drop(by_name.remove(name)),
        }
    }

    #[inline]
    pub fn catch_up(&mut self, newer: &Self) {
        for name in &newer.written {
            self.put(name, newer.get(name));
        }
        self.written.clear();
    }
}
