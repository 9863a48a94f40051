//! The names that the Ambient Context Protocol and MCP fix.

/// The protocol version that a provider declares by default.
pub const VERSION: &str = "0.2.4";
/// The version that a pinned provider declares.
pub const PINNED_VERSION: &str = "0.2.0";
/// The MCP revision that needs no `initialize`.
pub const MCP_VERSION: &str = "2026-07-28";
/// The MCP revisions that open with `initialize`, newest first.
pub const LEGACY_MCP_VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// The MCP extension whose settings carry the protocol version.
pub const EXTENSION: &str = "io.github.ambientcontextprotocol/context";
/// The resource that says what the user has open and selected.
pub const CURRENT_URI: &str = "ambient://current";
/// Followed by an element's id, the resource that says where it is on screen.
pub const LOCATION_PREFIX: &str = "ambient://location/";
/// The optional tool that returns the `current` answer.
pub const TOOL: &str = "context_current";
/// The `_meta` key of a request's MCP revision.
pub const META_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
/// The `_meta` key of a client's capabilities.
pub const META_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
/// The `_meta` key that ties a watch's messages to its request.
pub const META_SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
/// The most code points in a line of `display`.
pub const MAX_DISPLAY_CHARS: usize = 80;

/// Whether `word` may be the root's `via` attribute: one lowercase word, of up to 32 bytes.
///
/// ```
/// assert!(ambient_engine::protocol::is_valid_via("browser-extension"));
/// assert!(!ambient_engine::protocol::is_valid_via("My Plugin"));
/// ```
pub fn is_valid_via(word: &str) -> bool {
    word.len() <= 32
        && word.starts_with(|c: char| c.is_ascii_lowercase())
        && word.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-')
}
