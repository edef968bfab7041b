//! The journal: a sequence of records, with a chain of hashes through it that reveals damage.
//!
//! ```text
//! journal = frame*
//! frame   = u16(length of record) ‖ record ‖ SHA-256(the hash that ends the frame before, or 32 zeros ‖ record)
//! head    = u64(number of frames) ‖ the hash that ends the last ‖ SHA-256(those 40 bytes)
//! ```
//!
//! Integers are big-endian.

use swoosh_registry::Hash;

const HASH_LEN: usize = 32;

/// The number of records in a journal, and its last hash. Two journals with the same tip are the same.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Tip {
    pub(super) records: u64,
    hash: Hash,
}

/// Frames whose hashes have been checked.
#[derive(Default)]
pub(super) struct Journal {
    bytes: Vec<u8>,
    tip: Tip,
}

/// One record with its length and hash.
pub(super) struct Frame<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) record: &'a [u8],
    hash: Hash,
}

impl Tip {
    /// The length of the file `head`.
    pub(super) const LEN: usize = 8 + 2 * HASH_LEN;

    /// Returns the content of the file `head`.
    pub(super) fn to_bytes(self) -> Vec<u8> {
        let mut bytes = [&self.records.to_be_bytes()[..], &self.hash.0].concat();
        bytes.extend(Hash::of(&bytes).0);
        bytes
    }

    /// Parses the file `head`. Returns `None` if it is damaged.
    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (records, rest) = bytes.split_first_chunk()?;
        let tip = Self { records: u64::from_be_bytes(*records), hash: Hash(*rest.first_chunk()?) };
        (tip.to_bytes() == bytes).then_some(tip)
    }

    /// Returns the tip after one more record.
    fn after(self, record: &[u8]) -> Self {
        Self { records: self.records + 1, hash: Hash::of(&[&self.hash.0, record].concat()) }
    }
}

impl Journal {
    /// Starts an empty run of frames that will follow the journal which ends at `tip`.
    pub(super) fn continuing(tip: Tip) -> Self {
        Self { bytes: Vec::new(), tip }
    }

    /// Keeps the frames of `bytes` up to the first that is damaged or cut short.
    pub(super) fn intact_prefix(mut bytes: Vec<u8>) -> Self {
        let mut tip = Tip::default();
        let mut intact_len = 0;
        for frame in split_frames(&bytes) {
            let next = tip.after(frame.record);
            if next.hash != frame.hash {
                break;
            }
            tip = next;
            intact_len += frame.bytes.len();
        }
        bytes.truncate(intact_len);
        Self { bytes, tip }
    }

    pub(super) fn push(&mut self, record: &[u8]) {
        let len = u16::try_from(record.len()).expect("a record is a few hashes and an id");
        self.tip = self.tip.after(record);
        self.bytes.extend(len.to_be_bytes());
        self.bytes.extend(record);
        self.bytes.extend(self.tip.hash.0);
    }

    pub(super) fn tip(&self) -> Tip {
        self.tip
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn frames(&self) -> impl Iterator<Item = Frame<'_>> {
        split_frames(&self.bytes)
    }

    /// Whether this is the journal that ended at `earlier`, or has grown from it.
    pub(super) fn includes(&self, earlier: Tip) -> bool {
        let Some(last) = earlier.records.checked_sub(1) else { return true };
        self.frames().nth(last as usize).is_some_and(|frame| frame.hash == earlier.hash)
    }
}

/// Cuts `bytes` into frames, unchecked, for as long as a whole one is left.
fn split_frames(mut bytes: &[u8]) -> impl Iterator<Item = Frame<'_>> {
    std::iter::from_fn(move || {
        let (len, rest) = bytes.split_first_chunk()?;
        let (record, rest) = rest.split_at_checked(u16::from_be_bytes(*len).into())?;
        let (hash, rest) = rest.split_first_chunk::<HASH_LEN>()?;
        let frame = Frame { bytes: &bytes[..bytes.len() - rest.len()], record, hash: Hash(*hash) };
        bytes = rest;
        Some(frame)
    })
}
