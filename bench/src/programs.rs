//! The other programs that benchmarks run.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The workspace's root.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is inside the workspace")
}

/// A program of this workspace that was built into the same folder as the running one.
pub fn beside(name: &str) -> Result<PathBuf> {
    let path = env::current_exe()?.with_file_name(format!("{name}{}", env::consts::EXE_SUFFIX));
    ensure!(path.exists(), "{} is not built; bench/run builds it", path.display());
    Ok(path)
}

/// The `ambient` command: the one that `AMBIENT_BIN` names, or else the one beside this program.
pub fn ambient() -> Result<Command> {
    env::var_os("AMBIENT_BIN")
        .map_or_else(|| beside("ambient"), |path| Ok(std::path::absolute(path)?))
        .map(Command::new)
}

/// A program that is found on the `PATH`, to be run in the workspace's root.
pub fn tool(name: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
    let mut command = Command::new(name);
    command.args(arguments).current_dir(repository());
    command
}

/// Runs a command, which must succeed, and gives what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let output =
        command.output().with_context(|| format!("starting {:?}", command.get_program()))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed ({}): {complaint}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs the heap profiler in `profiles/`, which is a program of its own because its allocator
/// would slow every timing here.
pub fn heap(arguments: &[&str]) -> Result<String> {
    output(Command::new(beside("ambient-heap")?).args(arguments))
}
