//! Version 2: honest files, and each way in which a sender, a recipient or a carrier could cheat.

use std::sync::LazyLock;

use swoosh_base::Wiped;
use swoosh_core::{Refusal, Sides, Suite, hazmat};

use super::reference::{self, Version2};
use super::{Party, plaintext, spec};
use crate::body::CHUNK_LEN;
use crate::header::Version;
use crate::keys::{FileSecret, Pairing};
use crate::{Decryptor, Encryptor, Error, Form, HeaderFault, MAX_RECIPIENTS};

const SUITE: Suite = Suite::Ring8kX25519;
/// The length of a prefix with no key in it.
const PREFIX_LEN: usize = 119;
const SLOT_LEN: usize = 64;

static ALICE: LazyLock<Party> = LazyLock::new(|| Party::proven(spec("alice", SUITE), 1));
static BOB: LazyLock<Party> = LazyLock::new(|| Party::proven(spec("bob", SUITE), 2));
static CAROL: LazyLock<Party> = LazyLock::new(|| Party::proven(spec("carol", SUITE), 3));
static EPHEMERAL: LazyLock<Party> = LazyLock::new(|| Party::proven(spec("ephemeral", SUITE), 4));

/// Returns what was released, and how it ended.
fn decrypt(recipient: &Party, sender: &Party, file: &[u8]) -> (Vec<u8>, Result<u64, Error>) {
    let mut output = Vec::new();
    let reader = Decryptor::new(file).and_then(|decryptor| decryptor.decrypt(&recipient.secret, &sender.public));
    let outcome = reader.and_then(|mut reader| reader.copy_to(&mut output));
    (output, outcome)
}

#[track_caller]
fn opened(recipient: &Party, sender: &Party, file: &[u8]) -> Vec<u8> {
    let (output, outcome) = decrypt(recipient, sender, file);
    assert_eq!(outcome.unwrap(), output.len() as u64);
    output
}

/// The error for a file from Alice, which must release no byte.
#[track_caller]
fn refusal(recipient: &Party, file: &[u8]) -> Error {
    let (output, outcome) = decrypt(recipient, &ALICE, file);
    assert_eq!(output, b"");
    outcome.unwrap_err()
}

#[track_caller]
fn header_fault(recipient: &Party, file: &Version2<'_>) -> HeaderFault {
    match refusal(recipient, &file.file(b"pay 100")) {
        Error::Header(fault) => fault,
        other => panic!("{other:?}"),
    }
}

fn to_bob_and_carol() -> Version2<'static> {
    Version2::honest(&ALICE, &[&BOB, &CAROL])
}

fn finish(encryptor: Encryptor<'_>, plaintext: &[u8]) -> Vec<u8> {
    let mut writer = encryptor.start(Vec::new(), Form::Binary).unwrap();
    writer.copy_from(plaintext).unwrap();
    writer.finish().unwrap()
}

/// The key's file, with one bit of its proof changed.
fn with_bad_proof(party: &Party) -> Vec<u8> {
    let mut file = party.public.to_cbor();
    let in_proof = file.len() - 100;
    file[in_proof] ^= 1;
    file
}

fn without_proof(party: &Party) -> Vec<u8> {
    hazmat::passive_public_key(&party.secret).to_cbor()
}

#[test]
fn every_suite_follows_the_definition() {
    let plaintext = plaintext(CHUNK_LEN + 1);
    for &suite in Suite::ALL {
        let [alice, bob, carol] =
            [("alice", 1), ("bob", 2), ("carol", 3)].map(|(id, seed)| Party::new(id, seed, suite));
        let mut encryptor = Encryptor::new(&alice.secret);
        for recipient in [&carol, &alice, &bob, &carol] {
            encryptor.add_recipient(&recipient.public).unwrap();
        }
        let secret = FileSecret(Wiped::copy_of(&Version2::SECRET));
        let mut writer = encryptor.start_with(&Version2::SALT, &secret, Vec::new(), Form::Binary).unwrap();
        writer.copy_from(&*plaintext).unwrap();
        let file = writer.finish().unwrap();

        assert!(file == Version2::honest(&alice, &[&alice, &bob, &carol]).file(&plaintext), "{suite}");
        for recipient in [&alice, &bob, &carol] {
            assert!(opened(recipient, &alice, &file) == plaintext, "{suite}");
        }
    }
}

