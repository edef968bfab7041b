//! What a KEM's failures mean on the command line.

use swoosh_kem::{Error as KemError, Kind};

use super::{Error, Status, kinds};

impl Error {
    /// `kind` is what the file should have been.
    pub(crate) fn kem(name: impl Into<String>, kind: Kind, cause: KemError) -> Self {
        let expected = match kind {
            Kind::SecretKey => "a KEM secret key",
            Kind::PublicKey => "a KEM public key",
            Kind::Ciphertext => "a KEM ciphertext",
        };
        match cause {
            KemError::Malformed(fault) => kinds::malformed(name.into(), expected, BARE_BYTES, fault),
            _ => Self::Kem { name: name.into(), cause },
        }
    }
}

const BARE_BYTES: &str = "check the file's name; bare bytes from another tool need --raw --scheme NAME";

pub(super) fn status(cause: &KemError) -> Status {
    if *cause == KemError::Randomness { Status::System } else { Status::Refused }
}

pub(super) fn hint(cause: &KemError) -> Option<&'static str> {
    Some(match cause {
        KemError::OtherKind { .. } => {
            "`kem encaps --peer` takes the .pub file; `kem decaps --key` takes the .key file, and then the ciphertext"
        }
        KemError::UnknownScheme(_) | KemError::OtherRelease { .. } => "a newer swoosh may know it",
        KemError::Length { .. } | KemError::Invalid { .. } => {
            "with --raw, check --scheme and that the file has bare bytes; without it, the file is damaged"
        }
        KemError::Damaged(Kind::SecretKey) => "restore the file from a backup",
        KemError::Damaged(_) => "get a fresh, whole copy of the file",
        KemError::OtherScheme { .. } => "use the key that the ciphertext was made for",
        _ => return None,
    })
}
