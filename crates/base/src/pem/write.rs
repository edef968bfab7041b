//! Writing one block as RFC 7468 says: lines of 64 characters, each ended by LF.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64ct::{Base64, Encoding};

use crate::secret::Wiped;

/// The characters in a line.
pub(super) const LINE_LEN: usize = 64;
/// The bytes that they stand for.
const LINE_BYTES: usize = 48;
/// The most lines that are encoded and written at a time.
const BATCH_LINES: usize = 1024;

/// Returns `content` as one block. It may be secret.
pub fn encode(label: &str, content: &[u8]) -> String {
    let line_count = content.len().div_ceil(LINE_BYTES);
    // Room for everything, because growing would leave a copy of a secret behind.
    let text = Vec::with_capacity(2 * boundary("BEGIN", label).len() + (LINE_LEN + 1) * line_count);
    let mut writer = Writer::with_encoder(label, text, encode_in_constant_time, line_count.clamp(1, BATCH_LINES));
    let text = writer.write_all(content).and_then(|()| writer.finish()).expect("writing to memory cannot fail");
    String::from_utf8(text).expect("the label is text, and the rest is ASCII")
}

/// Writes a block as a stream. Until [`finish`](Self::finish) succeeds there is no END line, so nobody can take the text
/// for whole.
pub struct Writer<W> {
    output: W,
    encode: Encoder,
    /// The BEGIN line until it is written, and nothing afterwards.
    begin_line: String,
    end_line: String,
    /// Starts with the `waiting` bytes that are not yet written.
    bytes: Wiped<u8>,
    waiting: usize,
    digits: Wiped<u8>,
    lines: Wiped<u8>,
}

/// Puts the base64 of the first argument at the start of the second, which has room for it, and returns its length.
type Encoder = fn(&[u8], &mut [u8]) -> usize;

fn encode_in_constant_time(bytes: &[u8], digits: &mut [u8]) -> usize {
    Base64::encode(bytes, digits).expect("there is room").len()
}

fn encode_quickly(bytes: &[u8], digits: &mut [u8]) -> usize {
    STANDARD.encode_slice(bytes, digits).expect("there is room")
}

pub(super) fn boundary(word: &str, label: &str) -> String {
    format!("-----{word} {label}-----\n")
}

impl<W: Write> Writer<W> {
    /// Starts a block whose content is **not secret**: it is encoded by looking up a table, which is faster.
    pub fn for_public_content(label: &str, output: W) -> Self {
        Self::with_encoder(label, output, encode_quickly, BATCH_LINES)
    }

    fn with_encoder(label: &str, output: W, encode: Encoder, batch_lines: usize) -> Self {
        Self {
            output,
            encode,
            begin_line: boundary("BEGIN", label),
            end_line: boundary("END", label),
            bytes: Wiped::zeroed(batch_lines * LINE_BYTES),
            waiting: 0,
            digits: Wiped::zeroed(batch_lines * LINE_LEN),
            lines: Wiped::zeroed(batch_lines * (LINE_LEN + 1)),
        }
    }

    /// Writes the last line of content and the END line, and returns the output.
    pub fn finish(mut self) -> io::Result<W> {
        self.write_lines(self.waiting)?;
        self.output.write_all(self.end_line.as_bytes())?;
        Ok(self.output)
    }

    /// Writes the first `len` of the waiting bytes. Only at the block's end may they leave a line short.
    fn write_lines(&mut self, len: usize) -> io::Result<()> {
        self.output.write_all(std::mem::take(&mut self.begin_line).as_bytes())?;

        let digits_len = (self.encode)(&self.bytes[..len], &mut self.digits);
        let mut lines_len = 0;
        for digits in self.digits[..digits_len].chunks(LINE_LEN) {
            self.lines[lines_len..][..digits.len()].copy_from_slice(digits);
            self.lines[lines_len + digits.len()] = b'\n';
            lines_len += digits.len() + 1;
        }
        self.output.write_all(&self.lines[..lines_len])?;

        self.bytes.copy_within(len..self.waiting, 0);
        self.waiting -= len;
        Ok(())
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, content: &[u8]) -> io::Result<usize> {
        if self.waiting == self.bytes.len() {
            self.write_lines(self.waiting)?;
        }
        let taken = content.len().min(self.bytes.len() - self.waiting);
        self.bytes[self.waiting..][..taken].copy_from_slice(&content[..taken]);
        self.waiting += taken;
        Ok(taken)
    }

    /// Writes every line that is complete.
    fn flush(&mut self) -> io::Result<()> {
        self.write_lines(self.waiting - self.waiting % LINE_BYTES)?;
        self.output.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_block_is_as_the_standard_has_it() {
        assert_eq!(encode("X", b""), "-----BEGIN X-----\n-----END X-----\n");
        assert_eq!(encode("X", b"foob"), "-----BEGIN X-----\nZm9vYg==\n-----END X-----\n");
    }

    #[test]
    fn a_stream_gives_the_same_text_however_it_is_cut_and_flushed() {
        let batch = BATCH_LINES * LINE_BYTES;
        for len in [1, 47, 48, 49, batch - 1, batch, batch + 1, 2 * batch + 100] {
            let content: Vec<u8> = (0..len).map(|i| (i * 131) as u8).collect();
            let lines: String = content.chunks(LINE_BYTES).map(|line| Base64::encode_string(line) + "\n").collect();
            let expected = format!("-----BEGIN X-----\n{lines}-----END X-----\n");
            assert_eq!(encode("X", &content), expected);

            let mut writer = Writer::for_public_content("X", Vec::new());
            for piece in content.chunks(1000) {
                writer.write_all(piece).unwrap();
                writer.flush().unwrap();
            }
            assert_eq!(writer.finish().unwrap(), expected.as_bytes());
        }
    }
}
