//! Writing: which files a command may replace, and what its failures are called.

mod bulk;
mod key_files;
mod secret;

use std::fs::File;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use swoosh_os::json_line;
use swoosh_os::{OutputTarget, Sink, Which, quote_path};
pub(crate) use swoosh_os::{STDOUT, enlarge_pipe, printable};

pub(crate) use self::bulk::Bulk;
pub(crate) use self::key_files::KeyFiles;
pub(crate) use self::secret::Format;
use crate::error::{Error, Result};
use crate::input::{self, Inputs};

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

impl Output {
    /// Makes every check that can be made before there is something to write.
    pub(crate) fn open(path: &Path, policy: Policy, inputs: &Inputs) -> Result<Self> {
        let failed = |cause| Error::write(path, cause);
        let target = OutputTarget::find(path).map_err(failed)?;
        if target.existing().is_some_and(|file| inputs.contains(file)) {
            return Err(Error::OutputIsInput { name: name(path) });
        }
        let exists = target.existing().is_some();
        if !target.is_stream() {
            check_replace(path, exists, policy.replace)?;
        }
        // A file that appears from now on has not been checked, so only `--force` replaces it.
        let overwrite = exists || policy.replace == Replace::Anything;
        let sink = target.open(policy.access as u32, overwrite).map_err(failed)?;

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
        self.sink.coincides_with(&other.sink)
    }

    /// Writes without a buffer, so no copy of a secret stays in this process.
    pub(crate) fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.sink.file().write_all(bytes.as_ref()).map_err(|cause| Error::write(&self.path, cause))
    }

    pub(crate) fn write_json(&mut self, value: &impl serde::Serialize) -> Result<()> {
        let line = json_line(value).map_err(|cause| Error::write(&self.path, cause.into()))?;
        self.write(line)
    }

    /// Puts a file in place, durably. A stream has had its bytes already.
    pub(crate) fn commit(self) -> Result<()> {
        self.sink.commit().map_err(|cause| Error::write(&self.path, cause))
    }

    /// Commits both outputs or neither. `second` is touched last, so it should be the one that cannot be made again.
    pub(crate) fn commit_with(self, second: Self) -> Result<()> {
        self.sink.commit_with(second.sink).map_err(|(which, cause)| match which {
            Which::First => Error::write(&self.path, cause),
            Which::Second => Error::write(&second.path, cause),
        })
    }
}

/// What messages call an output.
pub(crate) fn name(path: &Path) -> String {
    if path.as_os_str() == STDOUT { "standard output".to_owned() } else { quote_path(path) }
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
