//! Atomic, durable replacement of one file: write beside it, sync, rename, sync the directory.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{self, Path, PathBuf};

use crate::directory::sync_directory_of;
use crate::interrupt::uninterrupted;
use crate::temporary::TemporaryName;
use crate::{exposed, unnamed};

/// The mode of a file that only its owner may read.
pub const SECRET_MODE: u32 = 0o600;

/// The mode of a file whose access the umask decides.
pub const PUBLIC_MODE: u32 = 0o666;

/// A temporary file that takes its target's name on [`StagedFile::commit`], and is removed if dropped before.
pub struct StagedFile {
    file: File,
    /// The temporary name, which is absent after [`StagedFile::drop_name`].
    name: Option<TemporaryName>,
    directory: PathBuf,
    target: PathBuf,
    mode: u32,
    overwrite: bool,
    is_exposed: bool,
}

/// One of two files that are committed together.
pub(crate) enum Which {
    /// The one whose method is called.
    First,
    /// The one that is its argument.
    Second,
}

/// How to take a rename back.
enum Undo {
    Remove(PathBuf),
    Restore(StagedFile),
}

impl StagedFile {
    /// Starts a file with this mode, before the umask. Unless it may `overwrite`, committing fails if `path` exists.
    pub fn new(path: &Path, mode: u32, overwrite: bool) -> io::Result<Self> {
        let path = follow_links(path)?;
        if path.as_os_str().as_bytes().ends_with(b"/") {
            return Err(ErrorKind::IsADirectory.into());
        }
        let parent = path.parent().ok_or(ErrorKind::IsADirectory)?;
        let file_name = path.file_name().ok_or(ErrorKind::IsADirectory)?;
        let directory = parent.canonicalize()?;
        let target = directory.join(file_name);
        // The rename would fail too, but only after work that may not be repeatable.
        if overwrite && is_mount_point(&target) {
            return Err(mount_point_error());
        }
        let create = |name: &Path| File::options().write(true).create_new(true).mode(mode).open(name);
        let (file, name) = TemporaryName::new(&directory, create).map_err(explain_denied_directory)?;
        let is_exposed = exposed::check(&file, mode, &directory)?;
        Ok(Self { file, name: Some(name), directory, target, mode, overwrite, is_exposed })
    }

    /// Swaps the file for one that has no name until it is committed, where the system can. Call it before writing.
    ///
    /// Then not even SIGKILL leaves a part of it behind.
    pub fn drop_name(&mut self) {
        if let Some(file) = unnamed::create(&self.directory, self.mode) {
            self.file = file;
            self.name = None;
        }
    }

    /// Returns the file to write to.
    pub fn file(&self) -> &File {
        &self.file
    }

    /// Returns the file's future name, free of links.
    pub fn target(&self) -> &Path {
        &self.target
    }

    /// Whether the file should be private, but is on a file system that ignores modes.
    pub fn is_exposed(&self) -> bool {
        self.is_exposed
    }

    /// Syncs the file, renames it and syncs the directory.
    pub fn commit(mut self) -> io::Result<()> {
        self.file.sync_all()?;
        self.rename()?;
        self.sync_directory()
    }

    /// Renames both files or neither. An error tells which of the two failed.
    pub(crate) fn commit_with(mut self, mut second: Self) -> Result<(), (Which, io::Error)> {
        let in_first = |cause| (Which::First, cause);
        let in_second = |cause| (Which::Second, cause);
        // Everything slow comes first, so that a crash has only the moment between two renames to strike in.
        let undo = self.prepare_undo().map_err(in_first)?;
        self.file.sync_all().map_err(in_first)?;
        second.file.sync_all().map_err(in_second)?;
        uninterrupted(|| {
            self.rename().map_err(in_first)?;
            if let Err(cause) = second.rename() {
                undo.apply();
                return Err(in_second(cause));
            }
            Ok(())
        })?;
        self.sync_directory().map_err(in_first)?;
        second.sync_directory().map_err(in_second)
    }

    /// Gives the file its target's name.
    fn rename(&mut self) -> io::Result<()> {
        let link = |name: &Path| unnamed::link(&self.file, name);
        let name = match self.name.take() {
            Some(name) => name,
            // A link cannot replace a file, so the file gets a temporary name first, and is renamed.
            None if self.overwrite => {
                let ((), name) = TemporaryName::new(&self.directory, link)?;
                name
            }
            None => return uninterrupted(|| link(&self.target)),
        };
        name.rename(&self.target, self.overwrite).map_err(|cause| match cause.kind() {
            ErrorKind::ResourceBusy => mount_point_error(),
            _ => cause,
        })
    }

    fn sync_directory(&self) -> io::Result<()> {
        sync_directory_of(&self.file, &self.directory)
    }

    /// Keeps a copy of whatever the commit is going to replace.
    fn prepare_undo(&self) -> io::Result<Undo> {
        let mut old = match File::open(&self.target) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Undo::Remove(self.target.clone())),
            opened => opened?,
        };
        let mode = old.metadata()?.permissions().mode();
        let copy = Self::new(&self.target, mode, true)?;
        io::copy(&mut old, &mut copy.file())?;
        Ok(Undo::Restore(copy))
    }
}

impl Undo {
    /// Takes the rename back, and ignores a failure: the one that made this necessary is the one to report.
    fn apply(self) {
        let _ = match self {
            Self::Remove(path) => fs::remove_file(path),
            Self::Restore(copy) => copy.commit(),
        };
    }
}

/// Says that a "permission denied" is the directory's. The target's own mode may well allow writing.
fn explain_denied_directory(cause: io::Error) -> io::Error {
    match cause.kind() {
        ErrorKind::PermissionDenied => {
            io::Error::new(cause.kind(), format!("no file can be made in its directory: {cause}"))
        }
        _ => cause,
    }
}

/// Makes the error for a target that is a mount point.
///
/// Writing into such a file in place would give up "whole or not at all", so that is left to the user's `>`.
fn mount_point_error() -> io::Error {
    let message = "it is a mount point, which cannot be replaced in one step; mount its directory instead";
    io::Error::new(ErrorKind::ResourceBusy, message)
}

#[cfg(target_os = "linux")]
fn is_mount_point(path: &Path) -> bool {
    use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};

    statx(CWD, path, AtFlags::empty(), StatxFlags::empty())
        .is_ok_and(|status| status.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
}

#[cfg(not(target_os = "linux"))]
fn is_mount_point(_: &Path) -> bool {
    false
}

/// Finds where a chain of links ends, whether or not a file is there. So a link is kept and its target replaced.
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
