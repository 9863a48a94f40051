use serde_json::Number;

/// Takes `2000.0` and `2e3` too, as some languages write every number so.
pub(crate) fn whole_number(number: &Number) -> Option<i128> {
    number.as_i128().or_else(|| number.as_f64().filter(|n| n.fract() == 0.0).map(|n| n as i128))
}
