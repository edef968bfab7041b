//! Reading. An input is opened once, read once up to a limit and never sought, so a pipe serves as well as a file.

mod declared;

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;

use swoosh_base::{hex, text};
use swoosh_core::{Fingerprint, KeyFile, MAX_FILE_LEN, Malformed, PublicKey, SealedKey, SecretKey, Seed, UnprovenKey};
use swoosh_os::{quote_path, read_bounded};
use zeroize::Zeroizing;

pub(crate) use self::declared::Inputs;
use crate::blocks;
use crate::error::{Error, Result};

const STDIN: &str = "-";

/// Room for 64 digits in UTF-16 and any blanks that an editor adds.
const MAX_SEED_FILE_LEN: usize = 4096;

/// What messages call an input.
pub(crate) fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { quote_path(path) }
}

/// A secret key as its file has it. [`Unlock`](crate::passphrase::Unlock) opens it.
pub(crate) enum LockedKey {
    Plain(SecretKey),
    Sealed(SealedKey),
}

impl LockedKey {
    pub(crate) fn fingerprint(&self) -> Fingerprint {
        match self {
            Self::Plain(key) => key.fingerprint(),
            Self::Sealed(key) => key.fingerprint(),
        }
    }
}

pub(crate) fn locked_key(path: &Path) -> Result<LockedKey> {
    let bytes = read_secret(path, MAX_FILE_LEN)?;
    let key = parse_locked_key(path, &bytes)?;
    blocks::warn_of_all_but_the_first(&name(path), &bytes);
    Ok(key)
}

/// Also counts the file's PEM blocks, of which a binary file has none.
pub(crate) fn locked_key_and_blocks(path: &Path) -> Result<(LockedKey, usize)> {
    let bytes = read_secret(path, MAX_FILE_LEN)?;
    Ok((parse_locked_key(path, &bytes)?, blocks::of(&bytes).len()))
}

fn parse_locked_key(path: &Path, bytes: &[u8]) -> Result<LockedKey> {
    let key = KeyFile::from_bytes(bytes).and_then(|file| match file {
        KeyFile::Secret(key) => Ok(LockedKey::Plain(key)),
        KeyFile::Sealed(key) => Ok(LockedKey::Sealed(key)),
        _ => Err(Malformed::PublicKeyFound.into()),
    });
    key.map_err(|cause| Error::unreadable_key(&name(path), bytes, cause))
}

/// Reads a public key and verifies its proof.
pub(crate) fn public_key(path: &Path) -> Result<PublicKey> {
    unproven_key(path)?.verify().map_err(|cause| Error::about(name(path), cause))
}

pub(crate) fn unproven_key(path: &Path) -> Result<UnprovenKey> {
    let bytes = read_file(path)?;
    let key = UnprovenKey::from_bytes(&bytes).map_err(|cause| Error::unreadable_key(&name(path), &bytes, cause))?;
    blocks::warn_of_all_but_the_first(&name(path), &bytes);
    Ok(key)
}

pub(crate) fn seed(path: &Path) -> Result<Seed> {
    let bytes = read_secret(path, MAX_SEED_FILE_LEN)?;
    let seed = seed_from_hex(text::decode(&bytes).trim()).filter(|_| bytes.len() <= MAX_SEED_FILE_LEN);
    seed.ok_or_else(|| Error::BadSeed { name: name(path) })
}

/// Reads a registry file, an invite or a revocation certificate.
pub(crate) fn registry_file<T>(
    path: &Path,
    parser: fn(&[u8]) -> std::result::Result<T, swoosh_registry::Error>,
) -> Result<T> {
    parser(&read_secret(path, swoosh_registry::MAX_FILE_LEN)?).map_err(|cause| Error::registry(name(path), cause))
}

/// Whether an argument is the text of a secret key, an invite or a revocation certificate.
pub(crate) fn is_secret_file(word: &str) -> bool {
    ["BEGIN SWOOSH SECRET KEY", "BEGIN SWOOSH SEALED KEY", "BEGIN SWOOSH KEM SECRET KEY"]
        .iter()
        .any(|mark| word.contains(mark))
        // The base64 of how every binary file starts, for a paste that lacks its BEGIN line.
        || (word.contains("2dn3") && word.contains("R0eXBl"))
        || (["token =", "\"swoosh-revocation\""].iter().any(|mark| word.contains(mark)) && has_hex_secret(word))
}

/// Whether a word has a run of 64 or more hex digits, as seeds and tokens do.
fn has_hex_secret(word: &str) -> bool {
    word.split(|character: char| !character.is_ascii_hexdigit()).any(|digits| digits.len() >= 64)
}

/// Whether a file holds a key. That includes keys we cannot use: damaged, newer, or another tool's in PEM.
pub(crate) fn holds_key(path: &Path) -> io::Result<bool> {
    const MARKS: [&str; 7] = [
        "swoosh-secret-key",
        "swoosh-sealed-key",
        "swoosh-public-key",
        "swoosh-kem-secret-key",
        "swoosh-kem-public-key",
        "swoosh-session-prekey",
        " KEY-----",
    ];
    let bytes = read(path, MAX_FILE_LEN)?;
    let text = text::decode(&bytes);
    Ok(MARKS.iter().any(|mark| text.contains(mark)) || KeyFile::from_bytes(&bytes).is_ok())
}

fn seed_from_hex(digits: &str) -> Option<Seed> {
    let mut seed = Zeroizing::new([0; 32]);
    hex::decode(digits, &mut seed).ok()?;
    Some(Seed::from(*seed))
}

/// Reads a file that holds a secret. A name that is itself a secret in hex is wrong usage.
pub(crate) fn read_secret(path: &Path, limit: usize) -> Result<Zeroizing<Vec<u8>>> {
    read(path, limit).map_err(|cause| {
        let word = path.to_string_lossy();
        let is_pasted = cause.kind() == io::ErrorKind::NotFound && !word.contains(['/', '.']) && has_hex_secret(&word);
        if is_pasted { Error::PastedSecret } else { Error::read(path, cause) }
    })
}

/// Reads as much as a key or a message may have, and one byte more.
pub(crate) fn read_file(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    read(path, MAX_FILE_LEN).map_err(|cause| Error::read(path, cause))
}

pub(crate) fn read(path: &Path, limit: usize) -> io::Result<Zeroizing<Vec<u8>>> {
    read_bounded(open(path)?, limit)
}

pub(crate) fn open(path: &Path) -> io::Result<File> {
    // Reading the descriptor itself keeps secrets out of the buffer of `io::Stdin`, which is never wiped.
    if is_stdin(path) { io::stdin().as_fd().try_clone_to_owned().map(File::from) } else { File::open(path) }
}

pub(crate) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == STDIN
}
