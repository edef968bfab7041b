//! The operations that are timed. `swoosh bench` and the Criterion benchmarks both compile this file.
//!
//! Every input is a constant, so a failure here is a bug and panics.

use std::hint::black_box;

use aws_lc_rs::agreement::{self, ParsedPublicKey, PrivateKey, UnparsedPublicKey, X25519};
use aws_lc_rs::kem::{DecapsulationKey, ML_KEM_768};
use swoosh_core::{DerivedKey, Entropy, KeySpec, PublicKey, SecretKey, Seed, Sides, Suite, UnprovenKey, hazmat};

/// An operation of Swoosh that is timed, with its name in the report.
pub(crate) struct Operation {
    pub(crate) name: &'static str,
    pub(crate) run: fn(&Parties),
}

pub(crate) const OPERATIONS: [Operation; 5] = [
    Operation { name: "derive", run: Parties::derive },
    Operation { name: "derive_from_bytes", run: Parties::derive_from_bytes },
    Operation { name: "keygen", run: Parties::keygen },
    Operation { name: "prove", run: Parties::prove },
    Operation { name: "verify", run: Parties::verify },
];

/// A secret key and a peer, in every form that an operation starts from.
pub(crate) struct Parties {
    seed: Seed,
    entropy: Entropy,
    own: SecretKey,
    peer: PublicKey,
    peer_file: Vec<u8>,
    peer_file_without_proof: Vec<u8>,
}

impl Parties {
    /// Makes the keys of the paper's setting: the lattice scheme alone, and one side each.
    pub(crate) fn one_sided() -> Self {
        Self::new(Suite::Swoosh, Sides::Left, Sides::Right)
    }

    /// Makes keys with both sides, as `swoosh keygen --suite` does.
    pub(crate) fn of_suite(suite: Suite) -> Self {
        Self::new(suite, Sides::Both, Sides::Both)
    }

    fn new(suite: Suite, own_sides: Sides, peer_sides: Sides) -> Self {
        let spec = |id: &str, sides| KeySpec::new(id.parse().expect("a valid id")).with_suite(suite).with_sides(sides);
        let seed = Seed::from([1; 32]);
        let entropy = Entropy::from([2; 32]);
        let own = spec("alice", own_sides).secret_key(&seed);
        // Proving leaves the public matrix in memory, in the suites that have one.
        let (peer_secret, peer) = spec("bob", peer_sides).generate_with(&Seed::from([3; 32]), &entropy);
        let peer_file_without_proof = hazmat::passive_public_key(&peer_secret).to_cbor();
        Self { seed, entropy, own, peer_file: peer.to_cbor(), peer, peer_file_without_proof }
    }

    /// Derives with both keys loaded: offset, product, rounding and output.
    fn derive(&self) {
        self.derive_with(&self.peer);
    }

    /// Derives after decoding and fingerprinting the peer's key.
    fn derive_from_bytes(&self) {
        let peer = UnprovenKey::from_bytes(black_box(&self.peer_file_without_proof)).expect("a key that we encoded");
        self.derive_with(&hazmat::dangerously_skip_proof(peer));
    }

    /// Computes the public key and the fingerprint from the seed, without a proof.
    fn keygen(&self) {
        black_box(self.own.spec().secret_key(black_box(&self.seed)));
    }

    /// Makes the proof for the secret key.
    fn prove(&self) {
        black_box(self.own.public_key_with(black_box(&self.entropy)));
    }

    /// Decodes a public key and verifies its proof.
    fn verify(&self) {
        let peer = UnprovenKey::from_bytes(black_box(&self.peer_file)).expect("a key that we encoded");
        black_box(peer.verify().expect("an honest proof"));
    }

    fn derive_with(&self, peer: &PublicKey) {
        let shared = self.own.derive(black_box(peer)).expect("keys that pair");
        black_box(shared.key(b"", DerivedKey::DEFAULT_LEN).expect("the default length"));
    }
}

/// The name of the unit: one X25519 shared secret, with both keys loaded.
pub(crate) const YARDSTICK: &str = "x25519";

/// An operation with its inputs, ready to be timed.
pub(crate) type Timed = Box<dyn Fn()>;

/// Returns the operations that Swoosh is compared with: X25519 and ML-KEM-768, from aws-lc-rs.
pub(crate) fn peers() -> [(&'static str, Timed); 4] {
    let generate = || DecapsulationKey::generate(&ML_KEM_768).expect("the system has randomness");
    let secret = generate();
    let public = secret.encapsulation_key().expect("every generated key has one");
    let encapsulate = move || public.encapsulate().expect("a key that we generated");
    let ciphertext = encapsulate().0;
    let decapsulate = move || secret.decapsulate(ciphertext.as_ref().into()).expect("the right length");
    [
        (YARDSTICK, Box::new(x25519())),
        ("ml_kem_768_keygen", Box::new(move || drop(black_box(generate())))),
        ("ml_kem_768_encaps", Box::new(move || drop(black_box(encapsulate())))),
        ("ml_kem_768_decaps", Box::new(move || drop(black_box(decapsulate())))),
    ]
}

/// Returns the operation [`YARDSTICK`].
pub(crate) fn x25519() -> impl Fn() {
    let private = |byte| PrivateKey::from_private_key(&X25519, &[byte; 32]).expect("any 32 bytes are a key");
    let own = private(1);
    let peer = private(2).compute_public_key().expect("every private key has one");
    let peer = ParsedPublicKey::try_from(UnparsedPublicKey::new(&X25519, peer)).expect("a key that we computed");
    move || {
        let first_byte = agreement::agree(&own, black_box(peer.clone()), (), |secret| Ok(secret[0]));
        black_box(first_byte.expect("a point of large order"));
    }
}
