use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, Stdio};

use ambient_engine::host::{self, Check, Error, Finding, MAX_DESCRIPTOR_BYTES, Verdict};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::mock::{self, TOKEN};

/// A private folder, and a port that this process listens on.
struct Scene {
    folder: TempDir,
    listener: TcpListener,
}

impl Scene {
    fn new() -> Self {
        Self::bound_to("127.0.0.1:0")
    }

    fn bound_to(address: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        set_mode(folder.path(), 0o700);
        Self { folder, listener: TcpListener::bind(address).unwrap() }
    }

    /// A good descriptor, with the fields of `changes` in place of its own.
    fn descriptor(&self, changes: Value) -> Value {
        let mut descriptor = mock::descriptor(self.listener.local_addr().unwrap().port());
        descriptor.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        descriptor
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        set_mode(&path, 0o600);
        path
    }

    /// Writes a descriptor under its right name.
    fn add(&self, changes: Value) -> PathBuf {
        let d = self.descriptor(changes);
        let name = match d.get("for") {
            None => format!("{}.{}.json", d["app"]["id"].as_str().unwrap(), d["pid"]),
            Some(app) => {
                format!("{}.{}.for.{}.json", app["id"].as_str().unwrap(), app["pid"], d["pid"])
            }
        };
        self.write(&name, d.to_string())
    }

    fn choose(&self, app: Option<&str>) -> Result<String, Error> {
        host::choose(self.folder.path(), app).map(|source| source.descriptor().app.id.clone())
    }
}