#[test]
fn version_2_is_written_only_where_it_is_needed() {
    let version = |encryptor| Decryptor::new(&*finish(encryptor, b"")).unwrap().header().version();
    let to = |mut encryptor: Encryptor<'static>, recipients: &[&Party]| {
        for recipient in recipients {
            encryptor.add_recipient(&recipient.public).unwrap();
        }
        encryptor
    };
    let plain = || Encryptor::new(&ALICE.secret);
    assert_eq!(version(to(plain(), &[&BOB])), 1);
    assert_eq!(version(to(plain(), &[&BOB, &BOB])), 1);
    assert_eq!(version(to(plain(), &[&BOB, &CAROL])), 2);
    assert_eq!(version(to(plain(), &[&ALICE])), 2);
    assert_eq!(version(to(Encryptor::write_only(&ALICE.secret).unwrap(), &[&BOB])), 2);
    let mut embedding = plain();
    embedding.embed_key(&ALICE.public).unwrap();
    assert_eq!(version(to(embedding, &[&BOB])), 2);
}

#[test]
fn a_senders_mistakes_are_named() {
    let mut encryptor = Encryptor::new(&ALICE.secret);
    assert!(matches!(encryptor.embed_key(&BOB.public), Err(Error::CannotEmbed)));
    assert!(matches!(encryptor.embed_key(&Party::new("alice", 1, SUITE).public), Err(Error::CannotEmbed)));
    let other_suite = encryptor.add_recipient(&Party::new("bob", 2, Suite::Ring8k).public);
    assert!(matches!(other_suite, Err(Error::Key(swoosh_core::Error::Refused(Refusal::DifferentSuites)))));
    assert!(matches!(encryptor.start(Vec::new(), Form::Binary), Err(Error::NoRecipients)));
}

#[test]
fn a_file_takes_a_thousand_recipients_and_no_more() {
    let party = |index: usize| Party::new(&format!("host-{index}"), 1, Suite::Ring8k);
    let sender = party(0);
    let mut encryptor = Encryptor::new(&sender.secret);
    for index in 1..=MAX_RECIPIENTS {
        encryptor.add_recipient(&party(index).public).unwrap();
    }
    encryptor.add_recipient(&party(1).public).unwrap();
    assert!(matches!(encryptor.add_recipient(&party(MAX_RECIPIENTS + 1).public), Err(Error::TooManyRecipients)));
    assert!(matches!(encryptor.add_self(), Err(Error::TooManyRecipients)));

    let plaintext = plaintext(CHUNK_LEN + 1);
    let file = finish(encryptor, &plaintext);
    for index in [1, 500, MAX_RECIPIENTS] {
        assert!(opened(&party(index), &sender, &file) == plaintext);
    }
    assert!(matches!(decrypt(&party(1001), &sender, &file).1, Err(Error::OtherRecipients(MAX_RECIPIENTS))));
}

#[test]
fn the_senders_key_cannot_open_a_write_only_file() {
    let mut encryptor = Encryptor::write_only(&ALICE.secret).unwrap();
    assert!(matches!(encryptor.add_self(), Err(Error::WriteOnlyToSelf)));
    assert!(matches!(encryptor.add_recipient(&ALICE.public), Err(Error::WriteOnlyToSelf)));
    encryptor.add_recipient(&BOB.public).unwrap();
    let file = finish(encryptor, b"tables");
    assert_eq!(opened(&BOB, &ALICE, &file), b"tables");
    assert!(matches!(decrypt(&ALICE, &ALICE, &file).1, Err(Error::OtherRecipient(_))));
    assert!(matches!(decrypt(&ALICE, &BOB, &file).1, Err(Error::OtherRecipient(_))));

    // A thief of Alice's key needs no permission from the library: he derives her secret with Bob, and tries Bob's slot.
    let unwraps_with_senders_key = |file: &[u8]| {
        let Version::Two(details) = Decryptor::new(file).unwrap().header().version.clone() else { panic!() };
        let with_sender = ALICE.secret.derive(&BOB.public).unwrap();
        let (pad, _) = Pairing::Peer { with_sender, with_ephemeral_key: None }.slot_keys(&details.binding);
        pad.unwrap(&details.wrapped_secrets[0]).is_committed(&details.salt, &details.commitment)
    };
    assert!(unwraps_with_senders_key(&Version2::honest(&ALICE, &[&BOB]).file(b"tables")));
    assert!(!unwraps_with_senders_key(&file));
}

