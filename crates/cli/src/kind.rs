//! What kind of file some bytes are.

use std::path::Path;

use swoosh_base::container::{is_binary, type_name};
use swoosh_base::pem;
use swoosh_registry::{Invite, Registry, archive};

/// Every kind of file that the two programs write and that can be recognised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    PublicKey,
    SecretKey,
    SealedKey,
    Encrypted,
    KemPublicKey,
    KemSecretKey,
    KemCiphertext,
    SessionOffer,
    SessionHello,
    SessionPrekey,
    Registry,
    Invite,
    Revocation,
    Backup,
    ExportedLog,
    ClientState,
    DaemonSettings,
    DatabaseUrl,
    Certificate,
    TlsKey,
    HexValue,
    StorePart,
}

/// What users are told about a kind.
pub(crate) struct Facts {
    /// Its `type` in JSON, and in the file itself if it has that field.
    pub(crate) type_name: &'static str,
    /// What it is, with its article.
    pub(crate) description: &'static str,
    /// What to do with it.
    pub(crate) advice: &'static str,
}

impl FileKind {
    /// The kinds that name their type, in a field or as their PEM label.
    const SELF_NAMING: [Self; 10] = [
        Self::PublicKey,
        Self::SecretKey,
        Self::SealedKey,
        Self::Encrypted,
        Self::KemPublicKey,
        Self::KemSecretKey,
        Self::KemCiphertext,
        Self::SessionOffer,
        Self::SessionHello,
        Self::SessionPrekey,
    ];

    /// The kind that `start` claims to be. It is the whole file, or its first few megabytes, and may well be damaged.
    pub(crate) fn of(start: &[u8]) -> Option<Self> {
        if is_binary(start) {
            Self::named(&type_name(start)?)
        } else if start.starts_with(swoosh_envelope::MAGIC) {
            Some(Self::Encrypted)
        } else if let Some(after_magic) = start.strip_prefix(archive::MAGIC) {
            // After the version comes the kind of the first record, and only a backup has settings.
            let has_settings = after_magic.get(1) == Some(&(archive::Kind::Setting as u8));
            Some(if has_settings { Self::Backup } else { Self::ExportedLog })
        } else if start.starts_with(b"SQLite format 3\0") {
            swoosh_base::text::decode(start)
                .contains("CREATE TABLE keys (fingerprint BLOB")
                .then_some(Self::ClientState)
        } else {
            Self::of_text(start)
        }
    }

