//! Keeps other programs' text from driving the terminal.

use std::borrow::Cow;
use std::io::{self, Write};

/// Tells the user something, on stderr.
pub fn note(text: &str) {
    let _ = writeln!(io::stderr(), "ambient: {}", inert(text));
}

/// `text` on one line, with each character that a terminal would obey written as an escape.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 16);
    for c in text.chars() {
        if is_active(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown.into()
}

/// Control characters, line separators, and the marks that reorder text.
pub fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_of_unicodes_twelve_bidi_controls_is_escaped_and_letters_are_not() {
        let controls = "\u{61c}\u{200e}\u{200f}\u{202a}\u{202b}\u{202c}\u{202d}\u{202e}\
                        \u{2066}\u{2067}\u{2068}\u{2069}";
        assert_eq!(super::inert(controls), controls.escape_unicode().to_string());
        assert_eq!(super::inert("שלום 👩\u{200d}💻"), "שלום 👩\u{200d}💻");
    }
}
