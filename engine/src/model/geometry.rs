use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Number;

use super::whole_number;

/// A rectangle in global display points. The origin is the primary display's top left, and `y`
/// grows downward, so `x` and `y` may be negative.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    /// The left edge.
    #[serde(serialize_with = "points")]
    pub x: f64,
    /// The top edge.
    #[serde(serialize_with = "points")]
    pub y: f64,
    /// The width. A caret may have none.
    #[serde(serialize_with = "points")]
    pub w: f64,
    /// The height.
    #[serde(serialize_with = "points")]
    pub h: f64,
}

/// Writes a whole number with no fraction, as the app most likely wrote it.
fn points<S: Serializer>(n: &f64, to: S) -> Result<S::Ok, S::Error> {
    let whole = *n as i32;
    if f64::from(whole) == *n { to.serialize_i32(whole) } else { to.serialize_f64(*n) }
}

impl Rect {
    /// A rectangle from its top left corner and its size.
    pub const fn new(x: f64, y: f64, w: f64, h: f64) -> Self {
        Self { x, y, w, h }
    }

    pub(crate) fn is_valid(&self) -> bool {
        [self.x, self.y, self.w, self.h].iter().all(|n| n.is_finite())
            && self.w >= 0.0
            && self.h >= 0.0
    }
}

/// A side of something on screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Edge {
    /// The left side.
    Left,
    /// The right side.
    Right,
    /// The top.
    Top,
    /// The bottom.
    Bottom,
}

/// Where an element is drawn. An array or a `Vec` of rectangles converts into one.
///
/// ```
/// use ambient_engine::{Placement, Rect};
///
/// let line = Placement::new([Rect::new(0.0, 4000.0, 480.0, 20.0)]).frame("editor").window(7);
/// assert_eq!(line.rects.len(), 1);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Placement {
    /// Its rectangles: on screen, or from the origin of `frame`. With none, it is offscreen.
    pub rects: Vec<Rect>,
    /// The name of the [`Frame`] that it is drawn in. A frame that is not set shows nothing.
    pub frame: Option<String>,
    /// The system's number for its window.
    pub window: Option<i64>,
    /// What a host should not cover when it draws beside the element, in screen points.
    pub avoid: Option<Rect>,
    /// The side on which a host should draw.
    pub edge: Option<Edge>,
}

impl Placement {
    /// A placement at these rectangles.
    pub fn new(rects: impl IntoIterator<Item = Rect>) -> Self {
        Self { rects: rects.into_iter().collect(), ..Self::default() }
    }

    /// Makes the rectangles relative to a frame, so that a scroll is one update.
    #[must_use]
    pub fn frame(self, name: impl Into<String>) -> Self {
        Self { frame: Some(name.into()), ..self }
    }

    /// Names its window.
    #[must_use]
    pub fn window(self, number: i64) -> Self {
        Self { window: Some(number), ..self }
    }

    /// Says what a host should not cover.
    #[must_use]
    pub fn avoid(self, rect: Rect) -> Self {
        Self { avoid: Some(rect), ..self }
    }

    /// Says on which side a host should draw.
    #[must_use]
    pub fn edge(self, edge: Edge) -> Self {
        Self { edge: Some(edge), ..self }
    }

    /// Removes malformed rectangles, and says whether there was one.
    pub(crate) fn repair(&mut self) -> bool {
        let given = self.rects.len();
        self.rects.retain(Rect::is_valid);
        self.avoid.take_if(|rect| !rect.is_valid()).is_some() | (self.rects.len() < given)
    }
}

impl<T: IntoIterator<Item = Rect>> From<T> for Placement {
    fn from(rects: T) -> Self {
        Self::new(rects)
    }
}

/// A window or a scroll area that placements are relative to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Frame {
    /// Where its origin is on screen, across. Scrolling moves the origin.
    pub x: f64,
    /// Where its origin is on screen, down.
    pub y: f64,
    /// The part of the screen in which it shows anything.
    pub clip: Option<Rect>,
}

impl Frame {
    /// A frame whose origin is at this screen point, with no clip.
    pub const fn at(x: f64, y: f64) -> Self {
        Self { x, y, clip: None }
    }

    /// Sets the clip, in screen points.
    #[must_use]
    pub const fn clip(self, clip: Rect) -> Self {
        Self { clip: Some(clip), ..self }
    }

    /// The part of `rect` that shows, in screen points.
    pub(crate) fn project(&self, rect: Rect) -> Option<Rect> {
        let mut shown = Rect { x: rect.x + self.x, y: rect.y + self.y, ..rect };
        if let Some(clip) = self.clip {
            (shown.x, shown.w) = overlap(shown.x, shown.w, clip.x, clip.w)?;
            (shown.y, shown.h) = overlap(shown.y, shown.h, clip.y, clip.h)?;
        }
        shown.is_valid().then_some(shown)
    }
}

/// The start and length of the part of a span that is inside another. A span that only touches
/// the other is outside it, unless it has no length, as a caret at a line's start has none.
fn overlap(start: f64, len: f64, clip_start: f64, clip_len: f64) -> Option<(f64, f64)> {
    let (end, clip_end) = (start + len, clip_start + clip_len);
    if start >= clip_start && end <= clip_end {
        // As given, since subtracting the ends would round the length.
        return Some((start, len));
    }
    let (from, to) = (start.max(clip_start), end.min(clip_end));
    (to > from).then_some((from, to - from))
}

/// The answer to `locate`. It serializes to the protocol's JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Location {
    /// The id that was asked about.
    pub id: String,
    /// Whether it is on screen.
    pub state: Presence,
    /// Where it is drawn: one or more rectangles if it is visible, otherwise none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rects: Vec<Rect>,
    /// The system's number for its window.
    #[serde(default, deserialize_with = "window", skip_serializing_if = "Option::is_none")]
    pub window: Option<i64>,
    /// What a host should not cover.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub avoid: Option<Rect>,
    /// The side on which a host should draw.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edge: Option<Edge>,
}

/// The protocol asks only for a number. One that is no whole number of 64 bits is read as absent.
fn window<'de, D: Deserializer<'de>>(from: D) -> Result<Option<i64>, D::Error> {
    Ok(Option::<Number>::deserialize(from)?
        .as_ref()
        .and_then(whole_number)
        .and_then(|n| n.try_into().ok()))
}

impl Location {
    pub(crate) fn bare(id: &str, state: Presence) -> Self {
        Self { id: id.to_owned(), state, rects: Vec::new(), window: None, avoid: None, edge: None }
    }
}

/// Whether a located element is on screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    /// It is drawn, at least in part.
    Visible,
    /// It exists, but is scrolled away, in a background tab or minimised.
    Offscreen,
    /// It has been deleted, or has expired.
    Gone,
}
