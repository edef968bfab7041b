//! Version 1, and the text form, which is the same in both versions.

use std::io::{self, Read, Write};
use std::sync::LazyLock;

use aws_lc_rs::digest::{SHA256, digest};
use base16ct::lower::encode_string as hex;
use swoosh_base::Wiped;
use swoosh_core::Suite;

use super::{Broken, Party, Trickle, plaintext, reference};
use crate::body::{CHUNK_LEN, TAG_LEN};
use crate::keys::FileSecret;
use crate::{Decryptor, Encryptor, Error, Form};

const HEADER_LEN: usize = 109;
const SEALED_LEN: usize = CHUNK_LEN + TAG_LEN;
const SALT: [u8; 32] = [3; 32];

static ALICE: LazyLock<Party> = LazyLock::new(|| Party::new("alice", 1, Suite::SwooshX25519));
static BOB: LazyLock<Party> = LazyLock::new(|| Party::new("bob", 2, Suite::SwooshX25519));

fn encrypt(sender: &Party, recipient: &Party, input: impl Read, output: impl Write, form: Form) -> Result<(), Error> {
    let mut encryptor = Encryptor::new(&sender.secret);
    encryptor.add_recipient(&recipient.public)?;
    let mut writer = encryptor.start_with(&SALT, &FileSecret(Wiped::zeroed(32)), output, form)?;
    writer.copy_from(input)?;
    writer.finish().map(drop)
}

fn decrypt(recipient: &Party, sender: &Party, file: impl Read, output: impl Write) -> Result<u64, Error> {
    Decryptor::new(file)?.decrypt(&recipient.secret, &sender.public)?.copy_to(output)
}

fn sealed(input: impl Read, form: Form) -> Vec<u8> {
    let mut file = Vec::new();
    encrypt(&ALICE, &BOB, input, &mut file, form).unwrap();
    file
}

fn armored(len: usize) -> String {
    String::from_utf8(sealed(&*plaintext(len), Form::Armored)).unwrap()
}

fn opened(file: impl Read) -> Result<Vec<u8>, Error> {
    let mut plaintext = Vec::new();
    decrypt(&BOB, &ALICE, file, &mut plaintext)?;
    Ok(plaintext)
}

#[track_caller]
fn refusal(file: impl AsRef<[u8]>) -> Error {
    opened(file.as_ref()).map(drop).unwrap_err()
}

#[test]
fn the_manuals_vectors_hold() {
    const KEYS: [&str; 3] = [
        "fd36589b832cbda2805781d396ed35617bcf23675941ab95f488ff774e39f5b6",
        "fe23199a7f016c85aab2e70f608b98c187ae613bc6b7b5a7f6eaf6faeefb9335",
        "6becaeea54150204f8d15babd34e7ce4dbebfb81b810f1871db421fde76c7a40",
    ];
    const DIGESTS: [(usize, &str); 4] = [
        (0, "3bd2a9528a544c0140988fd955c4797abb4ad0fb0c44d068c3127fba0f420ee5"),
        (1, "72e9ed8ebbd940f8a9ee7c5e2539d95a0af8a749828f725868ab06c39c400f49"),
        (65_536, "3c2d7bac2ae5ca5b2be9ba775d0bfdc81755e166990b648bd902fbc47047c4ce"),
        (65_537, "8650e97656134f3b2a90005fea75f6ac7ee33427dea9ec347a5e1de493729752"),
    ];
    let key = reference::file_key(&ALICE, &BOB, &reference::header(&ALICE, &BOB, SALT));
    let keys = [ALICE.public.fingerprint().to_string(), BOB.public.fingerprint().to_string(), hex(&key)];
    let digests = DIGESTS.map(|(len, _)| hex(digest(&SHA256, &sealed(&*plaintext(len), Form::Binary)).as_ref()));
    assert_eq!([&keys[..], &digests].concat(), [&KEYS[..], &DIGESTS.map(|(_, digest)| digest)].concat());
}

#[test]
fn every_size_around_a_chunks_edge_follows_the_definition() {
    for len in [0, 1, 2, 3].into_iter().chain([CHUNK_LEN, 2 * CHUNK_LEN].into_iter().flat_map(|n| n - 1..=n + 1)) {
        let plaintext = plaintext(len);
        let file = sealed(&*plaintext, Form::Binary);
        assert!(file == reference::encrypt(&ALICE, &BOB, SALT, &reference::chunks(&plaintext)), "{len}");
        assert_eq!(file.len(), HEADER_LEN + len + TAG_LEN * len.div_ceil(CHUNK_LEN).max(1));
        assert!(opened(&*file).unwrap() == plaintext, "{len}");
        assert!(armored(len) == reference::armor(&file), "{len}");
        assert!(opened(armored(len).as_bytes()).unwrap() == plaintext, "{len}");
    }
}

