//! Reads descriptors' files, and checks them against the folder and the running system.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::net::{IpAddr, Ipv4Addr};
use std::path::{Path, PathBuf};

use super::record::FileName;
use super::system::{Listener, Process, System};
use super::{Check, Endpoint, Error, Finding, MAX_DESCRIPTOR_BYTES, Verdict, judge};
use crate::discovery::{self, Descriptor};

/// Judges every `.json` file in `folder`, in the order of their names. A folder that does not
/// exist holds none. It connects to nothing, and changes nothing.
///
/// # Errors
///
/// The folder can't be listed.
pub fn scan(folder: &Path) -> Result<Vec<Finding>, Error> {
    find(folder, None)
}

/// Judges the descriptors that `app` names, usable or not, or all of them if it is `None`.
///
/// `app` is a descriptor's path, or a word that one [answers to](Finding::answers_to).
///
/// # Errors
///
/// The folder can't be listed.
pub fn find(folder: &Path, app: Option<&str>) -> Result<Vec<Finding>, Error> {
    if let Some(path) = app.and_then(|app| as_path(folder, app)) {
        return Ok(vec![inspect(&path)]);
    }
    let paths = list(folder).map_err(|cause| Error::Folder(folder.into(), cause))?;
    let survey = Survey::new(folder, &paths);
    let read = paths.iter().map(|path| read(path));
    let named = read.filter(|finding| app.is_none_or(|app| finding.answers_to(app)));
    Ok(named.map(|finding| survey.complete(finding)).collect())
}

/// Judges one descriptor, in the folder where it lies.
pub fn inspect(path: &Path) -> Finding {
    let folder = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    Survey::new(folder, &list(folder).unwrap_or_default()).complete(read(path))
}

/// An id may end in `.json` and a name may hold a slash, so a path is known by its file.
fn as_path(folder: &Path, app: &str) -> Option<PathBuf> {
    if !Path::new(app).is_absolute() && !app.ends_with(".json") {
        return None;
    }
    [app.into(), folder.join(app)]
        .into_iter()
        .find(|path: &PathBuf| path.symlink_metadata().is_ok())
}

fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    Ok(paths)
}

fn read(path: &Path) -> Finding {
    let (mut finding, verdict) = match read_regular(path) {
        Ok((bytes, metadata)) => (judge(path, &bytes), privacy(path, &metadata)),
        Err(why) => {
            (Finding::new(path.into()), Verdict::Failed(format!("it can't be read: {why}")))
        }
    };
    finding.record(Check::File, verdict);
    finding
}

/// The file's bytes, up to one past the limit, and the metadata of the very file that was read.
fn read_regular(path: &Path) -> io::Result<(Vec<u8>, Metadata)> {
    let regular = |metadata: Metadata| match metadata {
        _ if metadata.is_file() => Ok(metadata),
        _ if metadata.is_symlink() => Err(io::Error::other("it is a symbolic link")),
        _ => Err(io::Error::other("it is not a regular file")),
    };
    // Checked before, as opening a device may act on it, and after, as the name may have moved on.
    regular(path.symlink_metadata()?)?;
    let mut options = File::options();
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, flags);
    }
    let file = options.read(true).open(path)?;
    let metadata = regular(file.metadata()?)?;
    let mut bytes = Vec::with_capacity(1024);
    file.take(MAX_DESCRIPTOR_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok((bytes, metadata))
}

fn privacy(path: &Path, metadata: &Metadata) -> Verdict {
    if cfg!(windows) {
        return Verdict::Skipped("on Windows, access is inherited from the user's profile");
    }
    discovery::check_private(path, metadata).map_err(|error| error.to_string()).into()
}

/// What all the descriptors in one folder are checked against.
struct Survey {
    folder: Verdict,
    /// The file that each process has of its own, by pid.
    own_files: HashMap<u32, PathBuf>,
    system: System,
}

impl Survey {
    fn new(folder: &Path, paths: &[PathBuf]) -> Self {
        let own_file = |path: &PathBuf| {
            let name = FileName::of(path).filter(|name| name.helper.is_none())?;
            Some((name.app_pid, path.file_name()?.into()))
        };
        Self {
            folder: match fs::metadata(folder) {
                Ok(metadata) => privacy(folder, &metadata),
                Err(why) => Verdict::Failed(format!("its folder can't be examined: {why}")),
            },
            own_files: paths.iter().filter_map(own_file).collect(),
            system: System::default(),
        }
    }

