//! The exit status of each of a registry's failures, and what to do about it.

use swoosh_registry::Error;

use super::Status;
use crate::registry::places;

pub(super) fn status(cause: &Error) -> Status {
    match cause {
        Error::State(_) | Error::Unwritable(_) | Error::Key(swoosh_core::Error::Randomness) => Status::System,
        Error::NoSuchId(_) => Status::NoSuchId,
        Error::Revoked { .. } => Status::Revoked,
        Error::Unavailable(_) => Status::Unavailable,
        Error::Lie(_) => Status::Lie,
        _ => Status::Refused,
    }
}

pub(super) fn hint(cause: &Error) -> Option<String> {
    Some(match cause {
        Error::Malformed(_) => "check the file's name, or get a fresh, whole copy of it".into(),
        Error::Key(swoosh_core::Error::Refused(_)) => {
            "do not use this key, and tell the registry's operator, who should never have admitted it".into()
        }
        Error::State(_) => format!(
            "it is in {}; starting afresh would forget its revocations, so first try a backup, or a newer swoosh",
            places::state()?.display()
        ),
        Error::Unavailable(_) => "try again later; with --max-stale, a look-up can use a recent local copy".into(),
        Error::Tls(_) => "check this machine's clock, and ask the operator for the current registry.toml".into(),
        Error::Refused { status: 401 | 403, .. } => {
            "registering needs an unused invite that has not expired, and any other change the key's own signature"
                .into()
        }
        Error::Refused { status: 409, .. } => {
            "`swoosh rotate` changes a key that you still have; otherwise ask for an invite made with --replace".into()
        }
        Error::Refused { .. } => "the registry's operator can tell you what it accepts".into(),
        Error::Lie(_) => "do not rely on this registry until its operator has explained; keep your local copy".into(),
        Error::NewerEntry { .. } | Error::NewerKey(_) => {
            "the registry may be newer than this release; only this id is affected".into()
        }
        Error::NewerLog { .. } => "until then no id can be looked up, because that entry may revoke any key".into(),
        Error::NoSuchId(_) => "`swoosh list` shows the members".into(),
        Error::Revoked { id, .. } => format!("{id} needs a new key, and an invite made with --replace"),
        Error::WrongFingerprint { .. } => "do not use this key until its owner has confirmed the fingerprint".into(),
        Error::Replaced { id, .. } => format!(
            "ask {id} for the fingerprint, over a channel that you trust, then run `swoosh fetch {id} --fingerprint \
             HEX -o {id}.pub`"
        ),
        Error::OwnKeyChanged { .. } => {
            "if the new key is yours, use it: `swoosh register --key NEW` tells this machine so; if it is not, revoke \
             your key at once and tell the operator"
                .into()
        }
        Error::DifferentIds { old, .. } => format!("`swoosh keygen {old} -o new.key` makes a key with the same id"),
        _ => return None,
    })
}
