//! Prints what each kind of input costs at two sizes, ten times apart, as a Markdown table.

use ambient_oracle::cost::{Cost, families};

fn main() {
    println!("| Input | Size | Time | At 10 times | Peak memory | At 10 times |");
    println!("|---|--:|--:|--:|--:|--:|");
    for family in families() {
        let size = family.unit * 10;
        let [small, large] = [size, size * 10].map(|size| {
            let runs = (0..5).map(|_| (family.run)(size));
            runs.min_by_key(|cost: &Cost| cost.time).expect("there are five")
        });
        println!(
            "| {} | {size} | {:.2} ms | {:.1}x | {:.2} MB | {:.1}x |",
            family.name,
            small.time.as_secs_f64() * 1e3,
            large.time.div_duration_f64(small.time),
            small.peak as f64 / 1e6,
            large.peak as f64 / small.peak as f64,
        );
    }
}
