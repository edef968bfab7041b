//! Text as people save it, and places in it.

use zeroize::Zeroizing;

/// Decodes UTF-8, or whatever a byte-order mark announces. The text may be secret, so it is wiped on drop.
pub fn decode(bytes: &[u8]) -> Zeroizing<String> {
    Zeroizing::new(encoding_rs::UTF_8.decode(bytes).0.into_owned())
}

/// Returns the start of a text from a file, short enough for a message.
pub fn excerpt(text: &str) -> String {
    text.chars().take(40).collect()
}

/// A place in a text. Places compare in reading order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The line, counted from one.
    pub line: usize,
    /// The character in that line, counted from one.
    pub character: usize,
}

impl Position {
    /// Finds the place of the byte at `offset`.
    pub fn of(text: &str, offset: usize) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        Self { line: before.matches('\n').count() + 1, character: before[line_start..].chars().count() + 1 }
    }

    /// Finds where a parser's error starts, from its span of bytes. An error without one is put at the start.
    pub fn of_span(text: &str, span: Option<std::ops::Range<usize>>) -> Self {
        Self::of(text, span.map_or(0, |span| span.start))
    }
}
