//! Reading a header field by field.

use std::io::Read;

use crate::error::Error;

/// Reads fields from a stream, and keeps all their bytes, which the keys are bound to.
pub(super) struct Fields<'a> {
    input: &'a mut dyn Read,
    bytes: Vec<u8>,
}

impl<'a> Fields<'a> {
    pub(super) fn new(input: &'a mut dyn Read) -> Self {
        Self { input, bytes: Vec::new() }
    }

    /// Reads `len` bytes. Memory is taken as they arrive, so a false length costs none.
    pub(super) fn slice(&mut self, len: usize) -> Result<&[u8], Error> {
        let start = self.bytes.len();
        let found = self.input.take(len as u64).read_to_end(&mut self.bytes).map_err(Error::reading)?;
        if found < len {
            return Err(Error::CutShort);
        }
        Ok(&self.bytes[start..])
    }

    pub(super) fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        Ok(self.slice(N)?.try_into().expect("the slice has the length that was asked for"))
    }

    /// Every byte from the start of the file up to here.
    pub(super) fn so_far(&self) -> &[u8] {
        &self.bytes
    }
}
