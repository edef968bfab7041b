//! Reading a command's inputs.
//!
//! An input is opened once, read once up to a limit and never sought, so a pipe serves as well as a file.

mod declared;
mod keys;
mod pasted_secret;

use std::io;
use std::path::Path;

use swoosh_core::MAX_FILE_LEN;
use swoosh_os::{input_name, open_input, read_bounded};
use zeroize::Zeroizing;

pub(crate) use self::declared::Inputs;
pub(crate) use self::keys::{
    LockedKey, read_locked_key, read_locked_key_and_count_blocks, read_seed, read_unproven_key,
};
pub(crate) use self::pasted_secret::refuse_pasted_secret;
use crate::error::{Error, Result};

/// Reads a public key or a message. It reads one byte more than such a file may have, so that its parser can refuse it.
pub(crate) fn read_file(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    read_bytes(path, MAX_FILE_LEN).map_err(|cause| Error::read(path, cause))
}

/// Reads a file that holds a secret. A name that is itself a secret in hex is wrong usage.
pub(crate) fn read_secret_file(path: &Path, limit: usize) -> Result<Zeroizing<Vec<u8>>> {
    read_bytes(path, limit).map_err(|cause| {
        if cause.kind() == io::ErrorKind::NotFound && pasted_secret::is_hex_secret(path) {
            return pasted_secret::error();
        }
        Error::read(path, cause)
    })
}

/// Reads a registry file, an invite or a revocation certificate.
pub(crate) fn read_registry_file<T>(path: &Path, parse: fn(&[u8]) -> Result<T, swoosh_registry::Error>) -> Result<T> {
    let bytes = read_secret_file(path, swoosh_registry::MAX_FILE_LEN)?;
    parse(&bytes).map_err(|cause| Error::registry(&input_name(path), cause))
}

/// Reads at most `limit` bytes and one more, and leaves the wording of a failure to the caller.
pub(crate) fn read_bytes(path: &Path, limit: usize) -> io::Result<Zeroizing<Vec<u8>>> {
    read_bounded(open_input(path)?, limit)
}
