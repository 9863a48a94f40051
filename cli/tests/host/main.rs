//! The commands that read as a host: `list`, `current`, `locate`, `watch` and `mcp`.

mod bridge;
#[path = "../common/mod.rs"]
mod common;
mod current;
mod scene;
mod watch;
