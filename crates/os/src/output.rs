//! Writing a command's result to a file, a stream or standard output.
//!
//! There are three steps. [`Destination::find`] looks at what a name leads to, so that the program can decide whether
//! it may be replaced. [`Destination::open`] starts an [`Output`]. [`Output::commit`] ends it. A file appears whole or
//! not at all; a stream is written to and never replaced.

use std::fs::{File, Metadata};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::{error, fmt};

use crate::pipe::enlarge_pipe;
use crate::quoting::quote_path;
use crate::sink::{OutputTarget, STDOUT, Sink};
use crate::staged::Which;

/// The place that an output's name leads to. It holds nothing open, so a command may find many before it writes any.
pub struct Destination {
    path: PathBuf,
    existing: Option<Metadata>,
    is_stream: bool,
}

impl Destination {
    /// Looks at `path`, which may be [`STDOUT`]. A directory is an error.
    pub fn find(path: &Path) -> Result<Self, WriteError> {
        let target = OutputTarget::find(path).map_err(|cause| WriteError::new(path, cause))?;
        Ok(Self { path: path.to_owned(), existing: target.existing().cloned(), is_stream: target.is_stream() })
    }

    /// Returns the name as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the metadata of the file or stream that was found, if there was one.
    pub fn existing(&self) -> Option<&Metadata> {
        self.existing.as_ref()
    }

    /// Whether it is standard output, another open descriptor, a pipe or a device.
    pub fn is_stream(&self) -> bool {
        self.is_stream
    }

    /// Fails if no file could be made here. Call it before work that cannot be repeated.
    ///
    /// A stream is not tried: opening a named pipe waits for its reader, and closing it ends that reader's input.
    pub fn check_writable(&self, mode: u32) -> Result<(), WriteError> {
        if !self.is_stream {
            drop(self.open(mode, true)?);
        }
        Ok(())
    }

    /// Opens the stream, or starts a file with this `mode`. Unless it may `overwrite`, committing fails if a file exists.
    pub fn open(&self, mode: u32, overwrite: bool) -> Result<Output, WriteError> {
        // A file may have taken a stream's place since it was found. Nobody has checked that file, so it is kept.
        let overwrite = overwrite && !self.is_stream;
        let target = OutputTarget::find(&self.path).map_err(|cause| self.error(cause))?;
        let sink = target.open(mode, overwrite).map_err(|cause| self.error(cause))?;
        Ok(Output { path: self.path.clone(), sink })
    }

    /// Wraps the cause of a failed write with this destination's name.
    pub fn error(&self, cause: io::Error) -> WriteError {
        WriteError::new(&self.path, cause)
    }
}

/// An output in progress. Dropping it without [`Output::commit`] leaves no file behind.
pub struct Output {
    path: PathBuf,
    sink: Sink,
}

impl Output {
    /// Returns the name as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the open file or stream, for code that needs an [`io::Write`].
    pub fn file(&self) -> &File {
        self.sink.file()
    }

    /// Whether it becomes a regular file, as opposed to a stream.
    pub fn is_file(&self) -> bool {
        matches!(self.sink, Sink::File(_))
    }

    /// Whether it is a terminal.
    pub fn is_terminal(&self) -> bool {
        !self.is_file() && self.file().is_terminal()
    }

    /// Whether both lead to one stream, would become one file, or one would replace the file behind the other.
    pub fn coincides_with(&self, other: &Self) -> bool {
        self.sink.coincides_with(&other.sink)
    }

    /// Prepares for data of any length. Call it before writing.
    ///
    /// A pipe is enlarged. A file has no name until it is committed, so that not even SIGKILL leaves a part behind.
    pub fn prepare_for_bulk_data(&mut self) {
        match &mut self.sink {
            Sink::File(staged) => staged.drop_name(),
            Sink::Stream(stream) => enlarge_pipe(stream),
        }
    }

    /// Writes all of `bytes`. There is no buffer, so no copy of a secret stays in this process.
    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result<(), WriteError> {
        self.file().write_all(bytes.as_ref()).map_err(|cause| self.error(cause))
    }

    /// Writes `value` as one line of JSON. See [`json_line`](crate::json_line).
    #[cfg(feature = "command-line")]
    pub fn write_json(&mut self, value: &impl serde::Serialize) -> Result<(), WriteError> {
        let line = crate::command_line::json_line(value).map_err(|cause| self.error(cause.into()))?;
        self.write(line)
    }

    /// Puts a file in place, durably. A stream has had its bytes already.
    pub fn commit(self) -> Result<(), WriteError> {
        self.sink.commit().map_err(|cause| WriteError::new(&self.path, cause))
    }

    /// Commits both outputs or neither. `second` is touched last, so it should be the one that cannot be made again.
    pub fn commit_with(self, second: Self) -> Result<(), WriteError> {
        self.sink.commit_with(second.sink).map_err(|(which, cause)| match which {
            Which::First => WriteError::new(&self.path, cause),
            Which::Second => WriteError::new(&second.path, cause),
        })
    }

    /// Wraps the cause of a failed write to [`Output::file`] with this output's name.
    pub fn error(&self, cause: io::Error) -> WriteError {
        WriteError::new(&self.path, cause)
    }
}

/// A failure to write an output.
#[derive(Debug)]
pub struct WriteError {
    /// The output's name as it was given, which may be [`STDOUT`].
    pub path: PathBuf,
    /// What the system said.
    pub cause: io::Error,
}

impl WriteError {
    /// Makes the error for the output named `path`.
    pub fn new(path: &Path, cause: io::Error) -> Self {
        Self { path: path.to_owned(), cause }
    }

    /// Whether the reader closed the pipe. A program then exits without a message.
    pub fn is_closed_pipe(&self) -> bool {
        self.cause.kind() == io::ErrorKind::BrokenPipe
    }
}

impl fmt::Display for WriteError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cannot write to {}: {}", output_name(&self.path), self.cause)
    }
}

impl error::Error for WriteError {}

/// Returns what a message calls the output named `path`.
pub fn output_name(path: &Path) -> String {
    if path.as_os_str() == STDOUT { "standard output".to_owned() } else { quote_path(path) }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::staged::SECRET_MODE;

    #[test]
    fn a_file_appears_only_when_it_is_committed() {
        let scratch = tempfile::tempdir().unwrap();
        let destination = Destination::find(&scratch.path().join("result")).unwrap();
        destination.check_writable(SECRET_MODE).unwrap();
        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);

        let mut output = destination.open(SECRET_MODE, false).unwrap();
        output.write("whole").unwrap();
        assert!(!destination.path().exists());
        output.commit().unwrap();
        assert_eq!(fs::read(destination.path()).unwrap(), b"whole");
    }

    #[test]
    fn a_file_that_took_the_place_of_a_stream_is_kept() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("result");
        symlink("/dev/null", &path).unwrap();
        let destination = Destination::find(&path).unwrap();
        fs::remove_file(&path).unwrap();
        fs::write(&path, "newcomer").unwrap();

        let mut output = destination.open(SECRET_MODE, true).unwrap();
        output.write("result").unwrap();
        assert_eq!(output.commit().unwrap_err().cause.kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(fs::read(&path).unwrap(), b"newcomer");
    }
}
