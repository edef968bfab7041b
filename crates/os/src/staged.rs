//! Atomic, durable replacement of one file: write beside it, sync, rename, sync the directory.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;

use crate::interrupt::{Unfinished, uninterrupted};

/// How the name of a staged file starts. Only a crash or SIGKILL leaves one behind.
pub const STAGED_PREFIX: &str = ".swoosh-";

/// A temporary file that takes its target's name on [`StagedFile::commit`], and is removed if dropped before.
pub struct StagedFile {
    temporary: NamedTempFile,
    /// Removes the temporary file if a signal ends the process.
    unfinished: Unfinished,
    directory: File,
    target: PathBuf,
    overwrite: bool,
}

/// One of two files that are committed together.
pub enum Which {
    /// The receiver.
    First,
    /// The argument.
    Second,
}

/// Takes a rename back.
enum Undo {
    Remove(PathBuf),
    Restore(StagedFile),
}

impl StagedFile {
    /// Starts a file with this mode, before the umask. Unless it may `overwrite`, committing fails if `path` exists.
    pub fn new(path: &Path, mode: u32, overwrite: bool) -> io::Result<Self> {
        let path = follow_links(path)?;
        let (Some(parent), Some(name), false) =
            (path.parent(), path.file_name(), path.as_os_str().as_bytes().ends_with(b"/"))
        else {
            return Err(io::ErrorKind::IsADirectory.into());
        };
        let parent = parent.canonicalize()?;
        let directory = File::open(&parent)?;
        // Unlike `tempfile_in`, `make_in` keeps the temporary name, which means nothing to users, out of its errors.
        let made = tempfile::Builder::new().prefix(STAGED_PREFIX).make_in(&parent, |name| create(name, mode))?;
        let ((file, unfinished), temporary_name) = made.into_parts();
        let temporary = NamedTempFile::from_parts(file, temporary_name);
        Ok(Self { temporary, unfinished, directory, target: parent.join(name), overwrite })
    }

    /// Where to write.
    pub fn file(&self) -> &File {
        self.temporary.as_file()
    }

    /// The file's future name, free of links.
    pub fn target(&self) -> &Path {
        &self.target
    }

    /// Syncs the file, renames it and syncs the directory.
    pub fn commit(self) -> io::Result<()> {
        self.file().sync_all()?;
        self.rename()?.sync_all()
    }

    /// Renames both files or neither. An error tells which of the two failed.
    pub fn commit_with(self, second: Self) -> Result<(), (Which, io::Error)> {
        let (in_first, in_second) = (|cause| (Which::First, cause), |cause| (Which::Second, cause));
        // Everything slow comes first, so that a crash has only the moment between two renames to strike in.
        let undo = self.prepare_undo().map_err(in_first)?;
        self.file().sync_all().map_err(in_first)?;
        second.file().sync_all().map_err(in_second)?;
        let (first_directory, second_directory) = uninterrupted(|| {
            let first_directory = self.rename().map_err(in_first)?;
            let second_directory = second.rename().inspect_err(|_| undo.apply()).map_err(in_second)?;
            Ok((first_directory, second_directory))
        })?;
        first_directory.sync_all().map_err(in_first)?;
        second_directory.sync_all().map_err(in_second)
    }

    /// Returns the directory, which must be synced for the new name to last.
    fn rename(self) -> io::Result<File> {
        uninterrupted(|| {
            if self.overwrite {
                self.temporary.persist(&self.target)?;
            } else {
                self.temporary.persist_noclobber(&self.target)?;
            }
            self.unfinished.finish();
            Ok(self.directory)
        })
    }

    /// Keeps a copy of whatever the commit is going to replace.
    fn prepare_undo(&self) -> io::Result<Undo> {
        let mut old = match File::open(&self.target) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Undo::Remove(self.target.clone())),
            opened => opened?,
        };
        let mode = old.metadata()?.permissions().mode();
        let copy = Self::new(&self.target, mode, true)?;
        io::copy(&mut old, &mut copy.file())?;
        Ok(Undo::Restore(copy))
    }
}

impl Undo {
    /// Does what it can. The failure that made it necessary is the one to report.
    fn apply(self) {
        let _ = match self {
            Self::Remove(path) => fs::remove_file(path),
            Self::Restore(copy) => copy.commit(),
        };
    }
}

/// Makes a new file, which is removed unless it is finished.
fn create(path: &Path, mode: u32) -> io::Result<(File, Unfinished)> {
    let to_remove = path.to_owned();
    let unfinished = Unfinished::new(move || drop(fs::remove_file(&to_remove)));
    uninterrupted(|| match File::options().write(true).create_new(true).mode(mode).open(path) {
        Ok(file) => Ok((file, unfinished)),
        Err(cause) => {
            // A file of that name is someone else's.
            unfinished.finish();
            Err(cause)
        }
    })
}

/// Where a chain of links ends, whether or not a file is there. The link is kept and its target replaced.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    // Linux gives up after as many.
    const MAX_LINKS: usize = 40;
    let mut path = path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}
