//! Seeded random sequences give the naive model's results.
//!
//! `SEEDS=5000..6000 cargo test -p ambient-oracle --test model` runs other seeds.

use std::ops::Range;
use std::{env, panic};

use ambient_oracle::targets;

/// Runs a sequence for each seed. Its first two bytes choose the interface and the trees' size.
fn agree(typed: bool, large: bool, seeds: Range<u64>) {
    let seeds = env::var("SEEDS").map_or(seeds, |range| {
        let (from, to) = range.split_once("..").expect("SEEDS is FROM..TO");
        from.parse().unwrap()..to.parse().unwrap()
    });
    for seed in seeds {
        let mut input = vec![0; 1000];
        fastrand::Rng::with_seed(seed).fill(&mut input);
        input[..2].copy_from_slice(&[typed.into(), if large { 3 } else { 0 }]);
        let fails = |input: &[u8]| panic::catch_unwind(|| targets::sequence(input)).is_err();
        assert!(!fails(&input), "seed {seed} fails, with the sequence above");
    }
}

#[test]
fn rust_api_agrees_with_the_model() {
    agree(true, false, 0..120);
}

#[test]
fn line_protocol_agrees_with_the_model() {
    agree(false, false, 300..420);
}

#[test]
fn rust_api_agrees_with_the_model_on_large_trees() {
    agree(true, true, 600..606);
}

#[test]
fn line_protocol_agrees_with_the_model_on_large_trees() {
    agree(false, true, 620..626);
}
