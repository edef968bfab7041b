//! Registry files, invites and revocation certificates, and the words that people type.

#![no_main]

use swoosh_core::{Fingerprint, Id};
use swoosh_registry::{Hash, Invite, Registry, Revocation, Token};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(registry) = Registry::from_bytes(data) {
        assert_eq!(Registry::from_bytes(registry.to_toml().as_bytes()).unwrap(), registry);
    }
    if let Ok(invite) = Invite::from_bytes(data) {
        assert_eq!(Invite::from_bytes(invite.to_toml().as_bytes()).unwrap().to_toml(), invite.to_toml());
    }
    if let Ok(revocation) = Revocation::from_bytes(data) {
        assert_eq!(Revocation::from_bytes(revocation.to_json().as_bytes()).unwrap().to_json(), revocation.to_json());
    }

    let text = String::from_utf8_lossy(data);
    let words = [
        text.parse::<Id>().ok().map(|id| id.to_string()),
        text.parse::<Fingerprint>().ok().map(|fingerprint| fingerprint.to_string()),
        text.parse::<Hash>().ok().map(|hash| hash.to_string()),
        text.parse::<Token>().ok().map(|token| token.expose().to_string()),
    ];
    words.into_iter().flatten().for_each(|word| assert_eq!(word, text.trim().to_ascii_lowercase()));
});
