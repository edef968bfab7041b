//! 32 bytes as 64 hex digits: the text of fingerprints, hashes, seeds and tokens. Both directions run in constant time.

/// Returns `bytes` as lower-case digits.
pub fn encode(bytes: &[u8]) -> String {
    base16ct::lower::encode_string(bytes)
}

/// A text is not exactly 64 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotHex;

/// Reads 64 digits of either case. It writes to the caller's `out`, so that a secret leaves no copy.
pub fn decode(digits: &str, out: &mut [u8; 32]) -> Result<(), NotHex> {
    match base16ct::mixed::decode(digits, out) {
        Ok(bytes) if bytes.len() == 32 => Ok(()),
        _ => Err(NotHex),
    }
}
