//! Totals, with no regard to who allocated.

use std::hint::black_box;
use std::thread;
use std::time::Duration;

use ambient_bench::client::{Call, Client, answer_text};
use ambient_bench::servers::Start;
use ambient_bench::workload::{Document, Workload};
use ambient_bench::{measure, operations};
use anyhow::Result;
use dhat::{HeapStats, Profiler};

/// A profiler that saves nothing, and so can do with the shortest backtraces.
pub fn counter() -> Profiler {
    Profiler::builder().testing().trim_backtraces(Some(4)).build()
}

/// The mean allocations of one step, in every thread.
pub fn allocations(name: &str, workload: &Workload, runs: usize) -> Result<f64> {
    let mut operation = operations::make(name, workload)?;
    measure::warm(operation.as_mut())?;
    let mut total = 0;
    for _ in 0..runs {
        operation.prepare()?;
        let _counter = counter();
        operation.run()?;
        total += HeapStats::get().total_blocks;
    }
    operation.verify()?;
    Ok(total as f64 / (runs * operation.steps()) as f64)
}

/// A server's whole heap once a host has read and left, and its peak during those reads: the
/// first, and some that each follow an edit. The app's own tree and the client are not counted.
pub fn memory(start: Start, workload: &Workload) -> Result<[usize; 2]> {
    /// dhat can't forget a peak. This much untouched memory makes the next peak the highest yet.
    const BALLAST: usize = 1 << 30;

    let mut document = Document::new(workload);
    let buffer = vec![0; 4 * serde_json::to_vec(&workload.root)?.len() + 8192];
    let counter = counter();
    let server = start(&document)?;
    let endpoint = server.endpoint()?;
    let (request, mut client) =
        (endpoint.encode(Call::Current)?, Client::with_buffer(endpoint, buffer));

    let _ballast = black_box(Vec::<u8>::with_capacity(BALLAST));
    client.send(&request)?;
    for _ in 0..8 {
        server.set_text(&document.retype()?)?;
        client.send(&request)?;
    }
    client.disconnect();
    // For the server to see the connection close, and free its buffers.
    thread::sleep(Duration::from_millis(50));
    let heap = HeapStats::get();
    drop(counter);
    document.verify(&answer_text(client.reply())?)?;
    Ok([heap.curr_bytes - BALLAST, heap.max_bytes - BALLAST])
}
