//! Key files in CBOR and PEM. Whatever is read must survive being written and read again.

#![no_main]

use swoosh_core::KeyFile;

/// Each word stands for a byte string of so many zeros, so that a public key is short enough to mutate.
const PLACEHOLDERS: [(&[u8], u32); 3] = [(b"@half@", 221_184), (b"@ring8k@", 163_840), (b"@ring16k@", 327_680)];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut file = data.to_vec();
    for (word, len) in PLACEHOLDERS {
        if let Some(at) = file.windows(word.len()).position(|window| window == word) {
            let byte_string = [&[0x5a], &len.to_be_bytes()[..], &vec![0; len as usize]].concat();
            file.splice(at..at + word.len(), byte_string);
        }
    }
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
