//! What each of the three chosen libraries gains over the plain alternative.

use anyhow::Result;

use super::Session;
use crate::report::{Findings, Table, units};
use crate::workload::Workload;

pub fn run(session: &Session) -> Result<Findings> {
    let mut table = Table::new(["Library", "Job", "With it", "Plain", "The plain way", "Gain"]);
    let mut compare = |library: &str, job: &str, plain: &str, on: &Workload, names: [&str; 2]| {
        let [with, without] = session.race(on, names)?;
        let [library, job, plain] = [library, job, plain].map(String::from);
        let gain = units::times(without / with);
        table.row([library, job, units::time(with), units::time(without), plain, gain]);
        anyhow::Ok(())
    };
    let (tiny, pages) = (Workload::page(3)?, [session.page_near(217)?, session.page_near(1_414)?]);

    let value = "serde_json's `Value`";
    compare(
        "simd-json",
        "parse a request",
        value,
        &tiny,
        ["json/simd-request", "json/value-request"],
    )?;
    for page in &pages {
        let job = format!("parse {} elements", units::count(page.elements));
        compare("simd-json", &job, value, page, ["json/simd", "json/value"])?;
        compare("simd-json", &job, "serde_json, typed", page, ["json/simd", "parse/serde"])?;
    }
    for page in [&tiny].into_iter().chain(&pages) {
        let job = format!("join {}", units::bytes(serde_json::to_vec(&page.root)?.len() as f64));
        compare("bumpalo", &job, "a new `Vec`", page, ["join/bumpalo", "join/vec"])?;
    }
    for (job, names) in [
        ("take a snapshot", ["load/arc-swap", "load/mutex"]),
        ("store one", ["store/arc-swap", "store/mutex"]),
        ("store one beside a looping reader", ["contend/arc-swap", "contend/mutex"]),
    ] {
        compare("arc-swap", job, "an `Arc` in a `Mutex`", &tiny, names)?;
    }
    Ok(Findings::default().table("Each library on its own job; a gain under 1x is a loss:", table))
}
