//! The bytes of an encrypted file that is being read, in either form.

use std::io::{self, Chain, Cursor, Read};

use swoosh_base::{SAMPLE_LEN, was_converted_as_text};

use crate::armor::Block;
use crate::error::Error;
use crate::header::MAGIC;

/// An input whose start has been looked at, and put back.
type Sampled<R> = Chain<Cursor<Vec<u8>>, R>;

pub(crate) enum Source<R> {
    Binary(Sampled<R>),
    Armored(Box<Block<Sampled<R>>>),
}

impl<R: Read> Source<R> {
    /// Tells the form from the start of `input`.
    pub(crate) fn new(mut input: R) -> Result<Self, Error> {
        let mut start = Vec::new();
        input.by_ref().take(SAMPLE_LEN as u64).read_to_end(&mut start).map_err(Error::Read)?;
        if start.is_empty() {
            return Err(Error::Empty);
        }
        let is_binary = start.starts_with(MAGIC) || MAGIC.starts_with(&start);
        if is_binary && was_converted_as_text(&start) {
            return Err(Error::ConvertedAsText);
        }
        let input = Cursor::new(start).chain(input);
        Ok(if is_binary { Self::Binary(input) } else { Self::Armored(Box::new(Block::find(input)?)) })
    }

    /// The number of PEM blocks of other kinds that have been passed over so far.
    pub(crate) fn other_blocks(&self) -> usize {
        match self {
            Self::Binary(_) => 0,
            Self::Armored(block) => block.other_blocks(),
        }
    }
}

impl<R: Read> Read for Source<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Binary(input) => input.read(out),
            Self::Armored(block) => block.read(out),
        }
    }
}
