//! The commands that read as a host: `list`, `current`, `locate`, `watch` and `mcp`.

mod bridge;
mod current;
mod scene;
mod watch;
