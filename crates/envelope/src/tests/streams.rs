//! The `Write` and `Read` adapters, for both versions and both forms.

use std::io::{self, BufRead, Cursor, Read, Write};
use std::sync::LazyLock;
use std::thread;

use swoosh_core::Suite;

use super::{Broken, Party, plaintext};
use crate::body::CHUNK_LEN;
use crate::{Decryptor, Encryptor, Error, Form, Reader, Writer};

const KINDS: [(u8, Form); 4] = [(1, Form::Binary), (1, Form::Armored), (2, Form::Binary), (2, Form::Armored)];
/// Long enough for the hashing thread to start and to fill up.
const LONG: usize = 26 * CHUNK_LEN + 7;

static ALICE: LazyLock<Party> = LazyLock::new(|| Party::new("alice", 1, Suite::Ring8k));
static BOB: LazyLock<Party> = LazyLock::new(|| Party::new("bob", 2, Suite::Ring8k));

fn writer<W: Write>(version: u8, form: Form, output: W) -> Writer<W> {
    let mut encryptor = Encryptor::new(&ALICE.secret);
    encryptor.add_recipient(&BOB.public).unwrap();
    if version == 2 {
        encryptor.add_self().unwrap();
    }
    encryptor.start(output, form).unwrap()
}

fn reader<R: Read>(file: R) -> Reader<R> {
    Decryptor::new(file).unwrap().decrypt(&BOB.secret, &ALICE.public).unwrap()
}

fn encrypted(version: u8, form: Form, plaintext: &[u8]) -> Vec<u8> {
    let mut writer = writer(version, form, Vec::new());
    writer.write_all(plaintext).unwrap();
    writer.finish().unwrap()
}

#[test]
fn any_sizes_of_writes_and_reads_give_the_plaintext() {
    for (version, form) in KINDS {
        let sizes = [(0, 1), (5, 1), (CHUNK_LEN, CHUNK_LEN), (CHUNK_LEN + 1, 1000), (2 * CHUNK_LEN, CHUNK_LEN + 1)];
        for (len, step) in sizes.into_iter().chain([(LONG, 100_000)]) {
            let plaintext = plaintext(len);
            let mut writer = writer(version, form, Vec::new());
            for (index, piece) in plaintext.chunks(step).enumerate() {
                match index % 3 {
                    0 => writer.write_all(piece).unwrap(),
                    1 => assert_eq!(writer.copy_from(piece).unwrap(), piece.len() as u64),
                    _ => writer.write_all(piece).and_then(|()| writer.flush()).unwrap(),
                }
            }
            let file = writer.finish().unwrap();

            let mut reader = reader(&*file);
            let mut output = Vec::new();
            while reader.by_ref().take(step as u64).read_to_end(&mut output).unwrap() > 0 {}
            assert!(output == plaintext, "version {version}, {form:?}, {len} bytes");
            assert_eq!(reader.read(&mut [0]).unwrap(), 0);
        }
    }
}

#[test]
fn the_adapters_can_move_to_another_thread() {
    let mut writer = writer(2, Form::Armored, Vec::new());
    let write = move || writer.write_all(b"one\ntwo\n").map(|()| writer.finish().unwrap());
    let file = thread::spawn(write).join().unwrap().unwrap();
    let reader = reader(Cursor::new(file));
    let lines = thread::spawn(move || reader.lines().collect::<io::Result<Vec<_>>>()).join().unwrap();
    assert_eq!(lines.unwrap(), ["one", "two"]);
}

#[test]
fn a_flush_passes_on_every_chunk_but_the_latest_and_an_unfinished_file_is_refused() {
    for version in [1, 2] {
        let mut file = Vec::new();
        let mut writer = writer(version, Form::Binary, &mut file);
        writer.write_all(&plaintext(LONG)).unwrap();
        writer.flush().unwrap();
        drop(writer);
        let mut output = Vec::new();
        assert!(matches!(reader(&*file).copy_to(&mut output), Err(Error::Forged(25))));
        assert!(output == plaintext(25 * CHUNK_LEN));
    }
}

#[test]
fn a_writer_that_has_failed_cannot_be_finished() {
    for (version, form) in KINDS {
        let mut unread = writer(version, form, Vec::new());
        assert!(matches!(unread.copy_from(b"the start".chain(Broken)), Err(Error::Read(_))));
        assert!(matches!(unread.finish(), Err(Error::AlreadyFailed)));

        let mut small_disk = vec![0; 20 * CHUNK_LEN];
        let mut unwritten = writer(version, form, &mut *small_disk);
        let failure = unwritten.write_all(&plaintext(2 * LONG)).unwrap_err();
        assert_eq!(failure.kind(), io::ErrorKind::WriteZero);
        assert!(unwritten.write(b"more").is_err());
        assert!(matches!(unwritten.finish(), Err(Error::AlreadyFailed)));
    }
}

#[test]
fn a_reader_that_has_failed_never_reports_an_end() {
    for version in [1, 2] {
        let mut file = encrypted(version, Form::Binary, &plaintext(3 * CHUNK_LEN));
        file[CHUNK_LEN + 1000] ^= 1;
        let mut reader = reader(&*file);
        let mut output = Vec::new();
        let failure = reader.read_to_end(&mut output).unwrap_err();
        assert_eq!(failure.kind(), io::ErrorKind::InvalidData);
        assert!(matches!(failure.downcast(), Ok(Error::Forged(1))));
        assert!(output == plaintext(CHUNK_LEN));
        assert!(matches!(reader.read(&mut [0]).unwrap_err().downcast(), Ok(Error::AlreadyFailed)));
    }
}

#[test]
fn a_failed_input_is_reported_as_itself_after_the_chunks_before_it() {
    for version in [1, 2] {
        let file = encrypted(version, Form::Binary, &plaintext(LONG));
        let mut output = Vec::new();
        let failure = reader(file.chain(Broken)).read_to_end(&mut output).unwrap_err();
        assert_eq!(failure.kind(), io::ErrorKind::TimedOut);
        assert!(output == plaintext(26 * CHUNK_LEN));
    }
}
