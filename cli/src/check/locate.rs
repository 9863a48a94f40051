//! Where elements are on screen (sections 4.2 and 6).

use ambient_engine::protocol::LOCATION_PREFIX;
use serde_json::Value;

use super::refusals::NO_SUCH_RESOURCE;
use super::report::{Field, Report, items, list_of, one_of};
use super::request::Request;
use super::rules::Rule;
use super::session::Session;
use super::tree::Sample;

/// `listed` is whether the location template is, if that is known.
pub async fn test(session: &mut Session<'_>, samples: &[Sample<'_>], listed: Option<bool>) {
    if listed == Some(false) {
        session.report.skip(&[Rule::Locate, Rule::Location], "it is not offered");
    } else if !samples.is_empty() {
        session.report.skip(&[Rule::Location], "none of the elements that were tried is placed");
    }
    for Sample { id, place } in samples {
        let (at, uri) = (format!("the location of {place}"), format!("{LOCATION_PREFIX}{id}"));
        let Some(reply) = session.send(Rule::Locate, &at, &Request::read(&uri)).await else {
            return;
        };
        let placed = reply.has_result();
        if listed == Some(false) {
            let expected = "an error, as the template is not listed";
            session.report.expect(Rule::Templates, !placed, at, expected, reply);
            continue;
        }
        let held = placed || NO_SUCH_RESOURCE.matches(&reply);
        session.report.expect(Rule::Locate, held, &at, "a result, or error -32602", &reply);
        if placed
            && let Some(found) = session.document(Rule::Read, &at, &uri, &reply.message["result"])
        {
            location(session.report, &at, id, &found);
        }
    }
}

fn location(report: &mut Report, at: &str, id: &str, location: &Value) {
    let rule = Rule::Location;
    let is_state = |state: &Value| one_of(state, &["visible", "offscreen", "gone"]);
    report.require(rule, at, location, &Field("id", "the id that was asked about", &|v| v == id));
    report.require(rule, at, location, &Field("state", "visible, offscreen or gone", &is_state));
    if location["state"] == "visible" {
        let some = Field("rects", "one or more rectangles", &|list| !items(list).is_empty());
        report.require(rule, at, location, &some);
    }
    let is_edge = |edge: &Value| one_of(edge, &["left", "right", "top", "bottom"]);
    for field in [
        Field("rects", "a list of numbers `x`, `y`, `w` and `h`", &|list| list_of(list, is_rect)),
        Field("window", "a number", &Value::is_number),
        Field("avoid", "numbers `x`, `y`, `w` and `h`", &is_rect),
        Field("edge", "left, right, top or bottom", &is_edge),
    ] {
        report.allow(rule, at, location, &field);
    }
}

fn is_rect(rect: &Value) -> bool {
    ["x", "y", "w", "h"].iter().all(|&name| rect[name].is_number())
}
