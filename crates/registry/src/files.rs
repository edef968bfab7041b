//! The files that people pass around: a registry's description, an invite, and a revocation certificate.

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use swoosh_base::text::Position;
use swoosh_core::{Fingerprint, Id, PublicKey, SecretKey};
use zeroize::Zeroizing;

use crate::log::VerifyingKey;
use crate::pasted::{Fault, Pasted};
use crate::{Error, Hash, Token, encoding};

/// The size of the largest registry file, invite or revocation certificate, in bytes.
pub const MAX_FILE_LEN: usize = 256 << 10;

const VERSION: u64 = 1;

/// All that a client needs to know of a registry, and the root of its trust: the content of `registry.toml`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Registry {
    url: String,
    ca: String,
    log_key: VerifyingKey,
}

/// A registry's description with a token that lets one id register, once.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Invite {
    /// Where to register.
    pub registry: Registry,
    /// The id that the token is bound to.
    pub id: Id,
    /// The secret.
    pub token: Token,
}

/// Both TOML files. The long values come last, so that a cut-off paste never parses.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    version: u64,
    id: Option<Id>,
    token: Option<Token>,
    url: String,
    ca: String,
    log_key: VerifyingKey,
}

impl Registry {
    /// From an `https` URL, the PEM certificates that TLS is to trust, and the key that signs the log.
    pub fn new(url: &str, ca: &str, log_key: VerifyingKey) -> Result<Self, Error> {
        let url = url.trim().trim_end_matches('/');
        let is_plain_https = |uri: ureq::http::Uri| uri.scheme_str() == Some("https") && !url.contains(['?', '#', '@']);
        if !url.parse().is_ok_and(is_plain_https) {
            return Err(malformed("the url must look like https://host:port"));
        }
        let ca = ca.lines().map(str::trim).filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect();
        let registry = Self { url: url.into(), ca, log_key };
        let (usable, unusable) = rustls::RootCertStore::empty().add_parsable_certificates(registry.certificates());
        if usable == 0 || unusable > 0 {
            return Err(malformed("the ca is not a whole PEM certificate"));
        }
        Ok(registry)
    }

    /// Reads a registry file or the public part of an invite, in any form that [`Invite::from_bytes`] takes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let Description { url, ca, log_key, .. } = parse(bytes, "registry file", from_toml)?;
        Self::new(&url, &ca, log_key)
    }

    /// The text of `registry.toml`.
    pub fn to_toml(&self) -> String {
        self.describe(None, None)
    }

    /// Where the routes start, without a final slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The trusted certificates, in PEM.
    pub fn ca(&self) -> &str {
        &self.ca
    }

    /// The key that signs the log.
    pub fn log_key(&self) -> &VerifyingKey {
        &self.log_key
    }

    /// The hash of the log key. It stays the same when the URL or the CA changes.
    pub fn identity(&self) -> Hash {
        self.log_key.identity()
    }

    pub(crate) fn certificates(&self) -> impl Iterator<Item = CertificateDer<'static>> {
        // A damaged block becomes an empty certificate, which `new` refuses.
        CertificateDer::pem_slice_iter(self.ca.as_bytes()).map(|der| der.unwrap_or_else(|_| Vec::new().into()))
    }

    fn describe(&self, id: Option<Id>, token: Option<Token>) -> String {
        let Self { url, ca, log_key } = self.clone();
        toml::to_string(&Description { version: VERSION, id, token, url, ca, log_key })
            .expect("a flat table of strings")
    }
}

impl Invite {
    /// Puts an invite together.
    pub fn new(registry: Registry, id: Id, token: Token) -> Self {
        Self { registry, id, token }
    }

    /// Reads an invite, in UTF-8 or, after a byte-order mark, UTF-16. It may stand amid other text, be quoted or wrapped
    /// as in a mail, or be in base64 as a whole.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        match parse(bytes, "invite", from_toml)? {
            Description { id: Some(id), token: Some(token), url, ca, log_key, .. } => {
                Ok(Self::new(Registry::new(&url, &ca, log_key)?, id, token))
            }
            _ => Err(malformed("this describes a registry, but has no id and token, so it is not an invite")),
        }
    }

    /// The text of the file, token included.
    pub fn to_toml(&self) -> Zeroizing<String> {
        Zeroizing::new(self.registry.describe(Some(self.id.clone()), Some(self.token.clone())))
    }
}

/// A key's signature on its own revocation. It names no registry and no time, so it can be made in advance and kept
/// offline. Whoever holds it can revoke the key.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Revocation {
    #[serde(rename = "type")]
    kind: RevocationType,
    version: u64,
    id: Id,
    fingerprint: Fingerprint,
    #[serde(with = "encoding::base64")]
    signature: Vec<u8>,
}

