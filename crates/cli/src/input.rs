//! Reading. An input is opened once, read once up to a limit and never sought, so a pipe serves as well as a file.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;

use swoosh_core::{KeyFile, MAX_FILE_LEN, PublicKey, SecretKey, Seed, UnprovenKey};
use zeroize::Zeroizing;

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

pub(crate) fn secret_key(path: &Path) -> Result<SecretKey> {
    parse(path, SecretKey::from_bytes)
}

/// Reads a public key and verifies its proof.
pub(crate) fn public_key(path: &Path) -> Result<PublicKey> {
    parse(path, |bytes| UnprovenKey::from_bytes(bytes)?.verify())
}

pub(crate) fn any_key(path: &Path) -> Result<KeyFile> {
    parse(path, KeyFile::from_bytes)
}

pub(crate) fn seed(path: &Path) -> Result<Seed> {
    let bytes = read(path, MAX_SEED_FILE_LEN).map_err(|cause| match seed_from_hex(&path.to_string_lossy()) {
        Some(_) => Error::PastedSecret,
        None => Error::read(path, cause),
    })?;
    let seed = seed_from_hex(text(&bytes).trim()).filter(|_| bytes.len() <= MAX_SEED_FILE_LEN);
    seed.ok_or_else(|| Error::BadSeed { name: name(path) })
}

/// Whether a file holds a key. That includes keys we cannot use: damaged, newer, or another tool's in PEM.
pub(crate) fn holds_key(path: &Path) -> io::Result<bool> {
    const MARKS: [&str; 3] = ["swoosh-secret-key", "swoosh-public-key", " KEY-----"];
    let bytes = read(path, MAX_FILE_LEN)?;
    let text = text(&bytes);
    Ok(MARKS.iter().any(|mark| text.contains(mark)) || KeyFile::from_bytes(&bytes).is_ok())
}

fn parse<T>(path: &Path, parser: fn(&[u8]) -> std::result::Result<T, swoosh_core::Error>) -> Result<T> {
    let bytes = read(path, MAX_FILE_LEN).map_err(|cause| Error::read(path, cause))?;
    parser(&bytes).map_err(|cause| Error::about(name(path), cause))
}

fn seed_from_hex(digits: &str) -> Option<Seed> {
    let mut seed = Zeroizing::new([0; 32]);
    let length = base16ct::mixed::decode(digits, &mut *seed).ok()?.len();
    (length == seed.len()).then(|| Seed::from(*seed))
}

/// Decodes UTF-8, or whatever a byte-order mark announces.
fn text(bytes: &[u8]) -> Zeroizing<String> {
    Zeroizing::new(encoding_rs::UTF_8.decode(bytes).0.into_owned())
}

/// Reads at most one byte more than `limit`, which tells the caller that the input is too large.
fn read(path: &Path, limit: usize) -> io::Result<Zeroizing<Vec<u8>>> {
    let file = open(path)?;
    let metadata = file.metadata()?;
    // A buffer that grows leaves unwiped copies behind, so it starts large enough.
    let expected = if metadata.is_file() { metadata.len().min(limit as u64) as usize } else { limit };
    let mut bytes = Zeroizing::new(Vec::with_capacity(expected + 1));
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn open(path: &Path) -> io::Result<File> {
    // Reading the descriptor itself keeps secrets out of the buffer of `io::Stdin`, which is never wiped.
    if is_stdin(path) { io::stdin().as_fd().try_clone_to_owned().map(File::from) } else { File::open(path) }
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == STDIN
}
