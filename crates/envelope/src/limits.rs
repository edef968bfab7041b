//! The most that a header may hold.

/// The most recipients that one file can have.
pub const MAX_RECIPIENTS: usize = 1000;

/// The most bytes of each key file in a header.
pub(crate) const MAX_KEY_FILE_LEN: u32 = 4 << 20;
