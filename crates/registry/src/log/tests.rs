use super::KeyState::{Current, Retired, Revoked};
use super::*;
use crate::wire::{LogPage, PAGE_LEN};
use crate::{Hash, Lie};

const SIGNED: Authority = Authority::Key(Hash([7; 32]));
const WEEK: u64 = THEFT_WINDOW.as_secs();

fn entry(time: u64, action: Action, key: u8, authority: Authority) -> Entry {
    Entry::new(time, action, "alice".parse().unwrap(), [key; 32].into(), authority)
}

/// Alice registers key 1 at time 0, and then `events` happen.
fn log_of(events: &[(u64, Action, u8, Authority)]) -> Log {
    let mut log = Log::default();
    for &(time, action, key, authority) in [(0, Action::Register, 1, Authority::Invite)].iter().chain(events) {
        log.append(entry(time, action, key, authority)).unwrap();
    }
    log
}

fn states(events: &[(u64, Action, u8, Authority)]) -> Vec<KeyState> {
    log_of(events).accounts(None).flat_map(|(_, account)| account.keys()).map(|key| key.state).collect()
}

#[test]
fn revoking_a_retired_key_reaches_its_successors_for_seven_days() {
    use Action::{Replace, Revoke, Rotate};
    let second = (100, Rotate, 2, SIGNED);
    let third = (200, Rotate, 3, SIGNED);
    assert_eq!(states(&[second, third]), [Retired, Retired, Current]);
    assert_eq!(states(&[second, third, (100 + WEEK, Revoke, 1, SIGNED)]), [Revoked, Revoked, Revoked]);
    assert_eq!(states(&[second, third, (101 + WEEK, Revoke, 1, SIGNED)]), [Revoked, Retired, Current]);
    assert_eq!(states(&[second, third, (101 + WEEK, Revoke, 2, SIGNED)]), [Retired, Revoked, Revoked]);
    // A clock that was set back errs on the side of revoking.
    assert_eq!(states(&[second, (50, Revoke, 1, SIGNED)]), [Revoked, Revoked]);
    // The thief's old key cannot take down a replacement.
    for rescue in [(200, Replace, 3, Authority::Invite), (200, Rotate, 3, Authority::Admin)] {
        assert_eq!(states(&[second, rescue, (300, Revoke, 1, SIGNED)]), [Revoked, Revoked, Current]);
    }
}

#[test]
fn each_rule_refuses_and_changes_nothing() {
    use {Action::*, Authority::*};
    let rotated = [(1, Rotate, 2, SIGNED)];
    let revoked = [(1, Revoke, 1, Admin)];
    let cases = [
        (Log::default(), Rotate, 1, SIGNED, Violation::NoSuchId),
        (Log::default(), Register, 1, Admin, Violation::Authority),
        (log_of(&[]), Register, 2, Invite, Violation::IdTaken),
        (log_of(&[]), Replace, 2, Open, Violation::Authority),
        (log_of(&[]), Revoke, 1, Invite, Violation::Authority),
        (log_of(&[]), Revoke, 2, SIGNED, Violation::NoSuchKey),
        (log_of(&rotated), Rotate, 1, SIGNED, Violation::KeyReused),
        (log_of(&rotated), Rotate, 2, SIGNED, Violation::KeyReused),
        (log_of(&revoked), Register, 2, Open, Violation::IdTaken),
        (log_of(&revoked), Rotate, 2, SIGNED, Violation::Revoked),
        (log_of(&revoked), Replace, 1, Invite, Violation::Revoked),
        (log_of(&revoked), Revoke, 1, SIGNED, Violation::Revoked),
    ];
    for (mut log, action, key, authority, violation) in cases {
        let state =
            |log: &Log| (log.head(), log.accounts(None).map(|(_, account)| account.clone()).collect::<Vec<_>>());
        let before = state(&log);
        assert_eq!(log.append(entry(2, action, key, authority)), Err(violation));
        assert_eq!(state(&log), before);
    }
    assert_eq!(states(&[revoked[0], (2, Replace, 2, Invite)]), [Revoked, Current]);
}

