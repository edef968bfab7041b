//! Encrypted files, binary and armored: the input as a file, and the input as edits of a genuine one.

#![no_main]

use std::sync::LazyLock;

use swoosh_core::{KeySpec, PublicKey, SecretKey, Sides, Suite};
use swoosh_envelope::Envelope;

const PLAINTEXT: &[u8] = b"what the sender wrote";

static FIXTURE: LazyLock<(SecretKey, PublicKey, [Vec<u8>; 2])> = LazyLock::new(|| {
    let [(sender, sender_public), (recipient, recipient_public)] = [Sides::Left, Sides::Right].map(|sides| {
        let spec = KeySpec::new(sides.as_str().parse().unwrap()).with_suite(Suite::Swoosh).with_sides(sides);
        spec.generate_with(&[1; 32].into(), &[2; 32].into())
    });
    let files = [false, true].map(|armored| {
        let mut file = Vec::new();
        swoosh_envelope::encrypt(&sender, &recipient_public, PLAINTEXT, &mut file, armored).unwrap();
        file
    });
    (recipient, sender_public, files)
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    assert_eq!(decrypt(data), None);
    if let [form, at, removed, inserted @ ..] = data {
        let genuine = &FIXTURE.2[usize::from(form & 1)];
        let start = (usize::from(*at) + 256 * usize::from(form >> 1 & 1)).min(genuine.len());
        let file =
            [&genuine[..start], inserted, &genuine[(start + usize::from(*removed)).min(genuine.len())..]].concat();
        if let Some(plaintext) = decrypt(&file) {
            // Only the text form has room for harmless changes.
            assert!(plaintext == PLAINTEXT && (form & 1 == 1 || file == *genuine));
        }
    }
});

fn decrypt(file: &[u8]) -> Option<Vec<u8>> {
    let mut plaintext = Vec::new();
    Envelope::open(file).ok()?.decrypt(&FIXTURE.0, &FIXTURE.1, &mut plaintext).ok()?;
    Some(plaintext)
}
