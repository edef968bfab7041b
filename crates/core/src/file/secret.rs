//! The file of a secret key.

use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use super::{FORMATS, SEALED, SECRET, open, read_spec, spec_fields};
use crate::material::KeyMaterial;
use crate::{Error, Malformed, SecretKey};
use swoosh_base::container::{Fields, Item};
use swoosh_base::xof::Xof256;
use swoosh_base::{declassified, scrubbing_stack};

static SECRET_CHECK: Xof256 = Xof256::new("secret check");

impl SecretKey {
    /// Reads a secret key in either form, as [`KeyFile::from_bytes`](super::KeyFile::from_bytes) does.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        match open(bytes, &FORMATS)? {
            (SECRET, fields) => Ok(read(fields)?),
            (SEALED, _) => Err(Malformed::SealedKeyFound.into()),
            _ => Err(Malformed::PublicKeyFound.into()),
        }
    }

    /// Encodes the key as a binary file, which holds the seed in the clear.
    pub fn to_cbor(&self) -> Zeroizing<Vec<u8>> {
        Zeroizing::new(SECRET.to_cbor(spec_fields(self.spec()).into_iter().chain([
            ("seed", Item::Bytes(&self.material.seed.0)),
            ("fingerprint", Item::Bytes(self.fingerprint().as_bytes())),
            ("check", Item::Bytes(&self.checksum())),
        ])))
    }

    /// Encodes the key as a PEM text, which holds the seed in the clear.
    pub fn to_pem(&self) -> Zeroizing<String> {
        Zeroizing::new(SECRET.to_pem(&self.to_cbor()))
    }

    /// Computes the field `check`, which shows damage to the file.
    fn checksum(&self) -> [u8; 16] {
        SECRET_CHECK.hash(&[&self.spec().header(), &self.material.seed.0, self.fingerprint().as_bytes()])
    }
}

/// Makes a secret key from the fields that follow the type and version.
pub(super) fn read(mut fields: Fields) -> Result<SecretKey, Malformed> {
    scrubbing_stack(|| {
        let spec = read_spec(&mut fields)?;
        let seed = fields.array("seed")?.into();
        let fingerprint = fields.array("fingerprint")?.into();
        let key = SecretKey::new(KeyMaterial::new(spec, seed), fingerprint);
        let check = fields.array::<16>("check")?;
        fields.finish()?;
        // Whether the file is whole is no secret.
        if declassified(key.checksum().ct_eq(&check).unwrap_u8()) == 1 { Ok(key) } else { Err(Malformed::Damaged) }
    })
}
