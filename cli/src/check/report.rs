//! What the check has found, rule by rule.

use std::fmt::Display;

use serde::Serialize;
use serde_json::Value;

use super::rules::{Level, Rule, STATEMENTS, Statement};

/// A large tree can break one rule many thousand times, and a few show the pattern.
const MAX_FINDINGS: usize = 5;

/// One [`Outcome`] for each rule.
pub struct Report {
    pub outcomes: Vec<Outcome>,
}

#[derive(Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub statement: &'static Statement,
    pub status: Status,
    /// Why it was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
    /// How often it was broken. Only the first few are in `findings`.
    pub broken: usize,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Fail,
    Warn,
    Skip,
}

#[derive(Serialize)]
pub struct Finding {
    pub at: String,
    pub expected: String,
    pub got: String,
}

impl Report {
    /// Every rule starts as skipped, so that none passes without having been tried.
    pub fn new() -> Self {
        let untried = |statement| Outcome {
            statement,
            status: Status::Skip,
            reason: Some("an earlier failure left nothing to test"),
            broken: 0,
            findings: Vec::new(),
        };
        Self { outcomes: STATEMENTS.iter().map(untried).collect() }
    }

    /// Records one test of `rule`, and returns `held`.
    pub fn expect(
        &mut self,
        rule: Rule,
        held: bool,
        at: impl Display,
        expected: impl Display,
        got: impl Display,
    ) -> bool {
        if held {
            self.pass(rule);
        } else {
            self.fail(rule, at, expected, got);
        }
        held
    }

    pub fn pass(&mut self, rule: Rule) {
        let outcome = &mut self.outcomes[rule as usize];
        if outcome.status == Status::Skip {
            (outcome.status, outcome.reason) = (Status::Pass, None);
        }
    }

    pub fn fail(
        &mut self,
        rule: Rule,
        at: impl Display,
        expected: impl Display,
        got: impl Display,
    ) {
        let outcome = &mut self.outcomes[rule as usize];
        outcome.reason = None;
        outcome.status = match outcome.statement.level {
            Level::Must => Status::Fail,
            Level::Should => Status::Warn,
        };
        outcome.broken += 1;
        if outcome.findings.len() < MAX_FINDINGS {
            let (at, expected, got) = (at.to_string(), expected.to_string(), got.to_string());
            outcome.findings.push(Finding { at, expected, got });
        }
    }

    /// Gives the reason for those of `rules` that stay untried.
    pub fn skip(&mut self, rules: &[Rule], reason: &'static str) {
        for &rule in rules {
            let outcome = &mut self.outcomes[rule as usize];
            if outcome.status == Status::Skip {
                outcome.reason = Some(reason);
            }
        }
    }

    pub fn count(&self, status: Status) -> usize {
        self.outcomes.iter().filter(|outcome| outcome.status == status).count()
    }

    /// Tests one field of `object`, which must be there.
    pub fn require(&mut self, rule: Rule, at: impl Display, object: &Value, field: &Field) -> bool {
        let &Field(name, expected, test) = field;
        let value = object.get(name);
        let held = value.is_some_and(test);
        self.expect(rule, held, format_args!("`{name}` of {at}"), expected, Shape(value))
    }

    /// Tests one field of `object`, if it is there.
    pub fn allow(&mut self, rule: Rule, at: impl Display, object: &Value, field: &Field) {
        match object.get(field.0) {
            Some(_) => drop(self.require(rule, at, object, field)),
            None => self.pass(rule),
        }
    }
}

/// A field's name, what it must be in words, and the same as a test.
pub struct Field<'a>(pub &'a str, pub &'a str, pub &'a dyn Fn(&Value) -> bool);

/// The kind and size of what a provider sent. It is all that a finding may say of it, since any
/// string or number could be the user's, or the token.
pub struct Shape<'a>(pub Option<&'a Value>);

impl Display for Shape<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (kind, size, unit) = match self.0 {
            None => return f.write_str("nothing"),
            Some(plain @ (Value::Null | Value::Bool(_))) => return write!(f, "`{plain}`"),
            Some(Value::Number(_)) => return f.write_str("a number"),
            Some(Value::String(text)) => ("a string", text.chars().count(), "character"),
            Some(Value::Array(items)) => ("a list", items.len(), "item"),
            Some(Value::Object(fields)) => ("an object", fields.len(), "field"),
        };
        write!(f, "{kind} of {size} {unit}{}", if size == 1 { "" } else { "s" })
    }
}

/// The items of a list, and none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Whether `value` is a list whose every item passes `test`.
pub fn list_of(value: &Value, test: impl Fn(&Value) -> bool) -> bool {
    value.as_array().is_some_and(|items| items.iter().all(test))
}

/// Whether `value` is a string with something in it.
pub fn is_word(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}

/// Whether `value` is one of `words`.
pub fn one_of(value: &Value, words: &[&str]) -> bool {
    value.as_str().is_some_and(|word| words.contains(&word))
}
