//! Making the parser's messages safe to print.

use std::error::Error as _;

use clap::error::{ContextKind, ContextValue, ErrorKind};

use crate::quoting::{NOT_SHOWN, may_be_quoted, printable};

/// Escapes the word that a usage error quotes, or hides it if it is long enough to be a secret.
///
/// Clap's message has several lines of its own, so once it is rendered a forged line cannot be told from them.
pub fn quote_safely(mut error: clap::Error) -> clap::Error {
    let place = match error.kind() {
        ErrorKind::UnknownArgument => ContextKind::InvalidArg,
        ErrorKind::InvalidSubcommand => ContextKind::InvalidSubcommand,
        _ => ContextKind::InvalidValue,
    };
    let Some(ContextValue::String(word)) = error.get(place).cloned() else { return error };
    let is_hidden = !may_be_quoted(word.as_bytes());
    let shown = if is_hidden { format!("({NOT_SHOWN})") } else { printable(&word) };
    if is_hidden && error.source().is_some_and(|reason| repeats_part_of(&reason.to_string(), &word)) {
        // The reason cannot be taken out of an error, so this one is made afresh.
        let option = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        return clap::Error::raw(error.kind(), format!("invalid value '{shown}' for '{option}'\n"));
    }
    if shown != word {
        // These tips repeat the word.
        error.remove(ContextKind::Suggested);
    }
    error.insert(place, ContextValue::String(shown));
    error
}

/// Whether the two have four bytes in a row in common. A reason may name the one character that is out of place.
fn repeats_part_of(reason: &str, word: &str) -> bool {
    reason.as_bytes().windows(4).any(|part| word.as_bytes().windows(4).any(|other| part == other))
}