#[test]
fn each_file_has_its_own_secret_and_ephemeral_key() {
    let [first, second] = [(); 2].map(|()| {
        let mut encryptor = Encryptor::write_only(&ALICE.secret).unwrap();
        encryptor.add_recipient(&BOB.public).unwrap();
        let header = Decryptor::new(&*finish(encryptor, b"")).unwrap().header().clone();
        assert!(header.is_write_only());
        let Version::Two(details) = header.version else { panic!() };
        let with_ephemeral_key = BOB.secret.derive(&details.ephemeral_key.clone().unwrap().verify().unwrap()).ok();
        let pairing = Pairing::Peer { with_sender: BOB.secret.derive(&ALICE.public).unwrap(), with_ephemeral_key };
        let secret = pairing.slot_keys(&details.binding).0.unwrap(&details.wrapped_secrets[0]);
        (details.salt, secret.0, details.ephemeral_key.unwrap())
    });
    assert_ne!(first.0, second.0);
    assert_ne!(first.1, second.1);
    assert_ne!(first.2.id(), second.2.id());
}

#[test]
fn a_recipient_cannot_replace_the_body() {
    let honest = to_bob_and_carol();
    let (header, tag_keys) = honest.header();
    // Carol knows the secret and her own tag key, but not Bob's.
    let carols_slot = honest.slots.iter().position(|(party, _)| party.secret == CAROL.secret).unwrap();
    let forged_body = honest.records(&header, &[tag_keys[carols_slot]; 2], &[b"pay 900"]).concat();
    let forged = [header, forged_body].concat();
    assert_eq!(opened(&CAROL, &ALICE, &forged), b"pay 900");
    assert!(matches!(refusal(&BOB, &forged), Error::Forged(0)));
}

#[test]
fn a_slot_must_wrap_the_committed_secret() {
    // The body and all tags are valid under the other secret, so only the commitment stands in the way.
    let mut file = to_bob_and_carol();
    file.slots[0].1 = [5; 32];
    file.body_secret = [5; 32];
    assert!(matches!(refusal(file.slots[0].0, &file.file(b"pay 100")), Error::ForgedHeader));
    file.committed_secret = [5; 32];
    assert_eq!(opened(file.slots[0].0, &ALICE, &file.file(b"pay 100")), b"pay 100");
}

#[test]
fn an_embedded_key_must_be_the_senders_with_a_good_proof() {
    let embedding = |embedded_key_file| Version2 { embedded_key_file, ..Version2::honest(&ALICE, &[&ALICE, &BOB]) };
    for reader in [&ALICE, &BOB] {
        let with_fresh_proof = ALICE.secret.public_key().unwrap().to_cbor();
        for good in [ALICE.public.to_cbor(), with_fresh_proof] {
            assert_eq!(opened(reader, &ALICE, &embedding(good).file(b"pay 100")), b"pay 100");
        }
        for bad in [with_bad_proof(&ALICE), without_proof(&ALICE), ALICE.secret.to_cbor().to_vec()] {
            assert!(matches!(header_fault(reader, &embedding(bad)), HeaderFault::EmbeddedKey(_)));
        }
        assert_eq!(header_fault(reader, &embedding(CAROL.public.to_cbor())), HeaderFault::OtherEmbeddedKey);
        assert_eq!(header_fault(reader, &embedding(ALICE.public.to_pem().into())), HeaderFault::KeyNotBinary);
    }
}

