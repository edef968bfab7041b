//! What every file has in common: a type, a version, and a binary and a text form.

use super::cbor::{self, Fields, Item};
use super::text_form;
use crate::conversion::was_converted_as_text;
use crate::malformed::{MAX_FILE_LEN, Malformed};
use crate::pem;
use crate::text::excerpt;

/// One type of file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    /// The value of the field `type`.
    pub type_name: &'static str,
    /// What follows BEGIN and END.
    pub pem_label: &'static str,
    /// The value of the field `version`.
    pub version: u64,
}

impl Format {
    /// Encodes a binary file: the type, the version, and then `fields` in order.
    pub fn to_cbor<'a>(self, fields: impl IntoIterator<Item = (&'a str, Item<'a>)>) -> Vec<u8> {
        let start = [("type", Item::Text(self.type_name)), ("version", Item::Number(self.version))];
        cbor::write(&start.into_iter().chain(fields).collect::<Vec<_>>())
    }

    /// Wraps a binary file in a PEM block.
    pub fn to_pem(self, cbor: &[u8]) -> String {
        pem::encode(self.pem_label, cbor)
    }
}

/// Reads a file in either form as far as its type, one of `formats`, and its version. They decide what the rest means.
pub fn open(bytes: &[u8], formats: &[Format]) -> Result<(Format, Fields), Malformed> {
    if bytes.len() > MAX_FILE_LEN {
        return Err(Malformed::TooLarge);
    }
    let (label, mut fields) = if cbor::is_binary(bytes) {
        let fields = Fields::parse(bytes);
        // Only a file that is faulty anyway is searched, so that no branch depends on the secret in a whole one.
        if !fields.as_ref().is_ok_and(Fields::is_well_formed) && was_converted_as_text(bytes) {
            return Err(Malformed::ConvertedAsText);
        }
        (None, fields?)
    } else {
        let (label, body) = text_form::decode(bytes, formats.iter().map(|format| format.pem_label))?;
        (Some(label), Fields::parse(&body)?)
    };
    let name = fields.text("type")?;
    let format = formats.iter().find(|format| format.type_name == name);
    let &format = format.ok_or_else(|| Malformed::UnknownType(excerpt(&name)))?;
    match fields.number("version")? {
        version if version != format.version => Err(Malformed::UnknownVersion(version)),
        _ if label.is_some_and(|label| label != format.pem_label) => Err(Malformed::Label),
        _ => Ok((format, fields)),
    }
}

/// Returns the field `type` of a binary file, if it can be read that far.
pub fn type_name(bytes: &[u8]) -> Option<String> {
    Fields::parse(bytes).ok()?.text("type").ok()
}
