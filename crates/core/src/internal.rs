//! What the project's other crates need of this one's private parts. **It is no part of the interface**, and changes
//! without notice.

use swoosh_base::Wiped;
use swoosh_base::xof::Xof256;

use crate::SecretKey;

/// Derives the seeds of a key's K-Waay identity: XOF256("kwaay identity", header ‖ seed)\[:96\].
pub fn kwaay_identity_seeds(key: &SecretKey) -> Wiped<u8> {
    static KWAAY_IDENTITY: Xof256 = Xof256::new("kwaay identity");
    KWAAY_IDENTITY.secret(&[&key.spec().header(), &key.material.seed.0], 96)
}

/// XOF256("own file key", header ‖ seed ‖ binding)\[:32\]: the share of a key that is a recipient of its own file.
pub fn own_file_key(key: &SecretKey, binding: &[u8]) -> Wiped<u8> {
    static OWN_FILE_KEY: Xof256 = Xof256::new("own file key");
    swoosh_base::scrubbing_shallow_stack(|| {
        OWN_FILE_KEY.secret(&[&key.spec().header(), &key.material.seed.0, binding], 32)
    })
}

/// The constants on which the claims of strength rest, as the code uses them.
#[allow(missing_docs, reason = "each is documented where it is defined")]
pub mod parameters {
    use crate::lattice::{noise, paper};
    use crate::proof::parameters as proof;

    pub const Q_WORDS: [u64; 4] = crate::field::Fq::multiple_of_q(1).0;
    pub const RANK: usize = paper::elements::RANK;
    pub const DEGREE: usize = crate::backend::DEGREE;
    /// The coefficient for each value of two random bits.
    pub const NOISE: [i8; 4] = [noise::value(0), noise::value(1), noise::value(2), noise::value(3)];
    pub const P: u32 = crate::small_field::P;
    pub const PACKING: usize = proof::PACKING;
    pub const POINTS: usize = proof::POINTS;
    pub const QUERIES: usize = proof::QUERIES;
    pub const ROW_LEN: usize = proof::ROW_LEN;
    pub const QUOTIENT_LEN: usize = proof::QUOTIENT_LEN;
    pub const DEGREE_TESTS: usize = proof::DEGREE_TESTS;
    pub const REPETITIONS: usize = proof::REPETITIONS;
    pub const MAX_EQUATION_GAP: u64 = paper::fold::MAX_EQUATION_GAP;

    /// The constants of the ring suites.
    pub mod ring {
        use crate::lattice::ring::{self, fold, primes};

        pub const PRIMES: [u32; 5] = {
            let [a, b, c, d, e] = primes::PRIMES;
            [a.q, b.q, c.q, d.q, e.q]
        };
        pub const DEGREES: [usize; 2] = ring::DEGREES;
        pub const FOLDS_PER_PRIME: usize = fold::FOLDS_PER_PRIME;
        pub const MAX_EQUATION_GAP: u64 = fold::MAX_EQUATION_GAP;
        pub const MAX_CARRY: i32 = fold::SIZES.max_carry();
    }
}
