//! Bearer tokens: an invite's, and the admin's.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use subtle::ConstantTimeEq;
use swoosh_base::{fill_random, hex};
use zeroize::Zeroizing;

use crate::{Error, Hash};

/// A bearer token: 32 secret random bytes, written as 64 hex digits.
///
/// It is wiped on drop, and only serializing or [`expose`](Self::expose) shows it.
#[derive(Clone)]
pub struct Token(Zeroizing<[u8; 32]>);

impl Token {
    /// Makes a new token from the system's randomness.
    pub fn random() -> Result<Self, Error> {
        let mut token = Self(Zeroizing::default());
        fill_random(&mut *token.0).map_err(|_| swoosh_core::Error::Randomness)?;
        Ok(token)
    }

    /// Returns the hash that a registry stores in its place. A token has 256 bits of entropy, so a fast hash is enough.
    pub fn hash(&self) -> Hash {
        Hash::of(&*self.0)
    }

    /// Whether this is the token behind `stored`, in constant time.
    pub fn matches(&self, stored: &Hash) -> bool {
        self.hash().0.ct_eq(&stored.0).into()
    }

    /// Returns the hex digits, as they follow `Bearer` in a request.
    pub fn expose(&self) -> Zeroizing<String> {
        Zeroizing::new(hex::encode(&*self.0))
    }
}

impl FromStr for Token {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut token = Self(Zeroizing::default());
        hex::decode(text.trim(), &mut token.0).map_err(|_| Error::Malformed("a token is 64 hex digits".into()))?;
        Ok(token)
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token([redacted])")
    }
}

impl Serialize for Token {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.expose())
    }
}

impl<'de> Deserialize<'de> for Token {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The library's message for a wrong type would quote the value.
        let text = Zeroizing::<String>::deserialize(deserializer).unwrap_or_default();
        text.parse().map_err(de::Error::custom)
    }
}
