//! Linux's `O_TMPFILE`: a file that vanishes with the process, however that ends, unless it has been given a name.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, linkat};

/// Makes a file without a name, unless the file system cannot or `/proc` is missing.
#[cfg(target_os = "linux")]
pub(crate) fn create(directory: &Path, mode: u32) -> Option<File> {
    use rustix::fs::{Mode, OFlags, open};

    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let file = File::from(open(directory, flags, Mode::from_raw_mode(mode)).ok()?);
    descriptor(&file).exists().then_some(file)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn create(_: &Path, _: u32) -> Option<File> {
    None
}

/// Gives the file a name that is not yet taken.
pub(crate) fn link(file: &File, name: &Path) -> io::Result<()> {
    Ok(linkat(CWD, descriptor(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

/// Returns the path under `/proc` that leads to an open file.
fn descriptor(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
