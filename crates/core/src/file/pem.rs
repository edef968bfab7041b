//! The text form of key files: PEM, written as RFC 7468 says.

use base64ct::{Base64, Encoding};
use swoosh_base::pem::{Fault, Reader, Stray};
use zeroize::Zeroizing;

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
pub(super) fn decode(
    bytes: &[u8],
    mut labels: impl Iterator<Item = &'static str>,
) -> Result<(&'static str, Zeroizing<Vec<u8>>), Malformed> {
    let mut reader = Reader::new(bytes);
    let found = reader.next_block().map_err(malformed)?.ok_or(Malformed::NotAKey)?;
    let Some(label) = labels.find(|&known| known == found) else {
        return Err(if found.starts_with("SWOOSH ") {
            Malformed::UnknownType(excerpt(found))
        } else {
            Malformed::ForeignKey
        });
    };
    // Room for everything, because growing would leave a copy of a seed behind.
    let mut content = Zeroizing::new(Vec::with_capacity(bytes.len() * 3 / 4));
    loop {
        match reader.next_part().map_err(malformed)? {
            [] => return Ok((label, content)),
            part => content.extend_from_slice(part),
        }
    }
}

fn malformed(fault: Fault) -> Malformed {
    match fault {
        Fault::Empty => Malformed::Empty,
        Fault::WebPage => Malformed::WebPage,
        Fault::ForeignKey => Malformed::ForeignKey,
        Fault::BareBase64(line) => Malformed::BareBase64 { line },
        Fault::ConvertedBinary => Malformed::ConvertedAsText,
        Fault::OutOfPlace(Stray { line, column, character }) => Malformed::OutOfPlace { line, column, character },
        Fault::CutShort => Malformed::CutShort,
        Fault::Base64 => Malformed::Base64,
        Fault::Label => Malformed::Label,
        // Reading memory cannot fail, and nothing looks past the first block.
        Fault::NoBlock | Fault::Io(_) | Fault::TooMuchAfter => Malformed::NotAKey,
    }
}
