//! Providers that Ambient Engine is measured beside, each written as a careful user of its
//! libraries would write it. This crate shares no code with the engine, so its [`Node`] is also
//! the model that the engine's answers are checked against.

mod by_hand;
mod context;
mod listener;
mod sdk;
mod tree;

pub use by_hand::{floor, hyper_serde, reply};
pub use context::{Context, Rect};
pub use listener::{Listener, TOKEN, bind};
pub use sdk::rmcp;
pub use tree::{Answer, Block, BlockKind, Node, Role};
