use std::path::{Path, PathBuf};
use std::{env, fs};

use etcetera::BaseStrategy;

use crate::model::Error;

/// The folder of descriptors: `explicit`, or else `AMBIENT_CONTEXT_DIR`, or else the platform's.
/// It need not exist.
///
/// # Errors
///
/// The platform's folder is needed, and the user has no home folder.
pub fn folder(explicit: Option<&Path>) -> Result<PathBuf, Error> {
    let from_env = || env::var_os("AMBIENT_CONTEXT_DIR").filter(|dir| !dir.is_empty());
    match explicit.map(PathBuf::from).or_else(|| from_env().map(PathBuf::from)) {
        Some(folder) => Ok(folder),
        None => platform_folder().ok_or_else(|| {
            Error::Invalid("there is no home folder; set AMBIENT_CONTEXT_DIR".into())
        }),
    }
}

fn platform_folder() -> Option<PathBuf> {
    let base = etcetera::base_strategy::choose_native_strategy().ok()?;
    let product = if cfg!(target_os = "macos") {
        base.data_dir().join("AmbientContext")
    } else if cfg!(windows) {
        // This is %LOCALAPPDATA%; the data folder is the one that roams between machines.
        base.cache_dir().join("AmbientContext")
    } else {
        base.runtime_dir().or_else(|| base.state_dir())?.join("ambient-context")
    };
    Some(product.join("providers"))
}

/// Checks that a file or folder belongs to this user and is closed to everyone else. On Windows,
/// where the folder inherits the profile's access list, there is nothing to check.
///
/// # Errors
///
/// Says who else has access, and how to close it.
pub fn check_private(path: &Path, metadata: &fs::Metadata) -> Result<(), Error> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let mode = metadata.mode() & 0o777;
        let why = if metadata.uid() != rustix::process::geteuid().as_raw() {
            format!("it belongs to user {}", metadata.uid())
        } else if mode & 0o077 != 0 {
            let wanted = if metadata.is_dir() { 700 } else { 600 };
            format!("its mode is {mode:03o}, and must be {wanted}")
        } else {
            return Ok(());
        };
        Err(Error::Invalid(format!("{path:?} is not private: {why}")))
    }
    #[cfg(not(unix))]
    {
        let _ = (path, metadata);
        Ok(())
    }
}

/// Creates the folder private, or checks that it is.
pub(super) fn prepare(folder: &Path) -> Result<(), Error> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let metadata = builder
        .recursive(true)
        .create(folder)
        .and_then(|()| fs::metadata(folder))
        .map_err(Error::during(format!("create the folder {folder:?}")))?;
    check_private(folder, &metadata)
}
