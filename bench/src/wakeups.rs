//! Counts how often the engine's thread runs while no connection is open. Linux only.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};

use crate::client::{Call, Client};
use crate::servers::{Engine, Server};
use crate::watcher::Watch;
use crate::workload::{Document, Workload};

/// The pause between two edits, and between two looks at the counts.
const BEAT: Duration = Duration::from_millis(50);

/// The engine's wake-ups in two spells.
pub struct Wakeups {
    /// While a host read and watched, which shows that the count can move.
    pub with_a_host: u64,
    /// After the host had left, while the app went on editing.
    pub alone: u64,
}

/// Lets a host read, watch and leave, and then edits for `spell`. Nothing else in the process may
/// start a thread meanwhile.
pub fn count(spell: Duration) -> Result<Wakeups> {
    let mut document = Document::new(&Workload::sized(100)?);
    let others = threads()?;
    let engine = Engine::serving(&document)?;
    let own = &threads()? - &others;
    ensure!(!own.is_empty(), "the engine started no thread");

    let at_start = settled(&own)?;
    let mut watch = Watch::open(&engine.endpoint()?)?;
    Client::new(engine.endpoint()?).call(Call::Current)?;
    engine.set_text(&document.retype()?)?;
    ensure!(watch.notice()?, "the watch ended");
    // A change that the watch is still holding back as it closes must leave no timer behind.
    engine.set_text(&document.retype()?)?;
    drop(watch);

    let at_rest = settled(&own)?;
    for _ in 0..spell.div_duration_f64(BEAT) as usize {
        engine.set_text(&document.retype()?)?;
        thread::sleep(BEAT);
    }
    Ok(Wakeups { with_a_host: at_rest - at_start, alone: switches(&own)?.0 - at_rest })
}

fn threads() -> Result<BTreeSet<PathBuf>> {
    let tasks = fs::read_dir("/proc/self/task").context("listing this process's threads")?;
    tasks.map(|task| Ok(task?.path())).collect()
}

/// The count once the threads have gone to sleep, and stayed so for a beat.
fn settled(threads: &BTreeSet<PathBuf>) -> Result<u64> {
    let mut before = switches(threads)?;
    for _ in 0..200 {
        thread::sleep(BEAT);
        match switches(threads)? {
            now @ (count, true) if now == before => return Ok(count),
            now => before = now,
        }
    }
    anyhow::bail!("the engine's thread never came to rest")
}

/// How often the threads have left a core, and whether they are all asleep.
fn switches(threads: &BTreeSet<PathBuf>) -> Result<(u64, bool)> {
    let (mut count, mut asleep) = (0, true);
    for thread in threads {
        let status = fs::read_to_string(thread.join("status"))?;
        for (name, value) in status.lines().filter_map(|line| line.split_once(":\t")) {
            match name {
                "State" => asleep &= value.starts_with('S'),
                "voluntary_ctxt_switches" | "nonvoluntary_ctxt_switches" => {
                    count += value.parse::<u64>()?;
                }
                _ => {}
            }
        }
    }
    Ok((count, asleep))
}
