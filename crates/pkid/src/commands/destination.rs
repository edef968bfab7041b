//! Where a command writes a secret: a file that appears whole or not at all, or a stream.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use swoosh_os::{OutputTarget, STDOUT};

use crate::error::{Error, Result};
use crate::files::SECRET_MODE;

pub(super) enum Destination {
    Stdout,
    /// A device, a pipe or an open descriptor, which is written to and never replaced.
    Stream(PathBuf),
    File(PathBuf),
}

impl Destination {
    /// Finds out beforehand whether it can be written. It replaces only an empty file, or an older one of its `kind`.
    pub(super) fn check(path: PathBuf, kind: &str, is_of_kind: impl Fn(&Path) -> bool) -> Result<Self> {
        if path == Path::new(STDOUT) {
            return Ok(Self::Stdout);
        }
        let target = OutputTarget::find(&path).map_err(Error::io("write", &path))?;
        if target.is_stream() {
            return Ok(Self::Stream(path));
        }
        if target.existing().is_some_and(|found| found.len() > 0) && !is_of_kind(&path) {
            // A file that cannot be read may well be of that kind.
            File::open(&path).map_err(Error::io("read", &path))?;
            return Err(Error::Usage(format!("{} exists and is not {kind}; choose another", path.display())));
        }
        target.open(SECRET_MODE, true).map_err(Error::io("write", &path))?;
        Ok(Self::File(path))
    }

    pub(super) fn is_file(&self) -> bool {
        matches!(self, Self::File(_))
    }

    pub(super) fn write_text(&self, text: &str) -> Result<()> {
        self.write(|mut file| file.write_all(text.as_bytes()).map_err(self.write_error()))
    }

    /// Keeps a file only if `content` succeeds.
    pub(super) fn write<T>(&self, content: impl FnOnce(&File) -> Result<T>) -> Result<T> {
        let path = match self {
            Self::Stdout => Path::new(STDOUT),
            Self::Stream(path) | Self::File(path) => path,
        };
        // A file that has taken a stream's place since the check must not be replaced.
        let overwrite = matches!(self, Self::File(_));
        let sink = OutputTarget::find(path)
            .and_then(|target| target.open(SECRET_MODE, overwrite))
            .map_err(self.write_error())?;
        let result = content(sink.file())?;
        sink.commit().map_err(self.write_error())?;
        Ok(result)
    }

    /// For `map_err`.
    pub(super) fn write_error(&self) -> impl Fn(io::Error) -> Error {
        move |cause| match self {
            Self::Stdout => Error::stdout(cause),
            Self::Stream(path) | Self::File(path) => Error::io("write", path)(cause),
        }
    }
}
