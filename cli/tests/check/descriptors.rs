//! Providers whose descriptors are wrong, each with the one rule that it breaks.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};

use ambient_engine::discovery::Descriptor;
use serde_json::{Value, json};

use crate::proxy::Fault;
use crate::spoil::*;

pub fn faults() -> Vec<(&'static str, Fault)> {
    // It never accepts, and the check must not connect to it.
    let wide = TcpListener::bind((Ipv4Addr::UNSPECIFIED, 0)).unwrap();
    let on_wide = file(move |contents, _| {
        let port = wide.local_addr().unwrap().port();
        contents["endpoint"] = json!(format!("http://127.0.0.1:{port}/ambient"));
    });
    let shut_out = file(|contents, path| {
        as_helper(contents, path, parent_id());
        fs::write(path.with_file_name(format!("org.example.browser.{}.json", parent_id())), "")
            .unwrap();
    });
    let with_via = answer("/root/attributes", json!({"via": "plugin"}));
    vec![
        ("private", file(|_, path| open_up(path, 0o640))),
        ("private", file(|_, path| open_up(path.parent().unwrap(), 0o755))),
        ("descriptor", descriptor("/endpoint", Value::Null)),
        ("descriptor", descriptor("/protocol", json!("0.3.0"))),
        ("descriptor", descriptor("/app/id", json!("org.example.other"))),
        ("endpoint", endpoint("http:", "https:")),
        ("endpoint", endpoint("/ambient", "/ambient?v=1")),
        ("endpoint", endpoint("/ambient", "/ambient#top")),
        ("process", owned_by(i32::MAX.cast_unsigned())),
        ("process", file(|contents, path| as_helper(contents, path, std::process::id()))),
        ("owner", owned_by(parent_id())),
        ("loopback", on_wide),
        ("precedence", Fault { after: with_via.after, ..shut_out }),
        ("via", file(|contents, path| as_helper(contents, path, parent_id()))),
        ("started", descriptor("/started", json!("2026-11-09T21:14:03+02:00"))),
        ("started", descriptor("/started", json!("yesterday"))),
        ("responds", descriptor("/token", json!("of-an-earlier-run"))),
    ]
}

fn open_up(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

fn endpoint(from: &'static str, to: &'static str) -> Fault {
    file(move |contents, _| {
        contents["endpoint"] = contents["endpoint"].as_str().unwrap().replace(from, to).into()
    })
}

fn owned_by(pid: u32) -> Fault {
    file(move |contents, path| {
        contents["pid"] = json!(pid);
        rename_to_match(contents, path);
    })
}

fn as_helper(contents: &mut Value, path: &mut PathBuf, app_pid: u32) {
    contents["for"] = json!({"id": "org.example.browser", "pid": app_pid});
    rename_to_match(contents, path);
}

fn rename_to_match(contents: &Value, path: &mut PathBuf) {
    let old = path.clone();
    path.set_file_name(serde_json::from_value::<Descriptor>(contents.clone()).unwrap().file_name());
    fs::rename(old, path).unwrap();
}
