//! The two names of a key: the id that its owner chose, and its fingerprint.

use std::fmt;
use std::str::FromStr;

use swoosh_base::hex;

use crate::{Error, Usage, limits};

/// Serializes a type as its `Display` text, and deserializes it with `FromStr`.
macro_rules! serde_as_text {
    ($name:ty) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(super) use serde_as_text;

/// The name of a key's owner: 1 to 128 of `a-z 0-9 . _ @ + -`, starting with a letter or digit.
///
/// Parsing turns capitals into lower case. An id is safe in a terminal, a URL path and a file name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(String);

impl Id {
    /// The length of the longest id.
    pub const MAX_LEN: usize = limits::MAX_ID_LEN;

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if let Some(stray) = text.chars().find(|&c| !c.is_ascii_alphanumeric() && !"._@+-".contains(c)) {
            return Err(Usage::IdCharacter(stray).into());
        }
        match text.chars().next() {
            Some(first) if !first.is_ascii_alphanumeric() => Err(Usage::IdStart(first).into()),
            Some(_) if text.len() <= Self::MAX_LEN => Ok(Self(text.to_ascii_lowercase())),
            _ => Err(Usage::IdLength.into()),
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

serde_as_text!(Id);

/// The hash of a public key with its id, suite and sides, but without its proof.
///
/// It is shown as 64 lower-case hex digits, and parsed in either case, with any colons and white space among them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    /// The hash itself.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl From<[u8; 32]> for Fingerprint {
    fn from(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }
}

impl FromStr for Fingerprint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut bytes = [0; 32];
        let digits: String = text.split(|c: char| c == ':' || c.is_whitespace()).collect();
        hex::decode(&digits, &mut bytes).map_err(|_| Usage::Fingerprint)?;
        Ok(Self(bytes))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(&self.0))
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fingerprint({self})")
    }
}

serde_as_text!(Fingerprint);
