//! What the swoosh programs ask of the operating system. It is internal, and has no stable interface.

mod directory;
mod interrupt;
mod staged;

use std::fs::File;
use std::io::{self, Read};

pub use directory::{UnfinishedDirectory, create_private_directory, sync_directory};
pub use interrupt::{Unfinished, clean_up_on_signals, uninterrupted};
pub use staged::{STAGED_PREFIX, StagedFile, Which};
use zeroize::Zeroizing;

/// Decodes UTF-8, or whatever a byte-order mark announces.
pub fn text(bytes: &[u8]) -> Zeroizing<String> {
    Zeroizing::new(encoding_rs::UTF_8.decode(bytes).0.into_owned())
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
