//! Counts an operation's instructions with callgrind.

use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::programs::{output, tool};

/// The ways into the allocator. None of them calls another.
const ALLOCATOR: [&str; 4] =
    ["__rust_alloc", "__rust_alloc_zeroed", "__rust_realloc", "__rust_dealloc"];

/// The instructions of one step, on the thread that runs it.
///
/// The allocator's are left out. Whether glibc takes its fast path depends on the layout of the
/// whole heap, and so on such things as the length of this program's path.
pub fn instructions(operation: &str, workload: &str, runs: usize) -> Result<u64> {
    let folder = tempfile::tempdir()?;
    let profile = folder.path().join("callgrind.out");
    let options = ["--tool=callgrind", "--toggle-collect=*measured_part*", "--compress-strings=no"];
    let mut valgrind = tool("valgrind", &options);
    valgrind.arg(format!("--callgrind-out-file={}", profile.display())).arg(env::current_exe()?);
    valgrind.args(["repeat", workload, operation, "--seconds=600", &format!("--runs={runs}")]);
    let steps: u64 = output(&mut valgrind)?.trim_end().trim_end_matches(" steps").parse()?;
    Ok(outside_allocator(&fs::read_to_string(profile)?)? / steps)
}

fn outside_allocator(profile: &str) -> Result<u64> {
    let (mut total, mut allocator) = (0, 0);
    let mut lines = profile.lines();
    while let Some(line) = lines.next() {
        if let Some(count) = line.strip_prefix("totals: ") {
            total = count.parse()?;
        } else if line.starts_with("cfn=") && ALLOCATOR.iter().any(|name| line.ends_with(name)) {
            // The number of calls follows, and then their place and all that they cost.
            let calls = lines.nth(1).context("callgrind's profile ends in a call")?;
            allocator += calls.split(' ').nth(1).map_or(Ok(0), str::parse::<u64>)?;
        }
    }
    ensure!(total > allocator, "callgrind did not find the measured function");
    Ok(total - allocator)
}

#[cfg(test)]
mod tests {
    use super::outside_allocator;

    #[test]
    fn only_calls_into_the_allocator_are_left_out() {
        let profile = "fn=measured_part\n0 500\n\
             cfn=memcpy\ncalls=2 0\n0 300\n\
             cfn=__rustc::__rust_alloc\ncalls=3 0\n0 120\n\
             cfn=__rustc::__rust_dealloc\ncalls=3 0\n+4 80\n\n\
             fn=__rustc::__rust_alloc\n0 3\ncfn=malloc\ncalls=3 0\n0 117\n\n\
             totals: 1000\n";
        assert_eq!(outside_allocator(profile).unwrap(), 800);
    }

    #[test]
    fn a_profile_that_counted_nothing_is_an_error() {
        assert!(outside_allocator("totals: 0\n").is_err());
    }
}
