//! Telling a stream from a file, and opening either for writing.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::staged::{StagedFile, Which};

/// The name of an output that stands for standard output.
pub const STDOUT: &str = "-";

/// Names of descriptors that the shell has opened. Replacing the file behind one would undo a `>>`.
const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// What an output's name leads to. Nothing has been opened yet, so the caller can decide whether it may be replaced.
pub(crate) struct OutputTarget<'a> {
    path: &'a Path,
    existing: Option<Metadata>,
}

impl<'a> OutputTarget<'a> {
    /// Looks at `path`, which may be [`STDOUT`].
    pub(crate) fn find(path: &'a Path) -> io::Result<Self> {
        let metadata = if is_stdout(path) { stdout()?.metadata() } else { fs::metadata(path) };
        match metadata {
            Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            Ok(found) => Ok(Self { path, existing: Some(found) }),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Self { path, existing: None }),
            Err(cause) => Err(cause),
        }
    }

    /// Returns the metadata of what is there now.
    pub(crate) fn existing(&self) -> Option<&Metadata> {
        self.existing.as_ref()
    }

    /// Whether it is standard output, another open descriptor, a pipe or a device.
    pub(crate) fn is_stream(&self) -> bool {
        is_stdout(self.path)
            || DESCRIPTORS.iter().any(|prefix| self.path.starts_with(prefix))
            || self.existing().is_some_and(|found| !found.is_file())
    }

    /// Opens a stream, or starts a file as [`StagedFile::new`] does.
    pub(crate) fn open(&self, mode: u32, overwrite: bool) -> io::Result<Sink> {
        if is_stdout(self.path) {
            stdout().map(Sink::Stream)
        } else if self.is_stream() {
            File::options().append(true).open(self.path).map(Sink::Stream)
        } else {
            StagedFile::new(self.path, mode, overwrite).map(Sink::File)
        }
    }
}

/// The open stream or staged file behind an [`Output`](crate::Output).
pub(crate) enum Sink {
    /// Gets each byte at once.
    Stream(File),
    /// Appears when it is committed.
    File(StagedFile),
}

impl Sink {
    /// Returns the file or stream to write to.
    pub(crate) fn file(&self) -> &File {
        match self {
            Self::Stream(stream) => stream,
            Self::File(staged) => staged.file(),
        }
    }

    /// Whether both lead to one stream, would become one file, or one would replace the file behind the other.
    pub(crate) fn coincides_with(&self, other: &Self) -> bool {
        if let (Self::File(own), Self::File(other)) = (self, other) {
            return own.target() == other.target();
        }
        self.existing().is_some_and(|own| Some(own) == other.existing())
    }

    /// Puts a file in place, durably. A stream has had its bytes already.
    pub(crate) fn commit(self) -> io::Result<()> {
        match self {
            Self::Stream(_) => Ok(()),
            Self::File(staged) => staged.commit(),
        }
    }

    /// Commits both outputs or neither. `second` is touched last, so it should be the one that cannot be made again.
    pub(crate) fn commit_with(self, second: Self) -> Result<(), (Which, io::Error)> {
        match (self, second) {
            (Self::File(first), Self::File(second)) => first.commit_with(second),
            (Self::Stream(_), second) => second.commit().map_err(|cause| (Which::Second, cause)),
            (first, Self::Stream(_)) => first.commit().map_err(|cause| (Which::First, cause)),
        }
    }

    fn existing(&self) -> Option<FileIdentity> {
        let metadata = match self {
            Self::Stream(stream) => stream.metadata(),
            Self::File(staged) => staged.target().metadata(),
        };
        metadata.ok().as_ref().map(FileIdentity::of)
    }
}

/// A file's device and inode, which no other name can disguise.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileIdentity(u64, u64);

impl FileIdentity {
    /// Returns the identity of the file that has this `metadata`.
    pub fn of(metadata: &Metadata) -> Self {
        Self(metadata.dev(), metadata.ino())
    }
}

fn is_stdout(path: &Path) -> bool {
    path.as_os_str() == STDOUT || path == Path::new("/dev/stdout")
}

/// Opens standard output's descriptor itself. `io::Stdout` would keep secrets in its buffer, and hides `EBADF`.
fn stdout() -> io::Result<File> {
    io::stdout().as_fd().try_clone_to_owned().map(File::from)
}