#[test]
fn either_direction_of_either_suite_follows_the_definition() {
    for suite in [Suite::Swoosh, Suite::SwooshX25519] {
        let alice = Party::new("alice", 1, suite);
        let bob = Party::new("bob", 2, suite);
        for (sender, recipient) in [(&alice, &bob), (&bob, &alice)] {
            let mut file = Vec::new();
            encrypt(sender, recipient, &b"hello"[..], &mut file, Form::Binary).unwrap();
            assert_eq!(file, reference::encrypt(sender, recipient, SALT, &[b"hello"]));
        }
    }
}

#[test]
fn each_file_has_a_fresh_key() {
    let [first, second] = [(); 2].map(|()| {
        let mut encryptor = Encryptor::new(&ALICE.secret);
        encryptor.add_recipient(&BOB.public).unwrap();
        let mut writer = encryptor.start(Vec::new(), Form::Binary).unwrap();
        writer.write_all(&[0; 32]).unwrap();
        writer.finish().unwrap().split_off(HEADER_LEN)
    });
    assert_ne!(first[..32], second[..32]);
}

#[test]
fn short_and_interrupted_reads_change_nothing() {
    let plaintext = plaintext(CHUNK_LEN + 5);
    for form in [Form::Binary, Form::Armored] {
        let file = sealed(Trickle { rest: &plaintext, calls: 0 }, form);
        assert!(file == sealed(&*plaintext, form));
        for calls in 0..8 {
            assert!(opened(Trickle { rest: &file, calls }).unwrap() == plaintext);
        }
    }
}

#[test]
fn a_failed_read_or_write_is_not_taken_for_an_end_or_a_forgery() {
    let plaintext = plaintext(CHUNK_LEN + 5);
    for form in [Form::Binary, Form::Armored] {
        let mut partial = Vec::new();
        let outcome = encrypt(&ALICE, &BOB, plaintext.chain(Broken), &mut partial, form);
        assert!(matches!(outcome, Err(Error::Read(_))));
        assert!(matches!(refusal(partial), Error::Forged(0) | Error::CutShort));

        let file = sealed(&*plaintext, form);
        for len in [0, 20, 200, file.len()] {
            assert!(matches!(opened(file[..len].chain(Broken)), Err(Error::Read(_))), "{len}");
            let mut full = vec![0; len.min(file.len() - 1)];
            let outcome = encrypt(&ALICE, &BOB, &*plaintext, &mut *full, form);
            assert!(matches!(outcome, Err(Error::Write(_))), "{len}");
        }
    }
}

#[test]
fn armor_is_read_as_people_save_it() {
    let text = armored(200);
    let lines = text.lines().collect::<Vec<_>>();
    let [begin, base64 @ .., end] = &lines[..] else { unreachable!() };
    let base64 = base64.concat();
    let wrapped = |width| base64.as_bytes().chunks(width).collect::<Vec<_>>().join(&b'\n');
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let forms: [Vec<u8>; _] = [
        text.trim_end().into(),
        text.replace('\n', " ").into(),
        text.replace('\n', "\r\n").into(),
        lines.iter().map(|line| format!("\t  {line}  \n\n")).collect::<String>().into(),
        format!("Hi Bob - voilà:\n```\n{text}```\n-- \nAlice").into(),
        format!("swoosh made this:\n{text}").into(),
        [begin.as_bytes(), &wrapped(1), end.as_bytes()].join(&b'\n'),
        [begin.as_bytes(), &wrapped(75), end.as_bytes()].join(&b'\n'),
        [begin, &*base64, end].concat().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
    ];
    for (index, form) in forms.iter().enumerate() {
        assert_eq!(opened(&**form).unwrap(), plaintext(200), "{index}");
        assert_eq!(opened(Trickle { rest: form, calls: 0 }).unwrap(), plaintext(200), "{index}");
    }
}

