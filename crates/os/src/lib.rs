//! What the swoosh programs ask of the operating system. It is internal, and has no stable interface.

mod directory;
mod exposed;
mod interrupt;
mod output;
mod quoting;
mod staged;
mod temporary;
mod terminal;
mod threads;
mod unnamed;

use std::fs::File;
use std::io::{self, Read};

pub use directory::{UnfinishedDirectory, create_private_directory, sync_directory};
pub use exposed::warn_of_exposed_secrets;
pub use interrupt::{Unfinished, clean_up_on_signals, uninterrupted};
pub use output::{FileIdentity, OutputTarget, STDOUT, Sink};
pub use quoting::{NOT_SHOWN, may_be_quoted, printable, quote_path};
pub use staged::{StagedFile, Which};
pub use temporary::STAGED_PREFIX;
pub use terminal::Terminal;
pub use threads::check_room_for_threads;
use zeroize::Zeroizing;

/// Reads at most one byte more than `limit`, which tells the caller that the input is too large.
pub fn read_bounded(file: File, limit: usize) -> io::Result<Zeroizing<Vec<u8>>> {
    let metadata = file.metadata()?;
    // A buffer that grows leaves unwiped copies behind, so it starts large enough.
    let expected = if metadata.is_file() { metadata.len().min(limit as u64) as usize } else { limit };
    let mut bytes = Zeroizing::new(Vec::with_capacity(expected + 1));
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
