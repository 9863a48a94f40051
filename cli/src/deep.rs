//! JSON that nests past serde_json's own limit.

use serde::Deserialize;
use serde_json::Value;

/// Parses `text` at any depth. It recurses, so the caller must know that the engine or a host's
/// walk has taken the text, which bounds it at 1,024 levels.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    Value::deserialize(&mut parser)
}
