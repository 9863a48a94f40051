//! An insert, a move or a removal at a random place in a tree's longest list of children.

use ambient_engine::sizes::Text;
use ambient_engine::{Element, Role};
use anyhow::{Context, Result, ensure};

use super::Made;
use crate::measure::Operation;
use crate::servers::{Engine, clean};
use crate::workload::{Document, Workload, root_of};

/// The step to measure.
#[derive(Clone, Copy)]
pub enum Kind {
    /// A new element, built as part of the step.
    Insert,
    /// From one place to another.
    Move,
    /// A removal.
    Remove,
}

/// A batch of one kind of step, each an edit of its own. The opposite steps, which keep the list's
/// length, are not timed.
pub struct Siblings {
    engine: Engine,
    kind: Kind,
    parent: String,
    text: String,
    /// Every id that the list has had.
    ids: Vec<String>,
    /// The list as it must be, as numbers in `ids`, which are quick to shift.
    order: Vec<u32>,
    /// The id and the index of each step of the next batch.
    plan: Vec<(String, usize)>,
    steps: usize,
    random: fastrand::Rng,
}

impl Siblings {
    /// In this tree.
    pub fn of(kind: Kind, workload: &Workload) -> Made {
        let widest = workload.root.descendants().max_by_key(|node| node.children.len());
        let parent =
            widest.filter(|node| node.children.len() > 1).context("the tree has no list")?;
        let ids: Vec<_> = parent.children.iter().map(|child| child.id.clone()).collect();
        let engine = Engine::serving(&Document::new(workload))?;
        engine.answer();
        Ok(Box::new(Self {
            engine,
            kind,
            parent: parent.id.clone(),
            text: Text::Ascii.generate(64, 0),
            order: (0..ids.len() as u32).collect(),
            steps: (ids.len() / 2).min(200),
            ids,
            plan: Vec::new(),
            random: fastrand::Rng::with_seed(1),
        }))
    }

    fn draw(&mut self, kind: Kind) {
        self.plan.clear();
        for _ in 0..self.steps {
            let number = match kind {
                Kind::Insert => {
                    self.ids.push(format!("new-{}", self.ids.len()));
                    self.ids.len() as u32 - 1
                }
                Kind::Move | Kind::Remove => {
                    self.order.remove(self.random.usize(..self.order.len()))
                }
            };
            let index = self.random.usize(..=self.order.len());
            if let Kind::Insert | Kind::Move = kind {
                self.order.insert(index, number);
            }
            self.plan.push((self.ids[number as usize].clone(), index));
        }
    }

    fn apply(&self, kind: Kind) -> Result<()> {
        self.plan.iter().try_for_each(|(id, index)| {
            clean(self.engine.provider.edit(|tree| match kind {
                Kind::Insert => {
                    tree.insert(
                        &self.parent,
                        *index,
                        Element::new(id, Role::Text).text(&self.text),
                    );
                }
                Kind::Move => tree.move_to(id, &self.parent, *index),
                Kind::Remove => tree.remove(id),
            }))
        })
    }
}

impl Operation for Siblings {
    fn steps(&self) -> usize {
        self.steps
    }

    fn prepare(&mut self) -> Result<()> {
        let opposite = match self.kind {
            Kind::Insert => Some(Kind::Remove),
            Kind::Move => None,
            Kind::Remove => Some(Kind::Insert),
        };
        if let Some(opposite) = opposite {
            self.draw(opposite);
            self.apply(opposite)?;
        }
        self.draw(self.kind);
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        self.apply(self.kind)
    }

    fn verify(&mut self) -> Result<()> {
        let root = root_of(&self.engine.answer())?;
        let parent = root.descendants().find(|node| node.id == self.parent);
        let served = parent.context("the list is gone")?.children.iter().map(|child| &child.id);
        let expected = self.order.iter().map(|&number| &self.ids[number as usize]);
        ensure!(served.eq(expected), "the list is in the wrong order");
        Ok(())
    }
}
