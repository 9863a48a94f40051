//! A reply is made, with no socket.

use std::pin::pin;
use std::task::{Context as Task, Poll, Waker};

use ambient_engine::{App, Provider, Responder};
use ambient_peers::Context as PeerContext;
use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use hyper::body::Body;

use super::Made;
use crate::client::{Call, answer_text};
use crate::measure::Operation;
use crate::servers::{Engine, clean};
use crate::workload::{Change, Document, Workload};

/// What makes the reply, and what it made last.
enum Encoder {
    /// The responder, from a parsed head and a body to the frames that hyper would write.
    Responder { provider: Provider, responder: Responder, request: Request, frames: Vec<Bytes> },
    /// `Snapshot::answer`.
    Snapshot { provider: Provider, answer: String },
    /// serde_json's two passes.
    Serde { context: PeerContext, reply: Vec<u8> },
}

type Request = Box<(http::request::Parts, Vec<u8>)>;

/// The encoding of one reply. The change before it is not timed.
pub struct Encode {
    encoder: Encoder,
    document: Document,
    change: Change,
}

impl Encode {
    /// By the engine's responder.
    pub fn responder(change: Change, workload: &Workload) -> Made {
        let document = Document::new(workload);
        let provider = provider(&document)?;
        let (responder, token) = provider.unlisted_responder()?;
        let request = Box::new(Call::Current.request("/mcp", token.expose())?.into_parts());
        let encoder = Encoder::Responder { provider, responder, request, frames: Vec::new() };
        Ok(Box::new(Self { encoder, document, change }))
    }

    /// By the library's `answer`, after a one-element edit.
    pub fn snapshot(workload: &Workload) -> Made {
        let document = Document::new(workload);
        let encoder = Encoder::Snapshot { provider: provider(&document)?, answer: String::new() };
        Ok(Box::new(Self { encoder, document, change: Change::One }))
    }

    /// By serde_json from a typed tree, after a one-element edit.
    pub fn serde(workload: &Workload) -> Made {
        let document = Document::new(workload);
        let context = PeerContext::new(document.model.clone());
        let encoder = Encoder::Serde { context, reply: Vec::new() };
        Ok(Box::new(Self { encoder, document, change: Change::One }))
    }
}

/// A provider with no thread, so that a count of instructions or allocations is the caller's alone.
pub(super) fn provider(document: &Document) -> Result<Provider> {
    let provider = Provider::builder(App::new(Engine::APP_ID, "Bench", "1")).build()?;
    clean(provider.publish(&document.element))?;
    Ok(provider)
}

impl Operation for Encode {
    fn prepare(&mut self) -> Result<()> {
        let provider = match &mut self.encoder {
            Encoder::Responder { provider, frames, .. } => {
                // As hyper does once it has written them, which gives their arena back.
                frames.clear();
                provider
            }
            Encoder::Snapshot { provider, .. } => provider,
            Encoder::Serde { context, .. } => {
                let edit = self.document.retype()?;
                context.set_text(edit.path, edit.text);
                return Ok(());
            }
        };
        match self.change {
            Change::Nothing => Ok(()),
            Change::One => {
                let edit = self.document.retype()?;
                clean(provider.edit(|tree| tree.set_text(edit.id, edit.text)))
            }
            change => {
                self.document.change(change)?;
                clean(provider.publish(&self.document.element))
            }
        }
    }

    fn run(&mut self) -> Result<()> {
        match &mut self.encoder {
            Encoder::Responder { responder, request, frames, .. } => {
                let response = responder.respond(&request.0, &request.1);
                ensure!(
                    response.status().is_success(),
                    "the engine answered {}",
                    response.status()
                );
                let mut body = pin!(response.into_body());
                let mut task = Task::from_waker(Waker::noop());
                while let Poll::Ready(Some(frame)) = body.as_mut().poll_frame(&mut task) {
                    frames.extend(frame?.into_data().ok());
                }
            }
            Encoder::Snapshot { provider, answer } => *answer = provider.snapshot().answer(),
            Encoder::Serde { context, reply } => {
                *reply =
                    ambient_peers::reply(context, 1, "ambient://current").context("no reply")?;
            }
        }
        Ok(())
    }

    fn verify(&mut self) -> Result<()> {
        match &self.encoder {
            Encoder::Snapshot { answer, .. } => self.document.verify(answer),
            Encoder::Responder { frames, .. } => {
                self.document.verify(&answer_text(&frames.concat())?)
            }
            Encoder::Serde { reply, .. } => self.document.verify(&answer_text(reply)?),
        }
    }
}
