//! The writer's side: publishes and edits, their repair, and the snapshots that they make.

mod batch;
mod departed;
mod frames;
mod handshake;
mod kept;
mod links;
mod locate;
mod order;
mod paged;
mod plan;
mod reconcile;
mod settle;
mod state;
mod store;
mod table;

use std::sync::atomic;

pub(crate) use batch::Batch;
pub(crate) use locate::Found;
pub(crate) use order::position;
pub(crate) use plan::Plan;
pub(crate) use state::{Head, NONE, Node, Slot, Tree};
pub(crate) use store::{Store, Waiter};