#[derive(Clone, Serialize, Deserialize)]
enum RevocationType {
    #[serde(rename = "swoosh-revocation")]
    Revocation,
}

impl Revocation {
    const MESSAGE: &[u8] = b"revoke\0";

    /// Signs the revocation of `key`. Nothing is sent.
    pub fn new(key: &SecretKey) -> Result<Self, Error> {
        let (id, fingerprint, signature) = (key.id().clone(), key.fingerprint(), key.sign(Self::MESSAGE)?);
        Ok(Self { kind: RevocationType::Revocation, version: VERSION, id, fingerprint, signature })
    }

    /// Reads a certificate, in UTF-8 or, after a byte-order mark, UTF-16. The signature is not checked.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        parse(bytes, "revocation certificate", from_json)
    }

    /// The text of the file, which is also the body of the request.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a flat map of strings") + "\n"
    }

    /// Checks that `key` made it.
    pub fn verify(&self, key: &PublicKey) -> Result<(), swoosh_core::Error> {
        key.verify_signature(Self::MESSAGE, &self.signature)
    }

    /// The id that it names.
    pub fn id(&self) -> &Id {
        &self.id
    }

    /// The key that it names.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// The signature, which a log entry names by its hash.
    pub fn signature(&self) -> &[u8] {
        &self.signature
    }
}

impl std::fmt::Debug for Revocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Revocation")
            .field("id", &self.id)
            .field("fingerprint", &self.fingerprint)
            .finish_non_exhaustive()
    }
}

/// Says what a wrong file is, and names a newer version before it can trip over that version's fields.
fn parse<T: DeserializeOwned>(
    bytes: &[u8],
    kind: &str,
    syntax: fn(&str) -> Result<serde_json::Value, String>,
) -> Result<T, Error> {
    let not_one = |why: &str| malformed(format!("this is not a whole {kind}: {why}"));
    if bytes.len() > MAX_FILE_LEN {
        return Err(not_one(&format!("it is larger than {} KiB", MAX_FILE_LEN >> 10)));
    }
    let text = swoosh_base::text::decode(bytes);
    let document = syntax(&text).map_err(|why| not_one(other_content(bytes, &text).unwrap_or(&why)))?;
    match document["version"].as_u64() {
        Some(VERSION) => T::deserialize(&document).map_err(|why| not_one(&why.to_string())),
        Some(other) => Err(malformed(format!("this {kind} has version {other}; a newer release may know it"))),
        None if text.trim().is_empty() => Err(not_one("it is empty")),
        None if document["version"].is_null() => Err(not_one("it has no version")),
        None => Err(not_one("its version must be a whole number, without quotation marks")),
    }
}

/// What a file that does not parse is instead, if that is plain to see.
fn other_content(bytes: &[u8], text: &str) -> Option<&'static str> {
    match text.trim() {
        // It has what is wanted, so the fault in that is the better clue.
        text if text.contains("log_key") => None,
        "" => Some("it is empty"),
        text if text.starts_with('<') => Some("it is a web page"),
        text if text.contains(" KEY-----") || bytes.starts_with(b"\xd9\xd9\xf7") => Some("it is a key"),
        _ => None,
    }
}

fn from_toml(text: &str) -> Result<serde_json::Value, String> {
    let fault_as_toml = match toml::from_str(text) {
        Ok(document) => return Ok(document),
        // The error's `Display` would quote the line, and with it perhaps the token.
        Err(error) => Fault { position: Position::of_span(text, error.span()), cause: error.message().into() },
    };
    let pasted = Pasted::new(text);
    // Each round leaves three quarters of the text, so this ends.
    if let Some(decoded) = pasted.decode_base64().filter(|decoded| !decoded.is_empty()) {
        return from_toml(&swoosh_base::text::decode(&decoded)).map_err(|why| format!("read as base64, {why}"));
    }
    match pasted.fields() {
        Some(Ok(document)) => Ok(document),
        // The reader that got further has understood more of the text.
        Some(Err(fault)) if fault.position >= fault_as_toml.position => Err(fault.to_string()),
        Some(Err(_)) => Err(fault_as_toml.to_string()),
        None => Err(format!("{fault_as_toml}, and `version = 1` is nowhere in it")),
    }
}

fn from_json(text: &str) -> Result<serde_json::Value, String> {
    serde_json::from_str(text)
        .map_err(|error| if error.is_eof() { "it is cut short".into() } else { error.to_string() })
}

fn malformed(message: impl Into<String>) -> Error {
    Error::Malformed(message.into())
}
