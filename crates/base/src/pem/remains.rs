//! PEM that the reader cannot take as it stands: recognising a key in it, and restoring lost line breaks.

use super::write::{LINE_LEN, boundary};

/// Whether `text` has the BEGIN or END line of any tool's key, whatever has become of the rest of the block.
pub fn has_key_label(text: &str) -> bool {
    text.contains(" KEY-----")
}

/// Gives blocks with this `label` their blanks and line breaks back, after all white space was taken out of them.
///
/// `joined` is ASCII and not secret. Nothing is decoded, so damage is kept for a reader to find.
pub fn restore_lines(label: &str, joined: &str) -> String {
    let joined_label = label.replace(' ', "");
    let mut text = String::new();
    for part in joined.split("-----") {
        if let Some(word @ ("BEGIN" | "END")) = part.strip_suffix(&joined_label) {
            text += &boundary(word, label);
            continue;
        }
        for line in part.as_bytes().chunks(LINE_LEN) {
            text += &String::from_utf8_lossy(line);
            text += "\n";
        }
    }
    text
}

#[test]
fn joined_blocks_get_their_lines_back() {
    let text = super::encode("TWO WORDS", &[1; 100]) + &super::encode("TWO WORDS", &[2; 48]);
    let joined: String = text.split_whitespace().collect();
    assert_eq!(restore_lines("TWO WORDS", &joined), text);
}