    /// The kind of a file that says nothing of itself, from where it lies.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        let path = path.canonicalize().ok()?;
        if path.extension().is_some_and(|ending| ending == "lock") && path.with_file_name("state.sqlite").exists() {
            return Some(Self::ClientState);
        }
        let is_daemons_own = |part: &Path| {
            (part.ends_with("store") || part.ends_with("clock.toml")) && part.with_file_name("pkid.toml").exists()
        };
        path.ancestors().any(is_daemons_own).then_some(Self::StorePart)
    }

    /// The kind with this `type` field, or this PEM label, which is the type in capitals.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase().replace(' ', "-");
        Self::SELF_NAMING.into_iter().find(|kind| kind.facts().type_name == name)
    }

    pub(crate) fn facts(self) -> Facts {
        const OWN_KEY: &str = "it goes with --key, in any command but `kem`; never share it";
        let (type_name, description, advice) = match self {
            Self::PublicKey => {
                ("swoosh-public-key", "a Swoosh public key", "it goes with --peer, in any command but `kem`")
            }
            Self::SecretKey => ("swoosh-secret-key", "a Swoosh secret key", OWN_KEY),
            Self::SealedKey => ("swoosh-sealed-key", "a Swoosh secret key", OWN_KEY),
            Self::Encrypted => ("swoosh-encrypted-file", "an encrypted file", "`swoosh decrypt` opens it"),
            Self::KemPublicKey => {
                ("swoosh-kem-public-key", "a KEM public key", "it goes with `swoosh kem encaps --peer`")
            }
            Self::KemSecretKey => {
                ("swoosh-kem-secret-key", "a KEM secret key", "it goes with `swoosh kem decaps --key`; never share it")
            }
            Self::KemCiphertext => ("swoosh-kem-ciphertext", "a KEM ciphertext", "`swoosh kem decaps` opens it"),
            Self::SessionOffer => {
                ("swoosh-session-offer", "a session offer", "it goes with `swoosh session start --offer`")
            }
            Self::SessionHello => ("swoosh-session-hello", "a session hello", "`swoosh session accept` opens it"),
            Self::SessionPrekey => (
                "swoosh-session-prekey",
                "the secret of a session offer",
                "leave it in the state directory; never copy it",
            ),
            Self::Registry => ("swoosh-registry", "a registry file", "it goes with --registry, and holds no secret"),
            Self::Invite => ("swoosh-invite", "an invite", "it goes with `swoosh register --invite`; keep it secret"),
            Self::Revocation => (
                "swoosh-revocation",
                "a revocation certificate",
                "`swoosh revoke` sends it; whoever holds it can revoke the key",
            ),
            Self::Backup => (
                "swoosh-backup",
                "a registry's backup",
                "`swoosh-pkid restore` reads it; it holds the registry's secrets",
            ),
            Self::ExportedLog => ("swoosh-exported-log", "an exported log", "it goes with `swoosh-pkid restore --log`"),
            Self::ClientState => ("swoosh-client-state", "a client's state", "leave it in the state directory"),
            Self::DaemonSettings => {
                ("swoosh-pkid-settings", "a daemon's settings", "`swoosh-pkid` reads it from its --dir")
            }
            Self::DatabaseUrl => ("database-url", "a database's URL", "it may hold a password; keep it secret"),
            Self::Certificate => (
                "tls-certificate",
                "a TLS certificate",
                "`openssl x509 -text -noout` shows it; a registry's clients need its registry.toml instead",
            ),
            Self::TlsKey => ("tls-private-key", "a TLS private key, or another tool's", "keep it secret"),
            Self::HexValue => (
                "hex-value",
                "a value in hex, such as a derived key, a seed, or a daemon's log.key, admin.token or admin.hash",
                "keep it secret, unless you know that it is a fingerprint",
            ),
            Self::StorePart => {
                ("swoosh-store-part", "a part of a registry's store", "`swoosh-pkid check` checks the whole store")
            }
        };
        Facts { type_name, description, advice }
    }

    fn of_text(bytes: &[u8]) -> Option<Self> {
        let label = pem::Reader::new(bytes).next_block().ok().flatten().map(str::to_owned);
        if let Some(kind) = label.as_deref().and_then(Self::named) {
            return Some(kind);
        }
        // A registry file and an invite hold a certificate, so they are looked for first.
        let text = swoosh_base::text::decode(bytes);
        let sets = |name: &str| text.lines().filter_map(|line| line.split_once('=')).any(|(key, _)| key.trim() == name);
        let value = text.trim();
        match label.as_deref() {
            _ if Invite::from_bytes(bytes).is_ok() => Some(Self::Invite),
            _ if Registry::from_bytes(bytes).is_ok() => Some(Self::Registry),
            // A damaged one must not pass for a mere certificate.
            _ if text.contains("log_key") => Some(if text.contains("token") { Self::Invite } else { Self::Registry }),
            _ if sets("version") && sets("listen") => Some(Self::DaemonSettings),
            Some("CERTIFICATE") => Some(Self::Certificate),
            Some("PRIVATE KEY") => Some(Self::TlsKey),
            _ if value.contains("\"swoosh-revocation\"") => Some(Self::Revocation),
            _ if value.starts_with("postgres://") || value.starts_with("postgresql://") => Some(Self::DatabaseUrl),
            _ if value.len() >= 32 && value.bytes().all(|byte| byte.is_ascii_hexdigit()) => Some(Self::HexValue),
            _ => None,
        }
    }
}
