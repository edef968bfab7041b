//! What every store must do, run against both.

#[path = "../../../../tests/daemon/cluster.rs"]
#[allow(dead_code, reason = "the end-to-end tests use the rest")]
mod cluster;

use std::time::Duration;

use swoosh_registry::log::Authority;

use super::postgres::Postgres;
use super::*;

const IDENTITY: Hash = Hash([1; 32]);

#[test]
fn embedded() {
    let directory = tempfile::tempdir().unwrap();
    let root = directory.path().join("store");
    check_conformance(Box::new(Embedded::create(&root).unwrap()), || Box::new(Embedded::open(&root).unwrap()));
}

#[test]
fn postgres() {
    let Some(cluster) = cluster::Cluster::start() else { return };
    let database = Database::parse(&cluster.url()).unwrap();
    let timeout = Duration::from_secs(60);
    let open = |identity| Postgres::open(&database, timeout, identity);
    assert!(matches!(open(IDENTITY), Err(StoreError::NoRegistry)));
    check_conformance(Box::new(Postgres::create(&database, timeout, IDENTITY).unwrap()), || {
        Box::new(open(IDENTITY).unwrap())
    });

    assert!(matches!(Postgres::create(&database, timeout, IDENTITY), Err(StoreError::RegistryExists)));
    assert!(matches!(open(Hash([2; 32])), Err(StoreError::WrongRegistry)));
    cluster.sql("UPDATE swoosh_registry SET format = 2");
    assert!(matches!(open(IDENTITY), Err(StoreError::NewerFormat(2))));
}

fn check_conformance(store: Box<dyn Store>, reopen: impl Fn() -> Box<dyn Store>) {
    let entries: Vec<_> = (0..6)
        .map(|n| {
            Entry::new(n.into(), Action::Register, format!("id{n}").parse().unwrap(), [n; 32].into(), Authority::Invite)
        })
        .collect();
    let key = |n: usize| BlobName::Key(entries[n].fingerprint);
    let invite_until = |expires| StoredInvite { id: entries[0].id.clone(), expires, replace: true, spent: false };
    let [open, expired, unknown, other, later] = [7, 8, 9, 10, 11].map(|byte| Hash([byte; 32]));
    let append = |index, n: usize, invite| {
        let mut pending = store.begin_append(vec![Blob { name: key(n), bytes: vec![n as u8; 600_000] }]).unwrap();
        pending.append(index, &entries[n], invite).unwrap()
    };

    assert_eq!(store.entries_from(0, 9).unwrap(), []);
    store.add_invites(&[(open, invite_until(2000)), (expired, invite_until(1000))]).unwrap();
    assert_eq!(store.invite(open).unwrap(), Some(invite_until(2000)));
    assert_eq!(store.invite(unknown).unwrap(), None);

    let for_other_id = StoredInvite { id: entries[5].id.clone(), ..invite_until(1) };
    store.add_invites(&[(other, for_other_id.clone())]).unwrap();

    // A refusal stores no file and spends no invite.
    assert_eq!(append(1, 5, Some(open)), AppendOutcome::IndexTaken);
    assert_eq!(append(0, 0, Some(open)), AppendOutcome::Appended);
    assert_eq!(append(0, 5, None), AppendOutcome::IndexTaken);
    assert_eq!(append(1, 5, Some(open)), AppendOutcome::InviteSpent);
    assert_eq!(append(1, 5, Some(expired)), AppendOutcome::InviteSpent, "the entry spends every invite for its id");
    store.add_invites(&[(later, invite_until(2000))]).unwrap();
    assert_eq!(append(1, 5, Some(unknown)), AppendOutcome::InviteSpent);
    assert_eq!(store.blob(key(5)).unwrap(), None);
    assert_eq!(append(1, 1, None), AppendOutcome::Appended);

    assert!(matches!(store.import(3, &entries[2..5]), Err(StoreError::WrongImportIndex)));
    store.import(2, &entries[2..5]).unwrap();
    for bytes in [vec![1], vec![2]] {
        store.put_blob(Blob { name: key(2), bytes }).unwrap();
    }
    let forged = BlobName::Signature(unknown);
    store.put_blob(Blob { name: forged, bytes: vec![3] }).unwrap();
    assert!(matches!(store.blob(forged), Err(StoreError::DamagedBlob(_))));

    let mut log = Log::default();
    for entry in &entries[..5] {
        log.append(entry.clone()).unwrap();
    }
    store.prepare(&log).unwrap();

    drop(store);
    let store = reopen();
    assert_eq!(store.entries_from(0, 9).unwrap(), entries[..5]);
    assert_eq!(store.entries_from(1, 2).unwrap(), entries[1..3]);
    assert_eq!(store.entries_from(9, 9).unwrap(), []);
    assert_eq!(store.invite(open).unwrap(), Some(StoredInvite { spent: true, ..invite_until(2000) }));
    assert_eq!(store.invite(later).unwrap(), Some(invite_until(2000)));
    assert_eq!(store.invite(other).unwrap(), Some(for_other_id), "no clock deletes an invite");
    assert_eq!([1, 2, 3].map(|n| store.blob(key(n)).unwrap()), [Some(vec![1; 600_000]), Some(vec![2]), None]);
    let start = |n: usize| store.key_prefix(entries[n].fingerprint, 4).unwrap();
    assert_eq!([1, 2, 3].map(start), [Some(vec![1; 4]), Some(vec![2]), None]);
}
