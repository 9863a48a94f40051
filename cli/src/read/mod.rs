//! The commands that read a provider as a host would.

pub mod current;
pub mod list;
pub mod locate;
pub mod watch;
