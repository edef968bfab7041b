//! One pass over a store's files, so that a bad copy is mended while its twin is still sound.

use crate::store::{BlobName, Store, StoreError};

/// Mends each of `names` and logs how that went.
///
/// After a migration it makes a spare of every file. That must not stop registrations, so it leaves half of the disk's
/// free space, and at least `reserve` bytes.
pub(super) fn run(store: &dyn Store, names: &[BlobName], reserve: u64) {
    let floor = reserve.max(store.free_bytes().unwrap_or(0) / 2);
    for (done, &name) in names.iter().enumerate() {
        let mended = match store.free_bytes() {
            Ok(free) if free < floor => Err(StoreError::Full),
            _ => store.mend_copies(name),
        };
        match mended {
            Ok(()) => {}
            Err(StoreError::Full) => {
                let left = names.len() - done;
                tracing::warn!("the disk is short of room, so {left} files were not compared with their spare copies");
                return;
            }
            Err(error) => tracing::error!("cannot compare {name} with its spare copy: {error}"),
        }
    }
    tracing::info!(files = names.len(), "compared the files with their spare copies");
}
