//! The benchmarks' operations, run under dhat's counting allocator.

mod churn;
mod counts;
mod sites;

use std::path::PathBuf;

use ambient_bench::servers;
use ambient_bench::workload::Workload;
use anyhow::Result;
use clap::{Parser, ValueEnum};

#[global_allocator]
static ALLOCATOR: dhat::Alloc = dhat::Alloc;

/// Profiles Ambient Engine's heap. A workload is `lines-N`, `flat-N`, `page-N` or an answer's file;
/// `ambient-bench list` names the operations.
#[derive(Parser)]
enum Command {
    /// Save dhat's profile of an operation, and print where one step of it allocates
    Profile {
        workload: String,
        operation: String,
        /// How many runs to profile
        #[arg(long, default_value_t = 20)]
        runs: usize,
        /// Where to save it, for dhat's viewer
        #[arg(long, default_value = "dhat-heap.json")]
        output: PathBuf,
    },
    /// Print the heap after each hour of a day's editing, which runs flat out
    Churn {
        #[arg(long, default_value_t = 24)]
        hours: usize,
    },
    /// Print the allocations of one step of an operation
    Count { workload: String, operation: String, runs: usize },
    /// Print a server's heap in bytes: at rest, and at its peak during reads
    Memory { workload: String, server: Server },
}

#[derive(Clone, Copy, ValueEnum)]
enum Server {
    Engine,
    HyperSerde,
    Rmcp,
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Profile { workload, operation, runs, output } => {
            print!("{}", sites::profile(&operation, &Workload::named(&workload)?, runs, &output)?);
        }
        Command::Churn { hours } => print!("{}", churn::run(hours)?),
        Command::Count { workload, operation, runs } => {
            let allocations = counts::allocations(&operation, &Workload::named(&workload)?, runs)?;
            println!("{allocations:.2}");
        }
        Command::Memory { workload, server } => {
            let start = match server {
                Server::Engine => servers::engine,
                Server::HyperSerde => servers::hyper_serde,
                Server::Rmcp => servers::rmcp,
            };
            println!("{:?}", counts::memory(start, &Workload::named(&workload)?)?);
        }
    }
    Ok(())
}
