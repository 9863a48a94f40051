//! Numbers as people read them.

use indicatif::HumanCount;

use crate::limits::figures::Quantity;

/// Stands for a figure that there is no data for.
pub const NONE: &str = "-";

pub fn count(number: usize) -> String {
    HumanCount(number as u64).to_string()
}

pub fn bytes(bytes: usize) -> String {
    scaled(bytes as f64, &[(1024.0, "B"), (1024.0, "KiB"), (1024.0, "MiB"), (f64::MAX, "GiB")])
}

pub fn time(ms: f64) -> String {
    scaled(ms, &[(1e3, "ms"), (60.0, "s"), (60.0, "min"), (24.0, "h"), (f64::MAX, "days")])
}

pub fn amount(quantity: Quantity, value: usize) -> String {
    match quantity {
        Quantity::ElementBytes | Quantity::AnswerBytes => bytes(value),
        Quantity::Elements | Quantity::Depth | Quantity::KeptIds => count(value),
    }
}

pub fn share(share: Option<f64>) -> String {
    match share {
        None => NONE.into(),
        // A bound that cuts anything must not look as if it cut nothing.
        Some(share) if share > 0.0 && share < 0.001 => "<0.1%".into(),
        Some(share) => format!("{}%", (share * 1e3).round() / 10.0),
    }
}

/// `units` are names, each with how many of it make the next.
fn scaled(mut value: f64, units: &[(f64, &str)]) -> String {
    let mut name = "";
    for (size, unit) in units {
        name = unit;
        if value.round() < *size {
            break;
        }
        value /= size;
    }
    let precision = if value >= 100.0 {
        1.0
    } else if value >= 0.99 {
        10.0
    } else {
        1e3
    };
    format!("{} {name}", (value * precision).round() / precision)
}
