//! Writing PEM (RFC 7468), and reading it as people pass it on.
//!
//! Keys, messages and encrypted files all come through this one reader.
//!
//! The text is UTF-8, or UTF-16 after a byte-order mark. Anything may stand before a block. Inside it, white space of any
//! kind is passed over, and so is a *margin*: the marks that stand before the BEGIN line, such as a mail's `>`, wherever
//! they start a later line. Any other character is reported with its place, whatever put it there.
//!
//! The reader streams, in buffers that are wiped. Unless it is told that the content is public, it treats all base64
//! digits alike, so its path does not depend on a secret in the block that it reads.

mod block;
mod fault;
mod remains;
mod search;
mod split;
#[cfg(test)]
mod tests;
mod text;
mod write;

pub use block::Reader;
pub use fault::{Fault, Stray};
pub use remains::{has_key_label, restore_lines};
pub use split::{Piece, split};
pub use write::{Writer, encode};

/// The most text that may stand before a block, and again after it.
pub const MAX_TEXT_AROUND: usize = 4 << 20;
