//! The body: STREAM (Hoang, Reyhanitabar, Rogaway, Vizár) over chunks of 64 KiB.

use std::io::{self, Read, Write};

use aead_stream::{NewStream, StreamBE32, StreamPrimitive};
use swoosh_core::DerivedKey;
use zeroize::Zeroizing;

use crate::Error;
use crate::cipher::Cipher;

pub(crate) const CHUNK_LEN: usize = 64 << 10;
pub(crate) const TAG_LEN: usize = 16;

pub(crate) fn seal(key: &DerivedKey, input: &mut dyn Read, output: &mut dyn Write) -> Result<(), Error> {
    let stream = stream(key);
    transform(input, output, CHUNK_LEN, |position, is_last, chunk| {
        stream.encrypt_in_place(position, is_last, b"", chunk).map_err(|_| Error::TooLong)
    })
}

pub(crate) fn open(key: &DerivedKey, input: &mut dyn Read, output: &mut dyn Write) -> Result<(), Error> {
    let stream = stream(key);
    transform(input, output, CHUNK_LEN + TAG_LEN, |position, is_last, chunk| {
        // A plaintext has one encoding: only the empty one has an empty chunk.
        if position > 0 && chunk.len() == TAG_LEN {
            return Err(Error::Forged(position));
        }
        stream.decrypt_in_place(position, is_last, b"", chunk).map_err(|_| Error::Forged(position))
    })
}

/// Each file has its own key, so the nonce's prefix is zero.
fn stream(key: &DerivedKey) -> StreamBE32<Cipher> {
    StreamBE32::from_aead(Cipher::new(key), &Default::default())
}

/// Passes `input` through `step` in pieces of `len` bytes. The last may be full, and is empty only if the input is.
fn transform(
    input: &mut dyn Read,
    output: &mut dyn Write,
    len: usize,
    step: impl Fn(u32, bool, &mut Vec<u8>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut chunk = Zeroizing::new(Vec::with_capacity(CHUNK_LEN + TAG_LEN + 1));
    let mut filled = 0;
    for position in 0..=u32::MAX {
        // One byte more than a piece shows that the piece is not the last.
        chunk.resize(len + 1, 0);
        filled += fill(input, &mut chunk[filled..]).map_err(Error::reading)?;
        let (is_last, next) = (filled <= len, chunk[len]);
        chunk.truncate(filled.min(len));
        step(position, is_last, &mut chunk)?;
        output.write_all(&chunk).map_err(Error::Write)?;
        if is_last {
            return Ok(());
        }
        (chunk[0], filled) = (next, 1);
    }
    Err(Error::TooLong)
}

/// Reads until `buffer` is full or the input ends. `read_to_end` would split the reads up.
fn fill(input: &mut dyn Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match input.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(filled)
}
