//! The words that the tables of faults are written in.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::proxy::{Asked, Fault, Said};

pub const EXTENSION: &str = "io.github.ambientcontextprotocol~1context";

/// Sets the field at a JSON pointer, or removes it if `value` is null.
pub fn put(document: &mut Value, pointer: &str, value: &Value) {
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    let name = name.replace("~1", "/");
    match document.pointer_mut(parent) {
        Some(Value::Object(fields)) if value.is_null() => drop(fields.remove(&name)),
        Some(Value::Object(fields)) => drop(fields.insert(name, value.clone())),
        _ => {}
    }
}

pub fn descriptor(pointer: &'static str, value: Value) -> Fault {
    file(move |contents, _| put(contents, pointer, &value))
}

pub fn file(spoil: impl Fn(&mut Value, &mut PathBuf) + Send + Sync + 'static) -> Fault {
    Fault { descriptor: Box::new(spoil), ..Fault::default() }
}

pub fn before(spoil: impl Fn(&mut Asked) + Send + Sync + 'static) -> Fault {
    Fault { before: Box::new(spoil), ..Fault::default() }
}

pub fn after(spoil: impl Fn(&Asked, &mut Said) + Send + Sync + 'static) -> Fault {
    Fault { after: Box::new(spoil), ..Fault::default() }
}

/// Gives `status` to each request that `when` picks by the request and its right reply.
pub fn status(status: u16, when: fn(&Asked, &Said) -> bool) -> Fault {
    after(move |asked, said| {
        if when(asked, said) {
            said.status = status;
        }
    })
}

/// Gives the wrong code in place of `code`, to each request that `when` picks.
pub fn miscode(code: i64, when: fn(&Asked, &Said) -> bool) -> Fault {
    after(move |asked, said| {
        if said.message["error"]["code"] == code && when(asked, said) {
            said.message["error"]["code"] = json!(-32603);
        }
    })
}

/// Refuses each request that `when` picks and that would have succeeded.
pub fn refuse(when: fn(&Asked) -> bool) -> Fault {
    after(move |asked, said| {
        if said.status == 200 && when(asked) {
            said.status = 400;
            said.set("content-type", "application/json");
            let error = json!({"code": -32600, "message": crate::app::PRIVATE});
            said.message = json!({"jsonrpc": "2.0", "id": asked.message["id"], "error": error});
        }
    })
}

/// Changes a field of the successful replies to `method`, which is `legacy:METHOD` for older clients.
pub fn reply(method: &'static str, pointer: &'static str, value: Value) -> Fault {
    after(move |asked, said| {
        let name = method.trim_start_matches("legacy:");
        if asked.is(name) && asked.is_modern() == (name == method) && said.status == 200 {
            put(&mut said.message, pointer, &value);
        }
    })
}

/// Changes the JSON document in a read of an address that starts with `uri`.
pub fn in_document(said: &mut Said, uri: &str, spoil: impl Fn(&mut Value)) {
    if let Some(entry) = said.message.pointer_mut("/result/contents/0")
        && entry["uri"].as_str().unwrap().starts_with(uri)
    {
        let mut document = serde_json::from_str(entry["text"].as_str().unwrap()).unwrap();
        spoil(&mut document);
        entry["text"] = document.to_string().into();
    }
}

pub fn tree(spoil: impl Fn(&mut Value) + Send + Sync + 'static) -> Fault {
    after(move |_, said| in_document(said, "ambient://current", &spoil))
}

pub fn answer(pointer: &'static str, value: Value) -> Fault {
    tree(move |answer| put(answer, pointer, &value))
}

/// Adds an element under the root, after the focused one. `fields` go over an id and a role.
pub fn element(fields: Value) -> Fault {
    tree(move |answer| {
        let mut element = json!({"id": "added", "role": "Group"});
        for (name, value) in fields.as_object().unwrap() {
            put(&mut element, &format!("/{name}"), value);
        }
        answer["root"]["children"].as_array_mut().unwrap().push(element);
    })
}

pub fn block(block: Value) -> Fault {
    element(json!({"content": [block]}))
}

pub fn location(pointer: &'static str, value: Value) -> Fault {
    after(move |_, said| {
        in_document(said, "ambient://location/", |found| put(found, pointer, &value))
    })
}

/// Declares `version` in all four places, and then spoils the answer.
pub fn declare(version: &'static str, spoil: fn(&mut Value)) -> Fault {
    let everywhere = after(move |_, said| {
        for key in ["extensions", "experimental"] {
            let pointer = format!("/result/capabilities/{key}/{EXTENSION}/version");
            put(&mut said.message, &pointer, &json!(version));
        }
        in_document(said, "ambient://current", |answer| {
            answer["protocol"] = json!(version);
            spoil(answer);
        });
    });
    Fault { after: everywhere.after, ..descriptor("/protocol", json!(version)) }
}

/// Follows a watch's acknowledgment with `count` notices at once, each spoiled.
pub fn notices(count: usize, spoil: fn(&mut Value)) -> Fault {
    after(move |asked, said| {
        if said.streams() {
            let meta = json!({"io.modelcontextprotocol/subscriptionId": asked.message["id"]});
            let params = json!({"_meta": meta, "uri": "ambient://current"});
            let mut notice = json!({"jsonrpc": "2.0", "method": "notifications/resources/updated", "params": params});
            spoil(&mut notice);
            said.then = vec![notice; count];
        }
    })
}
