//! Content-free size figures, and generated trees of known shapes.

mod costly;
mod filling;
mod json;
mod shape;

pub use filling::{Filling, Text};
pub use shape::Shape;
