//! Reading a file that may hold a secret, and may be of any size.

use std::fs::File;
use std::io::{self, Read};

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
