//! The invite, with which an id joins a registry.

use swoosh_core::Id;
use zeroize::Zeroizing;

use super::registry::Registry;
use super::toml_file::TomlFile;
use crate::{Error, Token};

/// A registry's description with a token that lets one id register, once.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Invite {
    /// The registry to register in.
    pub registry: Registry,
    /// The id that the token is bound to.
    pub id: Id,
    /// The secret that the registry asks for.
    pub token: Token,
}

impl Invite {
    /// Makes an invite from its parts.
    pub fn new(registry: Registry, id: Id, token: Token) -> Self {
        Self { registry, id, token }
    }

    /// Reads an invite, in UTF-8 or, after a byte-order mark, UTF-16. It may stand amid other text, be quoted or wrapped
    /// as in a mail, or be in base64 as a whole.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let file = TomlFile::from_bytes(bytes, "invite")?;
        let TomlFile { id: Some(id), token: Some(token), url, ca, log_key, .. } = file else {
            let message = "this describes a registry, but has no id and token, so it is not an invite";
            return Err(Error::Malformed(message.into()));
        };
        let registry = Registry::new(&url, &ca, log_key)?;
        Ok(Self::new(registry, id, token))
    }

    /// Returns the text of the file, token included.
    pub fn to_toml(&self) -> Zeroizing<String> {
        let file = TomlFile { id: Some(self.id.clone()), token: Some(self.token.clone()), ..self.registry.to_file() };
        Zeroizing::new(file.to_toml())
    }
}
