//! A stream of bytes as characters, with the line and column of each.

use std::io::{self, Read};

use encoding_rs::{Decoder, UTF_8};
use zeroize::Zeroizing;

use super::{Fault, Stray};

/// The bytes that are read at a time.
pub(super) const CHUNK_LEN: usize = 8 << 10;
/// No byte becomes more than three, and the decoder may still hold a few from the last chunk.
pub(super) const DECODED_LEN: usize = 3 * CHUNK_LEN + 16;

/// A reader of characters that knows its line and column. Its buffers are wiped on drop.
pub(super) struct Text<R> {
    input: R,
    /// `None` once the input has ended.
    decoder: Option<Decoder>,
    raw: Zeroizing<Vec<u8>>,
    /// It never grows, which would leave a copy behind.
    decoded: Zeroizing<String>,
    /// How much of `decoded` has been taken.
    taken: usize,
    line: u64,
    column: u64,
    follows_carriage_return: bool,
    /// Whether all bytes so far were text in their encoding.
    pub(super) is_valid: bool,
}

impl<R: Read> Text<R> {
    pub(super) fn new(input: R) -> Self {
        Self {
            input,
            decoder: Some(UTF_8.new_decoder()),
            raw: Zeroizing::new(vec![0; CHUNK_LEN]),
            decoded: Zeroizing::new(String::with_capacity(DECODED_LEN)),
            taken: 0,
            line: 1,
            column: 1,
            follows_carriage_return: false,
            is_valid: true,
        }
    }

    /// Takes the next character.
    pub(super) fn next(&mut self) -> Result<Option<Stray>, Fault> {
        let Some(character) = self.rest()?.chars().next() else { return Ok(None) };
        let placed = Stray { line: self.line, column: self.column, character };
        self.taken += character.len_utf8();
        match character {
            '\n' if self.follows_carriage_return => {}
            '\n' | '\r' => {
                self.line += 1;
                self.column = 1;
            }
            _ => self.column += 1,
        }
        self.follows_carriage_return = character == '\r';
        Ok(Some(placed))
    }

    /// Takes the base64 digits that come next, as far as they have been read. Padding is not a digit.
    pub(super) fn digits(&mut self) -> Result<&[u8], Fault> {
        let len = leading_digits(self.rest()?.as_bytes());
        let start = self.taken;
        self.taken += len;
        self.column += len as u64;
        self.follows_carriage_return &= len == 0;
        Ok(&self.decoded.as_bytes()[start..self.taken])
    }

    /// Returns the text that has been decoded and not taken, reading more if need be. It is empty only at the end of
    /// the input.
    fn rest(&mut self) -> Result<&str, Fault> {
        while self.taken == self.decoded.len()
            && let Some(decoder) = &mut self.decoder
        {
            let len = match self.input.read(&mut self.raw) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                outcome => outcome.map_err(Fault::Io)?,
            };
            self.decoded.clear();
            self.taken = 0;
            let (_, _, had_errors) = decoder.decode_to_string(&self.raw[..len], &mut self.decoded, len == 0);
            self.is_valid &= !had_errors;
            if len == 0 {
                self.decoder = None;
            }
        }
        Ok(&self.decoded[self.taken..])
    }
}

/// Counts the digits at the start of `bytes`. Whole groups are tested first, which the compiler does with vectors.
#[inline]
fn leading_digits(bytes: &[u8]) -> usize {
    const GROUP_LEN: usize = 16;
    let is_all_digits = |group: &&[u8; GROUP_LEN]| group.iter().fold(true, |all, &byte| all & is_digit(byte));
    let in_groups = GROUP_LEN * bytes.as_chunks().0.iter().take_while(is_all_digits).count();
    in_groups + bytes[in_groups..].iter().take_while(|&&byte| is_digit(byte)).count()
}

/// Whether `byte` is one of the 64 digits, without a branch on which.
#[inline]
pub(super) fn is_digit(byte: u8) -> bool {
    let is_letter = (byte | 0x20).wrapping_sub(b'a') < 26;
    // The slash comes just before the decimal digits.
    is_letter | (byte.wrapping_sub(b'/') < 11) | (byte == b'+')
}
