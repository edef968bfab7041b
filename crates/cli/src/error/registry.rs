//! The exit status of each of a registry's failures, and what to do about it.

use swoosh_registry::{Error, Lie, StateFault};

use super::Status;
use crate::registry::places;

pub(super) fn status(cause: &Error) -> Status {
    match cause {
        Error::State(_) | Error::Unwritable(_) | Error::Key(swoosh_core::Error::Randomness) => Status::System,
        Error::NoSuchId(_) => Status::NoSuchId,
        Error::Revoked { .. } => Status::Revoked,
        Error::Unavailable(_) | Error::Busy => Status::Unavailable,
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
        Error::State(cause) => return hint_for_state(cause.downcast_ref()),
        Error::Unwritable(_) => return hint_for_state(None),
        Error::Busy => "try again, or look for a swoosh that is suspended, and resume or end it".into(),
        Error::Unavailable(_) => {
            "try again later; look-ups can use the local copy for as long as --max-stale allows".into()
        }
        Error::Tls(_) => "if this machine's clock is right, ask the operator to mend the certificate, or for the current registry.toml".into(),
        Error::Refused { status: 401, .. } => {
            "registering needs an unused invite that has not expired, and any other change the key's own signature"
                .into()
        }
        Error::Refused { status: 409, .. } => {
            "an id gets another key, which must be new, by `swoosh rotate` from its current one, or by an invite made \
             with --replace"
                .into()
        }
        Error::Refused { .. } => "the registry's operator can tell you what it accepts".into(),
        Error::Lie(Lie::Signature) => {
            "ask the operator whether the registry was made anew, which needs a new registry.toml; if it was not, \
             somebody is posing as it"
                .into()
        }
        Error::Lie(_) => "do not rely on this registry until its operator has explained; keep your local copy".into(),
        Error::NewerEntry { .. } | Error::NewerKey(_) => {
            "the registry may be newer than this release; only this id is affected".into()
        }
        Error::NewerLog { .. } => "until then no id can be looked up, because that entry may revoke any key".into(),
        Error::NoSuchId(_) => "`swoosh list` shows the members".into(),
        Error::Revoked { id, .. } => format!(
            "that is for ever; unless `swoosh list` shows a current key for {id}, it needs a new one, and an invite made \
             with --replace"
        ),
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

fn hint_for_state(fault: Option<&StateFault>) -> Option<String> {
    let file = places::state()?.join("state.sqlite");
    let file = swoosh_os::quote_path(&file);
    Some(match fault {
        Some(StateFault::Damaged(_)) => format!(
            "put back {file} from a backup, or move it away to start afresh; that forgets which keys your peers had and \
             what other registries revoked, so confirm peers with --fingerprint"
        ),
        Some(StateFault::Newer(_)) => format!("upgrade swoosh, and keep {file}"),
        Some(StateFault::NoLog) => "`swoosh sync` fetches the log".into(),
        None => format!("the state is {file}"),
    })
}
