//! The manual's definition, on another cipher, SHA-256 and base64. It takes only k and the fingerprints from swoosh.

use base64ct::{Base64, Encoding};
use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit};
use cshake::CShake;
use cshake::digest::{ExtendableOutput, Update, XofReader};
use sha2::{Digest, Sha256};
use swoosh_core::{Suite, hazmat};
use x25519_dalek::{X25519_BASEPOINT_BYTES, x25519};

use super::Party;

pub(super) fn header(sender: &Party, recipient: &Party, salt: [u8; 32]) -> Vec<u8> {
    [&b"swoosh-file\x00\x01"[..], &fingerprint(sender), &fingerprint(recipient), &salt].concat()
}

pub(super) fn file_key(sender: &Party, recipient: &Party, header: &[u8]) -> [u8; 32] {
    let mut pair = [sender, recipient];
    pair.sort_by_key(|party| party.secret.id());
    let shared = sender.secret.derive(&recipient.public).unwrap();
    let x_shared = match sender.secret.spec().suite() {
        Suite::Swoosh | Suite::Ring8k | Suite::Ring16k => Vec::new(),
        _ => x25519(x_sec(sender), x25519(x_sec(recipient), X25519_BASEPOINT_BYTES)).to_vec(),
    };
    xof256("file key", &[pair.map(fingerprint).as_flattened(), hazmat::raw_k(&shared), &x_shared, header])
}

pub(super) fn chunks(plaintext: &[u8]) -> Vec<&[u8]> {
    if plaintext.is_empty() { vec![b""] } else { plaintext.chunks(65_536).collect() }
}

pub(super) fn encrypt(sender: &Party, recipient: &Party, salt: [u8; 32], chunks: &[&[u8]]) -> Vec<u8> {
    let header = header(sender, recipient, salt);
    let key = file_key(sender, recipient, &header);
    let body = seal(key, chunks).into_iter().flat_map(|(_, sealed)| sealed);
    header.into_iter().chain(body).collect()
}

/// Returns each chunk's nonce, and the chunk sealed.
fn seal(key: [u8; 32], chunks: &[&[u8]]) -> Vec<([u8; 12], Vec<u8>)> {
    let cipher = ChaCha20Poly1305::new(&key.into());
    let mut all = Vec::new();
    for (index, chunk) in chunks.iter().enumerate() {
        let mut nonce = [0; 12];
        nonce[7..11].copy_from_slice(&(index as u32).to_be_bytes());
        nonce[11] = (index + 1 == chunks.len()).into();
        let mut sealed = chunk.to_vec();
        let tag = cipher.encrypt_inout_detached(&nonce.into(), b"", sealed.as_mut_slice().into()).unwrap();
        sealed.extend(tag);
        all.push((nonce, sealed));
    }
    all
}

