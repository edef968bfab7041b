//! The file of a public key.

use super::container::{Fields, Item};
use super::{FORMATS, PUBLIC, open, read_suite_and_id};
use crate::backend::with_kernels;
use crate::field::Fq;
use crate::key::{PublicParts, Side};
use crate::ring::VECTOR_BYTES;
use crate::{Error, KeySpec, Malformed, PublicKey, Sides, UnprovenKey};

impl UnprovenKey {
    /// Reads a public key in either form, as [`KeyFile::from_bytes`](super::KeyFile::from_bytes) does.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        match open(bytes, &FORMATS)? {
            (PUBLIC, fields) => Ok(read(fields)?),
            _ => Err(Malformed::SecretKeyFound.into()),
        }
    }

    /// The binary file, encoded afresh.
    pub fn to_cbor(&self) -> Vec<u8> {
        let fields = [
            ("suite", Some(Item::Text(self.spec().suite().as_str()))),
            ("id", Some(Item::Text(self.id().as_str()))),
            ("left", self.parts.half(Side::Left).map(Item::Bytes)),
            ("right", self.parts.half(Side::Right).map(Item::Bytes)),
            ("x25519", self.parts.x25519.as_ref().map(|point| Item::Bytes(point))),
            ("proof", self.proof().map(Item::Bytes)),
        ];
        PUBLIC.to_cbor(fields.into_iter().filter_map(|(name, item)| Some((name, item?))))
    }

    /// The text file.
    pub fn to_pem(&self) -> String {
        PUBLIC.to_pem(&self.to_cbor())
    }
}

impl PublicKey {
    /// The binary file, encoded afresh.
    pub fn to_cbor(&self) -> Vec<u8> {
        self.0.to_cbor()
    }

    /// The text file.
    pub fn to_pem(&self) -> String {
        self.0.to_pem()
    }
}

pub(super) fn read(mut fields: Fields) -> Result<UnprovenKey, Malformed> {
    let (suite, id) = read_suite_and_id(&mut fields)?;
    let (left, right) = (read_half(&mut fields, "left")?, read_half(&mut fields, "right")?);
    if fields.has("x25519") && !suite.has_x25519() {
        return Err(Malformed::StrayX25519);
    }
    let x25519 = suite.has_x25519().then(|| fields.array("x25519")).transpose()?;
    let proof = fields.public_bytes("proof")?;
    fields.finish()?;

    let sides = match (&left, &right) {
        (Some(_), Some(_)) => Sides::Both,
        (Some(_), None) => Sides::Left,
        (None, Some(_)) => Sides::Right,
        (None, None) => return Err(Malformed::MissingField("left or right")),
    };
    let spec = KeySpec::new(id).with_suite(suite).with_sides(sides);
    let halves = left.into_iter().chain(right).collect();
    Ok(UnprovenKey::new(with_kernels!(|kernels| PublicParts::new(kernels, spec, halves, x25519)), proof))
}

fn read_half(fields: &mut Fields, name: &'static str) -> Result<Option<Vec<u8>>, Malformed> {
    match fields.public_bytes(name)? {
        Some(half) if half.len() != VECTOR_BYTES => Err(Malformed::InvalidField(name.into())),
        Some(half) if !half.as_chunks().0.iter().all(Fq::is_canonical) => Err(Malformed::ValueOutOfRange),
        half => Ok(half),
    }
}
