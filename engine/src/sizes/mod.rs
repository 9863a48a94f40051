//! Content-free size figures, and generated trees of known shapes.
//!
//! [`Sizes`] measures one answer, in the units of [`Limits`](crate::Limits). A [`Sampler`] follows
//! one provider's answers through time. A [`Shape`] makes trees to measure costs with.

mod costly;
mod count;
mod filling;
mod json;
mod sampler;
mod shape;

pub use count::Sizes;
pub use filling::{Filling, Text};
pub use sampler::{Sample, Sampler};
pub use shape::Shape;
