//! A host reads `current` over a socket.

use std::collections::HashMap;

use ambient_engine::Limits;
use anyhow::{Result, ensure};

use super::Made;
use crate::client::{Call, Client, answer_text};
use crate::measure::Operation;
use crate::servers::{self, Engine, Floor, Server, Start};
use crate::workload::{Change, Document, Workload, root_of};

/// One request and its whole reply.
pub struct Read {
    client: Client,
    request: Vec<u8>,
    server: Box<dyn Server>,
    document: Document,
    change: Change,
    reconnect: bool,
    limits: Option<Limits>,
}

impl Read {
    fn new(document: Document, server: Box<dyn Server>, call: Call) -> Result<Self> {
        let endpoint = server.endpoint()?;
        let (request, client) = (endpoint.encode(call)?, Client::new(endpoint));
        let change = Change::One;
        Ok(Self { client, request, server, document, change, reconnect: false, limits: None })
    }

    /// A read straight after a one-element edit, on a kept connection. The edit is not timed.
    pub fn of(start: Start, workload: &Workload) -> Result<Self> {
        let document = Document::new(workload);
        let server = start(&document)?;
        Self::new(document, server, Call::Current)
    }

    /// The same request, answered by the floor with the bytes that the engine sends.
    pub fn floor(workload: &Workload) -> Result<Self> {
        let mut real = Self::of(servers::engine, workload)?;
        let floor = Floor::sending(real.client.send(&real.request)?)?;
        Ok(Self::new(real.document, floor, Call::Current)?.after(Change::Nothing))
    }

    /// The engine, asked in another way.
    pub fn asking(call: Call, workload: &Workload) -> Result<Self> {
        let (document, engine) = (Document::new(workload), Engine::start(|b| b.tool(true))?);
        engine.publish(&document)?;
        Self::new(document, Box::new(engine), call)
    }

    /// The engine, under limits that cut about half of the tree.
    pub fn over(limits: Limits, workload: &Workload) -> Result<Self> {
        let (mut document, engine) =
            (Document::new(workload), Engine::start(|b| b.limits(limits))?);
        // An edit in the part that is cut would not show in the reply.
        document.edit_only_first_of(16);
        engine.publish(&document)?;
        Ok(Self { limits: Some(limits), ..Self::new(document, Box::new(engine), Call::Current)? })
    }

    /// Changes this much before each read. More than one element goes by a publish, which is timed.
    pub fn after(self, change: Change) -> Self {
        Self { change, ..self }
    }

    /// Opens a connection for each read, which is timed.
    pub fn reconnecting(self) -> Self {
        Self { reconnect: true, ..self }
    }

    /// As the catalogue gives it.
    pub fn made(self) -> Made {
        Ok(Box::new(self))
    }

    /// A cut answer is inside its limits, is marked, and has each of its elements as it was given.
    fn verify_cut(&self, answer: &str, limits: Limits) -> Result<()> {
        let served = root_of(answer)?;
        ensure!(answer.len() <= limits.answer_bytes, "the answer is too long");
        ensure!(served.descendants().count() <= limits.elements, "too many elements are served");
        let given: HashMap<_, _> = self.document.model.descendants().map(|n| (&n.id, n)).collect();
        let mut marked = false;
        for node in served.descendants() {
            let cut = node.attributes.contains_key("cut");
            let whole = given.get(&node.id).is_some_and(|given| {
                node.content == given.content && node.children.len() == given.children.len()
            });
            ensure!(whole != cut, "element {:?} is wrongly cut or marked", node.id);
            marked |= cut;
        }
        ensure!(marked, "nothing was cut");
        Ok(())
    }
}

impl Operation for Read {
    fn prepare(&mut self) -> Result<()> {
        if self.reconnect {
            self.client.disconnect();
        }
        match self.change {
            Change::One => self.server.set_text(&self.document.retype()?),
            change => self.document.change(change),
        }
    }

    fn run(&mut self) -> Result<()> {
        if !matches!(self.change, Change::Nothing | Change::One) {
            self.server.publish(&self.document)?;
        }
        self.client.send(&self.request).map(drop)
    }

    fn check(&mut self) -> Result<()> {
        self.document.check(self.client.reply())
    }

    fn verify(&mut self) -> Result<()> {
        let answer = answer_text(self.client.reply())?;
        match self.limits {
            None => self.document.verify(&answer),
            Some(limits) => self.verify_cut(&answer, limits),
        }
    }
}
