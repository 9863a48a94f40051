//! Who allocates: a dhat profile of an operation, summed by the engine's innermost function.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use ambient_bench::report::{Table, units};
use ambient_bench::workload::Workload;
use ambient_bench::{measure, operations};
use anyhow::Result;
use serde::Deserialize;

/// The sites past these are summed in one row.
const SITES_SHOWN: usize = 6;

/// The part of dhat's file format that is used here.
#[derive(Deserialize)]
struct Profile {
    #[serde(rename = "pps")]
    points: Vec<Point>,
    #[serde(rename = "ftbl")]
    frames: Vec<String>,
}

#[derive(Deserialize)]
struct Point {
    #[serde(rename = "tb")]
    bytes: u64,
    #[serde(rename = "tbk")]
    blocks: u64,
    /// Innermost first.
    #[serde(rename = "fs")]
    frames: Vec<usize>,
}

/// Saves a profile of `runs` runs as `file`, for dhat's viewer, and sums it up for one step.
pub fn profile(name: &str, workload: &Workload, runs: usize, file: &Path) -> Result<Table> {
    let mut operation = operations::make(name, workload)?;
    measure::warm(operation.as_mut())?;
    let profiler = dhat::Profiler::builder().file_name(file).trim_backtraces(Some(64)).build();
    (0..runs).try_for_each(|_| measure::time(operation.as_mut()).map(drop))?;
    drop(profiler);
    operation.verify()?;

    let Profile { points, frames } = serde_json::from_slice(&fs::read(file)?)?;
    let mut sites = HashMap::<_, [u64; 2]>::new();
    for point in points {
        let mut stack = point.frames.iter().map(|&frame| function(&frames[frame]));
        // dhat drops the frames that all stacks share, so the measured part may not be named.
        if stack.clone().any(|function| function.ends_with("::prepare")) {
            continue;
        }
        let site = stack.find(|function| function.contains("ambient_engine::"));
        let [blocks, bytes] = sites.entry(site.unwrap_or("outside the engine")).or_default();
        (*blocks, *bytes) = (*blocks + point.blocks, *bytes + point.bytes);
    }
    let mut sites = Vec::from_iter(sites);
    sites.sort_by_key(|&(site, [_, bytes])| (std::cmp::Reverse(bytes), site));
    let sum = |sites: &[(&str, [u64; 2])]| [0, 1].map(|i| sites.iter().map(|site| site.1[i]).sum());
    let total = sum(&sites);
    if sites.len() > SITES_SHOWN {
        let rest = sum(&sites.split_off(SITES_SHOWN));
        sites.push(("elsewhere", rest));
    }

    let steps = (runs * operation.steps()) as f64;
    let mut table = Table::new(["Function", "Allocations", "Bytes"]);
    for (site, [blocks, bytes]) in sites.into_iter().chain([("in all", total)]) {
        let site = site.replace("ambient_engine::", "");
        table.row([site, units::figure(blocks as f64 / steps), units::bytes(bytes as f64 / steps)]);
    }
    Ok(table)
}

/// The name in a frame such as `0x55d4: path::to::function (file.rs:1:2)`.
fn function(frame: &str) -> &str {
    let name = frame.split_once(": ").map_or(frame, |(_, name)| name);
    name.rsplit_once(" (").map_or(name, |(name, _)| name)
}
