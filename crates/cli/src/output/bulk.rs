//! An output that takes long enough to be interrupted.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use super::unnamed::UnnamedFile;
use super::{Output, Sink};
use crate::error::{Error, Result};

/// An [`Output`] for a stream of any length.
pub(crate) struct Bulk {
    path: PathBuf,
    target: Target,
}

enum Target {
    Plain(Sink),
    Unnamed(UnnamedFile),
}

impl Bulk {
    /// Where the system can, a file has no name until it is committed, so no signal leaves a part of it behind.
    pub(crate) fn new(Output { path, sink }: Output, overwrite: bool) -> Self {
        let target = match &sink {
            Sink::File(staged) => {
                UnnamedFile::instead_of(staged, overwrite).map_or(Target::Plain(sink), Target::Unnamed)
            }
            Sink::Stream(stream) => {
                enlarge_pipe(stream);
                Target::Plain(sink)
            }
        };
        Self { path, target }
    }

    pub(crate) fn is_terminal(&self) -> bool {
        self.file().is_terminal()
    }

    /// The error for a write that failed.
    pub(crate) fn failure(&self, cause: io::Error) -> Error {
        Error::write(&self.path, cause)
    }

    pub(crate) fn commit(self) -> Result<()> {
        match self.target {
            Target::Plain(sink) => Output { path: self.path, sink }.commit(),
            Target::Unnamed(file) => file.commit().map_err(|cause| Error::write(&self.path, cause)),
        }
    }

    fn file(&self) -> &File {
        match &self.target {
            Target::Plain(sink) => sink.file(),
            Target::Unnamed(unnamed) => unnamed.file(),
        }
    }
}

impl Write for Bulk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A pipe holds 64 KiB, less than one sealed chunk, so its two ends would wait for each other at every chunk.
#[cfg(target_os = "linux")]
pub(crate) fn enlarge_pipe(stream: &File) {
    // 1 MiB is what Linux grants any user by default. A refusal, or a stream that is no pipe, costs only speed.
    let _ = rustix::pipe::fcntl_setpipe_size(stream, 1 << 20);
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn enlarge_pipe(_: &File) {}
