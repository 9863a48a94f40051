//! Checks 1 to 5, which need only a request's head.

use http::header::{ALLOW, AUTHORIZATION, CONTENT_LENGTH, ORIGIN, WWW_AUTHENTICATE};
use http::request::Parts;
use http::{HeaderName, Method, StatusCode};

use super::Endpoint;

/// A request names one resource and never carries a tree.
pub(crate) const MAX_REQUEST_BYTES: usize = 64 * 1024;

/// Why a request is turned away with an empty body.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Refusal {
    Origin,
    Token,
    Path,
    Method,
    TooLarge,
    /// The body broke off, or did not come in time.
    Unfinished,
}

impl Refusal {
    pub fn status(self) -> StatusCode {
        match self {
            Self::Origin => StatusCode::FORBIDDEN,
            Self::Token => StatusCode::UNAUTHORIZED,
            Self::Path => StatusCode::NOT_FOUND,
            Self::Method => StatusCode::METHOD_NOT_ALLOWED,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Unfinished => StatusCode::BAD_REQUEST,
        }
    }

    pub fn header(self) -> Option<(HeaderName, &'static str)> {
        match self {
            Self::Token => Some((WWW_AUTHENTICATE, "Bearer")),
            Self::Method => Some((ALLOW, "POST")),
            _ => None,
        }
    }
}

/// A browser sends `Origin` with whatever a page asks for, and no page is a host.
pub(crate) fn refuse_origin(head: &Parts) -> Result<(), Refusal> {
    if head.headers.contains_key(ORIGIN) { Err(Refusal::Origin) } else { Ok(()) }
}

impl Endpoint {
    /// Says whether a request's body is worth reading.
    pub fn admit(&self, head: &Parts) -> Result<(), Refusal> {
        refuse_origin(head)?;
        let credentials = head.headers.get(AUTHORIZATION).map_or(&[][..], |value| value.as_bytes());
        let has_token =
            credentials.split_at_checked("Bearer ".len()).is_some_and(|(scheme, token)| {
                scheme.eq_ignore_ascii_case(b"Bearer ") && self.token.matches(token.trim_ascii())
            });
        let declared = || head.headers.get(CONTENT_LENGTH)?.to_str().ok()?.parse::<u128>().ok();
        if !has_token {
            Err(Refusal::Token)
        } else if self.path.is_some_and(|path| path != head.uri.path()) {
            Err(Refusal::Path)
        } else if head.method != Method::POST {
            Err(Refusal::Method)
        } else if declared().is_some_and(|len| len > MAX_REQUEST_BYTES as u128) {
            Err(Refusal::TooLarge)
        } else {
            Ok(())
        }
    }
}
