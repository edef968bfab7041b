//! Encrypted files of both versions and forms: the input as a file, and the input as edits of a genuine one.

#![no_main]

use std::ops::Range;
use std::sync::LazyLock;

use swoosh_core::{KeySpec, PublicKey, SecretKey, Suite};
use swoosh_envelope::{Decryptor, Encryptor, Form};

const PLAINTEXT: &[u8] = b"what the sender wrote";
/// The length of one recipient's tag in version 2.
const TAG_LEN: usize = 16;

static PARTIES: LazyLock<[Parties; 2]> = LazyLock::new(|| [Suite::Swoosh, Suite::Ring8k].map(Parties::new));
static FILES: LazyLock<Vec<Genuine>> = LazyLock::new(|| {
    let [paper, ring] = &*PARTIES;
    let kinds = [(paper, Kind::Version1), (ring, Kind::Version1), (ring, Kind::ToBoth), (ring, Kind::WithKeys)];
    let forms = [Form::Binary, Form::Armored];
    kinds.into_iter().flat_map(|(parties, kind)| forms.map(|form| Genuine::new(parties, kind, form))).collect()
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    for parties in &*PARTIES {
        assert_eq!(parties.decrypt(data), None);
    }
    if let [choice, at, removed, inserted @ ..] = data {
        let genuine = &FILES[usize::from(choice & 7)];
        let bytes = &genuine.bytes;
        // Keys fill the middle of a long header, and its fields stand near the two ends.
        let offset = (usize::from(*at) + 256 * usize::from(choice >> 3 & 1)).min(bytes.len());
        let start = if choice >> 4 & 1 == 0 { offset } else { bytes.len() - offset };
        let end = (start + usize::from(*removed)).min(bytes.len());
        let edited = [&bytes[..start], inserted, &bytes[end..]].concat();
        if let Some(plaintext) = genuine.parties.decrypt(&edited) {
            assert!(plaintext == PLAINTEXT && genuine.allows(&edited));
        }
    }
});

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Version1,
    /// For the recipient and the sender.
    ToBoth,
    /// With an embedded and an ephemeral key.
    WithKeys,
}

struct Genuine {
    parties: &'static Parties,
    form: Form,
    bytes: Vec<u8>,
    /// Where the binary form has the other recipient's tag, which this one cannot check.
    unchecked: Range<usize>,
}

impl Genuine {
    fn new(parties: &'static Parties, kind: Kind, form: Form) -> Self {
        let (sender, sender_public) = &parties.sender;
        let mut encryptor = Encryptor::new(sender);
        match kind {
            Kind::Version1 => {}
            Kind::ToBoth => encryptor.add_self().unwrap(),
            Kind::WithKeys => {
                encryptor = Encryptor::write_only(sender).unwrap();
                encryptor.embed_key(sender_public).unwrap();
            }
        }
        encryptor.add_recipient(&parties.recipient.1).unwrap();
        let mut writer = encryptor.start(Vec::new(), form).unwrap();
        writer.copy_from(PLAINTEXT).unwrap();
        let bytes = writer.finish().unwrap();

        let end = bytes.len();
        let unchecked = match kind {
            Kind::ToBoth if sender.fingerprint() < parties.recipient.0.fingerprint() => {
                end - 2 * TAG_LEN..end - TAG_LEN
            }
            Kind::ToBoth => end - TAG_LEN..end,
            _ => end..end,
        };
        Self { parties, form, bytes, unchecked }
    }

    /// Whether `edited` differs harmlessly at most. The text form has room for many such changes.
    fn allows(&self, edited: &[u8]) -> bool {
        let Range { start, end } = self.unchecked;
        let is_same = |edited: &[u8]| edited[..start] == self.bytes[..start] && edited[end..] == self.bytes[end..];
        self.form == Form::Armored || (edited.len() == self.bytes.len() && is_same(edited))
    }
}

struct Parties {
    sender: (SecretKey, PublicKey),
    recipient: (SecretKey, PublicKey),
}

impl Parties {
    fn new(suite: Suite) -> Self {
        let generate = |id: &str| {
            KeySpec::new(id.parse().unwrap()).with_suite(suite).generate_with(&[1; 32].into(), &[2; 32].into())
        };
        Self { sender: generate("sender"), recipient: generate("recipient") }
    }

    fn decrypt(&self, file: &[u8]) -> Option<Vec<u8>> {
        let mut reader = Decryptor::new(file).ok()?.decrypt(&self.recipient.0, &self.sender.1).ok()?;
        let mut plaintext = Vec::new();
        reader.copy_to(&mut plaintext).ok()?;
        Some(plaintext)
    }
}
