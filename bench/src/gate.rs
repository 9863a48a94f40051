//! The regression gate. It compares counts, which repeat on a busy machine as times do not.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::report::{Table, units};
use crate::{callgrind, programs};

/// What is counted: an operation, its workload and how many runs. Each runs on one thread.
type Case = (&'static str, &'static str, usize);

const CASES: [Case; 12] = [
    ("edit/keystroke", "lines-100", 2),
    ("edit/keystroke", "lines-10000", 2),
    ("edit/random", "lines-10000", 2),
    ("edit/insert", "flat-10000", 5),
    ("edit/move", "flat-10000", 5),
    ("publish/engine", "lines-1000", 20),
    ("publish/new", "lines-1000", 10),
    ("encode/unchanged", "lines-10000", 50),
    ("encode/engine", "lines-10000", 200),
    ("encode/new", "lines-1000", 10),
    ("lookup/engine", "lines-1000", 2),
    ("parse/engine", "lines-1000", 10),
];

/// A count may grow by this share. The engine seeds its hashes at random, so counts vary a little.
/// A case that searched for one id again and again would vary by more, with where that id landed.
const TOLERANCE: f64 = 0.05;

/// A mean near zero may also grow by this much, as one page more in a whole run would double it.
const SLACK: f64 = 0.05;

/// The cost of one step.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Counts {
    instructions: u64,
    allocations: f64,
}

impl Counts {
    fn exceeds(self, accepted: Self) -> bool {
        let over = |now: f64, then: f64| now > then * (1.0 + TOLERANCE) + SLACK;
        over(self.instructions as f64, accepted.instructions as f64)
            || over(self.allocations, accepted.allocations)
    }
}

/// Counts every case, and either compares the counts with `bench/gate.json` or writes them there.
pub fn run(accept: bool) -> Result<()> {
    let path = programs::repository().join("bench/gate.json");
    let name = |(operation, workload, _): Case| format!("{operation} on {workload}");
    if accept {
        let counted = CASES.into_iter().map(|case| Ok((name(case), count(case)?)));
        let counted = counted.collect::<Result<BTreeMap<_, _>>>()?;
        return Ok(fs::write(path, serde_json::to_string_pretty(&counted)? + "\n")?);
    }
    let accepted: BTreeMap<String, Counts> = serde_json::from_slice(&fs::read(path)?)?;
    let mut table = Table::new(["Case", "Instructions", "Accepted", "Allocations", "Accepted", ""]);
    let mut regressions = 0;
    for case in CASES {
        let then = *accepted
            .get(&name(case))
            .with_context(|| format!("gate.json lacks {}", name(case)))?;
        let now = count(case)?;
        regressions += usize::from(now.exceeds(then));
        let verdict = match (now.exceeds(then), then.exceeds(now)) {
            (true, _) => "WORSE",
            (false, true) => "better",
            (false, false) => "same",
        };
        let [instructions, accepted] = [now, then].map(|c| units::count(c.instructions as usize));
        let [allocations, allowed] = [now, then].map(|c| c.allocations.to_string());
        table.row([name(case), instructions, accepted, allocations, allowed, verdict.into()]);
    }
    println!("{table}");
    ensure!(
        regressions == 0,
        "{regressions} of the cases cost more than bench/gate.json allows; if that is meant, run \
         `bench/run gate --accept` and say why in the commit"
    );
    Ok(())
}

fn count((operation, workload, runs): Case) -> Result<Counts> {
    let instructions = callgrind::instructions(operation, workload, runs)?;
    Ok(Counts { instructions, allocations: allocations(operation, workload, runs)? })
}

/// The allocations of one step, in all threads, as dhat counts them.
pub fn allocations(operation: &str, workload: &str, runs: usize) -> Result<f64> {
    let count = programs::heap(&["count", workload, operation, &runs.to_string()])?;
    Ok(count.trim_end().parse()?)
}

#[cfg(test)]
mod tests {
    use super::Counts;

    #[test]
    fn either_count_fails_the_gate_once_it_is_past_the_tolerance() {
        let accepted = Counts { instructions: 1_000, allocations: 2.0 };
        assert!(!Counts { instructions: 1_049, ..accepted }.exceeds(accepted));
        assert!(Counts { instructions: 1_051, ..accepted }.exceeds(accepted));
        assert!(Counts { instructions: 900, allocations: 3.0 }.exceeds(accepted));
    }
}
