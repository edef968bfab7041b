//! Encrypting a stream.

use std::fmt;
use std::io::{self, Read, Write};

use super::chunk::{CHUNK_LEN, Chunk, Chunker};
use super::cipher::{Cipher, TAG_LEN};
use super::tags::Tagger;
use crate::error::Error;
use crate::sink::Sink;

/// Encrypts what is written to it. [`Encryptor::start`](crate::Encryptor::start) makes it.
///
/// **Call [`finish`](Self::finish) at the end.** A file whose writer was only dropped is cut short, and readers refuse it.
/// The same holds after any error, and every later call then fails too.
///
/// The format has chunks of 64 KiB, so [`flush`](Write::flush) cannot pass on the bytes of the latest chunk.
#[must_use = "a file is whole only after `finish`"]
pub struct Writer<W> {
    sink: Sink<W>,
    chunker: Chunker,
    cipher: Cipher,
    /// Version 1 has none.
    tagger: Option<Tagger>,
    has_failed: bool,
}

impl<W: Write> Writer<W> {
    pub(crate) fn new(sink: Sink<W>, cipher: Cipher, tagger: Option<Tagger>) -> Self {
        let record_len = CHUNK_LEN + TAG_LEN + tagger.as_ref().map_or(0, Tagger::tags_len);
        Self { sink, chunker: Chunker::new(CHUNK_LEN, record_len), cipher, tagger, has_failed: false }
    }

    /// Encrypts all of `input`, and returns its length. Unlike [`io::copy`] this needs no buffer in between, and its error
    /// says which side failed.
    pub fn copy_from(&mut self, mut input: impl Read) -> Result<u64, Error> {
        self.unless_failed(|writer| {
            let mut len = 0;
            loop {
                len += writer.chunker.fill_from(&mut input).map_err(Error::Read)? as u64;
                if !writer.chunker.is_full() {
                    return Ok(len);
                }
                writer.seal_chunk()?;
            }
        })
    }

    /// Writes the end of the file, flushes the output, and returns it.
    pub fn finish(mut self) -> Result<W, Error> {
        self.unless_failed(|writer| {
            writer.seal_full_chunk()?;
            writer.seal_chunk()?;
            writer.write_queued_records()
        })?;
        self.sink.finish().map_err(Error::Write)
    }

    /// Runs `step`, and remembers a failure. Part of the stream may then be missing, so the file must never be finished.
    fn unless_failed<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.has_failed {
            return Err(Error::AlreadyFailed);
        }
        let outcome = step(self);
        self.has_failed = outcome.is_err();
        outcome
    }

    /// Seals the gathered chunk if it is known not to be the last.
    fn seal_full_chunk(&mut self) -> Result<(), Error> {
        if self.chunker.is_full() { self.seal_chunk() } else { Ok(()) }
    }

    fn seal_chunk(&mut self) -> Result<(), Error> {
        let mut chunk = self.chunker.cut()?;
        self.cipher.seal(&mut chunk);
        let Some(tagger) = &mut self.tagger else { return self.write_record(chunk) };
        tagger.push(chunk);
        if tagger.is_full()
            && let Some(record) = tagger.pop()
        {
            self.write_record(record)?;
        }
        Ok(())
    }

    fn write_queued_records(&mut self) -> Result<(), Error> {
        while let Some(record) = self.tagger.as_mut().and_then(Tagger::pop) {
            self.write_record(record)?;
        }
        Ok(())
    }

    fn write_record(&mut self, record: Chunk) -> Result<(), Error> {
        self.sink.write_all(record.bytes()).map_err(Error::Write)?;
        self.chunker.recycle(record);
        Ok(())
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, plaintext: &[u8]) -> io::Result<usize> {
        self.unless_failed(Self::seal_full_chunk)?;
        Ok(self.chunker.take_from(plaintext))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(self.unless_failed(|writer| {
            writer.seal_full_chunk()?;
            writer.write_queued_records()?;
            writer.sink.flush().map_err(Error::Write)
        })?)
    }
}

impl<W> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("has_failed", &self.has_failed).finish_non_exhaustive()
    }
}
