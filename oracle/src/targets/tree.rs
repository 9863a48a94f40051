//! A tree as JSON.

use crate::dice::Dice;
use crate::model::Settings;
use crate::script::small_limits;
use crate::subject::{Subject, without_instance};
use crate::{json, rules};

/// Gives `input` to the line protocol as one value, under the default limits and under small ones.
/// The answer must obey every rule, and publishing that answer must change nothing.
///
/// # Panics
///
/// A rule is broken, or the second publish is repaired or changes the answer.
pub fn tree(input: &[u8]) {
    // The limits come from the same bytes, so that an input is plain JSON.
    let small = small_limits(&mut Dice::new(&input[input.len() / 2..]), 1);
    for settings in [Settings::default(), Settings { limits: small, ..Settings::default() }] {
        let mut subject = Subject::new(settings);
        subject.line(input);
        let first = subject.current();
        let answer = rules::check(&first, settings.limits);

        let problems = subject.line(first.as_bytes());
        // A root that lost all of its title is given the app's name again, and loses that again.
        let is_titled = answer["root"]["title"].is_string();
        assert!(problems.is_empty() || !is_titled, "its own answer has {problems:?}: {first}");
        let second = subject.current();
        let again = rules::check(&second, settings.limits);
        if is_titled {
            json::assert_same("the second answer", &again, &answer);
            assert!(without_instance(&first) == without_instance(&second), "{first}\n{second}");
        }
    }
}
