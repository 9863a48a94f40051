//! What the figures were measured on.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::programs::{output, repository, tool};

/// The peers, and the libraries whose speed shows in the figures.
const LIBRARIES: [&str; 8] = [
    "rmcp",
    "accesskit_consumer",
    "hyper",
    "tokio",
    "serde_json",
    "simd-json",
    "bumpalo",
    "arc-swap",
];

/// A list of the hardware, the versions and the workloads, as Markdown.
pub fn describe(corpus: Option<&Path>) -> Result<String> {
    let cpus = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model);
    let kind = if cpus.contains(" hypervisor") { "virtual cores" } else { "cores" };
    let cores = std::thread::available_parallelism()?;
    let system = output(&mut tool("uname", &["-sm"]))?;
    let rustc = output(&mut tool("rustc", &["--version"]))?;

    let lock = fs::read_to_string(repository().join("Cargo.lock"))?;
    let version = |name: &str| {
        let (_, rest) = lock.split_once(&format!("name = \"{name}\"\nversion = \""))?;
        Some(format!("{name} {}", rest.split_once('"')?.0))
    };
    let versions: Vec<_> = LIBRARIES.into_iter().filter_map(version).collect();
    let workloads = if corpus.is_some() { "from a corpus" } else { "generated" };
    Ok(format!(
        "- {cores} {kind} of {model}, {}, {}\n- {}\n- Pages and traces: {workloads}\n",
        system.trim(),
        rustc.trim(),
        versions.join(", "),
    ))
}