    fn complete(&self, mut finding: Finding) -> Finding {
        finding.record(Check::Folder, self.folder.clone());
        let Some(descriptor) = finding.descriptor().cloned() else { return finding };
        let pid = descriptor.pid;
        finding.record(Check::Precedence, self.precedence(&descriptor));
        let Some(process) = self.system.process(pid) else {
            finding.record(Check::Process, Err(format!("its process, {pid}, is not running")));
            return finding;
        };
        finding.record(Check::Process, Verdict::Passed);
        finding.record(Check::Parent, parentage(&descriptor, &process));
        finding.record(Check::Identity, self.identity(&descriptor));
        let Some(endpoint) = Endpoint::parse(&descriptor.endpoint) else { return finding };
        let port = endpoint.address().port();
        match self.system.listeners(port, pid) {
            Ok(listeners) => {
                finding.record(Check::Owner, ownership(&listeners, port, pid));
                if listeners.iter().any(|listener| listener.held) {
                    finding.record(Check::Loopback, confinement(&listeners, port));
                }
            }
            Err(why) => finding
                .record(Check::Owner, Err(format!("can't tell who listens on port {port}: {why}"))),
        }
        finding
    }

    fn precedence(&self, descriptor: &Descriptor) -> Verdict {
        let Some(app) = &descriptor.principal else { return NOT_A_HELPER };
        self.own_files.get(&app.pid).map_or(Verdict::Passed, |own| {
            Verdict::Failed(format!("its app has a descriptor of its own, {own:?}"))
        })
    }

    fn identity(&self, descriptor: &Descriptor) -> Verdict {
        let pid = descriptor.principal.as_ref().map_or(descriptor.pid, |app| app.pid);
        match self.system.bundle_id(pid) {
            None => Verdict::Skipped("only a process in a macOS bundle has an id to compare"),
            Some(id) if id == descriptor.subject_id() => Verdict::Passed,
            Some(id) => Verdict::Failed(format!("process {pid} is another app, {id:?}")),
        }
    }
}

const NOT_A_HELPER: Verdict = Verdict::Skipped("it is not a helper");

fn parentage(descriptor: &Descriptor, process: &Process) -> Verdict {
    match &descriptor.principal {
        None => NOT_A_HELPER,
        Some(app) if process.parent == Some(app.pid) => Verdict::Passed,
        Some(app) => Verdict::Failed(format!(
            "it answers for process {}, which is not the parent of its own, {}",
            app.pid, descriptor.pid
        )),
    }
}

/// Several sockets can listen on one port. A connection goes to any of those bound to its very
/// address, or, if there is none, to any of those bound to every address.
fn ownership(listeners: &[Listener], port: u16, pid: u32) -> Result<(), String> {
    let bound_to = |wanted: fn(&IpAddr) -> bool| -> Vec<_> {
        listeners.iter().filter(|listener| wanted(&listener.address.to_canonical())).collect()
    };
    let mut reached = bound_to(|address| *address == Ipv4Addr::LOCALHOST);
    if reached.is_empty() {
        reached = bound_to(IpAddr::is_unspecified);
    }
    if reached.is_empty() {
        Err(format!("nothing listens on its port, {port}"))
    } else if reached.iter().all(|listener| listener.held) {
        Ok(())
    } else {
        Err(format!("a process other than its own, {pid}, listens on its port, {port}"))
    }
}

fn confinement(listeners: &[Listener], port: u16) -> Result<(), String> {
    let is_wide = |listener: &&Listener| !listener.address.to_canonical().is_loopback();
    listeners.iter().filter(|listener| listener.held).find(is_wide).map_or(Ok(()), |wide| {
        Err(format!("its port, {port}, is bound to {}, and not to loopback only", wide.address))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdicts(sockets: &[(&str, bool)]) -> (bool, bool) {
        let listener =
            |&(address, held): &(&str, bool)| Listener { address: address.parse().unwrap(), held };
        let listeners: Vec<_> = sockets.iter().map(listener).collect();
        (ownership(&listeners, 80, 1).is_ok(), confinement(&listeners, 80).is_ok())
    }

    #[test]
    fn the_owner_is_whoever_can_take_the_connection() {
        assert_eq!(verdicts(&[("127.0.0.1", true), ("0.0.0.0", false)]), (true, true));
        assert_eq!(verdicts(&[("127.0.0.1", true), ("127.0.0.1", false)]), (false, true));
        assert_eq!(verdicts(&[("127.0.0.1", false), ("0.0.0.0", true)]), (false, false));
        assert_eq!(verdicts(&[("::1", true), ("0.0.0.0", false)]), (false, true));
        assert_eq!(verdicts(&[("127.0.0.2", true)]), (false, true));
    }

    #[test]
    fn any_wider_bind_on_the_port_is_refused() {
        assert_eq!(verdicts(&[("0.0.0.0", true)]), (true, false));
        assert_eq!(verdicts(&[("::", true)]), (true, false));
        assert_eq!(verdicts(&[("127.0.0.1", true), ("192.0.2.7", true)]), (true, false));
        assert_eq!(verdicts(&[("::ffff:127.0.0.1", true), ("::1", true)]), (true, true));
    }
}
