//! Where a command writes a secret: a file that appears whole or not at all, or a stream.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use swoosh_os::StagedFile;

use crate::error::{Error, Result};
use crate::home::SECRET;

pub(crate) enum Destination {
    Stdout,
    /// A device or pipe, which is written to and never replaced.
    Stream(PathBuf),
    File(PathBuf),
}

impl Destination {
    /// Finds out beforehand whether it can be written. It replaces only an empty file, or an older one of its `kind`.
    pub(crate) fn check(path: PathBuf, kind: &str, is_of_kind: impl Fn(&Path) -> bool) -> Result<Self> {
        match path.metadata() {
            _ if path == Path::new("-") => return Ok(Self::Stdout),
            Ok(found) if found.is_dir() => return Err(Error::io("write", &path)(io::ErrorKind::IsADirectory.into())),
            Ok(found) if !found.is_file() => return Ok(Self::Stream(path)),
            Ok(found) if found.len() > 0 && !is_of_kind(&path) => {
                return Err(Error::Usage(format!("{} exists and is not {kind}; choose another", path.display())));
            }
            _ => {}
        }
        StagedFile::new(&path, SECRET, true).map_err(Error::io("write", &path))?;
        Ok(Self::File(path))
    }

    pub(crate) fn write_text(&self, text: &str) -> Result<()> {
        self.write(|mut file| file.write_all(text.as_bytes()).map_err(self.failed()))
    }

    /// Keeps a file only if `content` succeeds.
    pub(crate) fn write<T>(&self, content: impl FnOnce(&File) -> Result<T>) -> Result<T> {
        match self {
            Self::Stdout => content(&io::stdout().as_fd().try_clone_to_owned().map_err(self.failed())?.into()),
            Self::Stream(path) => content(&File::options().write(true).open(path).map_err(self.failed())?),
            Self::File(path) => {
                let staged = StagedFile::new(path, SECRET, true).map_err(self.failed())?;
                let result = content(staged.file())?;
                staged.commit().map(|()| result).map_err(self.failed())
            }
        }
    }

    /// For `map_err`.
    pub(crate) fn failed(&self) -> impl Fn(io::Error) -> Error {
        move |cause| match self {
            Self::Stdout => Error::stdout(cause),
            Self::Stream(path) | Self::File(path) => Error::io("write", path)(cause),
        }
    }
}
