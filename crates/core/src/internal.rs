//! What the project's other crates share with this one. **It is no part of the interface**, and changes without notice.

use crate::SecretKey;
pub use crate::file::container::{Fields, Item, excerpt};
pub use crate::file::format::{Format, open};
pub use crate::secret::{Wiped, declassified, declassify, fill_random, scrubbing_shallow_stack, scrubbing_stack};
use crate::stream::Xof256;

/// XOF256("kwaay identity", header ‖ seed)\[:96\]: the seeds of a key's K-Waay identity.
pub fn kwaay_identity_seeds(key: &SecretKey) -> Wiped<u8> {
    static KWAAY_IDENTITY: Xof256 = Xof256::new("kwaay identity");
    KWAAY_IDENTITY.secret(&[&key.spec().header(), &key.material.seed.0], 96)
}

/// The constants on which the claims of strength rest, as the code uses them.
#[allow(missing_docs, reason = "each is documented where it is defined")]
pub mod parameters {
    use crate::proof::parameters as proof;

    pub const Q_WORDS: [u64; 4] = crate::field::Fq::multiple_of_q(1).0;
    pub const RANK: usize = crate::ring::RANK;
    pub const DEGREE: usize = crate::ring::DEGREE;
    /// The coefficient for each value of two random bits.
    pub const NOISE: [i8; 4] = {
        use crate::key::noise_value;
        [noise_value(0), noise_value(1), noise_value(2), noise_value(3)]
    };
    pub const P: u32 = crate::small_field::P;
    pub const PACKING: usize = proof::PACKING;
    pub const POINTS: usize = proof::POINTS;
    pub const QUERIES: usize = proof::QUERIES;
    pub const ROW_LEN: usize = proof::ROW_LEN;
    pub const QUOTIENT_LEN: usize = proof::QUOTIENT_LEN;
    pub const DEGREE_TESTS: usize = proof::DEGREE_TESTS;
    pub const REPETITIONS: usize = proof::REPETITIONS;
    pub const MAX_EQUATION_GAP: u64 = proof::MAX_EQUATION_GAP;
}
