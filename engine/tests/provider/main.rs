//! The provider's promises, through its public API.

mod content;
mod corpus;
mod discovery;
mod edits;
mod limits;
mod lines;
mod listener;
mod locate;
mod mount;
mod repairs;
mod requests;
#[path = "../support/mod.rs"]
mod support;