#[test]
fn an_ephemeral_key_must_keep_every_rule() {
    let with_file = |key, file| Version2 { ephemeral: Some((key, file)), ..to_bob_and_carol() };
    let good = with_file(&EPHEMERAL, EPHEMERAL.public.to_cbor());
    assert_eq!(opened(&BOB, &ALICE, &good.file(b"pay 100")), b"pay 100");

    for bad in [with_bad_proof(&EPHEMERAL), without_proof(&EPHEMERAL)] {
        assert!(matches!(header_fault(&BOB, &with_file(&EPHEMERAL, bad)), HeaderFault::EphemeralKey(_)));
    }
    let unfit = [spec("alice", SUITE), spec("bob", SUITE), spec("ephemeral", Suite::Ring8k)];
    let unfit = unfit.map(|spec| Party::proven(spec, 9));
    for key in unfit.iter().chain([&*ALICE, &*CAROL]) {
        let file = Version2 { ephemeral: Some((key, key.public.to_cbor())), ..to_bob_and_carol() };
        assert_eq!(header_fault(&BOB, &file), HeaderFault::UnfitEphemeralKey);
    }
    let to_self = Version2 { ephemeral: good.ephemeral, ..Version2::honest(&ALICE, &[&ALICE, &BOB]) };
    assert_eq!(header_fault(&BOB, &to_self), HeaderFault::SenderIsRecipient);

    let [alice, bob] = [("alice", 1), ("bob", 2)].map(|(id, seed)| Party::new(id, seed, Suite::Swoosh));
    let one_side = Party::proven(spec("a", Suite::Swoosh).with_sides(Sides::Left), 9);
    let file =
        Version2 { ephemeral: Some((&one_side, one_side.public.to_cbor())), ..Version2::honest(&alice, &[&bob]) };
    assert!(matches!(decrypt(&bob, &alice, &file.file(b"")).1, Err(Error::Header(HeaderFault::UnfitEphemeralKey))));
}

#[test]
fn slots_cannot_be_reordered_repeated_or_removed() {
    // By the sender, who makes all keys to fit.
    let mut reordered = to_bob_and_carol();
    reordered.slots.reverse();
    assert_eq!(header_fault(&BOB, &reordered), HeaderFault::RecipientOrder);
    assert_eq!(header_fault(&BOB, &Version2::honest(&ALICE, &[&BOB, &BOB])), HeaderFault::RecipientOrder);
    assert_eq!(header_fault(&BOB, &Version2::honest(&ALICE, &[])), HeaderFault::RecipientCount(0));

    // By a carrier, who drops the second slot and its tag, and mends the count.
    let honest = to_bob_and_carol();
    let mut file = honest.file(b"pay 100");
    file.truncate(file.len() - 16);
    file.drain(PREFIX_LEN + SLOT_LEN..PREFIX_LEN + 2 * SLOT_LEN);
    file[PREFIX_LEN - 2] = 1;
    assert!(matches!(refusal(honest.slots[0].0, &file), Error::ForgedHeader));
}

#[test]
fn a_file_cannot_be_sent_back_to_its_sender_as_a_peers() {
    let file = Version2::honest(&ALICE, &[&ALICE, &BOB]).file(b"pay 100");
    assert_eq!(opened(&ALICE, &ALICE, &file), b"pay 100");
    assert!(matches!(decrypt(&ALICE, &BOB, &file).1, Err(Error::OtherSender(_))));

    // The carrier names Bob as the sender, and puts Bob's wrapped secret in Alice's slot or leaves her own there.
    let mut renamed = file;
    renamed[13..45].copy_from_slice(BOB.public.fingerprint().as_bytes());
    let mut swapped = renamed.clone();
    let (first, second) = swapped[PREFIX_LEN..].split_at_mut(SLOT_LEN);
    first[32..].swap_with_slice(&mut second[32..SLOT_LEN]);
    for file in [renamed, swapped] {
        assert!(matches!(decrypt(&ALICE, &BOB, &file), (output, Err(Error::ForgedHeader)) if output.is_empty()));
    }
    let from_bob = Version2::honest(&BOB, &[&ALICE, &CAROL]).file(b"pay 100");
    assert!(matches!(decrypt(&ALICE, &ALICE, &from_bob).1, Err(Error::OtherSender(_))));
}

#[test]
fn every_altered_byte_is_refused_but_for_another_recipients_tag() {
    let honest = to_bob_and_carol();
    let file = honest.file(b"pay 100");
    let (first, _) = honest.slots[0];
    for index in 0..file.len() {
        let mut altered = file.clone();
        altered[index] ^= 1 << (index % 8);
        if index < file.len() - 16 {
            refusal(first, &altered);
        } else {
            assert_eq!(opened(first, &ALICE, &altered), b"pay 100");
        }
    }
}

