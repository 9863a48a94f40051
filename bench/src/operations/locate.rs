//! Finding where an element is drawn, in a tree where every element is placed.

use std::hint::black_box;

use ambient_engine::{Location, Presence, Rect};
use anyhow::{Context, Result, ensure};

use super::{BATCH, Made, Picks};
use crate::client::{Call, Client, answer_text};
use crate::measure::Operation;
use crate::servers::{self, Engine, Floor, Server, Start};
use crate::workload::{Document, Workload};

/// Places every element, and gives their ids and rectangles.
fn place_all(server: &dyn Server, workload: &Workload) -> Result<Vec<(String, Rect)>> {
    let place = |(row, node): (usize, &ambient_peers::Node)| {
        let rect = Rect::new(425.5, 20.0 * row as f64, 480.25, 20.0);
        server.place(&node.id, rect).map(|()| (node.id.clone(), rect))
    };
    workload.root.descendants().enumerate().map(place).collect()
}

fn verify(location: &Location, (id, rect): &(String, Rect)) -> Result<()> {
    let right = location.id == *id && location.state == Presence::Visible;
    ensure!(right && location.rects == [*rect], "{id:?} is not located where it was placed");
    Ok(())
}

/// A host asks about a random element over a socket.
pub struct Locate {
    client: Client,
    request: Vec<u8>,
    server: Box<dyn Server>,
    placed: Vec<(String, Rect)>,
    asked: usize,
    random: fastrand::Rng,
}

impl Locate {
    fn new(server: Box<dyn Server>, placed: Vec<(String, Rect)>) -> Result<Self> {
        let (client, random) = (Client::new(server.endpoint()?), fastrand::Rng::with_seed(1));
        Ok(Self { client, request: Vec::new(), server, placed, asked: 0, random })
    }

    fn serving(start: Start, workload: &Workload) -> Result<Self> {
        let server = start(&Document::new(workload))?;
        let placed = place_all(&*server, workload)?;
        Self::new(server, placed)
    }

    /// Of a server that has this tree.
    pub fn of(start: Start, workload: &Workload) -> Made {
        Ok(Box::new(Self::serving(start, workload)?))
    }

    /// Of the floor, which sends what the engine says of one element.
    pub fn floor() -> Made {
        let mut real = Self::serving(servers::engine, &Workload::sized(100)?)?;
        let placed = real.placed.split_off(99);
        let floor = Floor::sending(real.client.call(Call::Locate(&placed[0].0))?)?;
        Ok(Box::new(Self::new(floor, placed)?))
    }
}

impl Operation for Locate {
    fn prepare(&mut self) -> Result<()> {
        self.asked = self.random.usize(..self.placed.len());
        self.request = self.server.endpoint()?.encode(Call::Locate(&self.placed[self.asked].0))?;
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        self.client.send(&self.request).map(drop)
    }

    fn check(&mut self) -> Result<()> {
        self.verify()
    }

    fn verify(&mut self) -> Result<()> {
        let location = serde_json::from_str(&answer_text(self.client.reply())?)?;
        verify(&location, &self.placed[self.asked])
    }
}

/// The library takes a snapshot and looks a random id up in its index.
pub struct Lookup {
    engine: Engine,
    picks: Picks<(String, Rect)>,
}

impl Lookup {
    /// In this tree.
    pub fn of(workload: &Workload) -> Made {
        let engine = Engine::serving(&Document::new(workload))?;
        let picks = Picks::new(place_all(&engine, workload)?)?;
        Ok(Box::new(Self { engine, picks }))
    }
}

impl Operation for Lookup {
    fn steps(&self) -> usize {
        BATCH
    }

    fn prepare(&mut self) -> Result<()> {
        self.picks.draw();
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        for (id, _) in &self.picks.batch {
            black_box(self.engine.provider.snapshot().locate(id).context("an id is unknown")?);
        }
        Ok(())
    }

    fn verify(&mut self) -> Result<()> {
        let snapshot = self.engine.provider.snapshot();
        self.picks.batch.iter().try_for_each(|placed| {
            verify(&snapshot.locate(&placed.0).context("an id is unknown")?, placed)
        })
    }
}
