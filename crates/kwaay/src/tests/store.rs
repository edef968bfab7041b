use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use ml_kem::Decapsulate;
use swoosh_core::Malformed;
use tempfile::TempDir;

use super::*;
use crate::PrekeyStore;

/// A store with one prekey of Bob's, and that prekey's file.
fn stored() -> (TempDir, PrekeyStore, Offer, PathBuf) {
    let home = TempDir::new().unwrap();
    let store = PrekeyStore::new(home.path().join("state/prekeys"));
    let (offer, prekey) = BOB.identity.offer().unwrap();
    store.keep(prekey).unwrap();
    let file = home.path().join(format!("state/prekeys/{}.prekey", offer.id()));
    (home, store, offer, file)
}

#[test]
fn a_prekey_serves_once_whatever_the_result() {
    for is_altered in [false, true] {
        let (_home, store, offer, file) = stored();
        let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!([mode(&file), mode(file.parent().unwrap())], [0o600, 0o700]);

        let (hello, _) = start(&ALICE, &offer);
        let mut first = hello.clone();
        first.hello.ciphertexts.split[20] ^= u8::from(is_altered);
        assert_eq!(matches!(store.accept(&BOB.identity, &[first]), Err(Error::Rejected)), is_altered);
        assert!(matches!(store.accept(&BOB.identity, &[hello]), Err(Error::Spent)));
        assert!(!file.exists());
    }
}

#[test]
fn a_mistake_that_touches_no_secret_keeps_the_prekey() {
    let (_home, store, offer, _) = stored();
    let (hello, key) = start(&ALICE, &offer);
    let (stray, _) = start(&CAROL, &BOB.identity.offer().unwrap().0);
    assert!(matches!(store.accept(&BOB.identity, &[]), Err(Error::EmptyBatch)));
    assert!(matches!(store.accept(&BOB.identity, &[hello.clone(), stray]), Err(Error::OtherOffer)));
    assert!(matches!(store.accept(&BOB.identity, &[hello.clone(), hello.clone()]), Err(Error::DuplicateSender(_))));
    let batch = [hello];
    assert!(matches!(store.accept(&CAROL.identity, &batch), Err(Error::OtherOwner(_))));
    assert_eq!(store.accept(&BOB.identity, &batch).unwrap(), [Some(key)]);
}

#[test]
fn of_racing_accepts_exactly_one_succeeds() {
    for _ in 0..10 {
        let (_home, store, offer, _) = stored();
        let batch = [start(&ALICE, &offer).0];
        let barrier = std::sync::Barrier::new(8);
        let race = || {
            barrier.wait();
            store.accept(&BOB.identity, &batch)
        };
        let results =
            std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(race)).map(|racer| racer.join().unwrap()));
        assert_eq!(results.iter().filter(|result| result.is_ok()).count(), 1);
        assert_eq!(results.iter().filter(|result| matches!(result, Err(Error::Spent))).count(), 7);
    }
}

#[test]
fn a_damaged_prekey_is_named_and_can_be_withdrawn() {
    let (_home, store, offer, file) = stored();
    let mut bytes = fs::read(&file).unwrap();
    let in_kem_seed = bytes.len() - 40;
    bytes[in_kem_seed] ^= 1;
    fs::write(&file, bytes).unwrap();
    let result = store.accept(&BOB.identity, &[start(&ALICE, &offer).0]);
    assert!(matches!(result, Err(Error::StoredPrekey { cause: Malformed::Damaged, .. })));
    store.withdraw(offer.id()).unwrap();
    assert!(matches!(store.withdraw(offer.id()), Err(Error::Spent)));
}

#[test]
fn afterwards_both_long_term_keys_and_the_transcript_do_not_open_the_session() {
    let (home, store, offer, file) = stored();
    let (hello, key) = start(&ALICE, &offer);
    let copy = fs::read(&file).unwrap();
    let link = home.path().join("link");
    fs::hard_link(&file, &link).unwrap();
    let batch = [hello];
    assert_eq!(store.accept(&BOB.identity, &batch).unwrap()[0].as_ref(), Some(&key));

    // Nothing is left on disk, not even under another name.
    assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 0);
    assert_eq!(fs::read(&link).unwrap(), vec![0; copy.len()]);
    fs::rename(&link, &file).unwrap();
    let thief = Identity::new(BOB.identity.key);
    assert!(matches!(store.accept(&thief, &batch), Err(Error::Spent)));

    // The thief computes all that Bob did, ignoring the tag, with any prekey that the long-term keys can make.
    let hello = &batch[0].hello;
    let open_with = |split_coins: &Coins, kem_coins: &Coins| {
        let receiver = Receiver::new(&split_coins.split);
        let (split, _) =
            receiver.decapsulate(&offer.0.prekey.split, &hello.sender.prekey.split, &hello.ciphertexts.split);
        let long_term = thief.kem.decapsulate(&hello.ciphertexts.long_term);
        let ephemeral = kem_coins.kem_key().decapsulate(&hello.ciphertexts.ephemeral);
        SessionKey::derive([&long_term, &ephemeral, &split], hello, &offer.0.party, &offer.0.prekey)
    };
    let destroyed = crate::store::decode(&copy).unwrap().coins;
    assert_eq!(open_with(&destroyed, &destroyed), key, "the method works, given the prekey");
    for stolen in [&thief, &Identity::new(ALICE.identity.key)] {
        let remade = stolen.offer().unwrap().1.coins;
        for (split, kem) in [(&remade, &remade), (&destroyed, &remade), (&remade, &destroyed)] {
            assert_ne!(open_with(split, kem), key);
        }
    }
}

#[test]
fn withdrawing_all_takes_the_remains_of_crashes_too() {
    let (_home, store, _, file) = stored();
    store.keep(BOB.identity.offer().unwrap().1).unwrap();
    fs::copy(&file, file.with_file_name(".swoosh-staged")).unwrap();
    fs::write(file.with_file_name("spent.prekey"), [0; 99]).unwrap();
    fs::write(file.with_file_name("notes"), "not ours").unwrap();
    assert_eq!(store.withdraw_all().unwrap(), 3);
    let left: Vec<_> = fs::read_dir(file.parent().unwrap()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["notes"]);
}
