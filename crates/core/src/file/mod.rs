//! Key files: one CBOR map, bare or in PEM.

mod public;
mod sealed;
mod secret;
#[cfg(test)]
mod tests;

pub use sealed::SealedKey;
use swoosh_base::container::{Fields, Format, Item, open};
use swoosh_base::text::excerpt;

use crate::{Error, Id, KeySpec, Malformed, SecretKey, Sides, Suite, UnprovenKey};

const PUBLIC: Format = Format { type_name: "swoosh-public-key", pem_label: "SWOOSH PUBLIC KEY", version: 1 };
const SECRET: Format = Format { type_name: "swoosh-secret-key", pem_label: "SWOOSH SECRET KEY", version: 1 };
const SEALED: Format = Format { type_name: "swoosh-sealed-key", pem_label: "SWOOSH SEALED KEY", version: 1 };
const FORMATS: [Format; 3] = [PUBLIC, SECRET, SEALED];

/// A key file of any kind.
#[derive(Debug)]
#[non_exhaustive]
pub enum KeyFile {
    /// A public key, whose proof has not been looked at.
    Public(UnprovenKey),
    /// A secret key.
    Secret(SecretKey),
    /// A secret key under a passphrase.
    Sealed(SealedKey),
}

impl KeyFile {
    /// Reads CBOR, or the first PEM block of a text in UTF-8 or, after a byte-order mark, UTF-16.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Ok(match open(bytes, &FORMATS)? {
            (PUBLIC, fields) => Self::Public(public::read(fields)?),
            (SECRET, fields) => Self::Secret(secret::read(fields)?),
            (_, fields) => Self::Sealed(sealed::read(fields)?),
        })
    }
}

/// Returns the fields `suite`, `id` and `sides` of a secret key's file, sealed or not.
fn spec_fields(spec: &KeySpec) -> [(&'static str, Item<'_>); 3] {
    [("suite", spec.suite().as_str()), ("id", spec.id().as_str()), ("sides", spec.sides().as_str())]
        .map(|(name, text)| (name, Item::Text(text)))
}

/// Takes the fields that [`spec_fields`] writes.
fn read_spec(fields: &mut Fields) -> Result<KeySpec, Malformed> {
    let (suite, id) = read_suite_and_id(fields)?;
    let invalid_sides = || Malformed::InvalidField("sides".into());
    let sides: Sides = fields.text("sides")?.parse().map_err(|_| invalid_sides())?;
    if sides != Sides::Both && !suite.allows_one_side() {
        return Err(invalid_sides());
    }
    Ok(KeySpec::new(id).with_suite(suite).with_sides(sides))
}

/// Takes the two fields that every key file has.
fn read_suite_and_id(fields: &mut Fields) -> Result<(Suite, Id), Malformed> {
    let name = fields.text("suite")?;
    let suite = Suite::named(&name).ok_or_else(|| Malformed::UnknownSuite(excerpt(&name)))?;
    let id = fields.name("id")?;
    Ok((suite, id))
}
