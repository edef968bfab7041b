//! Why a text holds no readable block.

use std::{fmt, io};

/// Why a text holds no readable block. The crates that use the reader word these for their own kind of file.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The input could not be read.
    #[error(transparent)]
    Io(io::Error),
    /// There is nothing but white space.
    #[error("the text is empty")]
    Empty,
    /// There is no BEGIN line, and nothing shows what the text is instead.
    #[error("the text has no BEGIN line")]
    NoBlock,
    /// There is no BEGIN line, and the text is HTML.
    #[error("the text is a web page")]
    WebPage,
    /// There is no BEGIN line, and the text is a key of SSH, age or WireGuard.
    #[error("the text is another tool's key")]
    ForeignKey,
    /// There is no BEGIN line, but this line holds base64.
    #[error("line {0} holds base64 without a BEGIN line")]
    BareBase64(u64),
    /// The text is one of our binary files, after a tool took it for text.
    #[error("the text was a binary file")]
    ConvertedBinary,
    /// A character does not belong where it stands.
    #[error("{0}")]
    OutOfPlace(Stray),
    /// The block lacks its start or its end.
    #[error("the block is cut short")]
    CutShort,
    /// Every character is in place, but some digits are missing or wrong.
    #[error("the block's base64 is incomplete")]
    Base64,
    /// The END line has another label than the BEGIN line.
    #[error("the BEGIN and END lines differ")]
    Label,
    /// More than [`MAX_TEXT_AROUND`](super::MAX_TEXT_AROUND) follows the block.
    #[error("too much follows the block")]
    TooMuchAfter,
}

/// A character, and where it stands. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stray {
    /// LF, CR and CRLF each end a line.
    pub line: u64,
    /// In characters.
    pub column: u64,
    /// Inside a block it is never a base64 digit, so showing it gives no secret away.
    pub character: char,
}

impl fmt::Display for Stray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, column, character } = *self;
        write!(f, "line {line}, column {column}: ")?;
        // Any other character may be invisible, or look like one that belongs.
        if character.is_ascii_graphic() {
            write!(f, "the character {character} is out of place")
        } else {
            write!(f, "the character U+{:04X} is out of place", u32::from(character))
        }
    }
}
