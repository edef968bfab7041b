//! Encrypted files, binary and armored: the input as a file, and the input as edits of a genuine one.

#![no_main]

use std::sync::LazyLock;

use swoosh_core::{KeySpec, PublicKey, SecretKey, Sides, Suite};
use swoosh_envelope::Envelope;

const PLAINTEXT: &[u8] = b"what the sender wrote";

static FIXTURES: LazyLock<[Fixture; 2]> = LazyLock::new(|| [Suite::Swoosh, Suite::Ring8k].map(Fixture::new));

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    for fixture in &*FIXTURES {
        assert_eq!(fixture.decrypt(data), None);
    }
    if let [form, at, removed, inserted @ ..] = data {
        let fixture = &FIXTURES[usize::from(form >> 2 & 1)];
        let genuine = &fixture.files[usize::from(form & 1)];
        let start = (usize::from(*at) + 256 * usize::from(form >> 1 & 1)).min(genuine.len());
        let file =
            [&genuine[..start], inserted, &genuine[(start + usize::from(*removed)).min(genuine.len())..]].concat();
        if let Some(plaintext) = fixture.decrypt(&file) {
            // Only the text form has room for harmless changes.
            assert!(plaintext == PLAINTEXT && (form & 1 == 1 || file == *genuine));
        }
    }
});

/// A genuine file, binary and armored, and the keys that open it.
struct Fixture {
    recipient: SecretKey,
    sender: PublicKey,
    files: [Vec<u8>; 2],
}

impl Fixture {
    fn new(suite: Suite) -> Self {
        let [(sender, sender_public), (recipient, recipient_public)] = [Sides::Left, Sides::Right].map(|sides| {
            let spec = KeySpec::new(sides.as_str().parse().unwrap()).with_suite(suite).with_sides(sides);
            spec.generate_with(&[1; 32].into(), &[2; 32].into())
        });
        let files = [false, true].map(|armored| {
            let mut file = Vec::new();
            swoosh_envelope::encrypt(&sender, &recipient_public, PLAINTEXT, &mut file, armored).unwrap();
            file
        });
        Self { recipient, sender: sender_public, files }
    }

    fn decrypt(&self, file: &[u8]) -> Option<Vec<u8>> {
        let mut plaintext = Vec::new();
        Envelope::open(file).ok()?.decrypt(&self.recipient, &self.sender, &mut plaintext).ok()?;
        Some(plaintext)
    }
}
