//! Plain data: what an app gives the engine, and what it gets back.

mod app;
mod content;
mod element;
mod error;
mod geometry;
mod limits;
mod number;
pub mod protocol;
mod publication;
mod report;
mod settings;

pub use app::App;
pub(crate) use content::Block;
pub use content::{Annotations, Audience, Content, Link, Resource};
pub use element::{Element, Role, is_valid_id};
pub use error::Error;
pub use geometry::{Edge, Frame, Location, Placement, Presence, Rect};
pub use limits::{Limit, Limits};
pub(crate) use number::whole_number;
pub use publication::{Caption, Publication};
pub use report::{Repair, RepairKind, Report};
pub(crate) use settings::Settings;

/// A JSON object.
pub(crate) type Object = serde_json::Map<String, serde_json::Value>;
