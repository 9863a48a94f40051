//! `ambient install nvim`, as a user runs it.

#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::tempdir;

const SITE: &str = ".local/share/nvim/site";
const PACKAGE: &str = ".local/share/nvim/site/pack/ambient/start/ambient";

fn install(home: &Path, variables: &[(&str, &Path)]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_ambient"))
        .args(["install", "nvim"])
        .env_clear()
        .env("HOME", home)
        .envs(variables.iter().copied())
        .output()
        .unwrap()
}

fn says(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn files(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(&path));
        } else {
            found.insert(path.clone(), fs::read_to_string(path).unwrap());
        }
    }
    found
}

#[test]
fn every_source_file_of_the_plugin_is_installed() {
    let home = tempdir().unwrap();
    let package = home.path().join(PACKAGE);
    let said = says(install(home.path(), &[]));
    assert!(said.starts_with(&format!("Installed the Neovim plugin in {}\n", package.display())));

    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("nvim");
    for (path, text) in ["plugin", "lua", "doc"].iter().flat_map(|part| files(&source.join(part))) {
        let installed = fs::read_to_string(package.join(path.strip_prefix(&source).unwrap()));
        assert!(installed.is_ok_and(|installed| installed.contains(&text)), "{path:?}");
    }
}

#[test]
fn a_second_install_changes_nothing() {
    let home = tempdir().unwrap();
    says(install(home.path(), &[]));
    let before = files(home.path());
    assert!(says(install(home.path(), &[])).ends_with("is up to date.\n"));
    assert_eq!(files(home.path()), before);
}

#[test]
fn an_upgrade_replaces_its_own_files_and_leaves_the_users() {
    let home = tempdir().unwrap();
    says(install(home.path(), &[]));
    let lua = home.path().join(PACKAGE).join("lua/ambient");
    fs::write(lua.join("mine.lua"), "return 1\n").unwrap();
    let wanted = files(home.path());

    let older = format!("{}\nreturn {{}}\n", wanted[&lua.join("init.lua")].lines().next().unwrap());
    fs::write(lua.join("init.lua"), &older).unwrap();
    fs::write(lua.join("retired.lua"), &older).unwrap();
    let said = says(install(home.path(), &[]));
    assert!(said.starts_with("Upgraded") && said.contains("written: 1. Removed: 1."), "{said}");
    assert_eq!(files(home.path()), wanted);
}

#[test]
fn a_file_of_someone_elses_stops_the_install_before_any_write() {
    let in_the_way =
        [(SITE, "plugin/ambient.lua"), (PACKAGE, "lua/ambient/tree.lua"), (PACKAGE, "doc/tags")];
    for (folder, name) in in_the_way {
        let home = tempdir().unwrap();
        let theirs = home.path().join(folder).join(name);
        fs::create_dir_all(theirs.parent().unwrap()).unwrap();
        fs::write(&theirs, "theirs\n").unwrap();

        let output = install(home.path(), &[]);
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8(output.stderr).unwrap().contains(theirs.to_str().unwrap()));
        assert_eq!(files(home.path()), BTreeMap::from([(theirs, "theirs\n".to_owned())]));
    }
}

#[test]
fn a_link_is_not_replaced() {
    let home = tempdir().unwrap();
    says(install(home.path(), &[]));
    let link = home.path().join(SITE).join("plugin/ambient.lua");
    fs::rename(&link, home.path().join("dotfile.lua")).unwrap();
    std::os::unix::fs::symlink(home.path().join("dotfile.lua"), &link).unwrap();
    assert_eq!(install(home.path(), &[]).status.code(), Some(1));
    assert!(link.is_symlink());
}

#[test]
fn neovims_variables_choose_the_folder() {
    let home = tempdir().unwrap();
    let data = home.path().join("data");
    says(install(home.path(), &[("XDG_DATA_HOME", &data), ("NVIM_APPNAME", Path::new("astro"))]));
    let installed = files(home.path());
    assert!(installed.contains_key(&data.join("astro/site/plugin/ambient.lua")));
    assert!(installed.keys().all(|path| path.starts_with(data.join("astro/site"))));
}
