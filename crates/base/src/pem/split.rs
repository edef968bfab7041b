//! Cutting a text that is held in memory into its blocks.

use std::io::Read;

use zeroize::Zeroizing;

use super::Reader;

/// One block of a text, as a text of its own.
pub struct Piece {
    /// The label, or `None` if the BEGIN line is damaged.
    pub label: Option<String>,
    /// The number of the BEGIN line in the whole text.
    pub line: u64,
    /// From the start of that line, or the end of the last block on it, up to the next block.
    pub text: Zeroizing<String>,
}

/// The blocks of a text in order, each cut out when it is asked for.
pub fn split(bytes: &[u8]) -> impl ExactSizeIterator<Item = Piece> {
    let whole = crate::text::decode(bytes);
    let mut starts = Vec::new();
    let mut searched = 0;
    for (at, begin) in whole.match_indices("-----BEGIN") {
        // The margin belongs to the piece, but an END line before it does not.
        let line_start = whole[searched..at].rfind(['\n', '\r', '-']).map_or(0, |before| before + 1);
        starts.push(searched + line_start);
        searched = at + begin.len();
    }

    let mut line = 1;
    let mut counted = 0;
    (0..starts.len()).map(move |n| {
        let start = starts[n];
        let end = starts.get(n + 1).copied().unwrap_or(whole.len());
        line += line_ends(&whole[counted..start]);
        counted = start;
        let text = Zeroizing::new(whole[start..end].to_owned());
        Piece { label: label(text.as_bytes()), line, text }
    })
}

fn line_ends(text: &str) -> u64 {
    (text.matches(['\n', '\r']).count() - text.matches("\r\n").count()) as u64
}

fn label(text: impl Read) -> Option<String> {
    Reader::new(text).next_block().ok()?.map(str::to_owned)
}
