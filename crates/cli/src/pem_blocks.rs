//! Files of several PEM blocks. A reader takes the first, so the user is warned of the others.

use swoosh_base::container::is_binary;
use swoosh_base::pem::{self, Piece};

use crate::diagnostics::warn;

/// The most blocks that a warning lists. It stays one readable line, whatever the file holds.
const MAX_LISTED: usize = 5;

/// Returns the blocks of a file in order. A binary file has none.
pub(crate) fn split(bytes: &[u8]) -> impl ExactSizeIterator<Item = Piece> {
    pem::split(if is_binary(bytes) { &[] } else { bytes })
}

/// Warns if the file, whose first block has been read, has more.
pub(crate) fn warn_of_all_but_the_first(name: &str, bytes: &[u8]) {
    let blocks = split(bytes);
    if blocks.len() > 1 {
        warn_of_skipped(name, "only the first PEM block is used", blocks.skip(1));
    }
}

/// Warns that `blocks` were passed over, and says `why`.
pub(crate) fn warn_of_skipped(name: &str, why: &str, mut blocks: impl ExactSizeIterator<Item = Piece>) {
    let mut listed: Vec<_> = blocks.by_ref().take(MAX_LISTED).map(|block| describe(&block)).collect();
    if blocks.len() > 0 {
        listed.push(format!("{} more", blocks.len()));
    }
    if !listed.is_empty() {
        warn(&format!("{name}: {why}; passed over {}", listed.join(", ")));
    }
}

fn describe(block: &Piece) -> String {
    format!("the {} on line {}", block.label.as_deref().unwrap_or("damaged block"), block.line)
}
