//! The hidden name that a file has while it is written, and the rename that gives it its real one.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use tempfile::TempPath;

use crate::interrupt::{Unfinished, uninterrupted};

/// How the name of a staged file starts. Only a crash or SIGKILL leaves one behind.
pub const STAGED_PREFIX: &str = ".swoosh-";

/// A random name, which is removed when this is dropped or a signal ends the process.
pub(crate) struct TemporaryName {
    path: TempPath,
    unfinished: Unfinished,
}

impl TemporaryName {
    /// Finds a free name in `directory`. `create` puts a file there, and must fail if the name is taken.
    pub(crate) fn new<T>(directory: &Path, create: impl Fn(&Path) -> io::Result<T>) -> io::Result<(T, Self)> {
        // Unlike `tempfile_in`, `make_in` keeps the temporary name, which means nothing to users, out of its errors.
        let made = tempfile::Builder::new().prefix(STAGED_PREFIX).make_in(directory, |path| {
            let to_remove = path.to_owned();
            let unfinished = Unfinished::new(move || drop(fs::remove_file(&to_remove)));
            uninterrupted(|| match create(path) {
                Ok(created) => Ok((created, unfinished)),
                Err(cause) => {
                    // A file of that name is someone else's.
                    unfinished.finish();
                    Err(cause)
                }
            })
        })?;
        let ((created, unfinished), path) = made.into_parts();
        Ok((created, Self { path, unfinished }))
    }

    /// Renames the file to `target`. Unless it may `overwrite`, that fails if `target` exists.
    pub(crate) fn rename(self, target: &Path, overwrite: bool) -> io::Result<()> {
        uninterrupted(|| {
            if overwrite {
                self.path.persist(target)?;
            } else {
                rename_to_free_name(self.path, target)?;
            }
            self.unfinished.finish();
            Ok(())
        })
    }
}

/// Renames `path` to `target`, and fails if `target` exists.
fn rename_to_free_name(path: TempPath, target: &Path) -> io::Result<()> {
    let Err(failure) = path.persist_noclobber(target) else { return Ok(()) };
    if !matches!(failure.error.kind(), ErrorKind::PermissionDenied | ErrorKind::Unsupported) {
        return Err(failure.error);
    }
    // Some file systems, such as exFAT through FUSE, have neither a rename that refuses to replace nor hard links. An
    // empty file claims the name there, and is replaced at once.
    File::create_new(target)?;
    if let Err(failure) = failure.path.persist(target) {
        let _ = fs::remove_file(target);
        return Err(failure.error);
    }
    Ok(())
}
