//! Naming a file of ours that is given to the wrong command.

use swoosh_core::Malformed;

use super::Error;

/// Each type of file, what it is, and what to do with it.
const KINDS: [(&str, &str, &str); 9] = [
    ("swoosh-public-key", "a Swoosh public key", "it goes with --peer, in any command but `kem`"),
    ("swoosh-secret-key", "a Swoosh secret key", "it goes with --key, in any command but `kem`; never share it"),
    ("swoosh-sealed-key", "a Swoosh secret key", "it goes with --key, in any command but `kem`; never share it"),
    ("swoosh-kem-public-key", "a KEM public key", "it goes with `swoosh kem encaps --peer`"),
    ("swoosh-kem-secret-key", "a KEM secret key", "it goes with `swoosh kem decaps --key`; never share it"),
    ("swoosh-kem-ciphertext", "a KEM ciphertext", "`swoosh kem decaps` opens it"),
    ("swoosh-session-offer", "a session offer", "it goes with `swoosh session start --offer`"),
    ("swoosh-session-hello", "a session hello", "`swoosh session accept` opens it"),
    ("swoosh-session-prekey", "the secret of a session offer", "leave it in the state directory; never copy it"),
];

/// The type that a reader found and does not take. A PEM label is the type in capitals.
pub(crate) fn type_found(fault: &Malformed) -> Option<String> {
    let Malformed::UnknownType(found) = fault else { return None };
    Some(found.to_ascii_lowercase().replace(' ', "-"))
}

/// The error for a file that should have been `expected`, if `fault` shows it to be of another type of ours.
pub(super) fn misplaced(name: &str, expected: &'static str, fault: &Malformed) -> Option<Error> {
    let found = type_found(fault)?;
    let &(_, found, hint) = KINDS.iter().find(|(type_name, ..)| *type_name == found)?;
    Some(Error::Misplaced { name: name.into(), found, expected, hint })
}

/// The error for any `fault` of a file that is not meant to be a Swoosh key. `hint` serves if it is not ours at all.
pub(super) fn malformed(name: String, expected: &'static str, hint: &'static str, fault: Malformed) -> Error {
    match fault {
        Malformed::NotAKey | Malformed::ForeignKey => Error::NotA { name, expected, hint },
        _ => misplaced(&name, expected, &fault).unwrap_or(Error::Core { subject: name, cause: fault.into() }),
    }
}
