//! Decrypting a stream.

use std::fmt;
use std::io::{self, BufRead, Read, Write};

use super::chunk::{CHUNK_LEN, Chunk, Chunker};
use super::cipher::{Cipher, TAG_LEN};
use super::tags::TagChecker;
use crate::error::Error;
use crate::source::Source;

/// Gives the plaintext of a file. [`Decryptor::decrypt`](crate::Decryptor::decrypt) makes it.
///
/// Every byte that it gives is authentic, but **only reaching the end shows that the file is whole.** After an error, what
/// came before is the start of the plaintext, and every later call fails too.
///
/// It may read half a megabyte ahead of what it has given.
pub struct Reader<R> {
    records: Records<R>,
    cipher: Cipher,
    /// Version 1 has none.
    tag_checker: Option<TagChecker>,
    /// A failure that was met while reading ahead. It is reported after the chunks before it.
    failure_ahead: Option<Error>,
    /// The latest authentic chunk, and how much of it has been given out.
    plaintext: Option<Chunk>,
    consumed: usize,
    has_failed: bool,
}

impl<R: Read> Reader<R> {
    pub(crate) fn new(source: Source<R>, cipher: Cipher, tag_checker: Option<TagChecker>) -> Self {
        let record_len = CHUNK_LEN + TAG_LEN + tag_checker.as_ref().map_or(0, TagChecker::tags_len);
        let records = Records { source, chunker: Chunker::new(record_len, record_len), has_ended: false };
        Self { records, cipher, tag_checker, failure_ahead: None, plaintext: None, consumed: 0, has_failed: false }
    }

    /// Writes the rest of the plaintext to `output`, and returns its length. Unlike [`io::copy`] this needs no buffer in
    /// between, and its error says which side failed.
    pub fn copy_to(&mut self, mut output: impl Write) -> Result<u64, Error> {
        let mut total = 0;
        loop {
            let plaintext = self.available()?;
            let len = plaintext.len();
            if len == 0 {
                return Ok(total);
            }
            let outcome = output.write_all(plaintext);
            // Nobody knows how much of it was written, so it could not be tried again.
            self.has_failed = outcome.is_err();
            outcome.map_err(Error::Write)?;
            self.consume(len);
            total += len as u64;
        }
    }

    /// The number of other PEM blocks that stood beside an armored file, and were passed over. It is final at the end.
    pub fn other_blocks(&self) -> usize {
        self.records.source.other_blocks()
    }

    /// Returns the authentic bytes that have not been given out. There are none only at the end of the file.
    fn available(&mut self) -> Result<&[u8], Error> {
        if self.has_failed {
            return Err(Error::AlreadyFailed);
        }
        let needs_next = self.plaintext.as_ref().is_none_or(|chunk| self.consumed >= chunk.len && !chunk.is_last);
        if needs_next && let Err(error) = self.open_next_chunk() {
            self.has_failed = true;
            return Err(error);
        }
        Ok(self.plaintext.as_ref().and_then(|chunk| chunk.bytes().get(self.consumed..)).unwrap_or_default())
    }

    fn open_next_chunk(&mut self) -> Result<(), Error> {
        if let Some(used) = self.plaintext.take() {
            self.records.chunker.recycle(used);
        }
        let mut chunk = self.next_sealed_chunk()?;
        self.cipher.open(&mut chunk)?;
        self.plaintext = Some(chunk);
        self.consumed = 0;
        Ok(())
    }

    /// Must not be called after the last chunk.
    fn next_sealed_chunk(&mut self) -> Result<Chunk, Error> {
        let Some(checker) = &mut self.tag_checker else { return self.records.next() };
        while !checker.is_full() && !self.records.has_ended && self.failure_ahead.is_none() {
            self.failure_ahead = self.records.next().and_then(|record| checker.push(record)).err();
        }
        match checker.pop()? {
            Some(chunk) => Ok(chunk),
            None => Err(self.failure_ahead.take().expect("only a failure ends the records before the last")),
        }
    }
}

impl<R: Read> BufRead for Reader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Ok(self.available()?)
    }

    fn consume(&mut self, len: usize) {
        self.consumed = self.consumed.saturating_add(len);
    }
}

impl<R: Read> Read for Reader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.available()?.read(out)?;
        self.consume(len);
        Ok(len)
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("has_failed", &self.has_failed).finish_non_exhaustive()
    }
}

/// The records of a body. The one at which the input ends is the last.
struct Records<R> {
    source: Source<R>,
    chunker: Chunker,
    has_ended: bool,
}

impl<R: Read> Records<R> {
    fn next(&mut self) -> Result<Chunk, Error> {
        self.chunker.fill_from(&mut self.source).map_err(Error::reading)?;
        let record = self.chunker.cut()?;
        self.has_ended = record.is_last;
        Ok(record)
    }
}
