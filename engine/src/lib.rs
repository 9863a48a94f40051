//! A provider engine for the Ambient Context Protocol.

pub mod discovery;
#[cfg(feature = "host")]
pub mod host;
mod model;
#[cfg(feature = "sizes")]
pub mod sizes;

pub use model::protocol;
pub use model::{
    Annotations, App, Audience, Caption, Content, Edge, Element, Error, Frame, Limit, Limits, Link,
    Location, Placement, Presence, Publication, Rect, Repair, RepairKind, Report, Resource, Role,
    is_valid_id,
};
