//! The checks that need only a descriptor's name and bytes.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;

use http::uri::PathAndQuery;
use serde_json::Value;

use super::{Check, Finding, Verdict};
use crate::discovery::Descriptor;
use crate::protocol;

/// The longest descriptor that is read. A real one has about 300 bytes.
pub const MAX_DESCRIPTOR_BYTES: usize = 64 * 1024;

/// Judges what would be the file at `path` by its name and `bytes` alone, with no I/O:
/// [`Check::Contents`], [`Check::Name`], [`Check::Protocol`] and [`Check::Endpoint`]. The other
/// checks are skipped, so this is no ground for reading a provider.
///
/// ```
/// use ambient_engine::host::judge;
///
/// assert_eq!(judge("a.1.json".as_ref(), b"{}").reasons(), "it lacks the string `protocol`");
/// ```
pub fn judge(path: &Path, bytes: &[u8]) -> Finding {
    let mut finding = Finding::new(path.into());
    let descriptor = match parse(bytes) {
        Ok(descriptor) => descriptor,
        Err(why) => {
            finding.record(Check::Contents, Verdict::Failed(why));
            return finding;
        }
    };
    finding.record(Check::Contents, Verdict::Passed);
    finding.record(Check::Name, check_name(path, &descriptor));
    finding.record(Check::Protocol, check_protocol(&descriptor.protocol));
    let endpoint = Endpoint::parse(&descriptor.endpoint).map(drop);
    let refusal = || "its endpoint is not http://127.0.0.1:PORT/PATH".to_owned();
    finding.record(Check::Endpoint, endpoint.ok_or_else(refusal));
    finding.descriptor = Some(descriptor);
    finding
}

/// serde's own messages quote the value that they reject, which may be the token, so each field
/// is checked here by name.
fn parse(bytes: &[u8]) -> Result<Descriptor, String> {
    if bytes.len() > MAX_DESCRIPTOR_BYTES {
        return Err(format!("it is over {MAX_DESCRIPTOR_BYTES} bytes long"));
    }
    let file: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0)
        .map_err(|e| format!("it is not JSON (line {}, column {})", e.line(), e.column()))?;
    let field = |name: &str| name.split('.').fold(&file, |value, key| &value[key]);
    let of_helper = |name| Some(name).filter(|_| !file["for"].is_null());

    let strings = ["protocol", "app.id", "app.name", "app.version", "instance", "endpoint"];
    let mut strings = strings.into_iter().chain(["token", "started"]).chain(of_helper("for.id"));
    if let Some(name) = strings.find(|name| !field(name).is_string()) {
        return Err(format!("it lacks the string `{name}`"));
    }
    let is_pid = |value: &Value| value.as_u64().is_some_and(|n| (1..=u32::MAX.into()).contains(&n));
    if let Some(name) = ["pid"].into_iter().chain(of_helper("for.pid")).find(|n| !is_pid(field(n)))
    {
        return Err(format!("its `{name}` is not a process id"));
    }
    let descriptor: Descriptor =
        serde_json::from_value(file).map_err(|_| "it is not a descriptor")?;
    let token = descriptor.token.expose();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err("its token is empty, or is not printable ASCII".into());
    }
    Ok(descriptor)
}

fn check_name(path: &Path, descriptor: &Descriptor) -> Result<(), String> {
    let wanted = descriptor.file_name();
    if path.file_name().is_some_and(|name| *name == *wanted) {
        return Ok(());
    }
    Err(format!("its file's name does not match its contents, which give {wanted:?}"))
}

fn check_protocol(version: &str) -> Result<(), String> {
    let ours = series(protocol::VERSION).unwrap_or_default();
    match series(version) {
        Some(theirs) if theirs == ours => Ok(()),
        Some(_) => Err(format!("its protocol is {version:?}, and this host speaks {ours}.x")),
        None => Err("its protocol is not a version of the form MAJOR.MINOR.PATCH".into()),
    }
}

/// The `0.2` of `0.2.4`.
fn series(version: &str) -> Option<&str> {
    let (series, patch) = version.rsplit_once('.')?;
    let (major, minor) = series.split_once('.')?;
    [major, minor, patch].into_iter().all(is_digits).then_some(series)
}

/// Rust's own parsing of numbers also takes a leading `+`.
fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A descriptor's endpoint. It can name no address but 127.0.0.1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    port: u16,
    path: PathAndQuery,
}

impl Endpoint {
    /// Reads `http://127.0.0.1:PORT/PATH`, and refuses every other spelling.
    ///
    /// ```
    /// use ambient_engine::host::Endpoint;
    ///
    /// assert_eq!(Endpoint::parse("http://127.0.0.1:8080/mcp").unwrap().path(), "/mcp");
    /// assert_eq!(Endpoint::parse("http://localhost:8080/mcp"), None);
    /// ```
    pub fn parse(endpoint: &str) -> Option<Self> {
        let rest = endpoint.strip_prefix("http://127.0.0.1:")?;
        let (port, path) = rest.split_at(rest.find('/')?);
        let port = port.parse().ok().filter(|number| *number != 0 && is_digits(port))?;
        Some(Self { port, path: path.parse().ok()? })
    }

    /// Where to connect.
    pub fn address(&self) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, self.port).into()
    }

    /// The request's target, with any query.
    pub fn path(&self) -> &str {
        self.path.as_str()
    }
}

/// What a file's name alone says, which counts even when its contents are bad.
pub(super) struct FileName<'a> {
    /// The id of the app whose context it is.
    pub(super) app_id: &'a str,
    /// That app's process.
    pub(super) app_pid: u32,
    /// The helper's process, if the name is a helper's.
    pub(super) helper: Option<u32>,
}

impl<'a> FileName<'a> {
    pub(super) fn of(path: &'a Path) -> Option<Self> {
        let split = |stem: &'a str| {
            let (rest, pid) = stem.rsplit_once('.')?;
            Some((rest, pid.parse().ok()?))
        };
        let (rest, pid) = split(path.file_name()?.to_str()?.strip_suffix(".json")?)?;
        Some(match rest.strip_suffix(".for").and_then(split) {
            Some((app_id, app_pid)) => Self { app_id, app_pid, helper: Some(pid) },
            None => Self { app_id: rest, app_pid: pid, helper: None },
        })
    }
}
