//! One view of free-form JSON, whether it came as a [`Value`] or is on the parser's tape.
//!
//! The tape is never copied into a `Value`, which can take a hundred times the text's size.

use std::vec;

use serde_json::{Number, Value};

use crate::model::Object;

/// What a value is.
#[derive(PartialEq)]
pub(super) enum Form<'a> {
    Null,
    Bool(bool),
    Number(Number),
    Text(&'a str),
    Array,
    Object,
}

/// An attribute, a content block, or a value inside one.
pub(super) trait Data<'a>: Copy {
    fn form(self) -> Form<'a>;

    /// An array's items; none, for any other value.
    fn list(self) -> impl Iterator<Item = Self>;

    /// An object's members in the order of their names, so that equal objects give equal bytes;
    /// none, for any other value. Of several with one name, the last counts.
    fn by_name(self) -> impl Iterator<Item = (&'a str, Self)>;

    /// The same members' values, in any order.
    fn values(self) -> impl Iterator<Item = Self> {
        self.by_name().map(|(_, value)| value)
    }

    fn member(self, name: &str) -> Option<Self>;

    fn text(self) -> Option<&'a str> {
        if let Form::Text(text) = self.form() { Some(text) } else { None }
    }

    fn text_of(self, name: &str) -> Option<&'a str> {
        self.member(name)?.text()
    }

    fn number(self) -> Option<f64> {
        if let Form::Number(number) = self.form() { number.as_f64() } else { None }
    }

    fn is_list_of(self, holds: impl FnMut(Self) -> bool) -> bool {
        self.form() == Form::Array && self.list().all(holds)
    }

    /// `null`, `[]` and `{}` are how languages write an optional member that is not there.
    fn is_absent(self) -> bool {
        matches!(self.form(), Form::Null | Form::Array | Form::Object)
            && self.list().next().is_none()
            && self.values().next().is_none()
    }

    /// How many levels it nests, or `None` if that is more than `most`.
    fn levels(self, most: usize) -> Option<usize> {
        let deepest = |so_far: usize, inner: Self| Some(so_far.max(1 + inner.levels(most - 1)?));
        match self.form() {
            Form::Array | Form::Object if most == 0 => None,
            Form::Array => self.list().try_fold(1, deepest),
            Form::Object => self.values().try_fold(1, deepest),
            _ => Some(0),
        }
    }
}

impl<'a> Data<'a> for &'a Value {
    #[inline(always)]
    fn form(self) -> Form<'a> {
        match self {
            Value::Null => Form::Null,
            Value::Bool(on) => Form::Bool(*on),
            // With serde_json's `arbitrary_precision`, one can be past what any host could parse.
            Value::Number(number) if number.as_f64().is_none() => Form::Null,
            Value::Number(number) => Form::Number(number.clone()),
            Value::String(text) => Form::Text(text),
            Value::Array(_) => Form::Array,
            Value::Object(_) => Form::Object,
        }
    }

    fn list(self) -> impl Iterator<Item = Self> {
        self.as_array().map_or(&[][..], Vec::as_slice).iter()
    }

    fn by_name(self) -> impl Iterator<Item = (&'a str, Self)> {
        by_name(self.as_object())
    }

    fn values(self) -> impl Iterator<Item = Self> {
        self.as_object().into_iter().flat_map(Object::values)
    }

    fn member(self, name: &str) -> Option<Self> {
        self.get(name)
    }
}

/// A map is sorted already, unless some crate in the app turns on serde_json's `preserve_order`.
#[inline]
pub(super) fn by_name(object: Option<&Object>) -> impl Iterator<Item = (&str, &Value)> {
    let members = object.map(|object| object.iter().map(|(name, value)| (name.as_str(), value)));
    let is_sorted = object.is_none_or(|object| object.len() < 2 || object.keys().is_sorted());
    Sorted::new(members.into_iter().flatten(), is_sorted)
}

/// Members as [`Data::by_name`] gives them. Those that are in order already take no allocation.
pub(super) enum Sorted<I: Iterator> {
    AsGiven(I),
    Copied(vec::IntoIter<I::Item>),
}

impl<'a, D, I: Iterator<Item = (&'a str, D)>> Sorted<I> {
    #[inline]
    pub fn new(members: I, is_sorted: bool) -> Self {
        if is_sorted {
            return Self::AsGiven(members);
        }
        let mut all: Vec<_> = members.collect();
        all.reverse();
        all.sort_by_key(|&(name, _)| name);
        all.dedup_by_key(|&mut (name, _)| name);
        Self::Copied(all.into_iter())
    }
}

impl<I: Iterator> Iterator for Sorted<I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        match self {
            Self::AsGiven(members) => members.next(),
            Self::Copied(members) => members.next(),
        }
    }
}
