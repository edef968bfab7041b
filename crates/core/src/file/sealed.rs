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

/// Memory in KiB, passes and lanes. RFC 9106's second choice is three passes over 64 MiB; this does as much work in half
/// the memory, so that no command needs more than 64 MB.
const COST: [u32; 3] = [32 << 10, 6, 1];
/// What a file may ask for: room for later releases, and at worst some seconds.
const MAX_COST: [u32; 3] = [256 << 10, 32, 16];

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
        let (spec, fingerprint, cost) = (self.spec().clone(), self.fingerprint(), params(COST)?);
        let mut sealed = SealedKey { spec, fingerprint, cost, salt: [0; 32], ciphertext: [0; 32], tag: [0; 16] };
        fill_random(&mut sealed.salt).map_err(|_| Error::Randomness)?;
        scrubbing_stack(|| {
            let (cipher, header) = (sealed.cipher(passphrase)?, sealed.associated_data());
            sealed.ciphertext.copy_from_slice(&self.material.seed.0);
            let tag =
                cipher.encrypt_inout_detached(&Nonce::default(), &header, sealed.ciphertext.as_mut_slice().into());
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
            let mut seed = self.ciphertext;
            (self.cipher(passphrase)?)
                .decrypt_inout_detached(
                    &Nonce::default(),
                    &self.associated_data(),
                    seed.as_mut_slice().into(),
                    &self.tag.into(),
                )
                .map_err(|_| Refusal::WrongPassphrase)?;
            Ok(SecretKey::new(KeyMaterial::new(self.spec.clone(), seed.into()), self.fingerprint))
        })
    }

    /// The binary file. [`KeyFile::from_bytes`](super::KeyFile::from_bytes) reads it.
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

    /// The text file.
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

    fn associated_data(&self) -> Vec<u8> {
        [&self.spec.header()[..], self.fingerprint.as_bytes()].concat()
    }
}

pub(super) fn read(mut fields: Fields) -> Result<SealedKey, Malformed> {
    let (spec, fingerprint) = (read_spec(&mut fields)?, fields.array("fingerprint")?.into());
    if fields.text("kdf")? != KDF {
        return Err(Malformed::InvalidField("kdf".into()));
    }
    let mut cost = [0; 3];
    for ((cost, name), cap) in cost.iter_mut().zip(["memory", "passes", "lanes"]).zip(MAX_COST) {
        *cost = fields.number(name)?.try_into().ok().filter(|&asked| asked <= cap).ok_or(Malformed::ExcessiveCost)?;
    }
    let (salt, ciphertext, tag) = (fields.array("salt")?, fields.array("ciphertext")?, fields.array("tag")?);
    fields.finish()?;
    Ok(SealedKey { spec, fingerprint, cost: params(cost)?, salt, ciphertext, tag })
}

fn params([memory, passes, lanes]: [u32; 3]) -> Result<Params, Malformed> {
    Params::new(memory, passes, lanes, None).map_err(|_| Malformed::InvalidField("memory, passes or lanes".into()))
}
