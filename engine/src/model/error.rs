use std::{fmt, io};

/// Why a provider could not be set up or started. Its text names the cause, and never holds a
/// token or anything from an answer.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A setting can't be used; the text says which, and why.
    Invalid(String),
    /// The operating system refused something.
    Io {
        /// What the engine was doing, such as `create the folder /run/user/1000/x`.
        action: String,
        /// The system's own error. The text of this error includes it.
        cause: io::Error,
    },
}

impl Error {
    /// For `map_err`: says what was being done when an I/O error came.
    pub(crate) fn during(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io { action: action.into(), cause }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(why) => f.write_str(why),
            Self::Io { action, cause } => write!(f, "could not {action}: {cause}"),
        }
    }
}

impl std::error::Error for Error {}
