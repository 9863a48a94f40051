//! Benchmarks of Ambient Engine beside its peers. PERF.md gives the method and the results.
//!
//! A [`workload`] is a tree or a trace. The [`operations`] are what can be done to one, each with a
//! check of its result. The [`sections`] race them and fill the [`report`]; the criterion suites,
//! the [`gate`] and the programs in `profiles/` run the same operations.

mod callgrind;
pub mod client;
pub mod gate;
pub mod measure;
pub mod operations;
pub mod programs;
pub mod report;
pub mod sections;
pub mod servers;
pub mod wakeups;
pub mod watcher;
pub mod workload;