/// A file of version 2, by a writer who checks no rule. Tests change its fields to break one.
pub(super) struct Version2<'a> {
    pub(super) sender: &'a Party,
    /// Each recipient, with the secret that its slot wraps.
    pub(super) slots: Vec<(&'a Party, [u8; 32])>,
    pub(super) committed_secret: [u8; 32],
    pub(super) body_secret: [u8; 32],
    pub(super) embedded_key_file: Vec<u8>,
    /// The key, and the file that stands for it in the header.
    pub(super) ephemeral: Option<(&'a Party, Vec<u8>)>,
}

impl<'a> Version2<'a> {
    pub(super) const SALT: [u8; 32] = [3; 32];
    pub(super) const SECRET: [u8; 32] = [4; 32];

    pub(super) fn honest(sender: &'a Party, recipients: &[&'a Party]) -> Self {
        let mut slots: Vec<_> = recipients.iter().map(|&recipient| (recipient, Self::SECRET)).collect();
        slots.sort_by_key(|(recipient, _)| fingerprint(recipient));
        let secret = Self::SECRET;
        Self {
            sender,
            slots,
            committed_secret: secret,
            body_secret: secret,
            embedded_key_file: vec![],
            ephemeral: None,
        }
    }

    /// Returns the header, and each recipient's tag key.
    pub(super) fn header(&self) -> (Vec<u8>, Vec<[u8; 32]>) {
        let magic = b"swoosh-file\x00\x02";
        let commitment: [u8; 32] = xof256("file commitment", &[&Self::SALT, &self.committed_secret]);
        let ephemeral_file = self.ephemeral.as_ref().map_or(&[][..], |(_, file)| file);
        let prefix = [
            &magic[..],
            &fingerprint(self.sender),
            &Self::SALT,
            &commitment,
            &(self.embedded_key_file.len() as u32).to_le_bytes(),
            &self.embedded_key_file,
            &(ephemeral_file.len() as u32).to_le_bytes(),
            ephemeral_file,
            &(self.slots.len() as u16).to_le_bytes(),
        ]
        .concat();
        let binding = [&magic[..], &Sha256::digest(&prefix)].concat();

        let mut header = prefix;
        let mut tag_keys = Vec::new();
        for (recipient, secret) in &self.slots {
            let passing = self.ephemeral.as_ref().map(|(key, _)| share(key, recipient, &binding));
            let share = share(self.sender, recipient, &binding);
            let keys: [u8; 64] = xof256("file slot", &[&share, passing.as_slice().as_flattened()]);
            header.extend(fingerprint(recipient));
            header.extend(secret.iter().zip(keys).map(|(secret, pad)| secret ^ pad));
            tag_keys.push(*keys.last_chunk().unwrap());
        }
        (header, tag_keys)
    }

    pub(super) fn records(&self, header: &[u8], tag_keys: &[[u8; 32]], chunks: &[&[u8]]) -> Vec<Vec<u8>> {
        let h = Sha256::digest(header);
        let mut records = Vec::new();
        for (nonce, mut record) in seal(xof256("file body key", &[&h, &self.body_secret]), chunks) {
            let sealed_hash = Sha256::digest(&record);
            record.extend(tag_keys.iter().flat_map(|key| xof256::<16>("file tag", &[key, &h, &nonce, &sealed_hash])));
            records.push(record);
        }
        records
    }

    pub(super) fn file(&self, plaintext: &[u8]) -> Vec<u8> {
        let (header, tag_keys) = self.header();
        let body = self.records(&header, &tag_keys, &chunks(plaintext)).concat();
        [header, body].concat()
    }
}

/// Two keys that cannot derive get zeros, so that a file can be made with them all the same.
fn share(writer: &Party, recipient: &Party, binding: &[u8]) -> [u8; 32] {
    if fingerprint(writer) == fingerprint(recipient) {
        xof256("own file key", &[&key_header(writer), &writer.seed, binding])
    } else if writer.secret.derive(&recipient.public).is_ok() {
        file_key(writer, recipient, binding)
    } else {
        [0; 32]
    }
}

pub(super) fn armor(file: &[u8]) -> String {
    let lines = file.chunks(48).map(|bytes| Base64::encode_string(bytes) + "\n").collect::<String>();
    format!("-----BEGIN SWOOSH ENCRYPTED FILE-----\n{lines}-----END SWOOSH ENCRYPTED FILE-----\n")
}

fn fingerprint(party: &Party) -> [u8; 32] {
    *party.public.fingerprint().as_bytes()
}

/// For a key with both sides.
fn key_header(party: &Party) -> Vec<u8> {
    let suite = match party.secret.spec().suite() {
        Suite::Swoosh => 1,
        Suite::SwooshX25519 => 2,
        Suite::Ring8k => 3,
        Suite::Ring8kX25519 => 4,
        Suite::Ring16k => 5,
        Suite::Ring16kX25519 => 6,
        other => panic!("the reference does not know {other}"),
    };
    let id = party.secret.id().as_str().as_bytes();
    [&[suite, 3, id.len() as u8], id].concat()
}

fn x_sec(party: &Party) -> [u8; 32] {
    *xof256::<64>("key seed", &[&key_header(party), &party.seed]).last_chunk().unwrap()
}

fn xof256<const N: usize>(label: &str, parts: &[&[u8]]) -> [u8; N] {
    let mut sponge = CShake::<136>::new_with_function_name(b"", format!("swoosh-v1 {label}").as_bytes());
    sponge.update(&parts.concat());
    let mut output = [0; N];
    sponge.finalize_xof().read(&mut output);
    output
}
