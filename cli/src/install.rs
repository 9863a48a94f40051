//! `ambient install`: puts an editor's plugin where the editor loads it.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, bail};
use etcetera::BaseStrategy;

use crate::terminal::inert;

/// Install or upgrade an editor's plugin
///
/// The plugin needs no configuration, and runs this binary. A file that this command did not write
/// is never replaced.
#[derive(clap::Args)]
pub struct Args {
    /// The editor
    editor: Editor,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Editor {
    /// Neovim 0.12 or later. $XDG_DATA_HOME and $NVIM_APPNAME are honoured
    Nvim,
}

/// A file that holds this line is ours. Changing it would disown every earlier install.
const MARK: &str = "Written by `ambient install nvim`, which replaces this file.";
const PACKAGE: &str = "pack/ambient/start/ambient";
const HELP: &str = include_str!("../nvim/doc/ambient.txt");

macro_rules! embed {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../nvim/", $path))),)*] };
}

const LUA: &[(&str, &str)] = embed![
    "plugin/ambient.lua",
    "lua/ambient/batch.lua",
    "lua/ambient/contents.lua",
    "lua/ambient/copies.lua",
    "lua/ambient/diagnostics.lua",
    "lua/ambient/document.lua",
    "lua/ambient/events.lua",
    "lua/ambient/health.lua",
    "lua/ambient/helper.lua",
    "lua/ambient/init.lua",
    "lua/ambient/interpreted.lua",
    "lua/ambient/lines.lua",
    "lua/ambient/patterns.lua",
    "lua/ambient/privacy.lua",
    "lua/ambient/region.lua",
    "lua/ambient/selection.lua",
    "lua/ambient/tree.lua",
];

pub fn run(Args { editor: Editor::Nvim }: Args) -> anyhow::Result<ExitCode> {
    let site = site_folder()?;
    let package = site.join(PACKAGE);
    let binary = env::current_exe().context("cannot tell where this program is")?;
    let wanted = files(&site, &binary);

    // Everything is judged before anything is written, so a refusal leaves no half of a plugin.
    let mut changed = Vec::new();
    let mut is_upgrade = false;
    for (path, text) in &wanted {
        match inspect(path)? {
            Found::Nothing => changed.push((path, text)),
            Found::Ours(old) => {
                is_upgrade = true;
                changed.extend((old != text.as_bytes()).then_some((path, text)));
            }
            Found::Foreign => bail!(
                "{} was not written by this command, so nothing was changed. Move it away, and run this again",
                path.display()
            ),
        }
    }
    let mut obsolete = own_files(&package)?;
    obsolete.retain(|path| !wanted.contains_key(path));

    for (path, text) in &changed {
        write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    for path in &obsolete {
        fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }

    let mut out = io::stdout().lock();
    let place = package.to_string_lossy();
    let (place, written, removed) = (inert(&place), changed.len(), obsolete.len());
    if written + removed == 0 {
        writeln!(out, "The Neovim plugin in {place} is up to date.")?;
    } else if is_upgrade {
        writeln!(out, "Upgraded the Neovim plugin in {place}")?;
        writeln!(out, "Files written: {written}. Removed: {removed}. Restart Neovim to use it.")?;
    } else {
        let loader = site.join("plugin").join("ambient.lua");
        writeln!(out, "Installed the Neovim plugin in {place}")?;
        writeln!(out, "and its loader as {}", inert(&loader.to_string_lossy()))?;
        writeln!(
            out,
            "Restart Neovim, then try `:Ambient show`. Agents read it through `ambient mcp nvim`."
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Neovim's `stdpath('data')/site`. It follows XDG on macOS too.
fn site_folder() -> anyhow::Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let data = match variable("XDG_DATA_HOME") {
        Some(folder) => PathBuf::from(folder),
        None => {
            let base = etcetera::choose_base_strategy().context("there is no home folder")?;
            // On Windows the cache folder is %LOCALAPPDATA%.
            if cfg!(windows) { base.cache_dir() } else { base.data_dir() }
        }
    };
    let mut app = variable("NVIM_APPNAME").unwrap_or_else(|| "nvim".into());
    if cfg!(windows) {
        app.push("-data");
    }
    Ok(data.join(app).join("site"))
}

/// Every file of an install, with its text.
fn files(site: &Path, binary: &Path) -> BTreeMap<PathBuf, String> {
    let package = site.join(PACKAGE);
    let lua = |source: &str| format!("-- {MARK}\n{source}");
    // Lua reads Rust's byte escapes alike, whatever the path holds.
    let installer = format!("return '{}'\n", binary.as_os_str().as_encoded_bytes().escape_ascii());
    let mut files = BTreeMap::from([
        (site.join("plugin/ambient.lua"), lua(include_str!("../nvim/loader.lua"))),
        (package.join("lua/ambient/installer.lua"), lua(&installer)),
        (package.join("doc/ambient.txt"), format!("{HELP}{MARK}\n")),
        (package.join("doc/tags"), help_tags()),
    ]);
    files.extend(LUA.iter().map(|(path, source)| (package.join(path), lua(source))));
    files
}

/// What `:helptags` would write, so that `:help ambient` works at once.
fn help_tags() -> String {
    let mut tags: Vec<_> = (HELP.split_whitespace())
        .filter_map(|word| word.strip_prefix('*')?.strip_suffix('*'))
        .filter(|tag| !tag.is_empty() && !tag.contains('*'))
        .map(|tag| format!("{tag}\tambient.txt\t/*{tag}*\n"))
        .collect();
    tags.sort();
    tags.concat()
}

enum Found {
    Nothing,
    Ours(Vec<u8>),
    Foreign,
}

fn inspect(path: &Path) -> anyhow::Result<Found> {
    let context = || format!("cannot read {}", path.display());
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Found::Nothing),
        Err(error) => return Err(error).with_context(context),
        Ok(metadata) if !metadata.is_file() => return Ok(Found::Foreign),
        Ok(_) => {}
    }
    let bytes = fs::read(path).with_context(context)?;
    let text = String::from_utf8_lossy(&bytes);
    // `:helptags` writes the index anew, so that one can't carry the mark.
    let is_our_index = path.ends_with("doc/tags")
        && text.lines().all(|line| line.split('\t').nth(1) == Some("ambient.txt"));
    Ok(if text.contains(MARK) || is_our_index { Found::Ours(bytes) } else { Found::Foreign })
}

/// The files of ours under `folder`. Links are not followed.
fn own_files(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut own = Vec::new();
    let mut pending = Vec::from_iter(folder.is_dir().then(|| folder.to_owned()));
    while let Some(folder) = pending.pop() {
        let context = || format!("cannot list {}", folder.display());
        for entry in fs::read_dir(&folder).with_context(context)? {
            let entry = entry.with_context(context)?;
            let path = entry.path();
            if entry.file_type().with_context(context)?.is_dir() {
                pending.push(path);
            } else if path.extension().is_some_and(|extension| extension == "lua")
                && matches!(inspect(&path)?, Found::Ours(_))
            {
                own.push(path);
            }
        }
    }
    Ok(own)
}

/// Replaces a file in one step, as a Neovim may be starting.
fn write(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}
