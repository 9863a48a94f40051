//! Benchmarks, their peers and their workloads.
