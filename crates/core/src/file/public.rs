//! The file of a public key.

use super::{FORMATS, PUBLIC, open, read_suite_and_id};
use crate::lattice::{self, Half, Lattice};
use crate::material::PublicParts;
use crate::{Error, KeySpec, Malformed, PublicKey, Sides, UnprovenKey};
use swoosh_base::container::{Fields, Item};

impl UnprovenKey {
    /// Reads a public key in either form, as [`KeyFile::from_bytes`](super::KeyFile::from_bytes) does.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        match open(bytes, &FORMATS)? {
            (PUBLIC, fields) => Ok(read(fields)?),
            _ => Err(Malformed::SecretKeyFound.into()),
        }
    }

    /// Encodes the key as a binary file. Whatever encoding it was read from, the result is the canonical one.
    pub fn to_cbor(&self) -> Vec<u8> {
        let mut fields =
            vec![("suite", Item::Text(self.spec().suite().as_str())), ("id", Item::Text(self.id().as_str()))];
        for half in &self.parts.halves {
            fields.push((half.half.field_name(), Item::Bytes(&half.bytes)));
        }
        if let Some(point) = &self.parts.x25519 {
            fields.push(("x25519", Item::Bytes(point)));
        }
        if let Some(proof) = self.proof() {
            fields.push(("proof", Item::Bytes(proof)));
        }
        PUBLIC.to_cbor(fields)
    }

    /// Encodes the key as a PEM text.
    pub fn to_pem(&self) -> String {
        PUBLIC.to_pem(&self.to_cbor())
    }
}

impl PublicKey {
    /// Encodes the key as a binary file. Whatever encoding it was read from, the result is the canonical one.
    pub fn to_cbor(&self) -> Vec<u8> {
        self.0.to_cbor()
    }

    /// Encodes the key as a PEM text.
    pub fn to_pem(&self) -> String {
        self.0.to_pem()
    }
}

/// Makes a public key from the fields that follow the type and version.
pub(super) fn read(mut fields: Fields) -> Result<UnprovenKey, Malformed> {
    let (suite, id) = read_suite_and_id(&mut fields)?;
    let lattice = lattice::of(suite);
    let allowed = lattice.halves(Sides::Both);
    let mut present = Vec::new();
    let mut halves = Vec::new();
    for half in Half::ALL {
        let Some(bytes) = fields.public_bytes(half.field_name())? else { continue };
        if !allowed.contains(&half) {
            return Err(Malformed::FieldOfAnotherSuite(half.field_name()));
        }
        check_half(lattice, half, &bytes)?;
        present.push(half);
        halves.push(bytes);
    }
    if fields.has("x25519") && !suite.has_x25519() {
        return Err(Malformed::StrayX25519);
    }
    let x25519 = if suite.has_x25519() { Some(fields.array("x25519")?) } else { None };
    let proof = fields.public_bytes("proof")?;
    fields.finish()?;

    // The file has no field for the sides: the halves that are present show them.
    let sides = [Sides::Both, Sides::Left, Sides::Right].into_iter().find(|&sides| lattice.halves(sides) == present);
    let Some(sides) = sides else {
        let missing = if suite.allows_one_side() { "left or right" } else { Half::Ring.field_name() };
        return Err(Malformed::MissingField(missing));
    };
    let spec = KeySpec::new(id).with_suite(suite).with_sides(sides);
    Ok(UnprovenKey::new(PublicParts::new(spec, halves, x25519), proof))
}

/// Checks the length of a half, and that each of its values is below its modulus.
fn check_half(lattice: &dyn Lattice, half: Half, bytes: &[u8]) -> Result<(), Malformed> {
    if bytes.len() != lattice.half_bytes() {
        return Err(Malformed::InvalidField(half.field_name().into()));
    }
    if !lattice.is_reduced(bytes) {
        return Err(Malformed::ValueOutOfRange);
    }
    Ok(())
}
