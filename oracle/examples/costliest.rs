//! Searches for the most costly tree inside some bounds: `costliest [SECONDS [LIMITS_FILE]]`.
//!
//! It mutates the `shape` target's inputs, as libFuzzer does, but keeps an input for its cost
//! instead of its coverage, and runs without the instrumentation that would distort a timing.

use std::error::Error;
use std::time::{Duration, Instant};
use std::{env, fs};

use ambient_engine::Limits;
use ambient_engine::sizes::Shape;
use ambient_oracle::cost::publish_and_read;
use ambient_oracle::targets::shape_inside;

const MEASURES: [&str; 3] = ["publish, ms", "read, ms", "memory, MB"];

type Input = [u8; 14];

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = env::args().skip(1);
    let seconds = args.next().map_or(Ok(60), |seconds| seconds.parse())?;
    let limits = match args.next() {
        Some(file) => Limits::from_json(&fs::read_to_string(file)?)?,
        None => Limits::recommended(),
    };

    let (started, mut rng) = (Instant::now(), fastrand::Rng::with_seed(1));
    let mut best = [(0.0, Input::default()); MEASURES.len()];
    let mut tried = 0;
    while started.elapsed() < Duration::from_secs(seconds) {
        let mut input = best[rng.usize(..best.len())].1;
        for _ in 0..rng.choice([1, 1, 2, 3, 14]).unwrap_or(1) {
            input[rng.usize(..size_of::<Input>())] = rng.u8(..);
        }
        let shape = shape_inside(&input, &limits);
        // A record must stand up to more runs, or the noisiest run would win.
        if measure(shape, limits, 1).iter().zip(&best).any(|(cost, best)| *cost > best.0) {
            for (cost, best) in measure(shape, limits, 3).into_iter().zip(&mut best) {
                if cost > best.0 {
                    *best = (cost, input);
                }
            }
        }
        tried += 1;
    }

    println!("{tried} shapes tried inside {}", limits.to_json());
    let known = Shape::costliest(&limits).into_iter();
    let known: Vec<_> = known.map(|(name, shape)| (name, measure(shape, limits, 5))).collect();
    for (nth, (name, (_, input))) in MEASURES.iter().zip(best).enumerate() {
        let shape = shape_inside(&input, &limits);
        let (rival, costs) = known.iter().max_by(|a, b| a.1[nth].total_cmp(&b.1[nth])).unwrap();
        let found = measure(shape, limits, 5)[nth];
        println!("{name}: {found:.2}, against {:.2} for {rival}", costs[nth]);
        println!("  {}", serde_json::to_string(&shape)?);
    }
    Ok(())
}

/// The least of each measure over some runs.
fn measure(shape: Shape, limits: Limits, runs: usize) -> [f64; 3] {
    (0..runs).fold([f64::MAX; 3], |least, _| {
        let [publish, read] = publish_and_read(shape, limits);
        let [publish_ms, read_ms] = [publish, read].map(|cost| cost.time.as_secs_f64() * 1e3);
        let memory = (publish.peak + read.peak) as f64 / 1e6;
        [least[0].min(publish_ms), least[1].min(read_ms), least[2].min(memory)]
    })
}
