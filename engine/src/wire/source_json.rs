//! Reads elements straight off simd-json's tape, with no tree of our own in between.

use super::data::{Data, Form, Sorted};
use super::parse::{Items, Json};
use super::{Attributes, Blocks, Fields, Given, Source};
use crate::model::{RepairKind, Role};

impl<'a> Source<'a> for Json<'a> {
    type Children = Items<'a>;

    #[inline(always)]
    fn read(self, problems: &mut Vec<RepairKind>) -> Given<'a, Items<'a>> {
        // Plain values until the end, since filling a `Given` in place costs a copy of it.
        let [mut id, mut role, mut subrole, mut title, mut url] = [""; 5];
        let [mut selected, mut focused, mut hovered] = [false; 3];
        let (mut visible, mut children, mut attributes) = (None, None, None);
        let mut content = Items::default();
        for (name, value) in self.members() {
            let (name, read) = match name {
                "id" => {
                    id = value.as_str().unwrap_or_default();
                    continue;
                }
                "role" => {
                    role = value.as_str().unwrap_or_default();
                    continue;
                }
                "subrole" => ("subrole", value.as_str().map(|text| subrole = text)),
                "title" => ("title", value.as_str().map(|text| title = text)),
                "url" => ("url", value.as_str().map(|text| url = text)),
                "content" => ("content", value.items().map(|list| content = list)),
                "selected" => ("selected", value.as_bool().map(|on| selected = on)),
                "focused" => ("focused", value.as_bool().map(|on| focused = on)),
                "hovered" => ("hovered", value.as_bool().map(|on| hovered = on)),
                "visible" => ("visible", value.as_bool().map(|on| visible = Some(on))),
                "children" => {
                    // Malformed children still replace the old ones, which may be private.
                    children = (!value.is_null()).then(Items::default);
                    ("children", value.items().map(|list| children = Some(list)))
                }
                "attributes" if value.is_object() => {
                    attributes = Some(value);
                    continue;
                }
                "attributes" => ("attributes", value.is_empty().then_some(())),
                _ => continue,
            };
            if read.is_none() && !value.is_null() {
                complain(name, problems);
            }
        }
        let (role, content) = (Role::from_name(role), blocks(content));
        let attributes = attributes.map(Attributes::Json);
        let fields = Fields { id, role, subrole, title, url, content, attributes };
        Given { fields, selected, focused, hovered, visible, children }
    }
}

impl<'a> Data<'a> for Json<'a> {
    fn form(self) -> Form<'a> {
        Json::form(self)
    }

    fn list(self) -> impl Iterator<Item = Self> {
        self.items().unwrap_or_default()
    }

    fn by_name(self) -> impl Iterator<Item = (&'a str, Self)> {
        let is_sorted = self.members().map(|(name, _)| name).is_sorted_by(|a, b| a < b);
        Sorted::new(self.members(), is_sorted)
    }

    fn member(self, name: &str) -> Option<Self> {
        self.get(name)
    }
}

#[cold]
fn complain(field: &'static str, problems: &mut Vec<RepairKind>) {
    let problem = RepairKind::InvalidField(field);
    if !problems.contains(&problem) {
        problems.push(problem);
    }
}

#[inline(always)]
fn blocks(list: Items<'_>) -> Blocks<'_> {
    match list.only().and_then(Json::as_plain_text) {
        Some(text) => Blocks::Text(text),
        None if list.is_empty() => Blocks::None,
        None => Blocks::Json(list),
    }
}
