//! A provider engine for the Ambient Context Protocol, which lets an AI agent ask a desktop app
//! what the user has open and selected (`current`) and where it is on screen (`locate`).
//!
//! Start with [`Provider`]. The app publishes a tree of [`Element`]s, or [`Edit`]s it, on whichever
//! thread it likes; the engine answers hosts from immutable snapshots, on a thread of its own.
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `lines` | The `lines` module: trees and edits given as JSON, one value a line |
//! | `host` | The `host` module: find, verify and read a provider |
//! | `sizes` | The `sizes` module: content-free size figures, and generated trees of known shapes |

mod answer;
pub mod discovery;
#[cfg(feature = "host")]
pub mod host;
mod http;
#[cfg(feature = "lines")]
pub mod lines;
mod mcp;
mod model;
mod provider;
#[cfg(feature = "sizes")]
pub mod sizes;
mod tree;
mod wire;

pub use self::http::{Body, Listening, Mounted, Responder};
pub use self::model::{
    Annotations, App, Audience, Caption, Content, Edge, Element, Error, Frame, Limit, Limits, Link,
    Location, Placement, Presence, Publication, Rect, Repair, RepairKind, Report, Resource, Role,
    is_valid_id, protocol,
};
pub use self::provider::{Builder, Edit, Provider, Snapshot};

/// Compiles and runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/embedding.md")]
#[doc = include_str!("../../docs/mounting.md")]
struct Manual;
