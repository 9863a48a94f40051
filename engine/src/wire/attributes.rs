//! Checks and encodes an element's attributes.

use super::Encoder;
use super::data::{Data, Form};
use super::escape::{piece, plain_len};
use crate::model::protocol::is_valid_via;
use crate::model::{Limit, RepairKind};

impl Encoder {
    /// Encodes the attributes that fit, apart from the other fields, and returns where the mark
    /// goes in them. An app's own `cut` is written last, so that the mark can take its place.
    pub(super) fn prepare_attributes<'a>(
        &mut self,
        given: impl Iterator<Item = (&'a str, impl Data<'a>)>,
        root: Option<(&str, Option<&'a str>)>,
        most_levels: usize,
    ) -> usize {
        self.attributes.bytes.clear();
        let mut via = root.and_then(|(_, via)| via);
        let mut counted = false;
        let mut cut = None;
        for (name, value) in given {
            match (name, value.form()) {
                ("cut", Form::Bool(true)) => self.mark(),
                ("cut", _) => cut = Some(value),
                ("author" | "related" | "via", Form::Null) => {}
                ("related", Form::Object) if value.is_absent() => {}
                ("via", Form::Text(word)) if root.is_some() && is_valid_via(word) => {
                    via = via.or(Some(word));
                }
                ("via", _) => self.problem(RepairKind::InvalidField("attributes.via")),
                ("author", _) if value.text().is_none() => {
                    self.problem(RepairKind::InvalidField("attributes.author"));
                }
                ("related", _) if !value.is_list_of(|item| item.form() == Form::Object) => {
                    self.problem(RepairKind::InvalidField("attributes.related"));
                }
                _ => counted |= self.attribute(name, value, most_levels, counted),
            }
        }
        // A host relies on `via` to know a helper, so no limit takes it away.
        if let Some(word) = via {
            self.open_attribute();
            self.attributes.piece(piece!(r#"\"via\":"#));
            self.attributes.string(word);
        }
        let mark_from = self.attributes.bytes.len();
        if let Some(value) = cut {
            self.attribute("cut", value, most_levels, counted);
        }
        if !self.attributes.bytes.is_empty() {
            self.attributes.word("}");
        }
        mark_from
    }

    /// Writes one attribute if it fits whole, and says whether it did. `braces_paid` says that an
    /// earlier one was charged for the object's braces.
    fn attribute<'a>(
        &mut self,
        name: &str,
        value: impl Data<'a>,
        most_levels: usize,
        braces_paid: bool,
    ) -> bool {
        let Some(levels) = value.levels(most_levels - 1) else {
            self.cut_field(Limit::JsonLevels);
            return false;
        };
        let start = self.attributes.bytes.len();
        self.open_attribute();
        let before = self.attributes.bytes.len();
        self.attributes.name(name);
        self.attributes.value(value);
        let cost = plain_len(&self.attributes.bytes[before..]) + if braces_paid { 1 } else { 2 };
        let Some(left) = self.left.checked_sub(cost) else {
            self.attributes.bytes.truncate(start);
            self.cut_field(Limit::ElementBytes);
            return false;
        };
        self.left = left;
        self.layout.attribute_levels = self.layout.attribute_levels.max(1 + levels as u8);
        true
    }

    fn open_attribute(&mut self) {
        match self.attributes.bytes[..] {
            [] => self.attributes.piece(piece!(r#",\"attributes\":{"#)),
            _ => self.attributes.word(","),
        }
    }
}
