//! Reading a file or standard input, which may hold a secret and may be of any size.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;

use zeroize::Zeroizing;

use crate::quoting::quote_path;

/// The name of an input that stands for standard input.
pub const STDIN: &str = "-";

/// Whether `path` is [`STDIN`].
pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == STDIN
}

/// Returns what a message calls the input named `path`.
pub fn input_name(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { quote_path(path) }
}

/// Opens `path`, which may be [`STDIN`].
pub fn open_input(path: &Path) -> io::Result<File> {
    // Reading the descriptor itself keeps secrets out of the buffer of `io::Stdin`, which is never wiped.
    if is_stdin(path) { io::stdin().as_fd().try_clone_to_owned().map(File::from) } else { File::open(path) }
}

/// Reads at most one byte more than `limit`, which tells the caller that the input is too large.
pub fn read_bounded(file: File, limit: usize) -> io::Result<Zeroizing<Vec<u8>>> {
    let metadata = file.metadata()?;
    // A buffer that grows leaves unwiped copies behind, so it starts large enough.
    let expected = if metadata.is_file() { metadata.len().min(limit as u64) as usize } else { limit };
    let mut bytes = Zeroizing::new(Vec::with_capacity(expected + 1));
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
