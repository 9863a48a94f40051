//! Every operation, under the one name that the tables, the criterion suites, the profiles and the
//! gate all use.

mod edit;
mod encode;
mod libraries;
mod locate;
mod parse;
mod publish;
mod read;
mod siblings;

use std::sync::{Arc, Mutex};

use ambient_engine::Limits;
use anyhow::{Context, Result, ensure};
use arc_swap::ArcSwap;

use crate::client::Call;
use crate::measure::Operation;
use crate::servers::{engine, hyper_serde, mounted, rmcp};
use crate::workload::Change::{All, Ids, Nothing, One, Percent};
use crate::workload::Workload;
use edit::Aim;
use encode::Encode;
use libraries::{Access, request, slot, tree};
use locate::{Locate, Lookup};
use parse::Parse;
use publish::Form::{Borrowed, Owned};
use publish::{Publish, Swap};
use read::Read;
use siblings::{Kind, Siblings};

/// An operation that is ready to run.
pub type Made = Result<Box<dyn Operation>>;

/// An operation's name, what it times, and how it is made.
pub type Entry = (&'static str, &'static str, fn(&Workload) -> Made);

/// Every operation.
#[rustfmt::skip]
pub const CATALOGUE: &[Entry] = &[
    ("read/engine", "`current` over HTTP, after a one-element edit", |w| Read::of(engine, w)?.made()),
    ("read/rmcp", "the same from rmcp", |w| Read::of(rmcp, w)?.made()),
    ("read/serde", "the same from hyper and serde_json", |w| Read::of(hyper_serde, w)?.made()),
    ("read/floor", "the same bytes, ready-made, from hyper", |w| Read::floor(w)?.made()),
    ("read/unchanged", "with no edit", |w| Read::of(engine, w)?.after(Nothing).made()),
    ("read/mounted", "on the app's own server", |w| Read::of(mounted, w)?.made()),
    ("read/legacy", "by a legacy client", |w| Read::asking(Call::Legacy, w)?.made()),
    ("read/tool", "through the tool", |w| Read::asking(Call::Tool, w)?.made()),
    ("read/over-elements", "with twice the elements allowed", |w| Read::over(half_the_elements(w), w)?.made()),
    ("read/over-bytes", "with twice the bytes allowed", |w| Read::over(half_the_bytes(w)?, w)?.made()),
    ("connect/engine", "a new connection and a read", |w| Read::of(engine, w)?.reconnecting().made()),
    ("connect/rmcp", "the same from rmcp", |w| Read::of(rmcp, w)?.reconnecting().made()),
    ("connect/floor", "the same from the floor", |w| Read::floor(w)?.reconnecting().made()),
    ("rewrite/engine", "a publish that changes every element, and a read", |w| Read::of(engine, w)?.after(All).made()),
    ("rewrite/rmcp", "clone and swap, and a read from rmcp", |w| Read::of(rmcp, w)?.after(All).made()),
    ("locate/engine", "`locate` of a random element over HTTP", |w| Locate::of(engine, w)),
    ("locate/rmcp", "the same from rmcp", |w| Locate::of(rmcp, w)),
    ("locate/floor", "the same bytes, ready-made, from hyper", |_| Locate::floor()),
    ("lookup/engine", "`Snapshot::locate` of a random element", Lookup::of),
    ("edit/keystroke", "new text for the same element", |w| edit::engine(Aim::Same, w)),
    ("edit/random", "new text for a random element", |w| edit::engine(Aim::Random, w)),
    ("edit/accesskit", "accesskit_consumer's update of the same node", |w| edit::accesskit(Aim::Same, w)),
    ("edit/accesskit-random", "its update of a random node", |w| edit::accesskit(Aim::Random, w)),
    ("edit/insert", "an insert among siblings", |w| Siblings::of(Kind::Insert, w)),
    ("edit/move", "a move among siblings", |w| Siblings::of(Kind::Move, w)),
    ("edit/remove", "a removal among siblings", |w| Siblings::of(Kind::Remove, w)),
    ("publish/engine", "a whole borrowed tree, 1% changed", |w| Publish::of(Percent, Borrowed, w)),
    ("publish/owned", "the same, given by value", |w| Publish::of(Percent, Owned, w)),
    ("publish/unchanged", "with nothing changed", |w| Publish::of(Nothing, Borrowed, w)),
    ("publish/all", "with every element changed", |w| Publish::of(All, Borrowed, w)),
    ("publish/new", "with every id replaced", |w| Publish::of(Ids, Borrowed, w)),
    ("publish/clone-swap", "clone and swap of a plain tree", |w| Swap::of(Borrowed, w)),
    ("publish/swap", "swap of a plain tree given by value", |w| Swap::of(Owned, w)),
    ("encode/engine", "the responder with no socket, after a one-element edit", |w| Encode::responder(One, w)),
    ("encode/unchanged", "with no edit", |w| Encode::responder(Nothing, w)),
    ("encode/new", "after every id was replaced", |w| Encode::responder(Ids, w)),
    ("encode/answer", "`Snapshot::answer`, after a one-element edit", Encode::snapshot),
    ("encode/serde", "serde_json's two passes over a typed tree", Encode::serde),
    ("parse/engine", "a whole-tree line, 1% changed, in this process", |w| Parse::interpreter(Percent, w)),
    ("parse/all", "with every element changed", |w| Parse::interpreter(All, w)),
    ("parse/new", "with every id replaced", |w| Parse::interpreter(Ids, w)),
    ("parse/text", "a `text` line", |w| Parse::interpreter(One, w)),
    ("parse/serde", "serde_json into a typed tree", Parse::serde),
    ("serve/engine", "a whole-tree line, 1% changed, through `ambient serve`", |w| Parse::serve(Percent, w)),
    ("serve/all", "with every element changed", |w| Parse::serve(All, w)),
    ("serve/text", "a `text` line and its `sync`", |w| Parse::serve(One, w)),
    ("json/simd", "simd-json's tape of a tree", |w| libraries::simd_json(tree(w)?)),
    ("json/value", "serde_json's `Value` of a tree", |w| libraries::serde_value(tree(w)?)),
    ("json/simd-request", "simd-json's tape of a request", |_| libraries::simd_json(request()?)),
    ("json/value-request", "serde_json's `Value` of a request", |_| libraries::serde_value(request()?)),
    ("join/bumpalo", "a tree's bytes joined in a pooled arena", |w| libraries::bumpalo(tree(w)?)),
    ("join/vec", "the same in a new `Vec`", |w| libraries::vec(tree(w)?)),
    ("load/arc-swap", "a snapshot taken from an `ArcSwap`", |_| slot::<ArcSwap<_>>(Access::Load)),
    ("load/mutex", "the same from a `Mutex<Arc>`", |_| slot::<Mutex<Arc<_>>>(Access::Load)),
    ("store/arc-swap", "a snapshot stored in an `ArcSwap`", |_| slot::<ArcSwap<_>>(Access::Store)),
    ("store/mutex", "the same in a `Mutex<Arc>`", |_| slot::<Mutex<Arc<_>>>(Access::Store)),
    ("contend/arc-swap", "a store beside a looping reader", |_| slot::<ArcSwap<_>>(Access::Contended)),
    ("contend/mutex", "the same in a `Mutex<Arc>`", |_| slot::<Mutex<Arc<_>>>(Access::Contended)),
];

