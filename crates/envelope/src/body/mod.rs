//! The body of a file: STREAM (Hoang, Reyhanitabar, Rogaway, Vizár) over chunks of 64 KiB.
//!
//! A *chunk* of plaintext is *sealed* with ChaCha20-Poly1305. A *record* is a sealed chunk, followed in version 2 by a tag
//! for each recipient. One buffer holds a chunk through all three stages.

mod chunk;
mod cipher;
mod hasher;
mod reader;
mod tags;
mod writer;

#[cfg(test)]
pub(crate) use chunk::CHUNK_LEN;
pub(crate) use cipher::Cipher;
#[cfg(test)]
pub(crate) use cipher::TAG_LEN;
pub use reader::Reader;
pub(crate) use tags::{TagChecker, Tagger};
pub use writer::Writer;
