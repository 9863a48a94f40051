use serde::{Deserialize, Serialize};

/// Who a provider is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct App {
    /// A reverse-DNS id such as `org.example.editor`; on macOS, the bundle id. It is part of the
    /// descriptor's file name, so it holds only ASCII letters, digits, `.`, `-` and `_`.
    pub id: String,
    /// The name that a person knows the app by.
    pub name: String,
    /// The app's own version.
    pub version: String,
}

impl App {
    /// Names an app. The id is checked when its provider starts.
    pub fn new(id: impl Into<String>, name: impl Into<String>, version: impl Into<String>) -> Self {
        Self { id: id.into(), name: name.into(), version: version.into() }
    }
}
