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

    /// The binary file, encoded afresh.
    pub fn to_cbor(&self) -> Vec<u8> {
        let mut fields =
            vec![("suite", Item::Text(self.spec().suite().as_str())), ("id", Item::Text(self.id().as_str()))];
        fields.extend(self.parts.halves.iter().map(|half| (half.half.field(), Item::Bytes(&half.bytes))));
        fields.extend(self.parts.x25519.as_ref().map(|point| ("x25519", Item::Bytes(point))));
        fields.extend(self.proof().map(|proof| ("proof", Item::Bytes(proof))));
        PUBLIC.to_cbor(fields)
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
    let lattice = lattice::of(suite);
    let allowed = lattice.halves(Sides::Both);
    let mut present = Vec::new();
    let mut halves = Vec::new();
    for half in Half::ALL {
        let Some(bytes) = fields.public_bytes(half.field())? else { continue };
        if !allowed.contains(&half) {
            return Err(Malformed::FieldOfAnotherSuite(half.field()));
        }
        check_half(lattice, half, &bytes)?;
        present.push(half);
        halves.push(bytes);
    }
    if fields.has("x25519") && !suite.has_x25519() {
        return Err(Malformed::StrayX25519);
    }
    let x25519 = suite.has_x25519().then(|| fields.array("x25519")).transpose()?;
    let proof = fields.public_bytes("proof")?;
    fields.finish()?;

    let sides = [Sides::Both, Sides::Left, Sides::Right].into_iter().find(|&sides| lattice.halves(sides) == present);
    let missing = if suite.allows_one_side() { "left or right" } else { Half::Ring.field() };
    let spec = KeySpec::new(id).with_suite(suite).with_sides(sides.ok_or(Malformed::MissingField(missing))?);
    Ok(UnprovenKey::new(PublicParts::new(spec, halves, x25519), proof))
}

fn check_half(lattice: &dyn Lattice, half: Half, bytes: &[u8]) -> Result<(), Malformed> {
    if bytes.len() != lattice.half_bytes() {
        return Err(Malformed::InvalidField(half.field().into()));
    }
    if !lattice.is_reduced(bytes) {
        return Err(Malformed::ValueOutOfRange);
    }
    Ok(())
}
