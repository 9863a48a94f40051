//! Makes an answer small enough for a model, by publishing it to an engine that is off.

use std::collections::HashSet;

use ambient_engine::discovery::Descriptor;
use ambient_engine::host::Answer;
use ambient_engine::lines::{Event, Interpreter};
use ambient_engine::{Limits, Provider, is_valid_id};
use anyhow::{Context, bail};
use serde_json::{Value, json};

use crate::json;

/// `answer` as JSON, repaired and cut to `limits`, under its own protocol version and instance.
pub fn cut(answer: &Answer, from: &Descriptor, limits: Limits) -> anyhow::Result<String> {
    let engine = Provider::builder(from.app.clone()).limits(limits).build()?;
    let mut line = publication(answer);
    if !publish(&engine, &line)? {
        line = with_sound_ids(&line)?;
        publish(&engine, &line)?;
    }
    let served = engine.snapshot().answer();
    // The engine's answer opens with its own protocol version and instance, in that order.
    let rest = served.split_once(r#""instance":""#).and_then(|(_, own)| own.split_once('"'));
    let (_, rest) = rest.context("the engine's answer has no instance")?;
    let (protocol, instance) = (Value::from(answer.protocol()), Value::from(answer.instance()));
    Ok(format!(r#"{{"protocol":{protocol},"instance":{instance}{rest}"#))
}

/// `false` means that an element was left out for its id.
fn publish(engine: &Provider, line: &str) -> anyhow::Result<bool> {
    let (mut unread, mut is_whole) = (None, true);
    Interpreter::new(engine.clone()).line(line.as_bytes(), |event| match event {
        Event::Problem { code: "bad-line", message, .. } => unread = Some(message),
        Event::Problem { code: "invalid-id" | "duplicate-id", .. } => is_whole = false,
        _ => {}
    });
    match unread {
        Some(why) => bail!("the provider's answer can't be read: {why}"),
        None => Ok(is_whole),
    }
}

/// Gives a new id to each element whose own is malformed or repeated. The engine would leave it
/// out with its children, and the agent would take it that nothing there is selected.
fn with_sound_ids(line: &str) -> anyhow::Result<String> {
    // The engine has taken the line, so it nests no deeper than 1,024 levels.
    let mut line = json::parse_deep(line).context("the answer's ids can't be mended")?;
    let (mut taken, mut pending) = (HashSet::new(), vec![&mut line["root"]]);
    let mut spare_ids = (1..).map(|number| format!("renamed-{number}"));
    while let Some(element) = pending.pop() {
        let Some(element) = element.as_object_mut() else { continue };
        let given = element.get("id").and_then(Value::as_str).filter(|id| is_valid_id(id));
        let mut ids = given.map(str::to_owned).into_iter().chain(&mut spare_ids);
        element.insert("id".into(), ids.find(|id| taken.insert(id.clone())).into());
        let children = element.get_mut("children").and_then(Value::as_array_mut);
        pending.extend(children.into_iter().flatten().rev());
    }
    Ok(line.to_string())
}

/// The answer as a `publish` line. Of two members with one name the later counts, so these stand
/// over the provider's own. That matters for a malformed `sensitive`, which a host reads as absent
/// and a provider as set.
fn publication(answer: &Answer) -> String {
    let display = answer.display().map(|(title, detail)| json!({"title": title, "detail": detail}));
    let ours = json!({"op": "publish", "sensitive": answer.is_sensitive(), "display": display});
    let theirs = answer.json().trim_end();
    format!("{},{}", &theirs[..theirs.len() - 1], &ours.to_string()[1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passed_on(answer: String) -> anyhow::Result<Value> {
        let app = json!({"id": "a", "name": "A", "version": "1"});
        let descriptor = serde_json::from_value(json!({
            "protocol": "", "app": app, "pid": 1, "instance": "", "endpoint": "", "token": "",
            "started": "",
        }))?;
        Ok(cut(&Answer::parse(answer)?, &descriptor, Limits::recommended())?.parse()?)
    }

    #[test]
    fn foreign_answer_is_read_as_a_host_must() {
        let child = json!({"id": "a", "role": "Slider", "content": [{"type": "video"}]});
        let foreign = json!({
            "protocol": "0.2.9", "instance": "\"", "sensitive": "no", "display": "text", "new": 1,
            "op": "remove", "root": {"id": "r", "role": "Application", "children": [child]},
        });
        let child = json!({"id": "a", "role": "Group"});
        let root = json!({"id": "r", "role": "Application", "title": "A", "children": [child]});
        let expected = json!({"protocol": "0.2.9", "instance": "\"", "root": root});
        assert_eq!(passed_on(format!("{foreign:#}")).unwrap(), expected);
    }

    #[test]
    fn elements_with_malformed_or_repeated_ids_are_kept_under_new_ones() {
        let answer = |ids: [&str; 3]| {
            let selection = json!({"id": ids[1], "role": "Text", "selected": true});
            let document = json!({"id": ids[0], "role": "Document", "children": [selection]});
            let children = json!([document, {"id": ids[2], "role": "Group"}]);
            let root =
                json!({"id": "r", "role": "Application", "title": "A", "children": children});
            json!({"protocol": "0.2.4", "instance": "i", "root": root})
        };
        let mended = passed_on(answer(["doc.1", "r", "renamed-1"]).to_string()).unwrap();
        assert_eq!(mended, answer(["renamed-1", "renamed-2", "renamed-3"]));
    }

    #[test]
    fn deep_answer_is_cut_and_one_too_deep_to_parse_is_an_error() {
        let nested = |depth: usize, ids: usize| {
            let open = (0..depth)
                .map(|n| n % ids)
                .map(|n| format!(r#"{{"id":"e{n}","role":"Group","children":["#));
            let root = open.collect::<String>() + &"]}".repeat(depth);
            passed_on(format!(r#"{{"protocol":"0.2.4","instance":"i","root":{root}}}"#))
        };
        // Ids that are unique, and ids that repeat and so are mended.
        for ids in [usize::MAX, 9] {
            let kept = nested(500, ids).unwrap().to_string().matches("\"id\"").count();
            assert_eq!(kept, Limits::recommended().depth);
            assert!(nested(5_000, ids).unwrap_err().to_string().contains("1024 levels"));
        }
    }
}
