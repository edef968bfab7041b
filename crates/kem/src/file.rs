//! The three files: one CBOR map that names the scheme and its release, bare or in PEM.

use sha3::{Digest, Sha3_256};
use subtle::ConstantTimeEq;
use swoosh_base::Malformed;
use swoosh_base::container::{Format, Item, open};
use swoosh_base::text::excerpt;
use swoosh_base::{declassified, scrubbing_stack};
use zeroize::Zeroizing;

use crate::{Ciphertext, Error, Kind, PublicKey, Scheme, SecretKey};

const SECRET: Format = Format { type_name: "swoosh-kem-secret-key", pem_label: "SWOOSH KEM SECRET KEY", version: 1 };
const PUBLIC: Format = Format { type_name: "swoosh-kem-public-key", pem_label: "SWOOSH KEM PUBLIC KEY", version: 1 };
const CIPHERTEXT: Format =
    Format { type_name: "swoosh-kem-ciphertext", pem_label: "SWOOSH KEM CIPHERTEXT", version: 1 };

/// A file of any of the three kinds.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it")]
pub enum KemFile {
    SecretKey(SecretKey),
    PublicKey(PublicKey),
    Ciphertext(Ciphertext),
}

impl KemFile {
    /// Reads CBOR, or the first PEM block of a text in UTF-8 or, after a byte-order mark, UTF-16.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let (format, mut fields) = open(bytes, &[SECRET, PUBLIC, CIPHERTEXT])?;
        let name = fields.text("scheme")?;
        let scheme: Scheme = name.parse()?;
        // People may type a name loosely, but a file has one spelling.
        if scheme.name() != name {
            return Err(Malformed::InvalidField("scheme".into()).into());
        }
        let release = fields.text("release")?;
        if release != scheme.release() {
            return Err(Error::OtherRelease { scheme, found: excerpt(&release) });
        }
        if format == CIPHERTEXT {
            let ciphertext = fields.bytes("ciphertext")?;
            fields.finish()?;
            return Ciphertext::from_raw(scheme, &ciphertext).map(Self::Ciphertext);
        }

        let key = fields.bytes("key")?;
        let check = fields.array::<16>("check")?;
        fields.finish()?;
        let kind = if format == SECRET { Kind::SecretKey } else { Kind::PublicKey };
        // Whether the file is whole is no secret.
        if declassified(checksum(&key).ct_eq(&check).unwrap_u8()) == 0 {
            return Err(Error::Damaged(kind));
        }
        match kind {
            Kind::SecretKey => SecretKey::from_raw(scheme, &key).map(Self::SecretKey),
            _ => PublicKey::from_raw(scheme, &key).map(Self::PublicKey),
        }
    }

    /// Which of the three it is.
    pub fn kind(&self) -> Kind {
        match self {
            Self::SecretKey(_) => Kind::SecretKey,
            Self::PublicKey(_) => Kind::PublicKey,
            Self::Ciphertext(_) => Kind::Ciphertext,
        }
    }

    /// The scheme that it belongs to.
    pub fn scheme(&self) -> Scheme {
        match self {
            Self::SecretKey(key) => key.scheme(),
            Self::PublicKey(key) => key.scheme(),
            Self::Ciphertext(ciphertext) => ciphertext.scheme(),
        }
    }
}

macro_rules! from_bytes {
    ($($name:ident),*) => {$(
        impl $name {
            /// Reads its file in either form, as [`KemFile::from_bytes`] does.
            pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
                match KemFile::from_bytes(bytes)? {
                    KemFile::$name(content) => Ok(content),
                    other => Err(Error::OtherKind { found: other.kind(), expected: Kind::$name }),
                }
            }
        }
    )*};
}

from_bytes!(SecretKey, PublicKey, Ciphertext);

impl SecretKey {
    /// Encodes the key as a binary file, which holds the key in the clear.
    pub fn to_cbor(&self) -> Zeroizing<Vec<u8>> {
        Zeroizing::new(key_file(SECRET, self.scheme(), self.as_raw()))
    }

    /// Encodes the key as a PEM text, which holds the key in the clear.
    pub fn to_pem(&self) -> Zeroizing<String> {
        Zeroizing::new(SECRET.to_pem(&self.to_cbor()))
    }
}

impl PublicKey {
    /// Encodes it as a binary file.
    pub fn to_cbor(&self) -> Vec<u8> {
        key_file(PUBLIC, self.scheme(), self.as_raw())
    }

    /// Encodes it as a PEM text.
    pub fn to_pem(&self) -> String {
        PUBLIC.to_pem(&self.to_cbor())
    }
}

impl Ciphertext {
    /// Encodes it as a binary file.
    pub fn to_cbor(&self) -> Vec<u8> {
        CIPHERTEXT.to_cbor(scheme_fields(self.scheme()).into_iter().chain([("ciphertext", Item::Bytes(self.as_raw()))]))
    }

    /// Encodes it as a PEM text.
    pub fn to_pem(&self) -> String {
        CIPHERTEXT.to_pem(&self.to_cbor())
    }
}

/// Encodes a secret or public key, with its checksum.
fn key_file(format: Format, scheme: Scheme, key: &[u8]) -> Vec<u8> {
    let check = checksum(key);
    let key_fields = [("key", Item::Bytes(key)), ("check", Item::Bytes(&check))];
    format.to_cbor(scheme_fields(scheme).into_iter().chain(key_fields))
}

/// Returns the fields `scheme` and `release`, which every file has.
fn scheme_fields<'a>(scheme: Scheme) -> [(&'a str, Item<'a>); 2] {
    [("scheme", Item::Text(scheme.name())), ("release", Item::Text(scheme.release()))]
}

/// Computes the field `check`, which shows damage to a key.
///
/// Most damaged keys are still well formed, and would give wrong secrets for ever without a word.
fn checksum(key: &[u8]) -> [u8; 16] {
    scrubbing_stack(|| *Sha3_256::digest(key).first_chunk().expect("16 < 32"))
}
