//! Reading. An input is opened once, read once up to a limit and never sought, so a pipe serves as well as a file.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use swoosh_core::{Fingerprint, KeyFile, MAX_FILE_LEN, Malformed, PublicKey, SealedKey, SecretKey, Seed, UnprovenKey};
use swoosh_os::{read_bounded, text};
use swoosh_program::may_hold_secret;
use zeroize::Zeroizing;

use crate::blocks;
use crate::error::{Error, Result};

const STDIN: &str = "-";

/// Room for 64 digits in UTF-16 and any blanks that an editor adds.
const MAX_SEED_FILE_LEN: usize = 4096;

/// The files that a command is going to read, known by device and inode so that no other name can disguise one.
pub(crate) struct Inputs(Vec<Metadata>);

impl Inputs {
    /// Opens none of `paths`, but refuses a stream that is named twice: its second reader would find it empty.
    pub(crate) fn declare(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut inputs = Self(Vec::new());
        let mut stdin_taken = false;
        for path in paths {
            let path = path.as_ref();
            let metadata =
                if is_stdin(path) { open(path).and_then(|file| file.metadata()) } else { fs::metadata(path) };
            // Reading it will report what is wrong with it.
            let Ok(metadata) = metadata else { continue };
            if (is_stdin(path) && stdin_taken) || (metadata.file_type().is_fifo() && inputs.contains(&metadata)) {
                return Err(Error::StreamReadTwice { name: name(path) });
            }
            stdin_taken |= is_stdin(path);
            // A terminal or a socket carries both directions, and writing to it destroys no input.
            if !metadata.file_type().is_char_device() && !metadata.file_type().is_socket() {
                inputs.0.push(metadata);
            }
        }
        Ok(inputs)
    }

    pub(crate) fn none() -> Self {
        Self(Vec::new())
    }

    pub(crate) fn contains(&self, file: &Metadata) -> bool {
        self.0.iter().any(|input| same_file(input, file))
    }
}

pub(crate) fn same_file(a: &Metadata, b: &Metadata) -> bool {
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

/// What messages call an input.
pub(crate) fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { path.display().to_string() }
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
    let seed = seed_from_hex(text(&bytes).trim()).filter(|_| bytes.len() <= MAX_SEED_FILE_LEN);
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
        || (["token =", "\"swoosh-revocation\""].iter().any(|mark| word.contains(mark)) && may_hold_secret(word))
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
    let text = text(&bytes);
    Ok(MARKS.iter().any(|mark| text.contains(mark)) || KeyFile::from_bytes(&bytes).is_ok())
}

fn seed_from_hex(digits: &str) -> Option<Seed> {
    let mut seed = Zeroizing::new([0; 32]);
    let length = base16ct::mixed::decode(digits, &mut *seed).ok()?.len();
    (length == seed.len()).then(|| Seed::from(*seed))
}

/// Does not quote a name that may be the secret itself.
pub(crate) fn read_secret(path: &Path, limit: usize) -> Result<Zeroizing<Vec<u8>>> {
    read(path, limit).map_err(|cause| {
        let word = path.to_string_lossy();
        let is_pasted = cause.kind() == io::ErrorKind::NotFound && !word.contains(['/', '.']) && may_hold_secret(&word);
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
