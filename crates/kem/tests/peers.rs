//! The schemes that come from libraries, against implementations that share no code with those.

use aes::Aes256;
use aes::cipher::{BlockCipherEncrypt, KeyInit};
use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::kem::{DecapsulationKey, EncapsulationKey, ML_KEM_512, ML_KEM_768, ML_KEM_1024};
use pqcrypto_traits::kem::{Ciphertext as _, PublicKey as _, SecretKey as _, SharedSecret as _};
use rand_core::{Infallible, Rng, TryCryptoRng, TryRng, utils};
use swoosh_kem::{Ciphertext, PublicKey, Scheme, SecretKey};

/// SHA-256 of the first record of each known-answer file, as the Open Quantum Safe project's liboqs lists them.
const FIRST_RECORDS: [(&str, &str); 6] = [
    ("frodokem-640-aes", "8ce8c56597888db8bebc27854a48444c504bdecf80599e11d03372f582adb900"),
    ("frodokem-640-shake", "ceaa59032f4faa06a9d0040802282a391a3e6d91ffb17ce960eab7e988232299"),
    ("frodokem-976-aes", "b0a421f4a94706bb1b124cc7d8acaffe194731f6c3d76a378c078749626fe47d"),
    ("frodokem-976-shake", "4699638b07d1831a4c90719c8c5a2112d48fedc8a997ee2f2b52038fc1dde6f2"),
    ("frodokem-1344-aes", "181fd24bb8f6b0ceb753f377e84ef8c6c376ac195ea0e6de432f20a89048527a"),
    ("frodokem-1344-shake", "d0c10bc93644a079e22dfe0d96870f0c009c19ce602def4abc70c9fbc3546820"),
];

#[test]
fn frodokem_gives_the_known_answers() {
    let mut seed = [0; 48];
    NistDrbg::new(&std::array::from_fn(|i| i as u8)).fill_bytes(&mut seed);
    for (name, expected) in FIRST_RECORDS {
        let mut rng = NistDrbg::new(&seed);
        let (secret, public) = name.parse::<Scheme>().unwrap().generate_with(&mut rng);
        let (ciphertext, shared) = public.encapsulate_with(&mut rng);
        assert_eq!(secret.decapsulate(&ciphertext).unwrap(), shared);
        let [seed, pk, sk, ct, ss] =
            [&seed[..], public.as_raw(), secret.as_raw(), ciphertext.as_raw(), shared.as_bytes()]
                .map(base16ct::upper::encode_string);
        let record = format!("count = 0\nseed = {seed}\npk = {pk}\nsk = {sk}\nct = {ct}\nss = {ss}\n");
        assert_eq!(base16ct::lower::encode_string(digest(&SHA256, record.as_bytes()).as_ref()), expected, "{name}");
    }
}

#[test]
fn ml_kem_agrees_with_aws_lc() {
    for (name, algorithm) in [("ml-kem-512", &ML_KEM_512), ("ml-kem-768", &ML_KEM_768), ("ml-kem-1024", &ML_KEM_1024)] {
        let generate = || {
            let secret = DecapsulationKey::generate(algorithm).unwrap();
            let public = secret.encapsulation_key().unwrap().key_bytes().unwrap();
            (secret.key_bytes().unwrap().as_ref().to_vec(), public.as_ref().to_vec())
        };
        let encapsulate = |public: &[u8]| {
            let (ciphertext, secret) = EncapsulationKey::new(algorithm, public).unwrap().encapsulate().unwrap();
            (ciphertext.as_ref().to_vec(), secret.as_ref().to_vec())
        };
        agrees(name, generate, encapsulate, |secret, ciphertext| {
            DecapsulationKey::new(algorithm, secret).unwrap().decapsulate(ciphertext.into()).unwrap().as_ref().to_vec()
        });
    }
}

#[test]
fn sntrup_agrees_with_pqclean() {
    macro_rules! check {
        ($($name:ident)*) => {$({
            use pqcrypto_ntruprime::$name as peer;
            let generate = || {
                let (public, secret) = peer::keypair();
                (secret.as_bytes().to_vec(), public.as_bytes().to_vec())
            };
            let encapsulate = |public: &[u8]| {
                let (secret, ciphertext) = peer::encapsulate(&peer::PublicKey::from_bytes(public).unwrap());
                (ciphertext.as_bytes().to_vec(), secret.as_bytes().to_vec())
            };
            agrees(stringify!($name), generate, encapsulate, |secret, ciphertext| {
                let secret = peer::SecretKey::from_bytes(secret).unwrap();
                peer::decapsulate(&peer::Ciphertext::from_bytes(ciphertext).unwrap(), &secret).as_bytes().to_vec()
            });
        })*};
    }
    check!(sntrup653 sntrup761 sntrup857 sntrup953 sntrup1013 sntrup1277);
}

/// With keys from either side, each opens what the other sends, and both reject an altered ciphertext alike.
fn agrees(
    name: &str,
    generate: impl Fn() -> (Vec<u8>, Vec<u8>),
    encapsulate: impl Fn(&[u8]) -> (Vec<u8>, Vec<u8>),
    decapsulate: impl Fn(&[u8], &[u8]) -> Vec<u8>,
) {
    let scheme: Scheme = name.parse().unwrap();
    let (secret, public) = generate();
    let theirs = (SecretKey::from_raw(scheme, &secret).unwrap(), PublicKey::from_raw(scheme, &public).unwrap());
    for (secret, public) in [theirs, scheme.generate().unwrap()] {
        let open = |bytes: &[u8]| secret.decapsulate(&Ciphertext::from_raw(scheme, bytes).unwrap()).unwrap();
        let (ciphertext, sent) = public.encapsulate().unwrap();
        assert_eq!(decapsulate(secret.as_raw(), ciphertext.as_raw()), sent.as_bytes(), "{name}");

        let (mut ciphertext, sent) = encapsulate(public.as_raw());
        assert_eq!(open(&ciphertext).as_bytes(), sent, "{name}");
        ciphertext[100] ^= 1;
        assert_ne!(open(&ciphertext).as_bytes(), sent, "{name}");
        assert_eq!(open(&ciphertext).as_bytes(), decapsulate(secret.as_raw(), &ciphertext), "{name}");
    }
}

/// CTR_DRBG of NIST SP 800-90A with AES-256 and no derivation function, from which known-answer files are made.
#[derive(Default)]
struct NistDrbg {
    key: [u8; 32],
    counter: u128,
}

impl NistDrbg {
    fn new(seed: &[u8; 48]) -> Self {
        let mut drbg = Self::default();
        drbg.update(seed);
        drbg
    }

    fn update(&mut self, data: &[u8; 48]) {
        let mut next = [0; 48];
        self.keystream(&mut next);
        next.iter_mut().zip(data).for_each(|(next, data)| *next ^= data);
        *self = Self { key: *next.first_chunk().unwrap(), counter: u128::from_be_bytes(*next.last_chunk().unwrap()) };
    }

    fn keystream(&mut self, out: &mut [u8]) {
        for chunk in out.chunks_mut(16) {
            self.counter = self.counter.wrapping_add(1);
            let mut block = self.counter.to_be_bytes().into();
            Aes256::new(&self.key.into()).encrypt_block(&mut block);
            chunk.copy_from_slice(&block[..chunk.len()]);
        }
    }
}

impl TryRng for NistDrbg {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), Infallible> {
        self.keystream(out);
        self.update(&[0; 48]);
        Ok(())
    }
}

impl TryCryptoRng for NistDrbg {}
