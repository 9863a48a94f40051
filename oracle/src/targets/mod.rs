//! The fuzz targets.

mod host;
mod lines;
mod request;
mod sequence;
mod shape;
mod text;
mod tree;

pub use host::host;
pub use lines::lines;
pub use request::request;
pub use sequence::sequence;
pub use shape::{shape, shape_inside};
pub use text::text;
pub use tree::tree;
