//! The failures of `swoosh-core`: of Swoosh keys, and of the container that they share with other files.

use swoosh_core::{Error as KeyError, Id, KeySpec, Malformed, Refusal, Suite};

use super::Error;

// These hints serve encrypted files too.
pub(super) const OUT_OF_PLACE_HINT: &str =
    "something escaped or changed the text; undo that (for JSON, with `jq -r`), or get the file as an attachment";
pub(super) const BARE_BASE64_HINT: &str =
    "decode it with `base64 -d`, as a Kubernetes secret needs, or put back its BEGIN and END lines";
pub(super) const CONVERTED_HINT: &str =
    "get it again, written with -o FILE and copied unchanged, or as text made with --armor";
pub(super) const WEB_PAGE_HINT: &str = "download the file itself, not the page that shows it";

/// The user's key and a peer's, as a message describes them.
pub(crate) struct TwoKeys<'a> {
    pub(crate) own_name: String,
    pub(crate) own: &'a KeySpec,
    pub(crate) peer_name: String,
    pub(crate) peer: &'a KeySpec,
}

impl Error {
    /// Translates a failure of `swoosh-core`. `subject` names the file, or says what could not be done.
    pub(crate) fn key(subject: &str, cause: KeyError) -> Self {
        let message = format!("{subject}: {cause}");
        match cause {
            KeyError::Usage(_) => Self::usage(message),
            KeyError::Randomness => Self::system(message),
            KeyError::Malformed(fault) => Self::refused(message).with_hint(hint_for_malformed(&fault)),
            KeyError::Refused(refusal) => Self::refused(message).with_hint(hint_for_refusal(&refusal)),
            _ => Self::refused(message),
        }
    }

    /// Translates a failure to derive with two keys.
    pub(crate) fn two_keys(keys: TwoKeys<'_>, cause: KeyError) -> Self {
        let TwoKeys { own_name, own, peer_name, peer } = keys;
        let subject = format!("{own_name} and {peer_name}");
        if !matches!(cause, KeyError::Refused(Refusal::DifferentSuites)) {
            return Self::key(&subject, cause);
        }
        let keygen = |id: &Id, suite: Suite| format!("`swoosh keygen {id} --suite {suite} -o new.key`");
        Self::refused(format!("{subject}: the two keys have different suites, {} and {}", own.suite(), peer.suite()))
            .with_hint(format!(
                "both need the same --suite: run {}, or ask {} to run {}",
                keygen(own.id(), peer.suite()),
                peer.id(),
                keygen(peer.id(), own.suite())
            ))
    }
}

fn hint_for_malformed(fault: &Malformed) -> &'static str {
    match fault {
        Malformed::SecretKeyFound => "use the .pub file, which `swoosh pubkey` can make again, and share only that",
        Malformed::PublicKeyFound => "use your own .key file",
        Malformed::UnknownVersion(_) | Malformed::UnknownSuite(_) | Malformed::UnknownType(_) => {
            "if a newer release wrote the file, upgrade swoosh"
        }
        Malformed::Damaged => "restore the file from a backup",
        Malformed::WebPage => WEB_PAGE_HINT,
        Malformed::OutOfPlace { .. } => OUT_OF_PLACE_HINT,
        Malformed::BareBase64 { .. } => BARE_BASE64_HINT,
        Malformed::ConvertedAsText => CONVERTED_HINT,
        Malformed::TooLarge => "check the file's name",
        Malformed::NotAKey | Malformed::ForeignKey => {
            "check the file's name; `swoosh keygen` makes the keys that swoosh reads"
        }
        _ => "get a fresh, whole copy of the file",
    }
}

fn hint_for_refusal(refusal: &Refusal) -> &'static str {
    match refusal {
        Refusal::SameId => "--key is your own secret key, and --peer or --peer-id names the other party's public key",
        Refusal::WrongPassphrase => {
            "blanks count, and of a file only the first line; a lost passphrase cannot be recovered"
        }
        Refusal::SameSide => "one party needs a key with the other side, or with --sides both",
        _ => "do not use this key; its owner can make the file again with `swoosh pubkey`",
    }
}
