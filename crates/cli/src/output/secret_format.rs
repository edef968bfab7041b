//! How a shared secret is written.

use base64ct::{Base64, Encoding};
use zeroize::Zeroizing;

use super::Content;

/// The value of `--format`.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum SecretFormat {
    Hex,
    Base64,
    Raw,
}

impl SecretFormat {
    pub(crate) fn content(self) -> Content {
        match self {
            Self::Hex | Self::Base64 => Content::Text,
            Self::Raw => Content::Binary { alternative: "--format hex" },
        }
    }

    /// Encodes `key`. Both encoders run in constant time.
    pub(crate) fn encode(self, key: &[u8]) -> Zeroizing<Vec<u8>> {
        Zeroizing::new(match self {
            Self::Hex => swoosh_base::hex::encode(key).into_bytes(),
            Self::Base64 => Base64::encode_string(key).into_bytes(),
            Self::Raw => key.to_vec(),
        })
    }

    /// Encodes `key` as the whole of a file, which ends with a newline if it is text.
    pub(crate) fn encode_as_file(self, key: &[u8]) -> Zeroizing<Vec<u8>> {
        let end: &[u8] = if matches!(self, Self::Raw) { b"" } else { b"\n" };
        Zeroizing::new([&self.encode(key), end].concat())
    }
}
