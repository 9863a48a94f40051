//! The heap is counted for the whole process, so this file has one test.

use ambient_bench::workload::Workload;
use ambient_bench::{measure, operations};

#[global_allocator]
static ALLOCATOR: dhat::Alloc = dhat::Alloc;

/// This is the responder alone, from the request's bytes to the reply's frames. What hyper
/// allocates around it is in PERF.md.
#[test]
fn an_unchanged_read_allocates_at_most_four_times_at_any_size() {
    for elements in [1, 100, 3_000, 60_000] {
        let mut read =
            operations::make("encode/unchanged", &Workload::sized(elements).unwrap()).unwrap();
        measure::warm(read.as_mut()).unwrap();
        for _ in 0..5 {
            read.prepare().unwrap();
            let _profiler = dhat::Profiler::builder().testing().build();
            read.run().unwrap();
            let allocations = dhat::HeapStats::get().total_blocks;
            assert!(allocations <= 4, "{allocations} allocations at {elements} elements");
        }
        read.verify().unwrap();
    }
}
