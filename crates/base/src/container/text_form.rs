//! Taking a binary file out of its text form.

use zeroize::Zeroizing;

use crate::malformed::Malformed;
use crate::pem::{Fault, Reader, Stray};
use crate::text::excerpt;

/// Returns the label and the content of the first block, which must have one of `labels`.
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
