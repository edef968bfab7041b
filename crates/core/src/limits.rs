//! The limits on what a caller may pass. The types that enforce them export them, and the errors quote them.

/// The length of the longest id, in characters.
pub(crate) const MAX_ID_LEN: usize = 128;
/// The length of the longest passphrase, in bytes.
pub(crate) const MAX_PASSPHRASE_LEN: usize = 1024;
/// The length of the shortest derived key, in bytes.
pub(crate) const MIN_DERIVED_KEY_LEN: usize = 16;
/// The length of the longest derived key, in bytes.
pub(crate) const MAX_DERIVED_KEY_LEN: usize = 1024;
