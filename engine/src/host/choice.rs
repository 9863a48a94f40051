//! From the descriptors that a user's word names, to the one provider to read.

use std::fmt::{self, Write};
use std::path::Path;

use tokio::task::JoinSet;

use super::{Answer, Client, Consent, Error, Finding, find};
use crate::discovery::Descriptor;

/// The most helpers of one app that are read, as each may send a whole reply at once. A browser
/// runs one for each open profile.
const MAX_HELPERS: usize = 16;

/// One running app as a host sees it: its own provider, or the helpers that answer for it. Each
/// passed every check when it was found.
#[derive(Clone, Debug)]
pub struct Source {
    /// Never empty.
    providers: Vec<Descriptor>,
}

impl Source {
    /// The descriptor of the app's own provider, or of its first helper.
    pub fn descriptor(&self) -> &Descriptor {
        &self.providers[0]
    }

    /// The app's own process, even if a helper answers for it.
    pub fn pid(&self) -> u32 {
        let descriptor = self.descriptor();
        descriptor.principal.as_ref().map_or(descriptor.pid, |app| app.pid)
    }

    /// A client of the provider to ask. Only a choice among several helpers reads anything: the
    /// one whose answer has a focus path wins, or else the first to answer.
    ///
    /// # Errors
    ///
    /// None of several helpers answered.
    pub async fn client(&self) -> Result<Client, Error> {
        match self.providers.as_slice() {
            [only] => Client::new(only.clone()),
            _ => Ok(self.contest().await?.0),
        }
    }

    /// Reads the app's answer once, from the provider that [`client`](Self::client) would pick.
    ///
    /// # Errors
    ///
    /// As [`Client::current`].
    pub async fn current(&self, consent: &Consent) -> Result<Answer, Error> {
        let (client, answer) = self.contest().await?;
        consent.admit(answer, client.descriptor())
    }

    /// Reads them all at once, so that they share one time limit.
    async fn contest(&self) -> Result<(Client, Answer), Error> {
        let mut reads = JoinSet::new();
        for descriptor in self.providers.iter().take(MAX_HELPERS) {
            let mut client = Client::new(descriptor.clone())?;
            reads.spawn(async move { client.read_current().await.map(|answer| (client, answer)) });
        }
        let mut best = Err(Error::Connection("the runtime is shutting down".into()));
        while let Some(read) = reads.join_next().await {
            match read.unwrap_or_else(|cause| Err(Error::connection(cause))) {
                Ok(read) if self.providers.len() == 1 || read.1.has_focus() => return Ok(read),
                read if best.is_err() => best = read,
                _ => {}
            }
        }
        best
    }
}

/// The app's name, id and pid.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let descriptor = self.descriptor();
        let (name, id) =
            (descriptor.app.name.escape_debug(), descriptor.subject_id().escape_debug());
        write!(f, "{name} ({id}, pid {})", self.pid())
    }
}

/// The apps behind the usable descriptors among `findings`, each once.
pub fn sources(findings: &[Finding]) -> Vec<Source> {
    let mut sources: Vec<Source> = Vec::new();
    for descriptor in findings.iter().filter_map(Finding::usable) {
        let same_app = |source: &&mut Source| {
            let known = source.descriptor();
            known.principal == descriptor.principal
                && (known.principal.is_some() || known.file_name() == descriptor.file_name())
        };
        match sources.iter_mut().find(same_app) {
            None => sources.push(Source { providers: vec![descriptor.clone()] }),
            Some(source) if source.providers.iter().any(|known| known.pid == descriptor.pid) => {}
            Some(source) => source.providers.push(descriptor.clone()),
        }
    }
    sources
}

/// The one running app that `app` names (see [`find`]), or the only one there is.
///
/// # Errors
///
/// There is none, and the text says why each descriptor that matched was ignored; or there are
/// several, and it lists them; or the folder can't be listed.
pub fn choose(folder: &Path, app: Option<&str>) -> Result<Source, Error> {
    let findings = find(folder, app)?;
    let mut sources = sources(&findings);
    let named = app.map(|app| format!(" for {app:?}")).unwrap_or_default();
    match sources.len() {
        1 => Ok(sources.remove(0)),
        0 if findings.is_empty() => Err(Error::NotFound(match app {
            Some(path) if path.ends_with(".json") => format!("there is no descriptor at {path:?}"),
            _ => format!("no provider{named} is running (looked in {folder:?})"),
        })),
        0 => {
            let ignored = |f: &Finding| format!("ignored {:?}: {}", f.path(), f.reasons());
            let text = listed(format!("no usable provider{named}"), findings.iter().map(ignored));
            Err(Error::NotFound(text))
        }
        count => {
            let head =
                format!("{count} providers{named} are running; name one, by its pid if need be");
            Err(Error::Ambiguous(listed(head, sources.iter())))
        }
    }
}

fn listed(mut text: String, items: impl Iterator<Item = impl fmt::Display>) -> String {
    for item in items {
        let _ = write!(text, "\n  {item}");
    }
    text
}
