//! What an app takes on: the crates that it builds, and the size of the smallest provider.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use super::Session;
use crate::programs::{beside, output, tool};
use crate::report::{Findings, Goal, Table, Verdict, units};

pub fn run(_: &Session) -> Result<Findings> {
    // The engine counts itself. The peers' crate is the app's own code, and does not.
    let crates = [crates("ambient-engine")?, crates("ambient-peers")? - 1];
    let bytes = [stripped_bytes("smallest_engine")?, stripped_bytes("smallest_rmcp")?];
    let mut table = Table::new(["", "Crates", "Binary"]);
    for (index, name) in ["Engine", "rmcp"].into_iter().enumerate() {
        table.row([name.into(), units::count(crates[index]), units::bytes(bytes[index])]);
    }
    let mut findings = Findings::default();
    let [ours, theirs] = crates.map(|count| count as f64);
    findings.verdicts.extend([
        Verdict::new("Crates, beside rmcp", None, Goal::Within(1.0), ours, theirs),
        Verdict::new("Binary size, beside rmcp", None, Goal::Within(0.5), bytes[0], bytes[1]),
    ]);
    Ok(findings
        .table("The smallest provider on each, stripped; crates include macros' crates:", table))
}

fn crates(package: &str) -> Result<usize> {
    let arguments = ["tree", "--locked", "--edges=normal", "--prefix=none", "--package", package];
    let tree = output(&mut tool("cargo", &arguments))?;
    Ok(tree.lines().map(|line| line.trim_end_matches(" (*)")).collect::<BTreeSet<_>>().len())
}

fn stripped_bytes(example: &str) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let stripped = folder.path().join(example);
    output(tool("strip", &["-o"]).arg(&stripped).arg(beside(&format!("examples/{example}"))?))?;
    let said = output(Command::new(&stripped).env("AMBIENT_CONTEXT_DIR", folder.path().join("p")))?;
    ensure!(said.contains("127.0.0.1"), "{example} did not listen");
    Ok(fs::metadata(stripped)?.len() as f64)
}
