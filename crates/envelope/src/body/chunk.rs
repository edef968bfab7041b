//! Cutting a stream into numbered pieces, and knowing which is the last.

use std::io::{self, Read};
use std::mem;

use swoosh_base::Wiped;

use crate::error::Error;

/// The bytes of plaintext in every chunk but the last.
pub(crate) const CHUNK_LEN: usize = 64 << 10;

/// One chunk, as plaintext, sealed, or as a record.
pub(super) struct Chunk {
    /// It has room for a whole record.
    pub(super) buffer: Wiped<u8>,
    /// How much of the buffer is in use.
    pub(super) len: usize,
    pub(super) position: u32,
    pub(super) is_last: bool,
}

impl Chunk {
    pub(super) fn bytes(&self) -> &[u8] {
        &self.buffer[..self.len]
    }

    pub(super) fn append(&mut self, bytes: &[u8]) {
        self.buffer[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    /// nonce = 7 zero bytes ‖ the position, big-endian ‖ 1 if the chunk is the last, else 0
    ///
    /// Each file has a key of its own, so no part of the nonce needs to be random.
    pub(super) fn nonce(&self) -> [u8; 12] {
        let mut nonce = [0; 12];
        nonce[7..11].copy_from_slice(&self.position.to_be_bytes());
        nonce[11] = self.is_last.into();
        nonce
    }
}

/// Gathers bytes into chunks of one length. The last may be full, and is empty only if the whole stream is.
///
/// Only a following byte shows that a chunk is not the last, so it gathers one byte more than a chunk.
pub(super) struct Chunker {
    chunk_len: usize,
    buffer: Wiped<u8>,
    filled: usize,
    chunks_cut: u64,
    spare_buffers: Vec<Wiped<u8>>,
}

impl Chunker {
    /// Cuts chunks of `chunk_len` bytes, in buffers that let them grow to `record_len`.
    pub(super) fn new(chunk_len: usize, record_len: usize) -> Self {
        let buffer = Wiped::zeroed(record_len + 1);
        Self { chunk_len, buffer, filled: 0, chunks_cut: 0, spare_buffers: Vec::new() }
    }

    /// Whether there is a whole chunk, and a byte after it.
    pub(super) fn is_full(&self) -> bool {
        self.filled > self.chunk_len
    }

    /// Takes as much of `bytes` as there is room for, and returns how much that was.
    pub(super) fn take_from(&mut self, bytes: &[u8]) -> usize {
        let room = &mut self.buffer[self.filled..self.chunk_len + 1];
        let len = bytes.len().min(room.len());
        room[..len].copy_from_slice(&bytes[..len]);
        self.filled += len;
        len
    }

    /// Reads until it is full or the input ends, and returns how many bytes came.
    pub(super) fn fill_from(&mut self, input: &mut impl Read) -> io::Result<usize> {
        let filled_before = self.filled;
        while !self.is_full() {
            match input.read(&mut self.buffer[self.filled..=self.chunk_len]) {
                Ok(0) => break,
                Ok(count) => self.filled += count,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(cause),
            }
        }
        Ok(self.filled - filled_before)
    }

    /// Returns what has been gathered as the next chunk. That is the last, unless the chunker [is full](Self::is_full).
    pub(super) fn cut(&mut self) -> Result<Chunk, Error> {
        let position = u32::try_from(self.chunks_cut).map_err(|_| Error::TooLong)?;
        self.chunks_cut += 1;

        let is_last = !self.is_full();
        let len = self.filled.min(self.chunk_len);
        let next_buffer = self.spare_buffers.pop().unwrap_or_else(|| Wiped::zeroed(self.buffer.len()));
        let buffer = mem::replace(&mut self.buffer, next_buffer);
        let left_over = &buffer[len..self.filled];
        self.buffer[..left_over.len()].copy_from_slice(left_over);
        self.filled = left_over.len();
        Ok(Chunk { buffer, len, position, is_last })
    }

    /// Takes a chunk's buffer back, to use it again.
    pub(super) fn recycle(&mut self, chunk: Chunk) {
        self.spare_buffers.push(chunk.buffer);
    }
}

#[test]
fn no_position_is_used_twice() {
    let mut chunker = Chunker { chunks_cut: u32::MAX.into(), ..Chunker::new(1, 1) };
    assert_eq!(chunker.take_from(b"abc"), 2);
    assert_eq!(chunker.cut().unwrap().nonce(), [0, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255, 0]);
    assert!(matches!(chunker.cut(), Err(Error::TooLong)));
}
