//! Failures to read or write.

use std::io;
use std::path::Path;

use swoosh_os::{ExitStatus, WriteError, input_name};

use super::Error;

impl Error {
    /// Translates a failure to read the input named `path`.
    pub(crate) fn read(path: &Path, cause: io::Error) -> Self {
        let name = input_name(path);
        let is_url = ["https://", "http://"].iter().any(|scheme| path.to_string_lossy().starts_with(scheme));
        if is_url && cause.kind() == io::ErrorKind::NotFound {
            return Self::system(format!("cannot read {name}: this is a URL, where the name of a file belongs"))
                .with_hint("download the file first; a registry is named by its operator's registry.toml");
        }
        Self::read_named(&name, cause)
    }

    /// Translates a failure to read something that has no path, or whose path must not be shown.
    pub(crate) fn read_named(name: &str, cause: io::Error) -> Self {
        Self::system(format!("cannot read {name}: {cause}"))
    }

    /// Translates a failure to write the output named `path`.
    pub(crate) fn write(path: &Path, cause: io::Error) -> Self {
        WriteError::new(path, cause).into()
    }
}

impl From<WriteError> for Error {
    fn from(cause: WriteError) -> Self {
        if cause.is_closed_pipe() {
            return Self::new(ExitStatus::ClosedPipe, "the reader closed the pipe").silent();
        }
        Self::system(cause.to_string())
    }
}
