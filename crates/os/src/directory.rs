//! Private directories: making one durably, and taking back one that was not filled.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path, PathBuf};

use crate::interrupt::{Unfinished, uninterrupted};

/// Makes a directory and its missing parents with mode 0700, durably. One that exists is left as it is.
pub fn create_private_directory(path: &Path) -> io::Result<()> {
    // The empty path is the current directory, which `absolute` would refuse.
    if path.as_os_str().is_empty() {
        return Ok(());
    }
    let path = path::absolute(path)?;
    let missing = missing_ancestors(&path);
    DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
    for parent in missing.iter().filter_map(|made| made.parent()) {
        sync_directory(parent)?;
    }
    Ok(())
}

/// Syncs a directory, so that the names in it survive a crash.
pub fn sync_directory(path: &Path) -> io::Result<()> {
    sync_or_else(path, || {
        rustix::fs::sync();
        Ok(())
    })
}

/// Syncs the `directory` that holds `file`. If it cannot be opened, only the file system of `file` is synced.
#[cfg(target_os = "linux")]
pub(crate) fn sync_directory_of(file: &File, directory: &Path) -> io::Result<()> {
    sync_or_else(directory, || Ok(rustix::fs::syncfs(file)?))
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn sync_directory_of(_: &File, directory: &Path) -> io::Result<()> {
    sync_directory(directory)
}

/// Syncs `directory`. One that can only be written cannot be opened, so then `sync_more` must sync all around it.
fn sync_or_else(directory: &Path, sync_more: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    match File::open(directory).and_then(|directory| directory.sync_all()) {
        Err(cause) if cause.kind() == ErrorKind::PermissionDenied => sync_more(),
        // This file system has no such thing as syncing a directory.
        Err(cause) if matches!(cause.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        outcome => outcome,
    }
}

/// A private directory that is being filled. Dropping this, or a signal, puts the directory back as it was found.
///
/// Whatever has appeared in it meanwhile is removed, so no other process may be writing there.
#[must_use = "dropping it removes what was put into the directory"]
pub struct UnfinishedDirectory {
    unfinished: Unfinished,
    /// The lock on the directory. It is dropped last, so that no other process fills the directory while its files may be taken back.
    _lock: fs::File,
}

impl UnfinishedDirectory {
    /// Makes the directory, unless it exists. It fails if another process is filling it.
    pub fn create(path: &Path) -> io::Result<Self> {
        let directory = path::absolute(path)?;
        let missing = missing_ancestors(&directory);
        // `missing/../other` would turn out to be a directory in use, whose files must never be taken for ours.
        if missing.iter().any(|ancestor| ancestor.ends_with("..")) {
            return Err(ErrorKind::NotFound.into());
        }
        let found = if missing.is_empty() { names_in(&directory)? } else { HashSet::new() };
        let unfinished = Unfinished::new(move || {
            // Another thread may add a file during an attempt, which makes that attempt fail.
            const ATTEMPTS: usize = 8;
            for _ in 0..ATTEMPTS {
                if remove_additions(&directory, &found, &missing).is_ok() {
                    break;
                }
            }
        });
        uninterrupted(|| create_private_directory(path))?;
        let lock = fs::File::open(path)?;
        // A file system without locks gives another error, and is used all the same.
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            unfinished.finish();
            return Err(io::Error::new(ErrorKind::ResourceBusy, "another process is filling this directory"));
        }
        Ok(Self { unfinished, _lock: lock })
    }

    /// Keeps the directory and all that is in it.
    pub fn finish(self) {
        self.unfinished.finish();
    }
}

/// Removes all but the names that were `found` in `directory`, and then the directories that were `missing`.
fn remove_additions(directory: &Path, found: &HashSet<OsString>, missing: &[PathBuf]) -> io::Result<()> {
    if directory.exists() {
        for name in names_in(directory)?.difference(found) {
            let path = directory.join(name);
            if path.symlink_metadata()?.is_dir() {
                fs::remove_dir_all(path)?;
            } else {
                fs::remove_file(path)?;
            }
        }
    }
    for made in missing.iter().filter(|made| made.exists()) {
        fs::remove_dir(made)?;
    }
    Ok(())
}

fn names_in(directory: &Path) -> io::Result<HashSet<OsString>> {
    fs::read_dir(directory)?.map(|entry| Ok(entry?.file_name())).collect()
}

/// Returns `path` and those of its parents that do not exist, innermost first.
fn missing_ancestors(path: &Path) -> Vec<PathBuf> {
    path.ancestors().take_while(|ancestor| !ancestor.exists()).map(Path::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_maker_is_refused_and_takes_nothing_back() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("new");
        let _first = UnfinishedDirectory::create(&path).unwrap();
        assert_eq!(UnfinishedDirectory::create(&path).err().unwrap().kind(), ErrorKind::ResourceBusy);
        assert!(path.exists());
    }

    #[test]
    fn an_unfinished_directory_is_put_back_as_it_was_found() {
        let scratch = tempfile::tempdir().unwrap();
        fs::write(scratch.path().join("older"), "").unwrap();
        for name in ["", "new/inner"] {
            let path = scratch.path().join(name);
            let unfinished = UnfinishedDirectory::create(&path).unwrap();
            fs::create_dir_all(path.join("store/keys")).unwrap();
            fs::write(path.join("log.key"), "").unwrap();
            drop(unfinished);
            assert_eq!(names_in(scratch.path()).unwrap(), HashSet::from(["older".into()]));
        }
        assert!(UnfinishedDirectory::create(&scratch.path().join("missing/..")).is_err());

        UnfinishedDirectory::create(&scratch.path().join("kept")).unwrap().finish();
        assert_eq!(names_in(scratch.path()).unwrap().len(), 2);
    }
}
