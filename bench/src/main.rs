//! The command that measures, reports and gates.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, process};

use ambient_bench::gate;
use ambient_bench::measure::{self, Cores, Effort};
use ambient_bench::operations::{self, CATALOGUE};
use ambient_bench::report::{self, units};
use ambient_bench::sections::{self, Section, Session};
use ambient_bench::workload::Workload;
use anyhow::{Context, Result, ensure};
use clap::{Args, Parser, Subcommand};

/// Measures Ambient Engine beside its peers.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    measure: Measure,
}

#[derive(Args)]
struct Measure {
    /// The sections to run, or `targets` for those that have a target. With none, all of them run
    /// and PERF.md is rewritten
    sections: Vec<String>,
    /// A folder with `trees/` and `traces/`, in place of generated workloads
    #[arg(long, value_name = "FOLDER")]
    corpus: Option<PathBuf>,
    /// How many turns each contestant gets
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// Run everything once on small inputs, and save nothing
    #[arg(long, conflicts_with = "rounds")]
    smoke: bool,
    /// Run the sections in this process
    #[arg(long, hide = true)]
    here: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the sections and the operations
    List,
    /// Rewrite PERF.md's tables and plots from the results that the sections saved
    Report,
    /// Time some operations side by side, on one core
    Race {
        /// `lines-N`, `flat-N`, `page-N`, or an answer's file
        workload: String,
        /// Their names
        #[arg(required = true)]
        operations: Vec<String>,
    },
    /// Run one operation over and over on one core, for a profiler
    Repeat {
        /// `lines-N`, `flat-N`, `page-N`, or an answer's file
        workload: String,
        /// Its name
        operation: String,
        /// Stop after this many runs
        #[arg(long, default_value_t = usize::MAX, hide_default_value = true)]
        runs: usize,
        /// Stop after this long
        #[arg(long, default_value_t = 3)]
        seconds: u64,
    },
    /// Compare counts of instructions and allocations with bench/gate.json
    Gate {
        /// Write the counts there instead
        #[arg(long)]
        accept: bool,
    },
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    match cli.command {
        None => measure(&cli.measure),
        Some(Command::List) => {
            println!("Sections:");
            sections::ALL.iter().for_each(|s| println!("  {:24}{}", s.name, s.about));
            println!("\nOperations:");
            CATALOGUE.iter().for_each(|(name, about, _)| println!("  {name:24}{about}"));
            Ok(())
        }
        Some(Command::Report) => rewrite(),
        Some(Command::Race { workload, operations }) => race(&workload, &operations),
        Some(Command::Repeat { workload, operation, runs, seconds }) => {
            repeat(&workload, &operation, runs, Duration::from_secs(seconds))
        }
        Some(Command::Gate { accept }) => gate::run(accept),
    }
}

fn measure(options: &Measure) -> Result<()> {
    let sections = sections::named(&options.sections)?;
    if options.smoke || options.here {
        let session = Session::new(options.corpus.clone(), options.rounds.into(), options.smoke);
        for Section { name, run, .. } in sections {
            let started = Instant::now();
            let findings = run(&session).with_context(|| format!("in the section {name}"))?;
            println!("## {name} ({:.1?})\n\n{}", started.elapsed(), findings.text());
            if !options.smoke {
                report::save(name, &findings, session.corpus())?;
            }
        }
        return Ok(());
    }
    // A process for each, since what one section leaves in the allocator and in arc-swap's list of
    // threads would change the next one's figures.
    let mut verdicts = Vec::new();
    for Section { name, .. } in sections {
        let mut child = process::Command::new(env::current_exe()?);
        child.args([name, "--here", "--rounds", &options.rounds.to_string()]);
        child.args(
            options.corpus.iter().flat_map(|corpus| ["--corpus".as_ref(), corpus.as_os_str()]),
        );
        ensure!(child.status()?.success(), "the section {name} failed");
        verdicts.extend(report::load(name)?.1.verdicts);
    }
    if !verdicts.is_empty() {
        println!("## targets\n\n{}", report::each_verdict(&verdicts));
    }
    if options.sections.is_empty() { rewrite() } else { Ok(()) }
}

fn rewrite() -> Result<()> {
    report::rewrite(sections::ALL.iter().map(|section| section.name))
}

fn race(workload: &str, names: &[String]) -> Result<()> {
    Cores::Last.pin()?;
    let workload = Workload::named(workload)?;
    let made = names.iter().map(|name| operations::make(name, &workload));
    let effort = Effort { rounds: 15, turn: Duration::from_millis(20) };
    for (name, samples) in
        names.iter().zip(measure::race(&mut made.collect::<Result<Vec<_>>>()?, effort)?)
    {
        println!("{name:24}{}", units::time(samples.median()));
    }
    Ok(())
}

fn repeat(workload: &str, name: &str, runs: usize, limit: Duration) -> Result<()> {
    Cores::Last.pin()?;
    let mut operation = operations::make(name, &Workload::named(workload)?)?;
    measure::warm(operation.as_mut())?;
    let (started, mut steps) = (Instant::now(), 0);
    for _ in (0..runs).take_while(|_| started.elapsed() < limit) {
        measure::time(operation.as_mut())?;
        steps += operation.steps();
    }
    operation.verify()?;
    println!("{steps} steps");
    Ok(())
}
