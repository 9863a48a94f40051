use std::path::{Path, PathBuf};

use super::record::FileName;
use crate::discovery::Descriptor;

/// One descriptor's file, with the verdict of each [`Check`] on it.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(super) path: PathBuf,
    pub(super) descriptor: Option<Descriptor>,
    verdicts: [Verdict; Check::ALL.len()],
}

impl Finding {
    pub(super) fn new(path: PathBuf) -> Self {
        let verdicts = Check::ALL.map(|_| Verdict::Skipped("it depends on a check that failed"));
        Self { path, descriptor: None, verdicts }
    }

    pub(super) fn record(&mut self, check: Check, verdict: impl Into<Verdict>) {
        self.verdicts[check as usize] = verdict.into();
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the file holds, if it passed [`Check::Contents`], whatever else it failed.
    pub fn descriptor(&self) -> Option<&Descriptor> {
        self.descriptor.as_ref()
    }

    /// Whether `app` is the provider's id, its name in any case, or its pid. A helper also answers
    /// to its app's id and pid.
    pub fn answers_to(&self, app: &str) -> bool {
        let is_pid = |pid: u32| app.parse() == Ok(pid);
        let by_file_name = FileName::of(&self.path).is_some_and(|name| {
            name.app_id == app || is_pid(name.app_pid) || name.helper.is_some_and(is_pid)
        });
        by_file_name
            || self.descriptor().is_some_and(|descriptor| {
                descriptor.app.id == app
                    || descriptor.app.name.to_lowercase() == app.to_lowercase()
                    || is_pid(descriptor.pid)
            })
    }

    /// How one check came out.
    pub fn verdict(&self, check: Check) -> &Verdict {
        &self.verdicts[check as usize]
    }

    /// Each check that failed, with the reason, in the order of [`Check::ALL`]. A host ignores a
    /// descriptor that has any.
    pub fn failures(&self) -> impl Iterator<Item = (Check, &str)> {
        Check::ALL.into_iter().filter_map(|check| match self.verdict(check) {
            Verdict::Failed(why) => Some((check, why.as_str())),
            _ => None,
        })
    }

    /// The descriptor, if it failed no check.
    pub fn usable(&self) -> Option<&Descriptor> {
        self.descriptor().filter(|_| self.failures().next().is_none())
    }

    /// Every reason why a host ignores the descriptor, on one line. Empty if it is usable.
    pub fn reasons(&self) -> String {
        self.failures().map(|(_, why)| why).collect::<Vec<_>>().join("; ")
    }
}

/// A condition that a descriptor must meet before a host uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// The folder belongs to the user, and is closed to everyone else.
    Folder,
    /// The file is a regular file, not a link, and is private in the same way.
    File,
    /// It is a JSON object of at most [`MAX_DESCRIPTOR_BYTES`](super::MAX_DESCRIPTOR_BYTES), with
    /// every field of a descriptor.
    Contents,
    /// The file's name is the one that its contents give.
    Name,
    /// The protocol's major and minor versions are this host's.
    Protocol,
    /// The endpoint is `http://127.0.0.1:PORT/PATH`.
    Endpoint,
    /// The process is running.
    Process,
    /// The socket that takes connections to the endpoint is that process's.
    Owner,
    /// The process listens on that port at no address but loopback.
    Loopback,
    /// A helper's `for.pid` is its direct parent.
    Parent,
    /// On macOS, the app's id is the id of the bundle that its process runs from.
    Identity,
    /// A helper's app has no descriptor of its own, even a bad one.
    Precedence,
}

impl Check {
    /// Every check, in the order in which they run.
    pub const ALL: [Check; 12] = [
        Self::Folder,
        Self::File,
        Self::Contents,
        Self::Name,
        Self::Protocol,
        Self::Endpoint,
        Self::Process,
        Self::Owner,
        Self::Loopback,
        Self::Parent,
        Self::Identity,
        Self::Precedence,
    ];

    /// The check's name, as one lowercase word.
    pub fn name(self) -> &'static str {
        match self {
            Self::Folder => "folder",
            Self::File => "file",
            Self::Contents => "contents",
            Self::Name => "name",
            Self::Protocol => "protocol",
            Self::Endpoint => "endpoint",
            Self::Process => "process",
            Self::Owner => "owner",
            Self::Loopback => "loopback",
            Self::Parent => "parent",
            Self::Identity => "identity",
            Self::Precedence => "precedence",
        }
    }
}

/// How a [`Check`] came out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The condition holds.
    Passed,
    /// It does not hold, or the system would not say. The text says what was found.
    Failed(String),
    /// It does not apply, or needs what an earlier check refused. The text says which.
    Skipped(&'static str),
}

impl From<Result<(), String>> for Verdict {
    fn from(outcome: Result<(), String>) -> Self {
        outcome.map_or_else(Self::Failed, |()| Self::Passed)
    }
}
