//! Reading the text form: one PEM block, as a stream.

use std::io::{self, Read};

use swoosh_base::pem::{self, Fault};

use crate::error::Error;

pub(crate) const LABEL: &str = "SWOOSH ENCRYPTED FILE";

/// The content of the one encrypted block in a text. It ends only once all that follows it has been checked.
pub(crate) struct Block<R> {
    reader: pem::Reader<R>,
    other_blocks: usize,
    is_finished: bool,
}

impl<R: Read> Block<R> {
    /// Moves to the first encrypted block.
    pub(crate) fn find(input: R) -> Result<Self, Error> {
        let mut reader = pem::Reader::for_public_content(input);
        let mut other_blocks = 0;
        loop {
            match reader.next_block() {
                Ok(Some(LABEL)) => return Ok(Self { reader, other_blocks, is_finished: false }),
                Ok(Some(_)) => other_blocks += 1,
                Ok(None) | Err(Fault::TooMuchAfter) => return Err(Error::NotEncrypted),
                Err(fault) => return Err(Error::of_text(fault)),
            }
        }
    }

    /// The blocks of other kinds that have been passed over so far.
    pub(crate) fn other_blocks(&self) -> usize {
        self.other_blocks
    }

    /// Text before the block shows that it stands in a message, which may go on after it. A file that is only the block
    /// has been extended if anything follows. A second encrypted block would be lost, so it is never passed over.
    fn check_the_rest(&mut self) -> Result<(), Error> {
        let is_whole_file = self.reader.starts_with_block();
        loop {
            let is_encrypted = match self.reader.next_block() {
                Ok(label) => label.map(|label| label == LABEL),
                Err(Fault::Io(cause)) => return Err(Error::Read(cause)),
                Err(_) => return Err(Error::Extended),
            };
            match (is_encrypted, self.reader.first_after_block()) {
                (Some(true), _) => return Err(Error::Extended),
                (_, Some(first)) if is_whole_file => return Err(Error::TextAfterEnd { line: first.line }),
                (Some(false), _) => self.other_blocks += 1,
                (None, _) => return Ok(()),
            }
        }
    }
}

impl<R: Read> Read for Block<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.is_finished || out.is_empty() {
            return Ok(0);
        }
        let len = self.reader.read(out)?;
        if len == 0 {
            self.check_the_rest().map_err(io::Error::other)?;
            self.is_finished = true;
        }
        Ok(len)
    }
}