#[test]
fn a_false_length_in_a_header_costs_no_memory() {
    let file = to_bob_and_carol().file(b"");
    for key_length in [PREFIX_LEN - 10, PREFIX_LEN - 6] {
        let mut altered = file.clone();
        altered[key_length..][..4].copy_from_slice(&(4_u32 << 20).to_le_bytes());
        let used = allocation_counter::measure(|| assert!(matches!(Decryptor::new(&*altered), Err(Error::CutShort))));
        assert!((1..16 << 10).contains(&used.bytes_max), "{used:?}");
    }
}

#[test]
fn a_header_that_claims_more_than_it_holds_is_refused() {
    let file = to_bob_and_carol().file(b"");
    let claiming = |offset: usize, number: &[u8]| {
        let mut altered = file.clone();
        altered[offset..][..number.len()].copy_from_slice(number);
        refusal(&BOB, &altered)
    };
    for key_length in [PREFIX_LEN - 10, PREFIX_LEN - 6] {
        assert!(matches!(claiming(key_length, &(4_u32 << 20).to_le_bytes()), Error::CutShort));
        for len in [(4 << 20) + 1, u32::MAX] {
            assert!(matches!(claiming(key_length, &len.to_le_bytes()), Error::Header(HeaderFault::KeyLength(_))));
        }
    }
    assert!(matches!(claiming(PREFIX_LEN - 2, &1000_u16.to_le_bytes()), Error::CutShort));
    assert!(matches!(claiming(PREFIX_LEN - 2, &1001_u16.to_le_bytes()), Error::Header(HeaderFault::RecipientCount(_))));
    for len in 1..PREFIX_LEN + 2 * SLOT_LEN {
        assert!(matches!(refusal(&BOB, &file[..len]), Error::CutShort), "{len}");
    }
    for len in PREFIX_LEN + 2 * SLOT_LEN..file.len() {
        assert!(matches!(refusal(&BOB, &file[..len]), Error::Forged(0)), "{len}");
    }
}

/// The file is long enough for the hashing thread to start and to fill up.
#[test]
fn records_cannot_be_cut_added_or_spliced_and_only_authentic_ones_are_released() {
    const RECORDS: usize = 28;
    let plaintext = plaintext(RECORDS * CHUNK_LEN);
    let honest = to_bob_and_carol();
    let (header, tag_keys) = honest.header();
    let records = honest.records(&header, &tag_keys, &reference::chunks(&plaintext));
    let other_file = Version2::honest(&ALICE, &[&ALICE, &BOB]);
    let (other_header, other_tag_keys) = other_file.header();
    let foreign = other_file.records(&other_header, &other_tag_keys, &reference::chunks(&plaintext));

    let assert_refused_from = |body: &[Vec<u8>], first_bad: usize| {
        let (output, outcome) = decrypt(&BOB, &ALICE, &[header.clone(), body.concat()].concat());
        assert!(matches!(outcome, Err(Error::Forged(position)) if position as usize == first_bad), "{outcome:?}");
        assert!(output == plaintext[..first_bad * CHUNK_LEN]);
    };
    assert!(opened(&BOB, &ALICE, &[header.clone(), records.concat()].concat()) == plaintext);
    for count in 0..RECORDS {
        assert_refused_from(&records[..count], count.saturating_sub(1));
        // A few bytes more make the record before them whole, and are too short for a record themselves.
        assert_refused_from(&[&records[..count], &[vec![0; 5]]].concat(), count);
    }
    for position in [0, 15, 16, 20, RECORDS - 2] {
        let mut spliced = records.clone();
        spliced[position] = foreign[position].clone();
        assert_refused_from(&spliced, position);
        let mut swapped = records.clone();
        swapped.swap(position, position + 1);
        assert_refused_from(&swapped, position);
    }
    for extension in [vec![b'\n'], records[RECORDS - 1].clone()] {
        assert_refused_from(&[&records[..], &[extension]].concat(), RECORDS - 1);
    }
    assert_refused_from(&honest.records(&header, &tag_keys, &[&plaintext[..CHUNK_LEN], b""]), 1);
}