#[test]
fn damaged_armor_is_refused() {
    let text = armored(30);
    for len in 6..text.len() - 1 {
        assert!(matches!(refusal(&text[..len]), Error::CutShort), "{len}");
    }
    for index in 0..text.len() {
        let mut altered = text.clone().into_bytes();
        altered[index] = if altered[index] == b'B' { b'C' } else { b'B' };
        assert!(!matches!(refusal(altered), Error::Read(_)), "{index}");
    }
    assert!(matches!(refusal(text.replace("\n-----END", "\n!!!!\n-----END")), Error::OutOfPlace { .. }));
    assert!(matches!(refusal(text.replace("\n-----END", "\nAAAA\n-----END")), Error::OutOfPlace { .. }));
    assert!(matches!(refusal(text.replace("END SWOOSH", "END OTHER")), Error::Armor));
    assert!(matches!(refusal(format!("{text}x")), Error::TextAfterEnd { line: 7 }));
    for extended in [text.repeat(2), format!("Two files:\n{text}{text}")] {
        assert!(matches!(refusal(extended), Error::Extended));
    }
    assert!(matches!(opened(text.as_bytes().chain(io::repeat(b' '))), Err(Error::Extended)));
    for endless in [0, b' ', b'-'] {
        assert!(matches!(opened(io::repeat(endless)), Err(Error::NotEncrypted)));
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let file = sealed(&*plaintext(2 * CHUNK_LEN + 20), Form::Binary);
    assert!(matches!(refusal([]), Error::Empty));
    for len in 1..HEADER_LEN {
        assert!(matches!(refusal(&file[..len]), Error::CutShort), "{len}");
    }
    let edges = [1, 2].map(|chunks| HEADER_LEN + chunks * SEALED_LEN).map(|edge| edge - 17..edge + 36);
    for len in (HEADER_LEN..HEADER_LEN + 20).chain(edges.into_iter().flatten()) {
        assert!(matches!(refusal(&file[..len]), Error::Forged(_)), "{len}");
    }
}

#[test]
fn every_altered_byte_is_refused() {
    let file = sealed(&*plaintext(20), Form::Binary);
    for index in 0..file.len() {
        let mut altered = file.clone();
        altered[index] ^= 1 << (index % 8);
        match (index, refusal(altered)) {
            (..12, Error::NotEncrypted)
            | (12, Error::UnknownVersion(17))
            | (13..45, Error::OtherSender(_))
            | (45..77, Error::OtherRecipient(_))
            | (77.., Error::Forged(0)) => {}
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn chunks_cannot_be_moved_dropped_or_added_and_only_authentic_ones_are_written() {
    let plaintext = plaintext(3 * CHUNK_LEN);
    let file = sealed(&*plaintext, Form::Binary);
    let (header, body) = file.split_at(HEADER_LEN);
    let [a, b, c] = body.chunks(SEALED_LEN).collect::<Vec<_>>()[..] else { unreachable!() };
    let other = reference::encrypt(&ALICE, &BOB, [4; 32], &reference::chunks(&plaintext));
    let foreign = &other[HEADER_LEN + SEALED_LEN..][..SEALED_LEN];
    let cases: [(&[&[u8]], u32); _] = [
        (&[b, a, c], 0),
        (&[a, c, b], 1),
        (&[a, c], 1),
        (&[a, a, b, c], 1),
        (&[a, foreign, c], 1),
        (&[a, b, c, c], 2),
        (&[a, b, c, b"\n"], 2),
        (&[a, b, c, &file], 2),
    ];
    for (chunks, first_bad) in cases {
        let file = [header, &chunks.concat()].concat();
        let mut output = Vec::new();
        let outcome = decrypt(&BOB, &ALICE, &*file, &mut output);
        assert!(matches!(outcome, Err(Error::Forged(position)) if position == first_bad), "{outcome:?}");
        assert!(output == plaintext[..first_bad as usize * CHUNK_LEN]);
    }
    let padded = reference::encrypt(&ALICE, &BOB, SALT, &[&plaintext[..CHUNK_LEN], b""]);
    assert!(matches!(refusal(padded), Error::Forged(1)));
}

#[test]
fn a_file_cannot_be_reflected_or_credited_to_another_sender() {
    let mut file = sealed(&b"pay 100"[..], Form::Binary);
    let at_alice = |file: &[u8]| decrypt(&ALICE, &BOB, file, io::sink());
    assert!(matches!(at_alice(&file), Err(Error::OtherRecipient(_))));
    file[13..77].rotate_left(32);
    assert!(matches!(at_alice(&file), Err(Error::Forged(0))));

    let mut file = reference::encrypt(&Party::new("alice", 9, Suite::SwooshX25519), &BOB, SALT, &[b"pay 100"]);
    assert!(matches!(refusal(&file), Error::OtherSender(_)));
    file[13..45].copy_from_slice(ALICE.public.fingerprint().as_bytes());
    assert!(matches!(refusal(&file), Error::Forged(0)));
}

#[test]
fn a_file_cannot_pose_as_the_readers_own() {
    let mut file = sealed(&b"pay 100"[..], Form::Binary);
    file.copy_within(45..77, 13);
    assert!(matches!(Decryptor::new(&*file).unwrap().decrypt_own(&BOB.secret), Err(Error::ForgedHeader)));
}
