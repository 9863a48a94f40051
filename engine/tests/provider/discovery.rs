use std::fs;

use ambient_engine::{App, Provider};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn the_descriptor_says_what_the_protocol_asks_and_nothing_else() {
    let (provider, folder) = started(builder());
    let pid = std::process::id();
    let path = folder.path().join(format!("providers/org.example.editor.{pid}.json"));
    let mut written: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let mut take = |name: &str| {
        written.as_object_mut().unwrap().remove(name).unwrap().as_str().unwrap().to_owned()
    };
    assert_eq!(take("instance"), answer(&provider)["instance"]);
    assert_eq!(take("token").len(), 32);
    assert!(take("endpoint").starts_with("http://127.0.0.1:"));
    assert_eq!(take("started").len(), "2026-11-09T21:14:03Z".len());
    let app = json!({ "id": "org.example.editor", "name": "Editor", "version": "2.3.0" });
    assert_eq!(written, json!({ "protocol": "0.2.4", "app": app, "pid": pid }));
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn the_folder_is_made_private_and_one_that_is_not_is_refused() {
    use std::os::unix::fs::PermissionsExt;
    let (provider, _folder) = started(builder());
    let path = provider.descriptor_path().unwrap();
    let (folder, mode) =
        (path.parent().unwrap(), |path| fs::metadata(path).unwrap().permissions().mode() & 0o777);
    assert_eq!((mode(folder), mode(&path)), (0o700, 0o600));
    provider.stop();
    fs::set_permissions(folder, fs::Permissions::from_mode(0o750)).unwrap();
    assert!(provider.start().unwrap_err().to_string().contains("its mode is 750"));
    assert!(provider.descriptor().is_none() && !path.exists());
}

#[test]
fn a_start_removes_only_what_its_own_dead_runs_left() {
    let (provider, _folder) = started(builder());
    let folder = provider.descriptor_path().unwrap().parent().unwrap().to_owned();
    provider.stop();
    let (dead, alive) = (2_000_000_000, ambient_engine::discovery::parent_pid().unwrap());
    let files = [
        (format!("org.example.editor.{dead}.json"), false),
        (format!("org.example.editor.{dead}.tmp"), false),
        (format!("org.example.editor.{alive}.json"), true),
        (format!("org.example.editor.beta.{dead}.json"), true),
        (format!("org.example.editor.{dead}.for.{dead}.json"), true),
        (format!("org.example.other.{dead}.json"), true),
    ];
    files.iter().for_each(|(name, _)| fs::write(folder.join(name), "{}").unwrap());
    provider.start().unwrap();
    files.iter().for_each(|(name, stays)| assert_eq!(folder.join(name).exists(), *stays, "{name}"));
}

#[test]
fn a_second_provider_for_one_app_does_not_take_the_firsts_descriptor() {
    let (first, folder) = started(builder());
    for spelling in ["providers", "providers/../providers"] {
        let second = builder().folder(folder.path().join(spelling)).start();
        assert!(second.unwrap_err().to_string().contains("already has a provider"));
    }
    assert!(first.descriptor_path().unwrap().exists());
}

#[test]
fn an_app_id_that_is_no_safe_file_name_is_refused() {
    for id in ["", "../up", "a/b", ".hidden", "a b", &"x".repeat(201)] {
        let error = Provider::builder(App::new(id, "Name", "1")).build().unwrap_err();
        assert!(error.to_string().contains("not a safe file name"));
    }
}

#[test]
fn a_helper_names_its_parent_and_says_how_it_knows() {
    let (provider, _folder) =
        started(builder().helper_for("org.example.browser", "browser-extension"));
    let (parent, pid) = (ambient_engine::discovery::parent_pid().unwrap(), std::process::id());
    assert!(
        provider
            .descriptor_path()
            .unwrap()
            .ends_with(format!("org.example.browser.{parent}.for.{pid}.json"))
    );
    provider.publish(root([]).attribute("via", "other"));
    assert_eq!(answer(&provider)["root"]["attributes"], json!({ "via": "browser-extension" }));
    assert!(builder().helper_for("org.example.browser", "plugin").pinned(true).build().is_err());
    assert!(builder().helper_for("org.example.browser", "Two words").build().is_err());
}
