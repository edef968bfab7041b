//! Noticing that a binary file has been through a tool that took it for text.

/// How much of a file's start [`was_converted_as_text`] looks at.
pub const SAMPLE_LEN: usize = 8 << 10;

/// What to tell the user about such a file.
pub const CONVERTED_MESSAGE: &str = "this binary file was damaged by being handled as text, for example by PowerShell's > \
                                     or a conversion of line ends";

/// Whether bytes that should look random show the marks of such a tool: every LF has a CR before it, or invalid UTF-8
/// has become replacement characters.
///
/// Random bytes meet either test with probability under 2⁻⁹⁰, so a whole file is never refused for this.
pub fn was_converted_as_text(bytes: &[u8]) -> bool {
    let sample = &bytes[..bytes.len().min(SAMPLE_LEN)];
    let count = |pattern: &[u8]| sample.windows(pattern.len()).filter(|window| *window == pattern).count();
    // Nearly every whole file shows a lone LF within a few hundred bytes, which ends this search.
    let has_lone_line_feed = sample.windows(2).any(|pair| pair[1] == b'\n' && pair[0] != b'\r');
    if !has_lone_line_feed && count(b"\r\n") >= 12 {
        return true;
    }
    // Half of all random bytes are not UTF-8, so the replacements show at once.
    let start = &sample[..sample.len().min(256)];
    start.windows(3).filter(|window| *window == "\u{fffd}".as_bytes()).count() >= 6
}
