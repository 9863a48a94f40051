//! Checks and encodes the content blocks that are more than plain text, by MCP's schema.

use std::borrow::Cow;
use std::io;

use base64::prelude::BASE64_STANDARD;
use base64::read::DecoderReader;
use serde_json::Value;

use super::Encoder;
use super::escape::{by_name, levels};
use crate::model::{Limit, Object, RepairKind};

const MALFORMED: RepairKind = RepairKind::InvalidField("content");

/// The members of a block, or of its resource, that will be served.
type Members<'a> = Vec<(&'a str, Cow<'a, Value>)>;

impl Encoder {
    /// Writes as much of `block` as fits. Returns `false` if the byte limit cut or dropped it.
    pub(super) fn json_block(&mut self, block: &Value, most_levels: usize) -> bool {
        let (Some(fields), Some(kind)) = (block.as_object(), well_formed_kind(block)) else {
            self.problem(MALFORMED);
            return true;
        };
        let resource = fields.get("resource").and_then(Value::as_object);
        let resource = resource.filter(|_| kind == "resource");
        // The list is one level, a block the second, and its resource the third.
        let mut levels = 2 + usize::from(resource.is_some());
        let apart = |name: &str| name == "type" || (name == "resource" && resource.is_some());
        let outer = self.sound_members(fields, apart, 2, most_levels, &mut levels);
        let inner = resource.map(|r| self.sound_members(r, |_| false, 3, most_levels, &mut levels));

        let holder = resource.or(Some(fields).filter(|_| kind == "text"));
        let text = holder.and_then(|holder| holder.get("text")?.as_str());
        let all = outer.iter().chain(inner.iter().flatten());
        let cost: usize =
            all.map(|(_, v)| v.as_str().map_or_else(|| self.out.measure(v), str::len)).sum();
        let Some(left) = self.left.checked_sub(cost - text.map_or(0, str::len)) else {
            self.cut_content(Limit::ElementBytes);
            return false;
        };
        self.left = left;
        let kept = text.and_then(|text| self.spend_on_block(text));
        if text.is_some() && kept.is_none() {
            return false;
        }

        self.open_block(levels);
        self.out.string(kind);
        if let Some(inner) = &inner {
            self.out.word(",");
            self.out.string("resource");
            self.members(inner, ":{", kept);
            self.out.word("}");
        }
        self.members(&outer, ",", kept.filter(|_| inner.is_none()));
        self.out.word("}");
        kept.map(str::len) == text.map(str::len)
    }

    /// The members of an object at level `at` that are well formed and not too deep.
    fn sound_members<'a>(
        &mut self,
        object: &'a Object,
        apart: impl Fn(&str) -> bool,
        at: usize,
        most_levels: usize,
        deepest: &mut usize,
    ) -> Members<'a> {
        let mut members = Vec::new();
        for (name, value) in by_name(object).filter(|(name, _)| !apart(name)) {
            let Some(levels) = levels(value, most_levels - at) else {
                self.cut_content(Limit::JsonLevels);
                continue;
            };
            let value = without_absent_hints(name, value);
            if !is_well_formed(name, &value) {
                if !is_absent(&value) {
                    self.problem(MALFORMED);
                }
            } else {
                *deepest = (at + levels).max(*deepest);
                members.push((name.as_str(), value));
            }
        }
        members
    }

    /// Writes `members` after `lead`, with `text` in place of the one of that name.
    fn members(&mut self, members: &Members<'_>, lead: &str, text: Option<&str>) {
        for (number, (name, value)) in members.iter().enumerate() {
            self.out.word(if number == 0 { lead } else { "," });
            self.out.string(name);
            self.out.word(":");
            match text {
                Some(text) if *name == "text" => self.out.string(text),
                _ => self.out.value(value),
            }
        }
    }
}

/// A block's `type`, if it has every member that the type requires.
fn well_formed_kind(block: &Value) -> Option<&str> {
    let kind = block["type"].as_str()?;
    let is_whole = match kind {
        "text" => block["text"].is_string(),
        "image" | "audio" => is_base64(&block["data"]) && block["mimeType"].is_string(),
        "resource_link" => block["uri"].is_string() && block["name"].is_string(),
        "resource" => {
            let resource = &block["resource"];
            resource["uri"].is_string()
                && (resource["text"].is_string() || is_base64(&resource["blob"]))
        }
        _ => false,
    };
    is_whole.then_some(kind)
}

fn is_base64(value: &Value) -> bool {
    value.as_str().is_some_and(|text| {
        io::copy(&mut DecoderReader::new(text.as_bytes(), &BASE64_STANDARD), &mut io::sink())
            .is_ok()
    })
}

/// Whether a member has the type that MCP gives it. One that MCP does not name passes unchanged.
fn is_well_formed(name: &str, value: &Value) -> bool {
    let each = |value: &Value, holds: fn(&Value) -> bool| {
        value.as_array().is_some_and(|items| items.iter().all(holds))
    };
    match name {
        "text" | "blob" | "data" | "uri" | "name" | "title" | "description" | "mimeType" => {
            value.is_string()
        }
        "size" => value.as_f64().is_some_and(|size| size >= 0.0 && size.fract() == 0.0),
        "_meta" => value.is_object(),
        "icons" => each(value, |icon| {
            let is_text_list = |sizes: &Value| {
                sizes.as_array().is_some_and(|all| all.iter().all(Value::is_string))
            };
            icon["src"].is_string()
                && icon.get("mimeType").is_none_or(Value::is_string)
                && icon.get("sizes").is_none_or(is_text_list)
                && icon.get("theme").is_none_or(|theme| theme == "dark" || theme == "light")
        }),
        "annotations" => value.as_object().is_some_and(|hints| {
            hints.iter().all(|(name, hint)| match name.as_str() {
                "audience" => each(hint, |who| who == "user" || who == "assistant"),
                "priority" => hint.as_f64().is_some_and(|n| (0.0..=1.0).contains(&n)),
                "lastModified" => hint.is_string(),
                _ => true,
            })
        }),
        _ => true,
    }
}

/// Annotations without the hints that are only a way to write none, such as `"priority":null`.
fn without_absent_hints<'a>(name: &str, value: &'a Value) -> Cow<'a, Value> {
    let is_unset = |hint: &str, given: &Value| match hint {
        "audience" => is_absent(given) && !given.is_array(),
        "priority" | "lastModified" => given.is_null(),
        _ => false,
    };
    match value {
        Value::Object(hints)
            if name == "annotations" && hints.iter().any(|(k, v)| is_unset(k, v)) =>
        {
            let set = hints.iter().filter(|(k, v)| !is_unset(k, v));
            Cow::Owned(set.map(|(k, v)| (k.as_str(), v.clone())).collect())
        }
        _ => Cow::Borrowed(value),
    }
}

/// `null`, `[]` and `{}` are how languages write an optional member that is not there.
fn is_absent(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        other => other.is_null(),
    }
}
