//! The criterion suites. `AMBIENT_CORPUS` names a folder of real trees to run on, from the
//! workspace's root; without it they run on generated trees.

use std::cell::LazyCell;
use std::env;
use std::time::Duration;

use ambient_bench::measure::{self, Cores};
use ambient_bench::workload::{self, Workload};
use ambient_bench::{operations, programs};
use ambient_engine::sizes::{Shape, Text};
use criterion::{BenchmarkId, Criterion, SamplingMode};

/// Each suite's operations: the engine's, and then its peers'.
const SUITES: [(&str, &[&str]); 6] = [
    ("read", &["read/engine", "read/floor", "read/rmcp"]),
    ("publish", &["publish/engine", "publish/all", "publish/clone-swap"]),
    ("edit", &["edit/keystroke", "edit/random", "edit/accesskit"]),
    ("lookup", &["lookup/engine"]),
    ("encode", &["encode/engine", "encode/new", "encode/serde"]),
    ("parse", &["parse/engine", "parse/serde"]),
];

/// Made when first used, so that a filter skips the setting up as well.
type Lazy = LazyCell<Workload, Box<dyn FnOnce() -> Workload>>;

fn main() -> anyhow::Result<()> {
    Cores::Last.pin()?;
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(800))
        .sample_size(20)
        .nresamples(10_000)
        .configure_from_args();
    let workloads = match env::var_os("AMBIENT_CORPUS") {
        Some(corpus) => {
            let pages = workload::pages(Some(&programs::repository().join(corpus)))?;
            pages
                .into_iter()
                .map(|page| (page.name.clone(), Lazy::new(Box::new(|| page))))
                .collect()
        }
        None => generated(),
    };
    for (name, operations) in SUITES {
        suite(&mut criterion, name, operations, &workloads)?;
    }
    let costly: Vec<_> = workload::costly_shapes()?.into_iter().map(lazily).collect();
    suite(&mut criterion, "costly", &["publish/new", "encode/new"], &costly)?;
    criterion.final_summary();
    Ok(())
}

fn suite(
    criterion: &mut Criterion,
    suite: &str,
    names: &[&str],
    workloads: &[(String, Lazy)],
) -> anyhow::Result<()> {
    let mut group = criterion.benchmark_group(suite);
    group.sampling_mode(SamplingMode::Flat);
    for (case, workload) in workloads {
        for name in names {
            let mut made = None;
            let id = BenchmarkId::new(name.trim_start_matches(&format!("{suite}/")), case);
            group.bench_function(id, |bencher| {
                let make = || operations::make(name, workload).expect("setting up");
                let operation = made.get_or_insert_with(make).as_mut();
                let steps = operation.steps() as u32;
                bencher.iter_custom(|runs| {
                    let times = (0..runs).map(|_| measure::time(operation).expect("running"));
                    times.sum::<Duration>() / steps
                });
            });
            made.map_or(Ok(()), |mut operation| operation.verify())?;
        }
    }
    group.finish();
    Ok(())
}

fn lazily((name, shape): (String, Shape)) -> (String, Lazy) {
    let copy = name.clone();
    (name, Lazy::new(Box::new(move || Workload::shaped(copy, shape).expect("a shape's JSON"))))
}

/// One axis at a time, from a tree of a thousand lines.
fn generated() -> Vec<(String, Lazy)> {
    let base = Shape { elements: 1_000, ..Shape::default() };
    let sizes =
        [100, 1_000, 10_000, 100_000].map(|n| (format!("size-{n}"), Shape { elements: n, ..base }));
    let depths =
        [2, 20, 60].map(|depth| (format!("depth-{depth}"), Shape { depth, fan_out: 1, ..base }));
    let widths =
        [2, 32, 500].map(|n| (format!("fan-out-{n}"), Shape { fan_out: n, depth: 12, ..base }));
    let texts = [Text::Ascii, Text::Cjk, Text::Escapes].into_iter().flat_map(|text| {
        let name = move |bytes| format!("{text:?}-{bytes}").to_lowercase();
        [16, 256, 4_096].map(|bytes| (name(bytes), Shape { text, text_bytes: bytes, ..base }))
    });
    sizes.into_iter().chain(depths).chain(widths).chain(texts).map(lazily).collect()
}
