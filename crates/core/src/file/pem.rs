//! The text form of key files: PEM, written as RFC 7468 says and read as people paste it.

use base64ct::{Base64, Encoding};
use zeroize::Zeroizing;

use super::MAX_FILE_LEN;
use super::container::excerpt;
use crate::Malformed;

const DASHES: &str = "-----";

pub(super) fn encode(label: &str, body: &[u8]) -> String {
    // Room for everything, because growing would leave a copy of a seed behind. 48 bytes make a line.
    let mut text = String::with_capacity(128 + 65 * body.len().div_ceil(48));
    let mut line = Zeroizing::new([0; 64]);
    text.extend([DASHES, "BEGIN ", label, DASHES, "\n"]);
    for bytes in body.chunks(48) {
        text.extend([Base64::encode(bytes, &mut *line).expect("48 bytes fit a line"), "\n"]);
    }
    text.extend([DASHES, "END ", label, DASHES, "\n"]);
    text
}

/// The label and the content of the first block, which must have one of `labels`.
///
/// The searches and the filter treat all base64 characters alike, so their path does not depend on a secret in the block.
pub(super) fn decode(
    bytes: &[u8],
    mut labels: impl Iterator<Item = &'static str>,
) -> Result<(&'static str, Zeroizing<Vec<u8>>), Malformed> {
    // No byte becomes more than three. Text that would pass the limit is dropped, and the block with it if it lies there.
    let mut text = Zeroizing::new(String::with_capacity((3 * bytes.len() + 8).min(MAX_FILE_LEN)));
    let _ = encoding_rs::UTF_8.new_decoder().decode_to_string(bytes, &mut text, true);

    let (_, block) = text.split_once("-----BEGIN ").ok_or_else(|| diagnose(&text))?;
    let (label, block) = block.split_once('-').ok_or(Malformed::CutShort)?;
    let unknown = || {
        if label.starts_with("SWOOSH ") {
            Malformed::UnknownType(excerpt(label.lines().next().unwrap_or(label)))
        } else {
            Malformed::ForeignKey
        }
    };
    let label = labels.find(|known| *known == label).ok_or_else(unknown)?;
    let (base64, end) = block.trim_start_matches('-').split_once('-').ok_or(Malformed::CutShort)?;
    let expected_end = format!("----END {label}{DASHES}");
    if !end.starts_with(&expected_end) {
        return Err(if expected_end.starts_with(end.trim_end()) { Malformed::CutShort } else { Malformed::Label });
    }

    let mut body = Zeroizing::new(Vec::with_capacity(base64.len()));
    base64.split_whitespace().for_each(|piece| body.extend_from_slice(piece.as_bytes()));
    let len = Base64::decode_in_place(&mut body).map_err(|_| Malformed::Base64)?.len();
    body.truncate(len);
    Ok((label, body))
}

/// Says what a text without a PEM block is.
fn diagnose(text: &str) -> Malformed {
    let text = text.trim();
    let is_wireguard = text.len() == 44 && text.ends_with('=');
    if text.is_empty() {
        Malformed::Empty
    } else if text.contains("-----END SWOOSH") || "-----BEGIN ".starts_with(text) {
        Malformed::CutShort
    } else if text.starts_with('<') {
        Malformed::WebPage
    } else if is_wireguard
        || ["ssh-", "ecdsa-", "age1", "AGE-SECRET-KEY-", "# created:"].iter().any(|s| text.starts_with(s))
    {
        Malformed::ForeignKey
    } else {
        Malformed::NotAKey
    }
}
