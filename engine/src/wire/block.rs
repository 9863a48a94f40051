//! Checks and encodes the content blocks that are more than plain text, by MCP's schema.

use std::io;

use base64::prelude::BASE64_STANDARD;
use base64::read::DecoderReader;

use super::data::{Data, Form};
use super::{Encoder, Escaper};
use crate::model::{Limit, RepairKind};

const MALFORMED: RepairKind = RepairKind::InvalidField("content");

/// The members of a block, or of its resource, that will be served.
type Members<'a, D> = Vec<(&'a str, D)>;

impl Encoder {
    /// Writes as much of `block` as fits. Returns `false` if the byte limit cut or dropped it.
    pub(super) fn json_block<'a>(&mut self, block: impl Data<'a>, most_levels: usize) -> bool {
        let Some(kind) = well_formed_kind(block) else {
            self.problem(MALFORMED);
            return true;
        };
        let resource = block.member("resource").filter(|_| kind == "resource");
        // The list is one level, a block the second, and its resource the third.
        let mut levels = 2 + usize::from(resource.is_some());
        let apart = |name: &str| name == "type" || (name == "resource" && resource.is_some());
        let outer = self.sound_members(block, apart, 2, most_levels, &mut levels);
        let inner = resource.map(|r| self.sound_members(r, |_| false, 3, most_levels, &mut levels));

        let holder = resource.or(Some(block).filter(|_| kind == "text"));
        let text = holder.and_then(|holder| holder.text_of("text"));
        let each = outer.iter().chain(inner.iter().flatten()).map(|&(name, value)| {
            let as_json = || self.out.measure(|out| write_value(out, name, value));
            value.text().map_or_else(as_json, str::len)
        });
        let cost: usize = each.sum();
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
    fn sound_members<'a, D: Data<'a>>(
        &mut self,
        object: D,
        apart: impl Fn(&str) -> bool,
        at: usize,
        most_levels: usize,
        deepest: &mut usize,
    ) -> Members<'a, D> {
        let mut members = Vec::new();
        for (name, value) in object.by_name().filter(|(name, _)| !apart(name)) {
            let Some(levels) = value.levels(most_levels - at) else {
                self.cut_content(Limit::JsonLevels);
                continue;
            };
            if is_well_formed(name, value) {
                *deepest = (at + levels).max(*deepest);
                members.push((name, value));
            } else if !value.is_absent() {
                self.problem(MALFORMED);
            }
        }
        members
    }

    /// Writes `members` after `lead`, with `text` in place of the one of that name.
    fn members<'a>(
        &mut self,
        members: &Members<'a, impl Data<'a>>,
        lead: &str,
        text: Option<&str>,
    ) {
        for (number, &(name, value)) in members.iter().enumerate() {
            self.out.word(if number == 0 { lead } else { "," });
            self.out.name(name);
            match text {
                Some(text) if name == "text" => self.out.string(text),
                _ => write_value(&mut self.out, name, value),
            }
        }
    }
}

/// Writes the value of a member that is well formed.
fn write_value<'a>(out: &mut Escaper, name: &str, value: impl Data<'a>) {
    if name == "annotations" { out.object(hints(value)) } else { out.value(value) }
}

/// A block's `type`, if it has every member that the type requires.
fn well_formed_kind<'a>(block: impl Data<'a>) -> Option<&'a str> {
    let kind = block.text_of("type")?;
    let has = |name| block.text_of(name).is_some();
    let is_whole = match kind {
        "text" => has("text"),
        "image" | "audio" => is_base64(block.text_of("data")?) && has("mimeType"),
        "resource_link" => has("uri") && has("name"),
        "resource" => {
            let resource = block.member("resource")?;
            resource.text_of("uri").is_some()
                && (resource.text_of("text").is_some() || is_base64(resource.text_of("blob")?))
        }
        _ => false,
    };
    is_whole.then_some(kind)
}

fn is_base64(text: &str) -> bool {
    io::copy(&mut DecoderReader::new(text.as_bytes(), &BASE64_STANDARD), &mut io::sink()).is_ok()
}

/// Whether a member has the type that MCP gives it. One that MCP does not name passes unchanged.
fn is_well_formed<'a, D: Data<'a>>(name: &str, value: D) -> bool {
    let is_text = |value: D| value.text().is_some();
    match name {
        "text" | "blob" | "data" | "uri" | "name" | "title" | "description" | "mimeType" => {
            is_text(value)
        }
        "size" => value.number().is_some_and(|size| size >= 0.0 && size.fract() == 0.0),
        "_meta" => value.form() == Form::Object,
        "icons" => value.is_list_of(|icon| {
            icon.member("src").is_some_and(is_text)
                && icon.member("mimeType").is_none_or(is_text)
                && icon.member("sizes").is_none_or(|sizes| sizes.is_list_of(is_text))
                && icon.member("theme").is_none_or(|it| matches!(it.text(), Some("dark" | "light")))
        }),
        "annotations" if value.form() != Form::Object => false,
        "annotations" => hints(value).all(|(name, hint)| match name {
            "audience" => hint.is_list_of(|who| matches!(who.text(), Some("user" | "assistant"))),
            "priority" => hint.number().is_some_and(|n| (0.0..=1.0).contains(&n)),
            "lastModified" => is_text(hint),
            _ => true,
        }),
        _ => true,
    }
}

/// Annotations without the hints that are only a way to write none, such as `"priority":null`.
fn hints<'a, D: Data<'a>>(annotations: D) -> impl Iterator<Item = (&'a str, D)> {
    annotations.by_name().filter(|&(name, hint)| match name {
        "audience" => !hint.is_absent() || hint.form() == Form::Array,
        "priority" | "lastModified" => hint.form() != Form::Null,
        _ => true,
    })
}
