//! What the oracles need to know about JSON, beyond what serde_json tells.

use serde_json::Value;

pub(crate) type Object = serde_json::Map<String, Value>;

/// The items of a list, or none if the value is something else.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// `null`, `[]` or `{}`, each of which stands for an absent list or object.
pub(crate) fn is_nothing(value: &Value) -> bool {
    value.is_null()
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Object::is_empty)
}

/// The bytes of a JSON text that are outside its strings.
fn punctuation(text: &[u8]) -> impl Iterator<Item = u8> {
    let (mut quoted, mut escaped) = (false, false);
    text.iter().copied().filter(move |&byte| {
        quoted ^= byte == b'"' && !escaped;
        escaped = quoted && byte == b'\\' && !escaped;
        !quoted
    })
}

/// How deeply a JSON text nests.
pub(crate) fn levels(text: &[u8]) -> usize {
    let open = punctuation(text).scan(0_usize, |open, byte| {
        match byte {
            b'[' | b'{' => *open += 1,
            b']' | b'}' => *open = open.saturating_sub(1),
            _ => {}
        }
        Some(*open)
    });
    open.max().unwrap_or(0)
}

/// Whether `text`, which parsed to `value`, gives some object one key twice.
pub(crate) fn repeats_a_key(text: &[u8], value: &Value) -> bool {
    fn members(value: &Value) -> usize {
        match value {
            Value::Object(object) => object.len() + object.values().map(members).sum::<usize>(),
            other => items(other).iter().map(members).sum(),
        }
    }
    punctuation(text).filter(|&byte| byte == b':').count() != members(value)
}

/// Panics with the first place where two values differ, since a whole tree is unreadable.
#[track_caller]
pub(crate) fn assert_same(what: &str, got: &Value, expected: &Value) {
    if got == expected {
        return;
    }
    match (got, expected) {
        (Value::Object(ours), Value::Object(theirs)) if got["id"] == expected["id"] => {
            let what = got["id"].as_str().map_or(what.to_owned(), |id| format!("{what}({id})"));
            for key in ours.keys().chain(theirs.keys()) {
                assert_same(&format!("{what}.{key}"), &got[key], &expected[key]);
            }
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            for index in 0..ours.len().max(theirs.len()) {
                assert_same(&format!("{what}[{index}]"), &got[index], &expected[index]);
            }
        }
        _ => {}
    }
    panic!("{what} is {:.600}, and should be {:.600}", got.to_string(), expected.to_string());
}
