//! The text form: one PEM block, written and read as a stream.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use base64::engine::general_purpose::STANDARD;
use base64::read::DecoderReader;
use base64::write::EncoderWriter;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Error;

const BEGIN: &[u8] = b"-----BEGIN SWOOSH ENCRYPTED FILE-----";
const END: &[u8] = b"-----END SWOOSH ENCRYPTED FILE-----";
const COLUMNS: usize = 64;
const BUFFER_LEN: usize = 64 << 10;
/// The most text that may stand before the block, or after it.
const MAX_MARGIN: usize = 64 << 10;

/// Encloses what `content` writes. If that fails, there is no END line.
pub(crate) fn write(
    output: &mut dyn Write,
    content: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut output = BufWriter::with_capacity(BUFFER_LEN, output);
    output.write_all(BEGIN).map_err(Error::Write)?;
    let mut encoder = EncoderWriter::new(Lines { output, column: COLUMNS }, &STANDARD);
    content(&mut encoder)?;
    let finish = |Lines { mut output, .. }: Lines<BufWriter<_>>| {
        output.write_all(&[b"\n", END, b"\n"].concat()).and_then(|()| output.flush())
    };
    encoder.finish().and_then(finish).map_err(Error::Write)
}

struct Lines<W> {
    output: W,
    column: usize,
}

impl<W: Write> Write for Lines<W> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        // It takes everything, because the encoder answers a short write with one of zero bytes.
        let mut rest = text;
        while !rest.is_empty() {
            if self.column == COLUMNS {
                self.output.write_all(b"\n")?;
                self.column = 0;
            }
            let piece;
            (piece, rest) = rest.split_at(rest.len().min(COLUMNS - self.column));
            self.output.write_all(piece)?;
            self.column += piece.len();
        }
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

/// The content of the block, in UTF-8 or UTF-16 and with any line ends, line lengths and indentation.
pub(crate) fn read(input: impl Read) -> Result<impl Read, Error> {
    let mut text = BufReader::with_capacity(BUFFER_LEN, DecodeReaderBytesBuilder::new().build(input));
    let mut before = Vec::new();
    while !before.ends_with(BEGIN) {
        let room = MAX_MARGIN - before.len();
        if text.by_ref().take(room as u64).read_until(b'-', &mut before).map_err(Error::Read)? == 0 {
            let is_cut = before.len() > 5 && BEGIN.starts_with(&before);
            return Err(if is_cut { Error::CutShort } else { Error::NotEncrypted });
        }
    }
    let is_quoted = before.trim_ascii_start() != BEGIN;
    Ok(DecoderReader::new(Block { text, is_quoted, is_finished: false }, &STANDARD))
}

/// The base64 characters of a block. It ends only once the END line has been checked.
struct Block<R> {
    text: R,
    /// Text before the block shows that it stands in a message, which may go on after it.
    is_quoted: bool,
    is_finished: bool,
}

impl<R: BufRead> Read for Block<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut count = 0;
        while count == 0 && !self.is_finished && !out.is_empty() {
            let text = self.text.fill_buf()?;
            let text = &text[..text.len().min(out.len())];
            let len = text.iter().position(|&byte| byte == b'-').unwrap_or(text.len());
            for &byte in &text[..len] {
                out[count] = byte;
                count += usize::from(!byte.is_ascii_whitespace());
            }
            self.text.consume(len);
            if len == 0 {
                self.finish().map_err(io::Error::other)?;
            }
        }
        Ok(count)
    }
}

impl<R: BufRead> Block<R> {
    fn finish(&mut self) -> Result<(), Error> {
        let mut rest = Vec::new();
        self.text.by_ref().take(MAX_MARGIN as u64).read_to_end(&mut rest).map_err(Error::Read)?;
        let Some(after) = rest.strip_prefix(END) else {
            return Err(if END.starts_with(rest.trim_ascii_end()) { Error::CutShort } else { Error::Armor });
        };
        let has_another = after.windows(BEGIN.len()).any(|window| window == BEGIN);
        if rest.len() == MAX_MARGIN || has_another || !(self.is_quoted || after.trim_ascii().is_empty()) {
            return Err(Error::Extended);
        }
        self.is_finished = true;
        Ok(())
    }
}
