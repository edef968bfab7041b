//! The tags that follow each sealed chunk in version 2, one for each recipient.

use aws_lc_rs::constant_time::verify_slices_are_equal;

use super::chunk::Chunk;
use super::hasher::Hasher;
use crate::error::Error;
use crate::keys::{Digest, RECIPIENT_TAG_LEN, TagKey};

/// A queue that turns sealed chunks into records, by appending every recipient's tag.
pub(crate) struct Tagger {
    header_hash: Digest,
    /// In the header's order.
    keys: Vec<TagKey>,
    hasher: Hasher,
}

impl Tagger {
    pub(crate) fn new(header_hash: Digest, keys: Vec<TagKey>) -> Self {
        Self { header_hash, keys, hasher: Hasher::default() }
    }

    /// The length of all tags of one record.
    pub(super) fn tags_len(&self) -> usize {
        self.keys.len() * RECIPIENT_TAG_LEN
    }

    pub(super) fn push(&mut self, sealed: Chunk) {
        self.hasher.push(sealed);
    }

    pub(super) fn is_full(&self) -> bool {
        self.hasher.is_full()
    }

    /// Returns the oldest chunk as a record, if there is any.
    pub(super) fn pop(&mut self) -> Option<Chunk> {
        let (mut chunk, hash) = self.hasher.pop()?;
        let nonce = chunk.nonce();
        for key in &self.keys {
            chunk.append(&key.tag(&self.header_hash, &nonce, &hash));
        }
        Some(chunk)
    }
}

/// A queue that turns records into sealed chunks, if they have the right tag for one recipient.
pub(crate) struct TagChecker {
    header_hash: Digest,
    key: TagKey,
    /// The recipient's place in the header.
    slot: usize,
    recipient_count: usize,
    hasher: Hasher,
}

impl TagChecker {
    pub(crate) fn new(header_hash: Digest, key: TagKey, slot: usize, recipient_count: usize) -> Self {
        Self { header_hash, key, slot, recipient_count, hasher: Hasher::default() }
    }

    /// The length of all tags of one record.
    pub(super) fn tags_len(&self) -> usize {
        self.recipient_count * RECIPIENT_TAG_LEN
    }

    /// Takes a record, unless it is too short to hold the tags. They stay in the buffer, behind the sealed chunk.
    pub(super) fn push(&mut self, mut record: Chunk) -> Result<(), Error> {
        record.len = record.len.checked_sub(self.tags_len()).ok_or(Error::Forged(record.position))?;
        self.hasher.push(record);
        Ok(())
    }

    pub(super) fn is_full(&self) -> bool {
        self.hasher.is_full()
    }

    /// Checks the oldest record, if there is any, and returns its sealed chunk.
    pub(super) fn pop(&mut self) -> Result<Option<Chunk>, Error> {
        let Some((chunk, hash)) = self.hasher.pop() else { return Ok(None) };
        let expected = self.key.tag(&self.header_hash, &chunk.nonce(), &hash);
        let found = &chunk.buffer[chunk.len + self.slot * RECIPIENT_TAG_LEN..][..RECIPIENT_TAG_LEN];
        verify_slices_are_equal(found, &expected).map_err(|_| Error::Forged(chunk.position))?;
        Ok(Some(chunk))
    }
}
