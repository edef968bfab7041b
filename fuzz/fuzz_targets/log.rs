//! The log's leaves and JSON, and its rules on any order of events.

#![no_main]

use std::collections::HashSet;
use std::sync::LazyLock;

use swoosh_registry::Hash;
use swoosh_registry::log::{Action, Authority, Checkpoint, Entry, KeyState, Log, SigningKey};
use swoosh_registry::wire::{LogPage, Rotation};

static KEY: LazyLock<SigningKey> = LazyLock::new(|| SigningKey::from_seed(&[1; 32]));

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Some(entry) = Entry::from_bytes(data) {
        assert_eq!(entry.to_bytes(), data);
    }
    if let Ok(checkpoint) = serde_json::from_slice::<Checkpoint>(data) {
        assert!(checkpoint.verify(KEY.verifying_key(), checkpoint.nonce()).is_err());
    }
    if let Ok(rotation) = serde_json::from_slice::<Rotation>(data) {
        assert!(rotation.key.len() + rotation.signature.len() < data.len());
    }
    match serde_json::from_slice::<LogPage>(data) {
        Ok(page) => replay(page.entries),
        Err(_) => replay(data.as_chunks().0.iter().take(64).map(event)),
    }
});

/// Few ids and keys, so that events meet.
fn event(&[choice, day]: &[u8; 2]) -> Entry {
    let action = [Action::Register, Action::Rotate, Action::Revoke, Action::Replace][usize::from(choice & 3)];
    let authorities = [Authority::Invite, Authority::Admin, Authority::Key(Hash::default()), Authority::Open];
    let id = ["a", "b"][usize::from(choice >> 7)].parse().unwrap();
    Entry::new(u64::from(day) * 86_400, action, id, [choice >> 4; 32].into(), authorities[usize::from(choice >> 2 & 3)])
}

/// A revoked key stays revoked, and only an id's latest key can be current.
fn replay(entries: impl IntoIterator<Item = Entry>) {
    let (mut log, mut revoked) = (Log::default(), HashSet::new());
    for entry in entries {
        assert_eq!(Entry::from_bytes(&entry.to_bytes()).as_ref(), Some(&entry));
        assert_eq!(log.check(&entry), log.append(entry));
        for (id, account) in log.accounts(None) {
            for key in account.keys() {
                if key.state == KeyState::Revoked {
                    revoked.insert((id.clone(), key.fingerprint));
                } else {
                    assert!(!revoked.contains(&(id.clone(), key.fingerprint)));
                    assert_eq!(key.state == KeyState::Current, key == account.latest());
                }
            }
        }
    }
}
