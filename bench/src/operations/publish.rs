//! The app hands over its whole tree: to the engine, or to an `ArcSwap`.

use std::sync::Arc;

use ambient_engine::Element;
use ambient_peers::Node;
use anyhow::Result;
use arc_swap::ArcSwap;

use super::Made;
use crate::measure::Operation;
use crate::servers::{Engine, Server, clean};
use crate::workload::{Change, Document, Workload, same_tree};

/// Who has the tree afterwards.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// The app keeps it, and lends it.
    Borrowed,
    /// The app builds a new one, which is not timed, and gives it away.
    Owned,
}

/// A publish to the engine.
pub struct Publish {
    engine: Engine,
    document: Document,
    change: Change,
    form: Form,
    built: Option<Element>,
}

impl Publish {
    /// Of this tree, after this much of it has changed.
    pub fn of(change: Change, form: Form, workload: &Workload) -> Made {
        let document = Document::new(workload);
        let engine = Engine::serving(&document)?;
        engine.answer();
        Ok(Box::new(Self { engine, document, change, form, built: None }))
    }
}

impl Operation for Publish {
    fn prepare(&mut self) -> Result<()> {
        self.document.change(self.change)?;
        self.built = (self.form == Form::Owned).then(|| self.document.element.clone());
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        match self.built.take() {
            Some(root) => clean(self.engine.provider.publish(root)),
            None => self.engine.publish(&self.document),
        }
    }

    fn verify(&mut self) -> Result<()> {
        self.document.verify(&self.engine.answer())
    }
}

/// The plain way to a snapshot: swap a copy of the tree in, which frees the one before.
pub struct Swap {
    current: ArcSwap<Node>,
    document: Document,
    form: Form,
    built: Option<Node>,
}

impl Swap {
    /// Of this tree. How much of it changes makes no difference, so it is 1%.
    pub fn of(form: Form, workload: &Workload) -> Made {
        let document = Document::new(workload);
        let current = ArcSwap::from_pointee(document.model.clone());
        Ok(Box::new(Self { current, document, form, built: None }))
    }
}

impl Operation for Swap {
    fn prepare(&mut self) -> Result<()> {
        self.document.change(Change::Percent)?;
        self.built = (self.form == Form::Owned).then(|| self.document.model.clone());
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        let root = self.built.take().unwrap_or_else(|| self.document.model.clone());
        self.current.store(Arc::new(root));
        Ok(())
    }

    fn verify(&mut self) -> Result<()> {
        same_tree(&self.current.load(), &self.document.model)
    }
}
