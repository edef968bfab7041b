//! The file of a secret key under a passphrase: the seed in ChaCha20-Poly1305, under a key from Argon2id.

use argon2::{Algorithm, Argon2, Block, Params, Version};
use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit, Nonce};
use unicode_normalization::UnicodeNormalization;
use zeroize::Zeroizing;

use super::{SEALED, read_spec, spec_fields};
use crate::material::KeyMaterial;
use crate::{Error, Fingerprint, Id, KeySpec, Malformed, Refusal, SecretKey, Usage, limits};
use swoosh_base::container::{Fields, Item};
use swoosh_base::{fill_random, scrubbing_stack};

const KDF: &str = "argon2id";

/// The cost of Argon2id.
struct Cost {
    memory_kib: u32,
    passes: u32,
    lanes: u32,
}

/// The cost at which keys are sealed. RFC 9106's second choice is three passes over 64 MiB; this does as much work in half
/// the memory, so that no command needs more than 64 MB.
const COST: Cost = Cost { memory_kib: 32 << 10, passes: 6, lanes: 1 };
/// The highest cost that a file may ask for. It leaves room for later releases, and takes some seconds at worst.
const MAX_COST: Cost = Cost { memory_kib: 256 << 10, passes: 32, lanes: 16 };

/// A secret key under a passphrase. Its id, suite, sides and fingerprint are in the clear, and authenticated on opening.
#[derive(Clone, Debug)]
pub struct SealedKey {
    spec: KeySpec,
    fingerprint: Fingerprint,
    cost: Params,
    salt: [u8; 32],
    ciphertext: [u8; 32],
    tag: [u8; 16],
}

impl SecretKey {
    /// Encrypts the key under `passphrase`. That takes 32 MiB and a fraction of a second.
    pub fn seal(&self, passphrase: &str) -> Result<SealedKey, Error> {
        let mut sealed = SealedKey {
            spec: self.spec().clone(),
            fingerprint: self.fingerprint(),
            cost: COST.to_params()?,
            salt: [0; 32],
            ciphertext: [0; 32],
            tag: [0; 16],
        };
        fill_random(&mut sealed.salt).map_err(|_| Error::Randomness)?;
        scrubbing_stack(|| {
            let cipher = sealed.cipher(passphrase)?;
            let header = sealed.associated_data();
            sealed.ciphertext.copy_from_slice(&self.material.seed.0);
            let in_place = sealed.ciphertext.as_mut_slice().into();
            let tag = cipher.encrypt_inout_detached(&Nonce::default(), &header, in_place);
            sealed.tag = tag.expect("32 bytes are within the cipher's limit").into();
            Ok(sealed)
        })
    }
}

impl SealedKey {
    /// The length of the longest passphrase, in bytes.
    pub const MAX_PASSPHRASE_LEN: usize = limits::MAX_PASSPHRASE_LEN;

    /// Decrypts the key. Passphrases are compared in Unicode's form NFC, so it does not matter how an accent was typed.
    pub fn open(&self, passphrase: &str) -> Result<SecretKey, Error> {
        scrubbing_stack(|| {
            let cipher = self.cipher(passphrase)?;
            let header = self.associated_data();
            let mut seed = self.ciphertext;
            cipher
                .decrypt_inout_detached(&Nonce::default(), &header, seed.as_mut_slice().into(), &self.tag.into())
                .map_err(|_| Refusal::WrongPassphrase)?;
            Ok(SecretKey::new(KeyMaterial::new(self.spec.clone(), seed.into()), self.fingerprint))
        })
    }

    /// Encodes the sealed key as a binary file. [`KeyFile::from_bytes`](super::KeyFile::from_bytes) reads it.
    pub fn to_cbor(&self) -> Vec<u8> {
        SEALED.to_cbor(spec_fields(&self.spec).into_iter().chain([
            ("fingerprint", Item::Bytes(self.fingerprint.as_bytes())),
            ("kdf", Item::Text(KDF)),
            ("memory", Item::Number(self.cost.m_cost().into())),
            ("passes", Item::Number(self.cost.t_cost().into())),
            ("lanes", Item::Number(self.cost.p_cost().into())),
            ("salt", Item::Bytes(&self.salt)),
            ("ciphertext", Item::Bytes(&self.ciphertext)),
            ("tag", Item::Bytes(&self.tag)),
        ]))
    }

    /// Encodes the sealed key as a PEM text.
    pub fn to_pem(&self) -> String {
        SEALED.to_pem(&self.to_cbor())
    }

    /// The id, suite and sides.
    pub fn spec(&self) -> &KeySpec {
        &self.spec
    }

    /// The owner's name.
    pub fn id(&self) -> &Id {
        self.spec.id()
    }

    /// The fingerprint of the public key.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// Derives the cipher's key from `passphrase`, with this file's salt and cost.
    ///
    /// The salt is fresh for each file, so the key encrypts one message and the nonce can be zero.
    fn cipher(&self, passphrase: &str) -> Result<ChaCha20Poly1305, Usage> {
        if !(1..=Self::MAX_PASSPHRASE_LEN).contains(&passphrase.len()) {
            return Err(Usage::PassphraseLength);
        }
        // NFC at most triples a text, so the buffer never grows.
        let mut normal = Zeroizing::new(String::with_capacity(3 * passphrase.len()));
        normal.extend(passphrase.nfc());
        let mut memory = Zeroizing::new(vec![Block::default(); self.cost.block_count()]);
        let mut key = Zeroizing::new([0; 32]);
        Argon2::new(Algorithm::Argon2id, Version::V0x13, self.cost.clone())
            .hash_password_into_with_memory(normal.as_bytes(), &self.salt, &mut *key, &mut *memory)
            .expect("every length is within Argon2's limits");
        Ok(ChaCha20Poly1305::new((&*key).into()))
    }

    /// Returns the fields in the clear that the tag authenticates: header ‖ fingerprint.
    fn associated_data(&self) -> Vec<u8> {
        [&self.spec.header()[..], self.fingerprint.as_bytes()].concat()
    }
}

/// Makes a sealed key from the fields that follow the type and version.
pub(super) fn read(mut fields: Fields) -> Result<SealedKey, Malformed> {
    let spec = read_spec(&mut fields)?;
    let fingerprint = fields.array("fingerprint")?.into();
    if fields.text("kdf")? != KDF {
        return Err(Malformed::InvalidField("kdf".into()));
    }
    let cost = Cost {
        memory_kib: read_cost(&mut fields, "memory", MAX_COST.memory_kib)?,
        passes: read_cost(&mut fields, "passes", MAX_COST.passes)?,
        lanes: read_cost(&mut fields, "lanes", MAX_COST.lanes)?,
    };
    let salt = fields.array("salt")?;
    let ciphertext = fields.array("ciphertext")?;
    let tag = fields.array("tag")?;
    fields.finish()?;
    Ok(SealedKey { spec, fingerprint, cost: cost.to_params()?, salt, ciphertext, tag })
}

/// Takes one number of the cost, which may be at most `max`.
fn read_cost(fields: &mut Fields, name: &'static str, max: u32) -> Result<u32, Malformed> {
    match u32::try_from(fields.number(name)?) {
        Ok(asked) if asked <= max => Ok(asked),
        _ => Err(Malformed::ExcessiveCost),
    }
}

impl Cost {
    /// Converts the cost to the library's form, which refuses one that is too low.
    fn to_params(&self) -> Result<Params, Malformed> {
        Params::new(self.memory_kib, self.passes, self.lanes, None)
            .map_err(|_| Malformed::InvalidField("memory, passes or lanes".into()))
    }
}
