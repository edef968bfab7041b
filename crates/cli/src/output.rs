//! Writing. A file appears whole or not at all; a device or a pipe is written to and never replaced.

mod bulk;
mod key_files;
mod secret;
mod unnamed;

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

pub(crate) use swoosh_os::printable;
use swoosh_os::{StagedFile, Which};

pub(crate) use self::bulk::{Bulk, enlarge_pipe};
pub(crate) use self::key_files::KeyFiles;
pub(crate) use self::secret::Format;
use crate::error::{Error, Result};
use crate::input::{self, Inputs};

pub(crate) const STDOUT: &str = "-";

/// Names of descriptors that the shell has opened. Replacing the file behind one would undo a `>>`.
const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// Who may read a new file. The values are its mode, before the umask.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Secret = 0o600,
    Public = 0o666,
}

#[derive(Clone, Copy)]
pub(crate) enum Content {
    Text,
    /// Refused on a terminal, with a hint at the option that gives text.
    Binary {
        text_option: &'static str,
    },
}

impl Content {
    pub(crate) fn armored_if(armor: bool) -> Self {
        if armor { Self::Text } else { Self::Binary { text_option: "--armor" } }
    }
}

/// Which existing files an output may replace. An input is never among them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Replace {
    Nothing,
    AllButKeys,
    Anything,
}

impl Replace {
    pub(crate) fn unless_forced(self, force: bool) -> Self {
        if force { Self::Anything } else { self }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Policy {
    pub(crate) access: Access,
    pub(crate) content: Content,
    pub(crate) replace: Replace,
}

/// An output in progress. Dropping it without [`Output::commit`] leaves no file behind.
pub(crate) struct Output {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    Stream(File),
    File(StagedFile),
}

impl Sink {
    fn file(&self) -> &File {
        match self {
            Self::Stream(stream) => stream,
            Self::File(staged) => staged.file(),
        }
    }
}

impl Output {
    /// Makes every check that can be made before there is something to write.
    pub(crate) fn open(path: &Path, policy: Policy, inputs: &Inputs) -> Result<Self> {
        let failed = |cause| Error::write(path, cause);
        let is_stdout = path.as_os_str() == STDOUT;
        let existing = match if is_stdout { stdout().and_then(|file| file.metadata()) } else { fs::metadata(path) } {
            Ok(metadata) => Some(metadata),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            Err(cause) => return Err(failed(cause)),
        };
        if existing.as_ref().is_some_and(|file| inputs.contains(file)) {
            return Err(Error::OutputIsInput { name: name(path) });
        }

        let is_descriptor = DESCRIPTORS.iter().any(|prefix| path.starts_with(prefix));
        let sink = if is_stdout || path == Path::new("/dev/stdout") {
            Sink::Stream(stdout().map_err(failed)?)
        } else if is_descriptor || existing.as_ref().is_some_and(|file| !file.is_file()) {
            Sink::Stream(File::options().append(true).open(path).map_err(failed)?)
        } else {
            check_replace(path, existing.is_some(), policy.replace)?;
            // A file that appears from now on has not been checked, so only `--force` replaces it.
            let overwrite = existing.is_some() || policy.replace == Replace::Anything;
            Sink::File(StagedFile::new(path, policy.access as u32, overwrite).map_err(failed)?)
        };

        match (&sink, policy.content) {
            (Sink::Stream(stream), Content::Binary { text_option }) if stream.is_terminal() => {
                Err(Error::BinaryToTerminal { text_option })
            }
            _ => Ok(Self { path: path.to_owned(), sink }),
        }
    }

    /// Standard output, for results in text.
    pub(crate) fn stdout(inputs: &Inputs) -> Result<Self> {
        let policy = Policy { access: Access::Public, content: Content::Text, replace: Replace::Nothing };
        Self::open(Path::new(STDOUT), policy, inputs)
    }

    /// For a writer of another crate. Nothing is in place before [`Output::commit`].
    pub(crate) fn file(&self) -> &File {
        self.sink.file()
    }

    pub(crate) fn is_file(&self) -> bool {
        matches!(self.sink, Sink::File(_))
    }

    /// Whether both lead to one stream, would become one file, or one would replace the file behind the other.
    pub(crate) fn coincides_with(&self, other: &Self) -> bool {
        let existing = |sink: &Sink| match sink {
            Sink::Stream(stream) => stream.metadata(),
            Sink::File(staged) => staged.target().metadata(),
        };
        match (&self.sink, &other.sink) {
            (Sink::File(a), Sink::File(b)) => a.target() == b.target(),
            (a, b) => matches!((existing(a), existing(b)), (Ok(a), Ok(b)) if input::same_file(&a, &b)),
        }
    }

    /// Writes without a buffer, so no copy of a secret stays in this process.
    pub(crate) fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.sink.file().write_all(bytes.as_ref()).map_err(|cause| Error::write(&self.path, cause))
    }

    pub(crate) fn write_json(&mut self, value: &impl serde::Serialize) -> Result<()> {
        let json = serde_json::to_string(value).map_err(|cause| Error::write(&self.path, cause.into()))?;
        self.write(json + "\n")
    }

    /// Puts a file in place, durably. A stream has had its bytes already.
    pub(crate) fn commit(self) -> Result<()> {
        match self.sink {
            Sink::Stream(_) => Ok(()),
            Sink::File(staged) => staged.commit().map_err(|cause| Error::write(&self.path, cause)),
        }
    }

    /// Commits both outputs or neither. `second` is touched last, so it should be the one that cannot be made again.
    pub(crate) fn commit_with(self, second: Self) -> Result<()> {
        match (self.sink, second.sink) {
            (Sink::File(a), Sink::File(b)) => a.commit_with(b).map_err(|(which, cause)| match which {
                Which::First => Error::write(&self.path, cause),
                Which::Second => Error::write(&second.path, cause),
            }),
            (Sink::Stream(_), sink) => Self { path: second.path, sink }.commit(),
            (sink, Sink::Stream(_)) => Self { path: self.path, sink }.commit(),
        }
    }
}

/// What messages call an output.
pub(crate) fn name(path: &Path) -> String {
    if path.as_os_str() == STDOUT { "standard output".to_owned() } else { path.display().to_string() }
}

fn check_replace(path: &Path, exists: bool, replace: Replace) -> Result<()> {
    match replace {
        Replace::Nothing if exists || path.is_symlink() => Err(Error::Exists { name: name(path) }),
        Replace::AllButKeys if exists => match input::holds_key(path) {
            Ok(false) => Ok(()),
            Ok(true) => Err(Error::HoldsKey { name: name(path) }),
            // What cannot be read may be someone's key.
            Err(_) => Err(Error::Exists { name: name(path) }),
        },
        _ => Ok(()),
    }
}

/// The descriptor itself: `io::Stdout` would keep secrets in its buffer, and hides the error `EBADF`.
fn stdout() -> io::Result<File> {
    io::stdout().as_fd().try_clone_to_owned().map(File::from)
}
