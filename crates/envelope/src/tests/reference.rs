//! The manual's definition, on another cipher and another base64. It takes only k and the fingerprints from swoosh.

use base64ct::{Base64, Encoding};
use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit};
use cshake::CShake;
use cshake::digest::{ExtendableOutput, Update, XofReader};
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
        Suite::Swoosh => Vec::new(),
        _ => x25519(x_sec(sender), x25519(x_sec(recipient), X25519_BASEPOINT_BYTES)).to_vec(),
    };
    xof256("file key", &[pair.map(fingerprint).as_flattened(), hazmat::raw_k(&shared), &x_shared, header])
}

pub(super) fn chunks(plaintext: &[u8]) -> Vec<&[u8]> {
    if plaintext.is_empty() { vec![b""] } else { plaintext.chunks(65_536).collect() }
}

pub(super) fn encrypt(sender: &Party, recipient: &Party, salt: [u8; 32], chunks: &[&[u8]]) -> Vec<u8> {
    let mut file = header(sender, recipient, salt);
    let cipher = ChaCha20Poly1305::new(&file_key(sender, recipient, &file).into());
    for (index, chunk) in chunks.iter().enumerate() {
        let mut nonce = [0; 12];
        nonce[7..11].copy_from_slice(&(index as u32).to_be_bytes());
        nonce[11] = (index + 1 == chunks.len()).into();
        let mut chunk = chunk.to_vec();
        let tag = cipher.encrypt_inout_detached(&nonce.into(), b"", chunk.as_mut_slice().into()).unwrap();
        file.extend(chunk.into_iter().chain(tag));
    }
    file
}

pub(super) fn armor(file: &[u8]) -> String {
    let lines = file.chunks(48).map(|bytes| Base64::encode_string(bytes) + "\n").collect::<String>();
    format!("-----BEGIN SWOOSH ENCRYPTED FILE-----\n{lines}-----END SWOOSH ENCRYPTED FILE-----\n")
}

fn fingerprint(party: &Party) -> [u8; 32] {
    *party.public.fingerprint().as_bytes()
}

/// For a key of suite 2 with both sides.
fn x_sec(party: &Party) -> [u8; 32] {
    let id = party.secret.id().as_str().as_bytes();
    *xof256::<64>("key seed", &[&[2, 3, id.len() as u8], id, &party.seed]).last_chunk().unwrap()
}

fn xof256<const N: usize>(label: &str, parts: &[&[u8]]) -> [u8; N] {
    let mut sponge = CShake::<136>::new_with_function_name(b"", format!("swoosh-v1 {label}").as_bytes());
    sponge.update(&parts.concat());
    let mut output = [0; N];
    sponge.finalize_xof().read(&mut output);
    output
}
