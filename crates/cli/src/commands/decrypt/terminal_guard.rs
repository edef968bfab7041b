//! Showing plaintext on a terminal, without letting its sender steer that terminal.

use std::io::{self, Write};

use zeroize::Zeroizing;

/// A writer that passes on plain text, and fails at the first write of anything else.
///
/// Plain text is UTF-8 whose only control characters are tabs and line ends.
pub(super) struct TerminalGuard<W> {
    terminal: W,
    /// The end of the last write, which means nothing yet: a part of a character, or a CR that awaits its LF.
    held: Zeroizing<Vec<u8>>,
    has_refused: bool,
}

impl<W> TerminalGuard<W> {
    pub(super) fn new(terminal: W) -> Self {
        Self { terminal, held: Zeroizing::default(), has_refused: false }
    }

    /// Whether anything but plain text was written. If the plaintext `is_complete`, bytes still held count too.
    pub(super) fn has_met_binary(&self, is_complete: bool) -> bool {
        self.has_refused || (is_complete && !self.held.is_empty())
    }
}

impl<W: Write> Write for TerminalGuard<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let pending = Zeroizing::new([&self.held, bytes].concat());
        let Some(text) = plain_text(&pending) else {
            self.has_refused = true;
            return Err(io::ErrorKind::InvalidData.into());
        };
        self.terminal.write_all(text.as_bytes())?;
        self.held = Zeroizing::new(pending[text.len()..].to_vec());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.terminal.flush()
    }
}

/// Returns all of `bytes` but an end that must be held, if it is plain text.
fn plain_text(bytes: &[u8]) -> Option<&str> {
    let text = match str::from_utf8(bytes) {
        Err(cause) if cause.error_len().is_none() => str::from_utf8(&bytes[..cause.valid_up_to()]).ok()?,
        decoded => decoded.ok()?,
    };
    let text = text.strip_suffix('\r').unwrap_or(text);
    // `lines` removes LF and CRLF. A lone CR, which could hide a line, stays and is refused.
    let mut characters = text.lines().flat_map(str::chars);
    characters.all(|character| character == '\t' || !character.is_control()).then_some(text)
}
