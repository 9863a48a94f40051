//! Targets, and whether they are met.

use serde::{Deserialize, Serialize};

use super::{Table, units};

/// What a measurement must reach.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Goal {
    /// The peer's figure is at least this many times the engine's.
    Better(f64),
    /// The engine's figure is at most this many times the peer's.
    Within(f64),
    /// A count is at most this.
    AtMost(f64),
}

impl Goal {
    fn bound(self) -> f64 {
        let (Self::Better(bound) | Self::Within(bound) | Self::AtMost(bound)) = self;
        bound
    }

    /// Words around one bound or a list of them.
    fn phrase(self, bounds: &[f64]) -> String {
        let list =
            |unit| bounds.iter().map(|b| format!("{b}{unit}")).collect::<Vec<_>>().join(", ");
        match self {
            Self::Better(_) => format!("{} better", list("x")),
            Self::Within(_) => format!("within {}", list("x")),
            Self::AtMost(_) => format!("at most {}", list("")),
        }
    }
}

/// One target in one case.
#[derive(Serialize, Deserialize)]
pub struct Verdict {
    what: String,
    elements: Option<usize>,
    goal: Goal,
    measured: f64,
}

impl Verdict {
    /// Judges the engine's figure beside its peer's. A count has no peer, and ignores that figure.
    pub fn new(what: &str, elements: Option<usize>, goal: Goal, engine: f64, peer: f64) -> Self {
        let measured = match goal {
            Goal::Better(_) => peer / engine,
            Goal::Within(_) => engine / peer,
            Goal::AtMost(_) => engine,
        };
        Self { what: what.into(), elements, goal, measured }
    }

    fn met(&self) -> bool {
        match self.goal {
            Goal::Better(bound) => self.measured >= bound,
            Goal::Within(bound) | Goal::AtMost(bound) => self.measured <= bound,
        }
    }

    fn figure(&self) -> String {
        match self.goal {
            Goal::AtMost(_) => self.measured.to_string(),
            _ => units::times(self.measured),
        }
    }

    fn size(&self) -> String {
        self.elements.map(units::count).unwrap_or_default()
    }
}

const HEAD: [&str; 5] = ["What", "Elements", "Target", "Measured", "Result"];

fn grouped(verdicts: &[Verdict]) -> Vec<Vec<&Verdict>> {
    let mut groups: Vec<Vec<&Verdict>> = Vec::new();
    for verdict in verdicts {
        match groups.iter_mut().find(|group| group[0].what == verdict.what) {
            Some(group) => group.push(verdict),
            None => groups.push(vec![verdict]),
        }
    }
    groups
}

/// A row for each target and size.
pub fn each_verdict(verdicts: &[Verdict]) -> Table {
    let mut table = Table::new(HEAD);
    for v in grouped(verdicts).concat() {
        let result = if v.met() { "met" } else { "MISSED" };
        let target = v.goal.phrase(&[v.goal.bound()]);
        table.row([v.what.clone(), v.size(), target, v.figure(), result.into()]);
    }
    table
}

/// A row for each target, with its misses in bold.
pub fn each_target(verdicts: &[Verdict]) -> Table {
    let mut table = Table::new(HEAD);
    for group in grouped(verdicts) {
        let mut bounds: Vec<_> = group.iter().map(|v| v.goal.bound()).collect();
        bounds.dedup();
        let list = |cell: fn(&Verdict) -> String, between| {
            group.iter().map(|v| cell(v)).collect::<Vec<_>>().join(between)
        };
        let figures =
            list(|v| if v.met() { v.figure() } else { format!("**{}**", v.figure()) }, ", ");
        let result = match group.iter().filter(|v| !v.met()).count() {
            0 => "met".into(),
            missed if missed == group.len() => "**missed**".into(),
            missed => format!("**missed** in {missed} of {}", group.len()),
        };
        let (first, sizes) = (group[0], list(Verdict::size, "; "));
        table.row([first.what.clone(), sizes, first.goal.phrase(&bounds), figures, result]);
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_met_at_its_bound_and_missed_past_it() {
        let met = |goal, engine, peer| Verdict::new("", None, goal, engine, peer).met();
        assert!(met(Goal::Better(2.0), 5.0, 10.0) && !met(Goal::Better(2.0), 5.1, 10.0));
        assert!(met(Goal::Within(1.25), 5.0, 4.0) && !met(Goal::Within(1.25), 5.1, 4.0));
        assert!(met(Goal::AtMost(4.0), 4.0, 0.0) && !met(Goal::AtMost(4.0), 5.0, 0.0));
        assert!(!met(Goal::Better(2.0), f64::NAN, 10.0));
    }
}
