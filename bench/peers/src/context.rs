//! The state that a peer serves: a plain tree behind a lock.

use std::collections::HashMap;
use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

use serde::Serialize;

use crate::{Answer, Node};

const UNPOISONED: &str = "nothing panics under the lock";
pub(crate) const PLAIN_DATA: &str = "plain data serializes";

/// A handle on a tree and its geometry, shared by the app and the server.
#[derive(Clone)]
pub struct Context(Arc<State>);

struct State {
    root: RwLock<Node>,
    rects: RwLock<HashMap<String, Rect>>,
    /// The last answer's length, so that the next is written without growing its buffer.
    answer_bytes: AtomicUsize,
}

/// A rectangle on screen.
#[derive(Clone, Copy, Serialize)]
#[expect(missing_docs, reason = "the protocol defines each field")]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub w: f64,
    pub h: f64,
}

#[derive(Serialize)]
struct Location<'a> {
    id: &'a str,
    state: &'a str,
    rects: [Rect; 1],
}

impl Context {
    /// Holds this tree, with no geometry.
    pub fn new(root: Node) -> Self {
        let (root, rects) = (RwLock::new(root), RwLock::default());
        Self(Arc::new(State { root, rects, answer_bytes: AtomicUsize::new(0) }))
    }

    /// Replaces the tree. The old one is freed outside the lock.
    pub fn publish(&self, root: Node) {
        let old = mem::replace(&mut *self.0.root.write().expect(UNPOISONED), root);
        drop(old);
    }

    /// Replaces the text of the element at `path`, in the buffer that it has.
    pub fn set_text(&self, path: &[usize], text: &str) {
        let mut root = self.0.root.write().expect(UNPOISONED);
        text.clone_into(&mut root.at_mut(path).content[0].text);
    }

    /// Says where an element is drawn.
    pub fn place(&self, id: &str, rect: Rect) {
        self.0.rects.write().expect(UNPOISONED).insert(id.to_owned(), rect);
    }

    /// Where an element is drawn.
    pub fn rect(&self, id: &str) -> Option<Rect> {
        self.0.rects.read().expect(UNPOISONED).get(id).copied()
    }

    /// The JSON text of the resource at `uri`.
    pub fn read(&self, uri: &str) -> Option<String> {
        if uri == "ambient://current" {
            return Some(self.current());
        }
        let id = uri.strip_prefix("ambient://location/")?;
        let location = Location { id, state: "visible", rects: [self.rect(id)?] };
        Some(serde_json::to_string(&location).expect(PLAIN_DATA))
    }

    fn current(&self) -> String {
        let mut json = Vec::with_capacity(self.0.answer_bytes.load(Relaxed) + 256);
        let root = self.0.root.read().expect(UNPOISONED);
        let answer = Answer { protocol: "0.2.4", instance: "peer", root: &*root };
        serde_json::to_writer(&mut json, &answer).expect(PLAIN_DATA);
        drop(root);
        self.0.answer_bytes.store(json.len(), Relaxed);
        String::from_utf8(json).expect("serde_json writes UTF-8")
    }
}