fn own_name() -> String {
    format!("org.example.editor.{}.json", process::id())
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// The checks that the file fails. It must outlast being judged, and keep its token to itself.
fn failed(path: &Path) -> Vec<Check> {
    let finding = host::inspect(path);
    assert!(path.symlink_metadata().is_ok());
    assert!(!format!("{finding:?}").contains(TOKEN));
    assert_eq!(finding.usable().is_some(), finding.reasons().is_empty());
    finding.failures().map(|(check, _)| check).collect()
}

/// A process that runs until its input is closed.
fn another_program() -> Child {
    Command::new("cat").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

#[test]
fn good_descriptor_passes_every_check_that_applies() {
    let scene = Scene::new();
    let finding = host::inspect(&scene.add(json!({"unknown": [1], "protocol": "0.2.19"})));
    let passed = |check: &Check| *finding.verdict(*check) == Verdict::Passed;
    let others: Vec<_> = Check::ALL.into_iter().filter(|check| !passed(check)).collect();
    assert_eq!(others, [Check::Parent, Check::Identity, Check::Precedence]);
    assert_eq!(finding.usable().unwrap().token.expose(), TOKEN);
}

#[test]
fn descriptor_reads_the_same_however_it_was_saved() {
    let scene = Scene::new();
    let pretty = format!("\u{feff}\n{:#}\n\n", scene.descriptor(json!({}))).replace('\n', "\r\n");
    let utf16: Vec<u8> = pretty.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(failed(&scene.write(&own_name(), pretty)), []);
    assert_eq!(failed(&scene.write(&own_name(), utf16)), []);
}

#[test]
fn file_and_folder_must_be_private() {
    let scene = Scene::new();
    let path = scene.add(json!({}));
    for mode in [0o640, 0o604, 0o620] {
        set_mode(&path, mode);
        assert_eq!(failed(&path), [Check::File]);
        assert!(host::inspect(&path).descriptor().is_some());
    }
    set_mode(&path, 0o400);
    set_mode(scene.folder.path(), 0o755);
    assert_eq!(failed(&path), [Check::Folder]);
}

#[test]
fn only_a_regular_file_is_read() {
    let scene = Scene::new();
    let path = scene.folder.path().join(own_name());
    symlink(scene.write("target", scene.descriptor(json!({})).to_string()), &path).unwrap();
    assert_eq!(host::inspect(&path).reasons(), "it can't be read: it is a symbolic link");

    fs::remove_file(&path).unwrap();
    assert!(Command::new("mkfifo").args(["-m", "600"]).arg(&path).status().unwrap().success());
    assert_eq!(failed(&path), [Check::File]);

    fs::remove_file(&path).unwrap();
    fs::create_dir(&path).unwrap();
    assert_eq!(failed(&path), [Check::File]);
}

#[test]
fn descriptor_may_reach_the_size_limit_but_not_pass_it() {
    let scene = Scene::new();
    let mut bytes = scene.descriptor(json!({})).to_string().into_bytes();
    bytes.resize(MAX_DESCRIPTOR_BYTES, b' ');
    let path = scene.write(&own_name(), bytes);
    assert_eq!(failed(&path), []);
    for length in [MAX_DESCRIPTOR_BYTES as u64 + 1, 1 << 36] {
        fs::File::options().write(true).open(&path).unwrap().set_len(length).unwrap();
        assert_eq!(host::inspect(&path).reasons(), "it is over 65536 bytes long");
    }
}

#[test]
fn bad_contents_are_named_and_never_quoted() {
    let scene = Scene::new();
    let with = |changes| scene.descriptor(changes).to_string();
    for (bytes, reason) in [
        (format!("{{\"token\":\"{TOKEN}"), "it is not JSON (line 1, column 42)"),
        ("[".repeat(10_000), "it is not JSON (line 1, column 128)"),
        (format!("\"{TOKEN}\""), "it lacks the string `protocol`"),
        (with(json!({"app": TOKEN})), "it lacks the string `app.id`"),
        (with(json!({"pid": TOKEN})), "its `pid` is not a process id"),
        (with(json!({"pid": 0})), "its `pid` is not a process id"),
        (with(json!({"pid": 1_u64 << 32})), "its `pid` is not a process id"),
        (with(json!({"for": {"id": "a", "pid": -1}})), "its `for.pid` is not a process id"),
        (with(json!({"token": "a\r\nOrigin: b"})), "its token is empty, or is not printable ASCII"),
    ] {
        assert_eq!(host::inspect(&scene.write(&own_name(), bytes)).reasons(), reason);
    }
}

#[test]
fn name_must_match_contents() {
    let scene = Scene::new();
    let bytes = scene.descriptor(json!({})).to_string();
    for name in [format!("other.{}.json", process::id()), "org.example.editor.1.json".into()] {
        assert_eq!(failed(&scene.write(&name, &bytes)), [Check::Name]);
    }
}

#[test]
fn major_and_minor_must_agree() {
    let scene = Scene::new();
    for version in ["0.3.0", "1.2.4", "0.20.4", "0.1.9", "0.2", "0.2.", "0.2.4.1", ""] {
        assert_eq!(
            failed(&scene.add(json!({"protocol": version}))),
            [Check::Protocol],
            "{version}"
        );
    }
}

#[test]
fn endpoint_must_be_plain_http_on_the_loopback_address() {
    let scene = Scene::new();
    let port = scene.listener.local_addr().unwrap().port().to_string();
    for endpoint in [
        "https://127.0.0.1:PORT/mcp",
        "http://localhost:PORT/mcp",
        "http://127.0.0.2:PORT/mcp",
        "http://[::1]:PORT/mcp",
        "http://127.0.0.1.invalid:PORT/mcp",
        "http://127.0.0.1:PORT@host.invalid/mcp",
        "http://127.0.0.1:+PORT/mcp",
        "http://127.0.0.1:PORT/a b",
        "http://127.0.0.1:PORT/a\r\nOrigin: b",
        "http://127.0.0.1/mcp",
        "http://127.0.0.1:0/mcp",
        "http://127.0.0.1:65536/mcp",
    ] {
        let path = scene.add(json!({"endpoint": endpoint.replace("PORT", &port)}));
        assert_eq!(failed(&path), [Check::Endpoint], "{endpoint}");
    }
}

#[test]
fn pid_that_now_belongs_to_another_program_is_skipped_with_the_reason() {
    let scene = Scene::new();
    let mut other = another_program();
    let path = scene.add(json!({"pid": other.id()}));
    assert_eq!(failed(&path), [Check::Owner]);
    let error = scene.choose(Some("org.example.editor")).unwrap_err().to_string();
    assert!(error.contains(&format!("a process other than its own, {}, listens", other.id())));

    other.wait().unwrap();
    assert_eq!(failed(&path), [Check::Process]);
}

#[test]
#[cfg(target_os = "linux")]
fn process_that_exited_is_dead_before_its_parent_reaps_it() {
    use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
    let scene = Scene::new();
    let mut other = another_program();
    drop(other.stdin.take());
    let unreaped = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    waitid(WaitId::Pid(Pid::from_child(&other)), unreaped).unwrap();
    assert_eq!(failed(&scene.add(json!({"pid": other.id()}))), [Check::Process]);
    other.wait().unwrap();
}

#[test]
fn port_of_a_connection_is_not_a_listener() {
    let scene = Scene::new();
    let stream = std::net::TcpStream::connect(scene.listener.local_addr().unwrap()).unwrap();
    let address = stream.local_addr().unwrap();
    let finding = host::inspect(&scene.add(json!({"endpoint": format!("http://{address}/mcp")})));
    assert_eq!(finding.reasons(), format!("nothing listens on its port, {}", address.port()));
}

#[test]
fn bind_wider_than_loopback_is_refused() {
    let scene = Scene::bound_to("0.0.0.0:0");
    assert_eq!(failed(&scene.add(json!({}))), [Check::Loopback]);
}

#[test]
fn helper_must_be_its_apps_direct_child() {
    let scene = Scene::new();
    let mut other = another_program();
    let helper_of = |pid: u32| scene.add(json!({"for": {"id": "org.example.shell", "pid": pid}}));
    assert_eq!(failed(&helper_of(parent_id())), []);
    assert_eq!(failed(&helper_of(other.id())), [Check::Parent]);
    assert_eq!(failed(&helper_of(process::id())), [Check::Parent]);
    other.wait().unwrap();
}

#[test]
fn apps_own_descriptor_shuts_out_its_helper_even_if_it_is_bad() {
    let scene = Scene::new();
    let helper = scene.add(json!({"for": {"id": "org.example.shell", "pid": parent_id()}}));
    scene.write(&format!("org.example.shell.{}.json", u32::MAX), "another run's");
    assert_eq!(failed(&helper), []);

    scene.write(&format!("org.example.shell.{}.json", parent_id()), "not JSON");
    assert_eq!(failed(&helper), [Check::Precedence]);
    for app in [None, Some("org.example.shell"), Some("Editor"), helper.to_str()] {
        assert!(matches!(scene.choose(app), Err(Error::NotFound(_))));
    }
}

#[test]
fn app_is_named_by_id_name_pid_or_path() {
    let scene = Scene::new();
    let editor = scene.add(json!({}));
    assert_eq!(scene.choose(None).unwrap(), "org.example.editor");
    scene.add(json!({
        "app": {"id": "helper.json", "name": "A/B", "version": "1"},
        "for": {"id": "org.example.shell", "pid": parent_id()},
    }));

    for app in ["org.example.editor", "Editor", "editor", editor.to_str().unwrap(), &own_name()] {
        assert_eq!(scene.choose(Some(app)).unwrap(), "org.example.editor");
    }
    for app in ["helper.json", "A/B", "org.example.shell", &parent_id().to_string()] {
        assert_eq!(scene.choose(Some(app)).unwrap(), "helper.json");
    }
    let missing = scene.choose(Some("./gone.json")).unwrap_err();
    assert_eq!(missing.to_string(), "there is no descriptor at \"./gone.json\"");
    for app in ["org.example", "Edit", ""] {
        assert!(matches!(scene.choose(Some(app)), Err(Error::NotFound(_))));
    }
    for app in [None, Some(process::id().to_string().as_str())] {
        let Err(Error::Ambiguous(text)) = scene.choose(app) else { panic!() };
        assert!(text.contains(&format!("Editor (org.example.editor, pid {})", process::id())));
        assert!(text.contains(&format!("A/B (org.example.shell, pid {})", parent_id())));
    }
}

#[test]
fn stale_and_foreign_files_do_not_hide_the_one_provider() {
    let scene = Scene::new();
    scene.add(json!({}));
    scene.add(json!({"pid": u32::MAX}));
    scene.write("org.example.editor.7.tmp", "half of a");
    let findings = host::scan(scene.folder.path()).unwrap();
    assert_eq!((findings.len(), findings.iter().filter_map(Finding::usable).count()), (2, 1));
    assert_eq!(scene.choose(Some("Editor")).unwrap(), "org.example.editor");
}

#[test]
fn missing_folder_holds_no_provider_and_is_not_created() {
    let scene = Scene::new();
    let missing = scene.folder.path().join("missing");
    assert!(host::scan(&missing).unwrap().is_empty());
    assert!(!missing.exists());
    assert!(matches!(host::scan(&scene.write("file", "")), Err(Error::Folder(..))));
}
