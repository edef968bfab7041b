//! The failures of `swoosh-kem`.

use swoosh_kem::{Error as KemError, Kind};

use super::{Error, Expected};
use crate::file_kind::FileKind;

impl Error {
    /// Translates a failure of a KEM. `subject` names the file, or says what could not be done.
    pub(crate) fn kem(subject: &str, cause: KemError) -> Self {
        let message = format!("{subject}: {cause}");
        match cause {
            KemError::Randomness => Self::system(message),
            KemError::Malformed(fault) => Self::key(subject, fault.into()),
            KemError::OtherKind { .. } => Self::refused(message).with_hint(
                "`kem encaps --peer` takes the .pub file; `kem decaps --key` takes the .key file, and then the \
                 ciphertext",
            ),
            KemError::UnknownScheme(_) | KemError::OtherRelease { .. } => {
                Self::refused(message).with_hint("a newer swoosh may know it")
            }
            KemError::Length { .. } | KemError::Invalid { .. } => Self::refused(message).with_hint(
                "with --raw, check --scheme and that the file has bare bytes; without it, the file is damaged",
            ),
            KemError::Damaged(Kind::SecretKey) => Self::refused(message).with_hint("restore the file from a backup"),
            KemError::Damaged(_) => Self::refused(message).with_hint("get a fresh, whole copy of the file"),
            KemError::OtherScheme { .. } => {
                Self::refused(message).with_hint("use the key that the ciphertext was made for")
            }
            _ => Self::refused(message),
        }
    }

    /// Translates a failure to read `bytes` as a KEM's file of the `expected` kind.
    pub(crate) fn kem_file(name: &str, bytes: &[u8], expected: Kind, cause: KemError) -> Self {
        const KEM_KINDS: &[FileKind] = &[FileKind::KemSecretKey, FileKind::KemPublicKey, FileKind::KemCiphertext];
        const HINT: &str = "check the file's name; bare bytes from another tool need --raw --scheme NAME";

        let expected = Expected::new(expected.into(), KEM_KINDS);
        match cause {
            KemError::Malformed(fault) => Self::malformed_file(name, bytes, expected, HINT, fault),
            _ => Self::kem(name, cause),
        }
    }
}
