//! The rule that turns figures and costs into recommended bounds.

use std::collections::BTreeMap;

use ambient_engine::Limits;

use super::figures::Quantity;

/// The rule, as the report states it.
pub const RULE: &str = "Take the highest 99th percentile of any source, counting all files of under \
    100 values as one source. The data asks for twice that, rounded up to a power of two, and for \
    no less than known providers and hosts use. Depth stops at 30 if that holds the percentile, and \
    no bound passes the engine's default. From the least bounds, each is doubled toward what the \
    data asks for, as long as the worst case inside all of them at once meets the budget.";

/// What the protocol's first providers and host already use, rounded up: 150 elements, a selection
/// of 20,000 characters of up to four bytes, and 256 live selections. A short recording may hold
/// no long selection, and must not lead to bounds that cut one.
pub const LEAST: Limits = Limits {
    elements: 256,
    depth: 16,
    element_bytes: 128 << 10,
    answer_bytes: 256 << 10,
    kept_ids: 256,
};

/// Text at depth d is at JSON level 2d + 2, and two more in a tool's result. .NET's parser stops at
/// 64 levels unless it is told otherwise.
pub const PORTABLE_DEPTH: usize = 30;

/// The bounds that the data asks for, whatever they cost. None is above the engine's default.
pub fn asked(highest_p99: &BTreeMap<Quantity, usize>) -> Limits {
    let mut asked = LEAST;
    for (quantity, &p99) in highest_p99 {
        let ceiling = match quantity {
            Quantity::Depth if p99 <= PORTABLE_DEPTH => PORTABLE_DEPTH,
            _ => quantity.of(Limits::default()),
        };
        let bound = (p99.min(ceiling) * 2).next_power_of_two();
        asked = quantity.set(asked, bound.clamp(quantity.of(LEAST), ceiling));
    }
    coherent(asked)
}

/// The largest bounds on the way to `asked` that are `affordable`, or else [`LEAST`].
pub fn recommend(
    asked: Limits,
    mut affordable: impl FnMut(Limits) -> anyhow::Result<bool>,
) -> anyhow::Result<Limits> {
    let doubled = |limits: Limits, quantity: &Quantity| {
        coherent(quantity.set(limits, (quantity.of(limits) * 2).min(quantity.of(asked))))
    };
    let mut limits = LEAST;
    if !affordable(limits)? {
        return Ok(limits);
    }
    // Those that cost least come first, and an answer grows before its elements can.
    let mut growing = vec![
        Quantity::Depth,
        Quantity::KeptIds,
        Quantity::Elements,
        Quantity::AnswerBytes,
        Quantity::ElementBytes,
    ];
    loop {
        let all = growing.iter().fold(limits, doubled);
        if all == limits {
            return Ok(limits);
        }
        // One measurement settles most rounds.
        if affordable(all)? {
            limits = all;
            continue;
        }
        for quantity in growing.clone() {
            let next = doubled(limits, &quantity);
            if next != all && affordable(next)? {
                limits = next;
            } else {
                growing.retain(|other| *other != quantity);
            }
        }
    }
}

/// An element can't be larger than the answer that holds it.
fn coherent(limits: Limits) -> Limits {
    Limits { element_bytes: limits.element_bytes.min(limits.answer_bytes), ..limits }
}

/// The bounds that the report compares for `quantity`, in order, with `chosen` among them.
pub fn candidates(quantity: Quantity, chosen: usize) -> Vec<usize> {
    let mut bounds = match quantity {
        Quantity::Elements => vec![256, 2 << 10, 16 << 10],
        Quantity::Depth => vec![16, PORTABLE_DEPTH, Limits::default().depth],
        Quantity::ElementBytes => vec![4 << 10, 128 << 10, 1 << 20],
        Quantity::AnswerBytes => vec![64 << 10, 256 << 10, 1 << 20],
        Quantity::KeptIds => vec![256, 4 << 10, 16 << 10],
    };
    bounds.push(chosen);
    // The next step up shows why the budget stops where it does.
    bounds.extend(
        [Quantity::Elements, Quantity::AnswerBytes].contains(&quantity).then_some(chosen * 2),
    );
    bounds.sort_unstable();
    bounds.dedup();
    bounds
}

#[cfg(test)]
mod tests {
    use super::*;

    const ASKED: Limits =
        Limits { elements: 1 << 16, depth: 30, answer_bytes: 8 << 20, kept_ids: 1_024, ..LEAST };

    #[test]
    fn the_data_gets_what_it_asks_for_when_the_budget_allows() {
        assert_eq!(recommend(ASKED, |_| Ok(true)).unwrap(), ASKED);
    }

    #[test]
    fn only_the_bounds_that_cost_too_much_are_held_back() {
        let affordable = |limits: Limits| limits.elements * 100 + limits.answer_bytes < 1_500_000;
        let limits = recommend(ASKED, |limits| Ok(affordable(limits))).unwrap();
        assert_eq!(limits, Limits { elements: 4_096, answer_bytes: 1 << 20, ..ASKED });
    }

    #[test]
    fn a_budget_that_nothing_meets_gives_the_least_bounds() {
        assert_eq!(recommend(ASKED, |_| Ok(false)).unwrap(), LEAST);
    }
}
