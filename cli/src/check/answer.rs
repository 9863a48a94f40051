//! The answer to `current`, down to its root (section 4).

use ambient_engine::protocol::MAX_DISPLAY_CHARS;
use serde_json::Value;

use super::report::{Field, Report, Shape, is_word};
use super::rules::Rule;
use super::session::Session;
use super::tree;

/// The first patch whose fields and roles this check does not know. A patch may add to both.
const UNKNOWN_PATCH: u64 = 5;
const FIELDS: [&str; 5] = ["protocol", "instance", "root", "display", "sensitive"];

/// Returns some elements to locate.
pub fn test<'a>(session: &mut Session<'_>, answer: &'a Value) -> Vec<tree::Sample<'a>> {
    let at = "the answer";
    let descriptor = session.descriptor;
    let newer = session.has_patch(UNKNOWN_PATCH);
    let Some(fields) = answer.as_object() else {
        session.report.fail(Rule::AnswerFields, at, "an object", Shape(Some(answer)));
        return Vec::new();
    };
    let unknown = fields.keys().filter(|name| !FIELDS.contains(&name.as_str())).count();
    let expected = format!("no field but {}", FIELDS.join(", "));
    session.report.expect(
        Rule::AnswerFields,
        newer || unknown == 0,
        at,
        expected,
        format_args!("{unknown} more"),
    );

    let mut has = |field| session.report.require(Rule::AnswerFields, at, answer, &field);
    let has_protocol = has(Field("protocol", "a string", &Value::is_string));
    let has_instance = has(Field("instance", "a string that is not empty", &is_word));
    let has_root = has(Field("root", "an element", &Value::is_object));
    if has_protocol {
        session.same_version("`protocol` of the answer", &answer["protocol"]);
    }
    if has_instance {
        let same = answer["instance"] == descriptor.instance;
        session.report.expect(
            Rule::Instance,
            same,
            "`instance` of the answer",
            "the descriptor's",
            "another",
        );
    }
    session.needs_patch(fields.contains_key("display"), "`display`", 1);
    session.needs_patch(fields.contains_key("sensitive"), "`sensitive`", 4);

    let report = &mut *session.report;
    report.allow(Rule::Sensitive, at, answer, &Field("sensitive", "`true`", &|mark| mark == true));
    display(report, answer);
    if !has_root {
        return Vec::new();
    }
    let root = &answer["root"];
    report.require(Rule::Labels, "root", root, &Field("title", "the app's name", &is_word));
    if descriptor.principal.is_some() {
        let via = Field("via", "how the helper learned this", &|_| true);
        report.require(Rule::Via, "the attributes of a helper's root", &root["attributes"], &via);
    }
    tree::test(report, root, newer)
}

fn display(report: &mut Report, answer: &Value) {
    report.allow(
        Rule::Display,
        "the answer",
        answer,
        &Field("display", "an object", &Value::is_object),
    );
    let display = &answer["display"];
    let is_line = |value: &Value| {
        let fits = |text: &str| text.chars().count() <= MAX_DISPLAY_CHARS;
        value.as_str().is_some_and(|text| fits(text) && !text.contains(['\n', '\r']))
    };
    for name in ["title", "detail"] {
        let line = Field(name, "one line of at most 80 characters", &is_line);
        report.allow(Rule::Display, "`display`", display, &line);
    }
    if display.is_object() {
        let title = Field("title", "a title, without which hosts ignore it", &is_word);
        report.require(Rule::Labels, "`display`", display, &title);
    }
}
