//! Figures as people read them.

/// Three significant digits, or all of the whole part.
pub fn figure(value: f64) -> String {
    match value {
        ..9.995 => format!("{value:.2}"),
        ..99.95 => format!("{value:.1}"),
        _ if value.is_finite() => count(value.round() as usize),
        _ => "-".into(),
    }
}

/// A count, with commas.
pub fn count(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", self::count(count / 1000), count % 1000),
    }
}

/// A time given in seconds.
pub fn time(seconds: f64) -> String {
    scaled(seconds * 1e9, ["ns", "µs", "ms", "s"])
}

/// A size given in bytes, in powers of a thousand.
pub fn bytes(bytes: f64) -> String {
    if bytes < 1000.0 { format!("{bytes:.0} B") } else { scaled(bytes, ["B", "kB", "MB", "GB"]) }
}

/// A ratio.
pub fn times(ratio: f64) -> String {
    figure(ratio) + "x"
}

fn scaled(value: f64, units: [&str; 4]) -> String {
    let power = (0..3).find(|&power| value < 999.5 * 1000_f64.powi(power)).unwrap_or(3);
    format!("{} {}", figure(value / 1000_f64.powi(power)), units[power as usize])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_that_rounds_up_takes_the_next_unit() {
        assert_eq!([999.4e-9, 999.6e-9, 0.012_34].map(time), ["999 ns", "1.00 µs", "12.3 ms"]);
        assert_eq!([9.996, 54_054.0].map(figure), ["10.0", "54,054"]);
    }
}