/// Makes the operation of this name.
pub fn make(name: &str, workload: &Workload) -> Made {
    let entry = CATALOGUE.iter().find(|entry| entry.0 == name);
    let (.., make) = entry.with_context(|| format!("there is no operation named {name:?}"))?;
    make(workload).with_context(|| format!("setting up {name} on {}", workload.name))
}

fn half_the_elements(workload: &Workload) -> Limits {
    Limits { elements: workload.elements / 2, ..Limits::default() }
}

fn half_the_bytes(workload: &Workload) -> Result<Limits> {
    Ok(Limits { answer_bytes: serde_json::to_vec(&workload.root)?.len() / 2, ..Limits::default() })
}

/// The steps in one run of an operation that takes nanoseconds. It is long enough to take in work
/// that the engine does only now and then.
const BATCH: usize = 1_000;

/// Random picks, copied out ahead of a run so that fetching them is not what is measured.
struct Picks<T> {
    all: Vec<T>,
    batch: Vec<T>,
    random: fastrand::Rng,
}

impl<T: Clone> Picks<T> {
    fn new(all: Vec<T>) -> Result<Self> {
        ensure!(!all.is_empty(), "the tree has no element for this operation");
        Ok(Self { batch: vec![all[0].clone(); BATCH], all, random: fastrand::Rng::with_seed(1) })
    }

    fn draw(&mut self) {
        self.batch.fill_with(|| self.all[self.random.usize(..self.all.len())].clone());
    }
}
