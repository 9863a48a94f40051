use std::fmt;

use serde_json::{Value, json};

use super::{Error, whole_number};

/// Bounds on what a provider serves. They shape the answer, not the app's tree: an element that
/// is cut can still be edited, and comes back when there is room.
///
/// The defaults are ceilings, above what real apps bring.
///
/// ```
/// use ambient_engine::Limits;
///
/// let limits = Limits { elements: 2_000, ..Limits::default() };
/// assert_eq!(Limits::from_json(&limits.to_json().to_string())?, limits);
/// # Ok::<(), ambient_engine::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most elements in an answer, the root included. At least 1.
    pub elements: usize,
    /// The deepest element in an answer; the root is at depth 1. At least 1.
    pub depth: usize,
    /// The most bytes of one element: the unescaped UTF-8 of its subrole, title, url and content
    /// values, plus its attributes and any `_meta` or `annotations` as JSON. At most 256 MiB.
    pub element_bytes: usize,
    /// The most bytes of an answer's JSON text. At least 384, so that a bare root fits.
    pub answer_bytes: usize,
    /// The most ids that stay locatable after they leave the tree.
    pub kept_ids: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            elements: 200_000,
            depth: 60,
            element_bytes: 1 << 20,
            answer_bytes: 64 << 20,
            kept_ids: 4_096,
        }
    }
}

/// The version of the limits file that this engine reads and writes.
const FORMAT: u64 = 1;

impl Limits {
    /// The bounds that this project proposes for the protocol: 8,192 elements, depth 30, 128 KiB an
    /// element, 512 KiB an answer and 4,096 kept ids. They hold a screenful of a page many times
    /// over, though not every whole page, and the most costly tree inside them was measured to
    /// publish in under half a frame. `docs/bounds.md` has the rule and the evidence.
    ///
    /// ```
    /// use ambient_engine::{App, Limits, Provider};
    ///
    /// let app = App::new("org.example.editor", "Editor", "2.3.0");
    /// let provider = Provider::builder(app).limits(Limits::recommended()).build()?;
    /// assert_eq!(provider.limits().depth, 30);
    /// # Ok::<(), ambient_engine::Error>(())
    /// ```
    pub const fn recommended() -> Self {
        Self {
            elements: 8_192,
            depth: 30,
            element_bytes: 128 << 10,
            answer_bytes: 512 << 10,
            kept_ids: 4_096,
        }
    }

    /// Reads a limits file: `{"format":1}` with any of the fields above. A bound that it leaves
    /// out keeps its default.
    ///
    /// # Errors
    ///
    /// The text is not such a file, or a bound is out of range. A misspelt name is an error too,
    /// since ignoring it would serve more than its author meant.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let invalid = |why: String| Error::Invalid(format!("not a limits file: {why}"));
        let file: Value = serde_json::from_str(text).map_err(|e| invalid(e.to_string()))?;
        let Value::Object(mut fields) = file else {
            return Err(invalid("it is not a JSON object".into()));
        };
        let count = |value: &Value| {
            let whole = whole_number(value.as_number()?).filter(|&n| n >= 0)?;
            Some(u64::try_from(whole).unwrap_or(u64::MAX))
        };
        match fields.remove("format").as_ref().and_then(count) {
            Some(FORMAT) => {}
            Some(other) => return Err(invalid(format!("format {other} is not format {FORMAT}"))),
            None => return Err(invalid(format!("it lacks \"format\": {FORMAT}"))),
        }
        let mut limits = Self::default();
        for (name, value) in &fields {
            let bound = match name.as_str() {
                "elements" => &mut limits.elements,
                "depth" => &mut limits.depth,
                "element_bytes" => &mut limits.element_bytes,
                "answer_bytes" => &mut limits.answer_bytes,
                "kept_ids" => &mut limits.kept_ids,
                _ => return Err(invalid(format!("there is no bound named {name:?}"))),
            };
            if !value.is_null() {
                *bound = count(value)
                    .and_then(|n| usize::try_from(n).ok())
                    .ok_or_else(|| invalid(format!("{name} is not a whole number")))?;
            }
        }
        limits.check()?;
        Ok(limits)
    }

    /// These bounds as a limits file.
    pub fn to_json(&self) -> Value {
        json!({
            "format": FORMAT,
            "elements": self.elements,
            "depth": self.depth,
            "element_bytes": self.element_bytes,
            "answer_bytes": self.answer_bytes,
            "kept_ids": self.kept_ids,
        })
    }

    /// Checks that a valid answer can be served inside these bounds.
    ///
    /// # Errors
    ///
    /// Names the bound that is out of range.
    pub fn check(&self) -> Result<(), Error> {
        let why = if self.elements == 0 {
            "elements must be at least 1, for the root"
        } else if self.depth == 0 {
            "depth must be at least 1, for the root"
        } else if self.answer_bytes < 384 {
            "answer_bytes must be at least 384, for a bare root"
        } else if self.element_bytes > 256 << 20 {
            // Offsets into an encoded element are 32 bits, and a byte escapes to as many as 7.
            "element_bytes must be at most 268435456 (256 MiB)"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(format!("the limit {why}")))
    }

    /// How many levels of JSON may nest inside an element at `depth`, which itself sits at level
    /// `2 * depth`. An answer has at most 125: serde_json takes 127, and a tool's result wraps the
    /// answer in two. A depth limit above the default raises that in step.
    pub(crate) fn levels_at(&self, depth: usize) -> usize {
        self.depth.max(60).saturating_sub(depth).saturating_mul(2).saturating_add(5)
    }
}

/// Which bound cut something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::elements`].
    Elements,
    /// [`Limits::depth`].
    Depth,
    /// [`Limits::element_bytes`].
    ElementBytes,
    /// [`Limits::answer_bytes`].
    AnswerBytes,
    /// The 125 levels of JSON that an answer may nest.
    JsonLevels,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Elements => "the number of elements",
            Self::Depth => "the tree's depth",
            Self::ElementBytes => "an element's bytes",
            Self::AnswerBytes => "the answer's bytes",
            Self::JsonLevels => "the nesting of JSON",
        })
    }
}
