//! Key files in CBOR and PEM. Whatever is read must survive being written and read again.

#![no_main]

use swoosh_core::KeyFile;

/// Stands for a half of zeros, so that a public key is short enough to mutate.
const HALF: &[u8] = b"@half@";

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let file = match data.windows(HALF.len()).position(|window| window == HALF) {
        Some(at) => [&data[..at], b"\x5a\x00\x03\x60\x00", &vec![0; 0x36000], &data[at + HALF.len()..]].concat(),
        None => data.to_vec(),
    };
    match KeyFile::from_bytes(&file) {
        Ok(key) => assert_eq!(to_cbor(&KeyFile::from_bytes(&to_cbor(&key)).unwrap()), to_cbor(&key)),
        Err(error) => assert!(!error.to_string().contains(char::is_control)),
    }
});

fn to_cbor(file: &KeyFile) -> Vec<u8> {
    match file {
        KeyFile::Public(key) => key.to_cbor(),
        KeyFile::Secret(key) => key.to_cbor().to_vec(),
        KeyFile::Sealed(key) => key.to_cbor(),
        other => unimplemented!("{other:?}"),
    }
}
