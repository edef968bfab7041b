//! Reading and writing small text files, with errors that name the file.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use swoosh_os::StagedFile;
use swoosh_registry::MAX_FILE_LEN;
use zeroize::Zeroizing;

use crate::error::{Error, Result};

/// The permissions of a file that anybody may read. Whatever the umask is, only its owner may write it.
pub(crate) const PUBLIC_MODE: u32 = 0o644;

/// Reads a small text file in UTF-8, or in the encoding that its byte-order mark announces.
pub(crate) fn read_text(path: &Path) -> Result<Zeroizing<String>> {
    let file = File::open(path).map_err(Error::io("read", path))?;
    let bytes = swoosh_os::read_bounded(file, MAX_FILE_LEN).map_err(Error::io("read", path))?;
    if bytes.len() > MAX_FILE_LEN {
        return Err(Error::invalid_file(path, format_args!("it is larger than {} KiB", MAX_FILE_LEN >> 10)));
    }
    Ok(swoosh_base::text::decode(&bytes))
}

/// Creates or replaces a file, atomically and durably. The text comes in parts so that a secret needs no copy.
pub(crate) fn replace(path: &Path, mode: u32, parts: &[&str]) -> Result<()> {
    write(path, mode, true, parts).map_err(Error::io("write", path))
}

/// Creates a file as [`replace`] does, but fails if it exists.
pub(crate) fn create_new(path: &Path, mode: u32, parts: &[&str]) -> Result<()> {
    write(path, mode, false, parts).map_err(Error::io("write", path))
}

fn write(path: &Path, mode: u32, overwrite: bool, parts: &[&str]) -> io::Result<()> {
    let staged = StagedFile::new(path, mode, overwrite)?;
    for part in parts {
        staged.file().write_all(part.as_bytes())?;
    }
    staged.commit()
}
