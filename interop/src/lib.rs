//! Drives a provider with real MCP clients.
