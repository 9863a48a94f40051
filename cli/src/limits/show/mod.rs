//! The report for people: the same sections in a terminal and on a page.

mod notes;
mod page;
mod plot;
mod sections;
mod text;
mod units;

pub use notes::{Note, notes};
pub use page::page;
pub use plot::plot;
pub use text::text;
