//! The parts of an answer that lie between its elements' own bytes.

use super::escape::piece;
use super::{Encoder, Escaper, Fields, Piece, Room};
use crate::model::{Caption, Settings};

pub(crate) const SELECTED: Piece = Piece::new(r#",\"selected\":true"#);
pub(crate) const FOCUSED: Piece = Piece::new(r#",\"focused\":true"#);
pub(crate) const HOVERED: Piece = Piece::new(r#",\"hovered\":true"#);
pub(crate) const VISIBLE: Piece = Piece::new(r#",\"visible\":true"#);
pub(crate) const HIDDEN: Piece = Piece::new(r#",\"visible\":false"#);
pub(crate) const CHILDREN: Piece = Piece::new(r#",\"children\":["#);
/// The mark on an element that has no other attribute.
pub(crate) const CUT: Piece = Piece::new(r#",\"attributes\":{\"cut\":true}"#);
/// The mark after an element's other attributes.
pub(super) const ALSO_CUT: Piece = Piece::new(r#",\"cut\":true}"#);

/// The length of every instance, which lets a publish know the answer's size without one.
pub(crate) const INSTANCE_LEN: usize = 32;

/// What follows an element's end.
#[derive(Clone, Copy)]
pub(crate) enum Then {
    Sibling,
    ParentsEnd,
    AnswersEnd,
}

/// The end of an element, with the comma or brace that follows it.
pub(crate) fn end(has_children: bool, then: Then) -> &'static [u8] {
    let whole: &[u8] = match then {
        Then::Sibling => b"]},",
        Then::ParentsEnd => b"]}",
        Then::AnswersEnd => b"]}}",
    };
    &whole[usize::from(!has_children)..]
}

/// All of an answer that comes before its root.
pub(crate) fn head(
    protocol: &str,
    instance: &str,
    display: Option<&Caption>,
    sensitive: bool,
) -> Escaper {
    let mut out = Escaper::default();
    out.piece(piece!(r#"{\"protocol\":"#));
    out.string(protocol);
    out.piece(piece!(r#",\"instance\":"#));
    out.string(instance);
    if let Some(display) = display {
        out.piece(piece!(r#",\"display\":{\"title\":"#));
        out.string(&display.title);
        if !display.detail.is_empty() {
            out.piece(piece!(r#",\"detail\":"#));
            out.string(&display.detail);
        }
        out.word("}");
    }
    if sensitive {
        out.piece(piece!(r#",\"sensitive\":true"#));
    }
    out.piece(piece!(r#",\"root\":"#));
    out
}

/// The rest of an answer that says nothing but which app this is.
pub(crate) fn bare_root(out: &mut Escaper, settings: &Settings) {
    let limits = &settings.limits;
    let room =
        Room { bytes: limits.element_bytes, levels: 1, root: Some((&settings.app.name, None)) };
    let mut encoder = Encoder::default();
    encoder.encode(Fields { id: "app", ..Fields::default() }, room);
    let mut root = encoder.finish();
    let most = limits.answer_bytes - out.plain_len() - "}}".len();
    if root.plain_len(false) > most {
        root = root.shortened(1, most);
    }
    root.write(false, &mut out.bytes);
    out.word("}}");
}
