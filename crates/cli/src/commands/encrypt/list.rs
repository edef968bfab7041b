//! Reading a list of recipients.

use std::path::{Path, PathBuf};

use swoosh_base::text;
use swoosh_core::{Fingerprint, Id};
use swoosh_os::input_name;

use crate::error::{Error, Result};
use crate::file_kind::FileKind;
use crate::input;
use crate::peer::Peer;

/// The size of the largest list: a kilobyte for each of 1,000 recipients.
const MAX_LEN: usize = 1 << 20;
/// The most words of a fingerprint, which is when each of its 32 bytes stands apart.
const MAX_FINGERPRINT_WORDS: usize = 32;
const SYNTAX_HINT: &str = "a line is an id or a path with a slash, and then perhaps a fingerprint of 64 hex digits";

/// A line that names a recipient.
pub(super) struct Line {
    /// The list's name and the line's number, for messages.
    pub(super) place: String,
    pub(super) peer: Peer,
    pub(super) fingerprint: Option<Fingerprint>,
    /// Whether the line is an id, though a file of that name lies beside the list. Its slash may have been forgotten.
    pub(super) could_mean_a_file: bool,
}

/// Reads the list at `path`, which must name somebody. No message quotes a faulty line, as the file might be a secret.
pub(super) fn read(path: &Path) -> Result<Vec<Line>> {
    let name = input_name(path);
    let bytes = input::read_bytes(path, MAX_LEN).map_err(|cause| Error::read(path, cause))?;
    if bytes.len() > MAX_LEN {
        return Err(Error::refused(format!("{name}: a list of recipients has at most {} MiB", MAX_LEN >> 20))
            .with_hint("check the file's name"));
    }
    let lines =
        parse(&text::decode(&bytes), &name, &directory_of(path)).map_err(|fault| match FileKind::of(&bytes) {
            Some(kind) if !kind.is_generic() => Error::refused(format!(
                "{name}: this is {}, where a list of recipients belongs",
                kind.info().description
            ))
            .with_hint("name a public key with --peer"),
            _ => fault,
        })?;
    if lines.is_empty() {
        return Err(Error::refused(format!("{name}: the list names no recipient")).with_hint(SYNTAX_HINT));
    }
    Ok(lines)
}

/// Returns the directory that a list's paths start from. For a pipe or standard input that is the working directory.
fn directory_of(list: &Path) -> PathBuf {
    match list.parent() {
        Some(directory) if list.is_file() && !list.starts_with("/dev/fd") && list != "/dev/stdin" => directory.into(),
        _ => PathBuf::new(),
    }
}

fn parse(text: &str, name: &str, directory: &Path) -> Result<Vec<Line>> {
    let text = text.replace("\r\n", "\n");
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
        let before_comment = line.split('#').next().unwrap_or_default();
        // Joining two saved files leaves a byte-order mark at the start of a line.
        let content = before_comment.trim_start_matches('\u{feff}').trim();
        if content.is_empty() {
            continue;
        }
        let place = format!("{name}, line {number}");
        let (recipient, fingerprint) = split_off_fingerprint(content);
        let peer = parse_peer(recipient, directory)
            .map_err(|fault| Error::refused(format!("{place}: {fault}")).with_hint(SYNTAX_HINT))?;
        let could_mean_a_file = matches!(peer, Peer::Member(_)) && directory.join(recipient).is_file();
        lines.push(Line { place, peer, fingerprint, could_mean_a_file });
    }
    Ok(lines)
}

/// Splits off the last words of a line, if they are a fingerprint. Both that and a path may have blanks in them.
fn split_off_fingerprint(line: &str) -> (&str, Option<Fingerprint>) {
    let mut rest = line;
    for _ in 0..MAX_FINGERPRINT_WORDS {
        let Some(blank) = rest.rfind(char::is_whitespace) else { break };
        rest = rest[..blank].trim_end();
        if let Ok(fingerprint) = line[blank..].parse() {
            return (rest, Some(fingerprint));
        }
    }
    (line, None)
}

/// Returns the peer that `text` names, or what is wrong with it.
fn parse_peer(text: &str, directory: &Path) -> Result<Peer, String> {
    let first_word = text.split_whitespace().next().unwrap_or_default();
    let has_more_words = first_word != text;
    if text.contains('/') {
        let path = directory.join(text);
        if has_more_words && !path.exists() && directory.join(first_word).is_file() {
            return Err("what follows the path is not a fingerprint".into());
        }
        return Ok(Peer::File(path));
    }
    if text.parse::<Fingerprint>().is_ok() {
        return Err("a fingerprint alone names no recipient".into());
    }
    let id: Id = first_word.parse().map_err(|fault: swoosh_core::Error| fault.to_string())?;
    if has_more_words {
        return Err("what follows the id is not a fingerprint".into());
    }
    Ok(Peer::Member(id))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Result<Vec<(Peer, Option<Fingerprint>)>, String> {
        let lines = parse(text, "list", Path::new("/team")).map_err(|error| error.to_string())?;
        Ok(lines.into_iter().map(|line| (line.peer, line.fingerprint)).collect())
    }

    #[test]
    fn a_fingerprint_is_found_however_it_is_grouped() {
        let fingerprint = Some(Fingerprint::from([0xab; 32]));
        let member = |id: &str| Peer::Member(id.parse().unwrap());
        let names = [
            ("Bob", member("bob")),
            ("cafe", member("cafe")),
            ("keys/bob ab.pub", Peer::File("/team/keys/bob ab.pub".into())),
            ("/etc/bob.pub", Peer::File("/etc/bob.pub".into())),
        ];
        for (name, peer) in names {
            assert_eq!(parsed(name), Ok(vec![(peer.clone(), None)]));
            for digits in ["ab".repeat(32), ["AB"; 32].join(":"), ["ab"; 32].join(" "), ["abab"; 16].join("\u{a0} ")] {
                assert_eq!(parsed(&format!(" {name}\t{digits} # a comment")), Ok(vec![(peer.clone(), fingerprint)]));
            }
        }
    }

    #[test]
    fn a_faulty_line_is_named_and_not_quoted() {
        let cases = [
            (format!("bob {}", "ab".repeat(31)), "what follows the id is not a fingerprint"),
            ("bob carol".into(), "what follows the id is not a fingerprint"),
            ("ab".repeat(32), "a fingerprint alone names no recipient"),
            ("bob,".into(), "an id cannot contain ','; it is made of a-z, 0-9 and . _ @ + -"),
        ];
        for (line, fault) in cases {
            assert_eq!(parsed(&format!("alice\r\n\r# the rest\n{line}")), Err(format!("list, line 4: {fault}")));
        }
    }
}
