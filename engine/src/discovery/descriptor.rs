use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::{App, Error};

/// What a running provider writes to its file in the [`folder`](super::folder).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Descriptor {
    /// The protocol version.
    pub protocol: String,
    /// Who the provider is.
    pub app: App,
    /// The process that listens.
    pub pid: u32,
    /// Random, and new at each start. Every answer repeats it.
    pub instance: String,
    /// Where to send requests: `http://127.0.0.1:PORT/PATH`.
    pub endpoint: String,
    /// What a request must carry as its bearer token.
    pub token: Token,
    /// When the provider started, in RFC 3339.
    pub started: String,
    /// The app that a helper answers for.
    #[serde(rename = "for", default, skip_serializing_if = "Option::is_none")]
    pub principal: Option<Principal>,
}

impl Descriptor {
    /// The name that its file must have.
    pub fn file_name(&self) -> String {
        match &self.principal {
            None => format!("{}.{}.json", self.app.id, self.pid),
            Some(app) => format!("{}.{}.for.{}.json", app.id, app.pid, self.pid),
        }
    }

    /// The id of the app whose context this is: the provider's own, or a helper's app's.
    pub fn subject_id(&self) -> &str {
        self.principal.as_ref().map_or(&self.app.id, |app| &app.id)
    }
}

/// The app that a helper answers for: a descriptor's `for`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Principal {
    /// The app's id.
    pub id: String,
    /// The app's process, which is the helper's direct parent.
    pub pid: u32,
}

/// A bearer token. It has no `Display`, and its `Debug` hides it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Token(String);

impl Token {
    pub(crate) fn random() -> Result<Self, Error> {
        random_hex().map(Self)
    }

    /// The token itself, for an `Authorization` header and nothing else.
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Compares in constant time.
    pub(crate) fn matches(&self, offered: &[u8]) -> bool {
        constant_time_eq::constant_time_eq(self.0.as_bytes(), offered)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(..)")
    }
}

/// 128 bits from the system's secure generator, as 32 hexadecimal digits.
pub(crate) fn random_hex() -> Result<String, Error> {
    let mut bits = [0; 16];
    getrandom::fill(&mut bits).map_err(Into::into).map_err(Error::during("get random bytes"))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bits)))
}

/// Checks that an app's id is safe as the start of a file's name.
///
/// # Errors
///
/// It is not 1 to 200 ASCII letters, digits, `.`, `-` and `_`, starting with a letter or digit.
pub fn check_app_id(id: &str) -> Result<(), Error> {
    let safe = id.len() <= 200
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.bytes().all(|b| b.is_ascii_alphanumeric() || b".-_".contains(&b));
    if safe {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "the app id {id:?} is not a safe file name: use up to 200 letters, digits, '.', '-' and \
         '_', starting with a letter or digit"
    )))
}
