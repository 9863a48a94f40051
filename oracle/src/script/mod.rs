//! Random steps for a provider, in the line protocol's form. They are drawn with the model in
//! view, so that most name an element that is there.

mod elements;
mod steps;

use ambient_engine::Limits;

use crate::dice::Dice;
use crate::model::Settings;

pub(crate) struct Script<'a> {
    pub(crate) dice: Dice<'a>,
    /// Whether the steps must have a form in the Rust API, whose types rule out many mistakes.
    pub(crate) typed: bool,
    /// Whether trees may have hundreds of elements, and texts thousands of bytes.
    large: bool,
    minted: usize,
}

impl<'a> Script<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        let mut dice = Dice::new(bytes);
        Self { typed: dice.one_in(2), large: dice.one_in(4), dice, minted: 0 }
    }

    pub(crate) fn settings(&mut self) -> Settings {
        let limits = small_limits(&mut self.dice, if self.large { 30 } else { 1 });
        Settings { limits, pinned: self.dice.one_in(12), ..Settings::default() }
    }
}

/// The default limits, with some of them made small enough for a short input to pass.
pub(crate) fn small_limits(dice: &mut Dice, scale: usize) -> Limits {
    let mut limits = Limits::default();
    for (bound, least, range) in [
        (&mut limits.elements, 1, 12 * scale),
        (&mut limits.depth, 1, 6),
        (&mut limits.element_bytes, 0, 120 * scale),
        (&mut limits.answer_bytes, 384, 1200 * scale),
        (&mut limits.kept_ids, 0, 4),
    ] {
        if dice.one_in(4) {
            *bound = least + dice.below(range);
        }
    }
    limits
}