#[test]
fn entries_keep_their_encodings() {
    let rotation = entry(0x0102, Action::Rotate, 0xab, SIGNED);
    let bytes = [&b"\x01\x02\x01\0\0\0\0\0\0\x02"[..], &[0xab; 32], &[3], &[7; 32], b"alice"].concat();
    assert_eq!(rotation.to_bytes(), bytes);
    let json = serde_json::json!({
        "time": 258, "action": "rotate", "id": "alice", "fingerprint": "ab".repeat(32),
        "authority": "key", "signature": "07".repeat(32),
    });
    assert_eq!(serde_json::to_value(&rotation).unwrap(), json);

    for authority in [Authority::Invite, Authority::Admin, Authority::Open, SIGNED] {
        let entry = entry(u64::MAX, Action::Replace, 1, authority);
        assert_eq!(Entry::from_bytes(&entry.to_bytes()).as_ref(), Some(&entry));
        assert_eq!(serde_json::from_str::<Entry>(&serde_json::to_string(&entry).unwrap()).unwrap(), entry);
    }
    assert!((0..=bytes.len() - 5).all(|len| Entry::from_bytes(&bytes[..len]).is_none()));
    assert_eq!(Entry::from_bytes(&[&bytes[..], b"A"].concat()), None);
}

#[test]
fn a_newer_leaf_is_told_from_a_broken_one() {
    const ACTION: usize = 9;
    const AUTHORITY: usize = 42;
    let revocation = entry(0, Action::Revoke, 1, Authority::Admin);
    let bytes = revocation.to_bytes();
    let with = |position: usize, byte| {
        let mut bytes = bytes.clone();
        bytes[position] = byte;
        bytes
    };
    let newer = |revoked| Some(Leaf::NewerEntry { id: revocation.id.clone(), revoked });

    assert_eq!(Leaf::from_bytes(&bytes), Some(Leaf::Known(revocation.clone())));
    assert_eq!(Leaf::from_bytes(&with(ACTION, 9)), newer(None));
    assert_eq!(Leaf::from_bytes(&with(AUTHORITY, 9)), newer(Some(revocation.fingerprint)));
    assert_eq!(Leaf::from_bytes(&with(0, 2)), Some(Leaf::NewerFormat));
    // What follows an unknown authority is no id, so the leaf may be about anybody.
    assert_eq!(Leaf::from_bytes(&[&with(AUTHORITY, 9)[..], &[0]].concat()), Some(Leaf::NewerFormat));

    assert!((0..=AUTHORITY + 1).all(|len| Leaf::from_bytes(&bytes[..len]).is_none()));
    assert_eq!(Leaf::from_bytes(&with(AUTHORITY + 1, b'A')), None);
    assert_eq!(Leaf::from_bytes(&[2; 1024]), Some(Leaf::NewerFormat));
    assert_eq!(Leaf::from_bytes(&[2; 1025]), None);
}

#[test]
fn a_page_of_the_longest_entries_fits_in_a_reply() {
    let id = "x".repeat(Id::MAX_LEN).parse().unwrap();
    let longest = Entry::new(u64::MAX, Action::Register, id, [0; 32].into(), SIGNED);
    let page = LogPage::new(MAX_ENTRIES, vec![longest; PAGE_LEN as usize]);
    assert!(serde_json::to_vec(&page).unwrap().len() < swoosh_core::MAX_FILE_LEN);
}

#[test]
fn the_tree_is_that_of_rfc_6962() {
    fn root(leaves: &[[u8; 1]]) -> Hash {
        match leaves {
            [] => Hash::of(b""),
            [leaf] => Hash::of(&[0, leaf[0]]),
            _ => {
                let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
                Hash::of(&[&[1][..], &root(left).0, &root(right).0].concat())
            }
        }
    }
    let mut tree = Tree::default();
    let leaves: Vec<_> = (0..70).map(|i| [i]).collect();
    for (size, leaf) in leaves.iter().enumerate() {
        assert_eq!(tree.head(), Head { size: size as u64, root: root(&leaves[..size]) });
        tree = Tree::from_edge(tree.size(), tree.edge()).unwrap();
        tree.push(leaf);
    }
}

#[test]
fn a_checkpoint_holds_for_one_key_one_head_and_one_nonce() {
    let key = SigningKey::from_seed(&[1; 32]);
    let other = SigningKey::from_seed(&[2; 32]);
    let head = log_of(&[]).head();
    let nonce = Hash([3; 32]);
    let checkpoint = key.sign(head, nonce).unwrap();
    assert_eq!(checkpoint.verify(key.verifying_key(), nonce), Ok(head));
    assert_eq!(checkpoint.verify(other.verifying_key(), nonce), Err(Lie::Signature));
    assert_eq!(checkpoint.verify(key.verifying_key(), Hash([4; 32])), Err(Lie::Signature));
    for (field, value) in [("size", 2.into()), ("root", "00".repeat(32).into())] {
        let mut json = serde_json::to_value(&checkpoint).unwrap();
        json[field] = value;
        let altered: Checkpoint = serde_json::from_value(json).unwrap();
        assert_eq!(altered.verify(key.verifying_key(), nonce), Err(Lie::Signature));
    }
}
