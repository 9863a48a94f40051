//! The host, against descriptors and providers that are wrong in one way each.

#[cfg(unix)]
mod descriptors;
mod mock;
mod reading;
mod watching;

#[test]
fn a_location_that_is_visible_nowhere_is_refused() {
    let parse = |state: &str| {
        let text = serde_json::json!({ "id": "a", "state": state }).to_string();
        let reply = serde_json::json!({ "result": { "contents": [{ "text": text }] } });
        ambient_engine::host::parse_location(200, reply.to_string().as_bytes(), "a")
    };
    assert!(parse("visible").unwrap_err().to_string().contains("no rectangle"));
    assert!(parse("offscreen").is_ok());
}
