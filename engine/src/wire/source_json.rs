//! Reads elements straight off simd-json's tape, with no tree of our own in between.

use std::borrow::Cow;

use serde_json::Value;

use super::parse::{Items, Json};
use super::{Blocks, Fields, Given, Source};
use crate::model::{Content, RepairKind, Role};

impl<'a> Source<'a> for Json<'a> {
    type Children = Items<'a>;

    #[inline]
    fn read(self, problems: &mut Vec<RepairKind>) -> Given<'a, Items<'a>> {
        let mut given = Given {
            fields: Fields::default(),
            selected: false,
            focused: false,
            hovered: false,
            visible: None,
            children: None,
        };
        let fields = &mut given.fields;
        for (name, value) in self.members() {
            let (name, read) = match name {
                "id" => {
                    fields.id = value.as_str().unwrap_or_default();
                    continue;
                }
                "role" => {
                    fields.role = value.as_str().and_then(Role::from_name);
                    continue;
                }
                "subrole" => ("subrole", value.as_str().map(|text| fields.subrole = text)),
                "title" => ("title", value.as_str().map(|text| fields.title = text)),
                "url" => ("url", value.as_str().map(|text| fields.url = text)),
                "content" => ("content", value.items().map(|list| fields.content = blocks(list))),
                "selected" => ("selected", value.as_bool().map(|on| given.selected = on)),
                "focused" => ("focused", value.as_bool().map(|on| given.focused = on)),
                "hovered" => ("hovered", value.as_bool().map(|on| given.hovered = on)),
                "visible" => ("visible", value.as_bool().map(|on| given.visible = Some(on))),
                "children" => {
                    // Malformed children still replace the old ones, which may be private.
                    given.children = (!value.is_null()).then(Items::default);
                    ("children", value.items().map(|list| given.children = Some(list)))
                }
                "attributes" => match value.to_value() {
                    Value::Object(members) => {
                        fields.attributes = Some(Cow::Owned(members));
                        continue;
                    }
                    _ => ("attributes", value.is_empty().then_some(())),
                },
                _ => continue,
            };
            let problem = RepairKind::InvalidField(name);
            if read.is_none() && !value.is_null() && !problems.contains(&problem) {
                problems.push(problem);
            }
        }
        given
    }
}

#[inline]
fn blocks(list: Items<'_>) -> Blocks<'_> {
    if let Some(text) = list.only().and_then(|block| block.pair(("type", "text"), "text")) {
        return Blocks::Text(text);
    }
    let content = |block: Json| match block.pair(("type", "text"), "text") {
        Some(text) => Content::text(text),
        None => Content::from_json(block.to_value()),
    };
    Blocks::List(list.map(content).collect())
}
