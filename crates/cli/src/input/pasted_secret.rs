//! Noticing a secret that was given where the name of its file belongs, as by `--key "$(cat alice.key)"`.
//!
//! This only tells the user what went wrong. Keeping secrets out of messages does not rest on it, but on
//! [`swoosh_os::quote_path`] and [`swoosh_os::quote_safely`].

use std::ffi::OsString;
use std::path::Path;

use swoosh_os::variable;

use crate::environment::{KEY_FILE_VARIABLE, REGISTRY_VARIABLE};
use crate::error::{Error, Result};
use crate::file_kind::{contains_secret_file, has_hex_secret};

/// Fails if one of the `arguments`, or a variable that should name a file, is the text of a secret file.
pub(crate) fn refuse_pasted_secret(arguments: impl Iterator<Item = OsString>) -> Result<()> {
    let variables = [KEY_FILE_VARIABLE, REGISTRY_VARIABLE].into_iter().filter_map(variable);
    if arguments.chain(variables).any(|word| contains_secret_file(&word.to_string_lossy())) {
        return Err(error());
    }
    Ok(())
}

/// Whether the name of a missing file looks like a seed or a token.
pub(super) fn is_hex_secret(path: &Path) -> bool {
    let word = path.to_string_lossy();
    !word.contains(['/', '.']) && has_hex_secret(&word)
}

pub(super) fn error() -> Error {
    Error::usage("what looks like a secret was given where the name of a file belongs")
        .with_hint("give a file name, or give - and send the secret to standard input")
}
