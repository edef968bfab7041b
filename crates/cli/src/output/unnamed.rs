//! Linux's `O_TMPFILE`: a file that vanishes with the process, however that ends, unless it has been given a name.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, linkat};
use swoosh_os::StagedFile;

pub(super) struct UnnamedFile {
    file: File,
    target: PathBuf,
    overwrite: bool,
}

impl UnnamedFile {
    /// A file with the target and mode of `staged`, unless the file system cannot make one or `/proc` is missing.
    #[cfg(target_os = "linux")]
    pub(super) fn instead_of(staged: &StagedFile, overwrite: bool) -> Option<Self> {
        use rustix::fs::{Mode, OFlags, fstat, open};

        let mode = Mode::from_raw_mode(fstat(staged.file()).ok()?.st_mode);
        let file = open(staged.target().parent()?, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, mode).ok()?;
        let unnamed = Self { file: file.into(), target: staged.target().to_owned(), overwrite };
        unnamed.descriptor().exists().then_some(unnamed)
    }

    #[cfg(not(target_os = "linux"))]
    pub(super) fn instead_of(_: &StagedFile, _: bool) -> Option<Self> {
        None
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }

    /// Syncs the file, names it and syncs the directory.
    pub(super) fn commit(self) -> io::Result<()> {
        let directory = self.target.parent().expect("the file was made there");
        let link = |name: &Path| Ok(linkat(CWD, self.descriptor(), CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        self.file.sync_all()?;
        if self.overwrite {
            // A link replaces nothing; a rename does.
            tempfile::Builder::new().prefix(".swoosh-").make_in(directory, link)?.persist(&self.target)?;
        } else {
            link(&self.target)?;
        }
        File::open(directory)?.sync_all()
    }

    fn descriptor(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.file.as_raw_fd()).into()
    }
}
