//! What a message may show of the user's words.
//!
//! People paste a secret where the name of its file belongs, in any encoding, and messages end up in logs. So no word
//! is trusted for its looks: it is shown as far as it names something that exists, and beyond that only if it is too
//! short to hold a key.

use std::env;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The bytes in a seed or a token. No encoding makes one shorter.
const SECRET_LEN: usize = 32;

/// The fewest characters of printable ASCII that hold 128 bits: 95^19 < 2^128 < 95^20.
const SHORT_SECRET_LEN: usize = 20;

/// Why a word is left out of a message.
pub const NOT_SHOWN: &str = "not shown: it may be a secret";

/// Escapes whatever could steer a terminal, reorder a line or start a new one.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\\' | '\'' | '"' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

/// Writes one line to standard error, made [`printable`].
pub fn print_line(line: &str) {
    // If standard error fails there is nowhere left to say so, and the exit status still tells the outcome.
    let _ = io::stderr().write_all((printable(line) + "\n").as_bytes());
}

/// Whether a word that names nothing is short enough to be shown. A URL never is, because it may have a password.
pub fn may_be_quoted(word: &[u8]) -> bool {
    // Names of files and options often pass 20 characters, but seldom with capitals, blanks or other signs.
    let is_plain = word.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'_' | b'@' | b'-' | b'/'));
    let text = String::from_utf8_lossy(word);
    word.len() < SECRET_LEN && (is_plain || text.chars().count() < SHORT_SECRET_LEN) && !text.contains("://")
}

/// Returns what a message calls `path`: its name, or else the part that exists and where the rest came from.
pub fn quote_path(path: &Path) -> String {
    let bytes = path.as_os_str().as_bytes();
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(Path::new(""));
    let existing_len = existing.as_os_str().len();
    if existing_len == bytes.len() {
        return path.display().to_string();
    }
    // A program may add a name of its own to a directory that it was given. That does not count against the user's.
    let origin = origin_of(path).filter(|origin| origin.word.as_os_str().len() > existing_len);
    let given_len = match &origin {
        Some(origin) => origin.word.as_os_str().len().min(bytes.len()),
        None => bytes.len(),
    };
    let missing_parts = [&bytes[existing_len..given_len], &bytes[given_len..]];
    if missing_parts.iter().all(|part| may_be_quoted(part.strip_prefix(b"/").unwrap_or(part))) {
        return path.display().to_string();
    }
    let place = origin.map(|origin| format!(" {}", origin.place)).unwrap_or_default();
    existing.join(format!("[the name{place}, {NOT_SHOWN}]")).display().to_string()
}

/// The argument or variable that a path came from.
struct Origin {
    word: PathBuf,
    /// Where the word stands, such as "after --key (argument 3)" or "in SWOOSH_KEY_FILE".
    place: String,
}

/// Finds the longest argument or variable that `path` starts with.
fn origin_of(path: &Path) -> Option<Origin> {
    let variables =
        env::vars_os().map(|(name, value)| Origin { word: value.into(), place: format!("in {}", name.display()) });
    let arguments: Vec<_> = env::args_os().collect();
    let arguments = arguments.windows(2).zip(1..).map(|(pair, number)| origin_of_argument(&pair[0], &pair[1], number));
    // Of equals the last wins, so an argument goes before the variable from which a script took it.
    let origins = variables.chain(arguments).filter(|origin| path.starts_with(&origin.word));
    origins.max_by_key(|origin| origin.word.as_os_str().len())
}

/// Describes the argument with this `number`, which is `word` and follows `previous`.
fn origin_of_argument(previous: &OsStr, word: &OsStr, number: usize) -> Origin {
    let is_option = |text: &[u8]| text.starts_with(b"-") && text.len() > 1 && may_be_quoted(text);
    let after = |option: &[u8]| format!("after {} (argument {number})", String::from_utf8_lossy(option));
    let parts: Vec<_> = word.as_bytes().splitn(2, |&byte| byte == b'=').collect();
    match parts[..] {
        [option, value] if is_option(option) => Origin { word: OsStr::from_bytes(value).into(), place: after(option) },
        _ if is_option(previous.as_bytes()) => Origin { word: word.into(), place: after(previous.as_bytes()) },
        _ => Origin { word: word.into(), place: format!("in argument {number}") },
    }
}
