//! The files that a command is going to read, known by identity so that no other name can disguise one.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use swoosh_os::{FileIdentity, input_name, is_stdin, open_input};

use crate::error::{Error, Result};

/// A command's inputs, none of which may be written to.
#[derive(Default)]
pub(crate) struct Inputs {
    files: HashMap<FileIdentity, PathBuf>,
    has_stdin: bool,
}

impl Inputs {
    /// Records `paths` as inputs, without opening them. It refuses a pipe or standard input that comes twice.
    ///
    /// Any other file may repeat, as in a list of peers. Given as two kinds of input, it fails one of the two parsers.
    pub(crate) fn declare(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut inputs = Self::none();
        for path in paths {
            inputs.add(path.as_ref(), true)?;
        }
        Ok(inputs)
    }

    /// Adds an input that no parser guards, such as a plaintext or a new passphrase, and that may be no other input.
    ///
    /// Otherwise `encrypt --key /dev/stdin <key` would send the key to the peer.
    pub(crate) fn and_unparsed(mut self, path: Option<&Path>) -> Result<Self> {
        if let Some(path) = path {
            self.add(path, false)?;
        }
        Ok(self)
    }

    /// Returns the inputs of a command that reads nothing.
    pub(crate) fn none() -> Self {
        Self::default()
    }

    /// Whether the file with this metadata is an input.
    pub(crate) fn contains(&self, file: &Metadata) -> bool {
        self.files.contains_key(&FileIdentity::of(file))
    }

    fn add(&mut self, path: &Path, may_repeat: bool) -> Result<()> {
        if is_stdin(path) && self.has_stdin {
            return Err(used_twice(path, path));
        }
        self.has_stdin |= is_stdin(path);
        let metadata =
            if is_stdin(path) { open_input(path).and_then(|file| file.metadata()) } else { fs::metadata(path) };
        // Reading it will report what is wrong with it.
        let Ok(metadata) = metadata else { return Ok(()) };
        // A terminal or a socket carries both directions, and writing to it destroys no input.
        if metadata.file_type().is_char_device() || metadata.file_type().is_socket() {
            return Ok(());
        }
        let earlier = self.files.insert(FileIdentity::of(&metadata), path.to_owned());
        let Some(earlier) = earlier else { return Ok(()) };
        let is_stream = metadata.file_type().is_fifo() || is_stdin(path) || is_stdin(&earlier);
        if may_repeat && !is_stream { Ok(()) } else { Err(used_twice(&earlier, path)) }
    }
}

/// Makes the failure for two inputs that are one file.
fn used_twice(first: &Path, second: &Path) -> Error {
    let first = input_name(first);
    let second = input_name(second);
    let subject = if first == second { first } else { format!("{first} and {second} are one file, which") };
    Error::usage(format!("{subject} can serve as one input only")).with_hint("give each input a file of its own")
}
