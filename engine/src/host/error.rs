use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, io};

/// Why a provider could not be found or read. Its text names the cause, and never holds a token
/// or anything from an answer. It may quote a descriptor's file name, ids and app name.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The folder of descriptors exists, but can't be listed.
    Folder(PathBuf, io::Error),
    /// No usable provider matches. The text says why each descriptor that matched was ignored.
    NotFound(String),
    /// Several apps match. The text lists them.
    Ambiguous(String),
    /// The connection could not be made, or broke.
    Connection(String),
    /// The provider sent no whole reply in this time.
    TimedOut(Duration),
    /// The reply is longer than this many bytes.
    TooLarge(usize),
    /// The reply has this HTTP status, and no JSON-RPC error. A redirect is not followed.
    Status(u16),
    /// The reply is a JSON-RPC error with this code.
    Refused(i64),
    /// The reply does not have the protocol's form. The text says how.
    Malformed(String),
    /// The answer's field of this name differs from the descriptor's.
    Mismatch(&'static str),
    /// The answer is marked sensitive, and there is no [`Consent`](super::Consent) for this app id.
    Sensitive(String),
    /// The text is not of the form that an element's id has.
    InvalidId,
    /// The provider never issued the id, or can't place it.
    UnknownId,
    /// The provider does not offer a watch.
    NoWatch,
}

impl Error {
    /// Keeps the causes, as hyper's own text seldom names one.
    pub(super) fn connection(error: impl std::error::Error) -> Self {
        let causes = std::iter::successors(error.source(), |cause| cause.source());
        Self::Connection(causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}")))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path, cause) => write!(f, "could not list the folder {path:?}: {cause}"),
            Self::NotFound(text) | Self::Ambiguous(text) => f.write_str(text),
            Self::Connection(cause) => write!(f, "the connection to the provider failed: {cause}"),
            Self::TimedOut(limit) => write!(f, "the provider did not answer within {limit:?}"),
            Self::TooLarge(limit) => write!(f, "the provider's reply is over {limit} bytes long"),
            Self::Status(401) => {
                f.write_str("the provider refused its descriptor's token (HTTP 401)")
            }
            Self::Status(status @ 300..=399) => {
                write!(
                    f,
                    "the provider sent a redirect (HTTP {status}), which a host never follows"
                )
            }
            Self::Status(status) => write!(f, "the provider answered with HTTP {status}"),
            Self::Refused(code) => write!(f, "the provider answered with JSON-RPC error {code}"),
            Self::Malformed(how) => write!(f, "the provider's reply is malformed: {how}"),
            Self::Mismatch(field) => {
                write!(f, "dropped an answer whose {field} differs from the descriptor's")
            }
            Self::Sensitive(app) => write!(f, "left out an answer that {app} marked sensitive"),
            Self::InvalidId => {
                f.write_str("an element's id is 1 to 128 letters, digits, '_' and '-'")
            }
            Self::UnknownId => f.write_str("the provider never issued that id, or can't place it"),
            Self::NoWatch => f.write_str("the provider does not offer a watch"),
        }
    }
}

impl std::error::Error for Error {}
