//! Searching for traces of a key or a secret, anywhere in bytes that may be too damaged to have a kind.
//!
//! These searches guard against a loss or a leak, so they err on the side of finding one.

use swoosh_base::{pem, text};
use swoosh_core::KeyFile;

use super::FileKind;

/// The kinds that an output replaces only with `--force`.
const KEYS: [FileKind; 6] = [
    FileKind::PublicKey,
    FileKind::SecretKey,
    FileKind::SealedKey,
    FileKind::KemPublicKey,
    FileKind::KemSecretKey,
    FileKind::SessionPrekey,
];

/// The kinds whose text is refused as an argument, besides invites and revocation certificates.
const SECRET_KEYS: [FileKind; 3] = [FileKind::SecretKey, FileKind::SealedKey, FileKind::KemSecretKey];

/// Whether `bytes` hold a key. That includes keys we cannot use: damaged, newer, or another tool's in PEM.
pub(crate) fn contains_key(bytes: &[u8]) -> bool {
    let text = text::decode(bytes);
    // The public keys in an encrypted file's header are nobody's only copy.
    let is_encrypted = bytes.starts_with(swoosh_envelope::MAGIC);
    let mut kinds = KEYS.iter().filter(|&&kind| !(is_encrypted && kind == FileKind::PublicKey));
    let has_key_type = kinds.any(|kind| text.contains(kind.info().type_name));
    has_key_type || pem::has_key_label(&text) || KeyFile::from_bytes(bytes).is_ok()
}

/// Whether `text` holds the text of a secret key, an invite or a revocation certificate.
pub(crate) fn contains_secret_file(text: &str) -> bool {
    let has_begin_line = SECRET_KEYS.iter().any(|kind| text.contains(&format!("BEGIN {}", kind.pem_label())));
    // For a paste that lacks its BEGIN line: every binary file starts with the CBOR tag d9 d9 f7 and the field `type`,
    // and these two are their base64.
    let has_bare_base64 = text.contains("2dn3") && text.contains("R0eXBl");
    let is_invite_or_revocation = (text.contains("token =") || has_revocation_type(text)) && has_hex_secret(text);
    has_begin_line || has_bare_base64 || is_invite_or_revocation
}

/// Whether `text` has a run of 64 or more hex digits, as seeds and tokens do.
pub(crate) fn has_hex_secret(text: &str) -> bool {
    text.split(|character: char| !character.is_ascii_hexdigit()).any(|digits| digits.len() >= 64)
}

/// Whether `text` has the type of a revocation certificate, as a string of JSON.
pub(super) fn has_revocation_type(text: &str) -> bool {
    text.contains(&format!("\"{}\"", FileKind::Revocation.info().type_name))
}
