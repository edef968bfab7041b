//! An output that takes long enough to be interrupted.

use std::io::{self, IsTerminal, Write};

use swoosh_os::{Sink, enlarge_pipe};

use super::Output;
use crate::error::{Error, Result};

/// An [`Output`] for a stream of any length.
pub(crate) struct Bulk(Output);

impl Bulk {
    pub(crate) fn new(mut output: Output) -> Self {
        match &mut output.sink {
            Sink::File(staged) => staged.drop_name(),
            Sink::Stream(stream) => enlarge_pipe(stream),
        }
        Self(output)
    }

    pub(crate) fn is_terminal(&self) -> bool {
        self.0.file().is_terminal()
    }

    /// The error for a write that failed.
    pub(crate) fn failure(&self, cause: io::Error) -> Error {
        Error::write(&self.0.path, cause)
    }

    pub(crate) fn commit(self) -> Result<()> {
        self.0.commit()
    }
}

impl Write for Bulk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
