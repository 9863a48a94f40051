use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::process::is_alive;
use super::{Descriptor, folder};
use crate::model::Error;

/// The descriptors that this process has written. A file with our pid may be a dead run's, so its
/// being there does not show that a provider here owns it.
static OWNED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A descriptor's file, which is removed when this is dropped.
pub(crate) struct Registration {
    path: PathBuf,
    /// The same, with no link or `..` in it. Its entry in [`OWNED`].
    real: PathBuf,
}

impl Registration {
    /// Removes what this app's dead runs left in `folder`, and writes `descriptor` there.
    pub(crate) fn new(folder: &Path, descriptor: &Descriptor) -> Result<Self, Error> {
        // Absolute, since the app may change its working directory before it stops.
        let unresolved = || Error::during(format!("resolve the folder {folder:?}"));
        let folder = std::path::absolute(folder).map_err(unresolved())?;
        folder::prepare(&folder)?;
        let real = fs::canonicalize(&folder).map_err(unresolved())?.join(descriptor.file_name());
        let path = folder.join(descriptor.file_name());
        let mut owned = OWNED.lock().unwrap_or_else(PoisonError::into_inner);
        if owned.contains(&real) {
            let id = descriptor.subject_id();
            return Err(Error::Invalid(format!("this process already has a provider for {id}")));
        }
        remove_dead_runs(&folder, descriptor);
        write_whole(&path, descriptor).map_err(Error::during(format!("write {path:?}")))?;
        owned.push(real.clone());
        Ok(Self { path, real })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut owned = OWNED.lock().unwrap_or_else(PoisonError::into_inner);
        // If this fails, the file names a port that no longer answers, and hosts ignore it.
        let _ = fs::remove_file(&self.path);
        owned.retain(|path| *path != self.real);
    }
}

/// Writes under a temporary name and renames, so that no host sees half a file.
fn write_whole(path: &Path, descriptor: &Descriptor) -> io::Result<()> {
    let temporary = path.with_extension("tmp");
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let _ = fs::remove_file(&temporary);
    let mut file = options.write(true).create_new(true).open(&temporary)?;
    let written = file.write_all(&serde_json::to_vec(descriptor)?);
    drop(file);
    written.and_then(|()| fs::rename(&temporary, path)).inspect_err(|_| {
        let _ = fs::remove_file(&temporary);
    })
}

fn remove_dead_runs(folder: &Path, ours: &Descriptor) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if writer_of(&path, ours).is_some_and(|pid| !is_alive(pid)) && !is_another_apps(&path, ours)
        {
            let _ = fs::remove_file(path);
        }
    }
}

/// The pid in a file's name, if the name is one that another run of `ours` would have used.
fn writer_of(path: &Path, ours: &Descriptor) -> Option<u32> {
    let name = path.file_name()?.to_str()?;
    let stem = name.strip_suffix(".json").or_else(|| name.strip_suffix(".tmp"))?;
    let mut pid = stem.strip_prefix(ours.subject_id())?.strip_prefix('.')?;
    if ours.principal.is_some() {
        let (parent, helper) = pid.split_once(".for.")?;
        parent.parse::<u32>().ok()?;
        pid = helper;
    }
    pid.parse().ok()
}

/// Two different helpers of one app name their files alike, so only the contents tell them apart.
fn is_another_apps(path: &Path, ours: &Descriptor) -> bool {
    let theirs = || serde_json::from_slice::<Descriptor>(&fs::read(path).ok()?).ok();
    !path.is_file() || theirs().is_some_and(|theirs| theirs.app.id != ours.app.id)
}
