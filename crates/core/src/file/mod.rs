//! Key files: one CBOR map, bare or in PEM.

mod container;
mod pem;
mod public;
mod secret;
#[cfg(test)]
mod tests;

use container::Fields;

use crate::{Error, Id, Malformed, SecretKey, Suite, UnprovenKey};

/// The size of the largest key file, in bytes. Anything longer is refused before it is decoded.
pub const MAX_FILE_LEN: usize = 4 << 20;

const VERSION: u64 = 1;

/// A key file of either kind.
#[derive(Debug)]
#[non_exhaustive]
pub enum KeyFile {
    /// A public key, whose proof has not been looked at.
    Public(UnprovenKey),
    /// A secret key.
    Secret(SecretKey),
}

impl KeyFile {
    /// Reads CBOR, or the first PEM block of a text in UTF-8 or, after a byte-order mark, UTF-16.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (kind, fields) = open(bytes)?;
        Ok(match kind {
            Kind::Public => Self::Public(public::read(fields)?),
            Kind::Secret => Self::Secret(secret::read(fields)?),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Public,
    Secret,
}

impl Kind {
    const ALL: [Self; 2] = [Self::Public, Self::Secret];

    fn type_name(self) -> &'static str {
        match self {
            Self::Public => "swoosh-public-key",
            Self::Secret => "swoosh-secret-key",
        }
    }

    fn pem_label(self) -> &'static str {
        match self {
            Self::Public => "SWOOSH PUBLIC KEY",
            Self::Secret => "SWOOSH SECRET KEY",
        }
    }
}

/// Reads as far as the type and the version, which decide what the other fields mean.
fn open(bytes: &[u8]) -> Result<(Kind, Fields), Malformed> {
    if bytes.len() > MAX_FILE_LEN {
        return Err(Malformed::TooLarge);
    }
    let (label, mut fields) = if container::is_binary(bytes) {
        (None, Fields::parse(bytes)?)
    } else {
        let (label, body) = pem::decode(bytes)?;
        (Some(label), Fields::parse(&body)?)
    };
    let name = fields.text("type")?;
    let kind = Kind::ALL.into_iter().find(|kind| kind.type_name() == name);
    let kind = kind.ok_or_else(|| Malformed::UnknownType(container::excerpt(&name)))?;
    match fields.number("version")? {
        VERSION if label.is_some_and(|label| label != kind.pem_label()) => Err(Malformed::Label),
        VERSION => Ok((kind, fields)),
        other => Err(Malformed::UnknownVersion(other)),
    }
}

fn read_suite_and_id(fields: &mut Fields) -> Result<(Suite, Id), Malformed> {
    let suite = fields.text("suite")?;
    let suite = suite.parse().map_err(|_| Malformed::UnknownSuite(container::excerpt(&suite)))?;
    // People may type capitals, but a file has one spelling.
    let text = fields.text("id")?;
    let id = text.parse().ok().filter(|id: &Id| id.as_str() == text);
    Ok((suite, id.ok_or_else(|| Malformed::InvalidField("id".into()))?))
}
