use std::collections::{BTreeMap, HashSet};
use std::fmt;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::Error;
use super::reply::{self, Object};
use crate::discovery::Descriptor;
use crate::protocol::MAX_DISPLAY_CHARS;
use crate::wire::parse::replace_lone_surrogates;

/// A `current` answer: its JSON text, and the few fields outside its tree. The tree is checked to
/// be JSON, but is not built until [`walk`](Self::walk) is called.
#[derive(Clone)]
pub struct Answer {
    json: String,
    protocol: String,
    instance: String,
    display: Option<(String, Option<String>)>,
    sensitive: bool,
}

/// What may be malformed is left as text, since a `Value` can take a hundred times its size.
#[derive(Deserialize)]
struct Fields<'a> {
    protocol: String,
    instance: String,
    #[serde(rename = "root")]
    _root: Object<Root>,
    #[serde(borrow)]
    display: Option<&'a RawValue>,
    sensitive: Option<&'a RawValue>,
}

/// serde skips the other fields with no recursion and no copy.
#[derive(Deserialize)]
struct Root {
    #[serde(rename = "id")]
    _id: IgnoredAny,
}

impl Answer {
    /// Reads an answer's JSON text. A malformed `display` or `sensitive` is read as absent, and
    /// half of a surrogate pair as U+FFFD.
    ///
    /// # Errors
    ///
    /// It is not a JSON object with `protocol`, `instance` and `root`.
    ///
    /// ```
    /// use ambient_engine::host::Answer;
    ///
    /// let json = r#"{"protocol":"0.2.4","instance":"i","root":{"id":"app"},"display":7}"#;
    /// assert_eq!(Answer::parse(json.into())?.display(), None);
    /// # Ok::<(), ambient_engine::host::Error>(())
    /// ```
    pub fn parse(json: String) -> Result<Self, Error> {
        let mut bytes = json.into_bytes();
        replace_lone_surrogates(&mut bytes);
        let json = String::from_utf8(bytes).expect("ASCII was replaced by ASCII");
        let form = "an object with `protocol`, `instance` and `root`";
        let fields: Fields = reply::object(json.as_bytes(), "the answer", form)?;
        Ok(Self {
            protocol: fields.protocol,
            instance: fields.instance,
            display: fields.display.and_then(display_lines),
            sensitive: fields.sensitive.is_some_and(|mark| mark.get() == "true"),
            json,
        })
    }

    /// The answer's JSON text. It is the provider's own, so it may span lines, and its strings
    /// may hold characters that a terminal would obey.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// The protocol version that the answer declares.
    pub fn protocol(&self) -> &str {
        &self.protocol
    }

    /// The run of the provider that it came from.
    pub fn instance(&self) -> &str {
        &self.instance
    }

    /// The title and detail of `display`, each cut to 80 code points.
    pub fn display(&self) -> Option<(&str, Option<&str>)> {
        self.display.as_ref().map(|(title, detail)| (title.as_str(), detail.as_deref()))
    }

    /// Whether the provider asks for the user's consent.
    pub fn is_sensitive(&self) -> bool {
        self.sensitive
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Answer").field("bytes", &self.json.len()).finish_non_exhaustive()
    }
}

fn display_lines(display: &RawValue) -> Option<(String, Option<String>)> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(display.get()).ok()?;
    let line = |name: &str| {
        let text: String = serde_json::from_str(members.get(name)?.get()).ok()?;
        (!text.is_empty()).then(|| text.chars().take(MAX_DISPLAY_CHARS).collect())
    };
    Some((line("title")?, line("detail")))
}

/// The apps whose sensitive answers the user has agreed to pass on. The default holds none. For a
/// helper, it is its app's id that counts.
///
/// ```
/// let consent: ambient_engine::host::Consent = ["org.example.mail"].into_iter().collect();
/// ```
#[derive(Clone, Debug, Default)]
pub struct Consent {
    app_ids: HashSet<String>,
}

impl Consent {
    pub(super) fn admit(&self, answer: Answer, from: &Descriptor) -> Result<Answer, Error> {
        let app_id = from.subject_id();
        if answer.sensitive && !self.app_ids.contains(app_id) {
            return Err(Error::Sensitive(app_id.into()));
        }
        Ok(answer)
    }
}

impl<T: Into<String>> FromIterator<T> for Consent {
    fn from_iter<I: IntoIterator<Item = T>>(app_ids: I) -> Self {
        Self { app_ids: app_ids.into_iter().map(Into::into).collect() }
    }
}
