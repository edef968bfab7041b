//! FrodoKEX+ with the tag of the T_CH transform: a split KEM, in which the sender has a key pair too.
//!
//! Only the holder of one of the two secret keys can make a ciphertext that is accepted. So the receiver knows who sent
//! it, and can prove that to nobody. Callers scrub the stack.

mod arithmetic;
mod matrix;
mod public_key;
#[cfg(test)]
mod tests;

use std::array::from_fn;

use shake::XofReader;
use subtle::{Choice, ConstantTimeEq};
use swoosh_base::{Wiped, declassified, declassify};
use zeroize::Zeroizing;

use self::arithmetic::{help_reconcile, reconcile, reduce};
pub(crate) use self::public_key::PublicKey;
use crate::hash::{hash, stream};

/// The dimension n of the matrix A, and of every vector.
const N: usize = 1452;
/// The number n̄ of vectors in a key. The shared value V has this many rows and columns.
const VECTORS: usize = 8;
/// The number of entries in V.
const ENTRIES: usize = VECTORS * VECTORS;
/// The bound β of the noise ψ, which is uniform on −β to β.
const BETA: u8 = 64;
/// The length of the hints, one bit for each entry of V.
const HINTS_LEN: usize = ENTRIES / 8;

/// The length of a ciphertext: the hints, then a tag of 64 bytes.
const CIPHERTEXT_LEN: usize = HINTS_LEN + 64;

type Vector = [i16; N];
pub(crate) type Ciphertext = [u8; CIPHERTEXT_LEN];
/// The key before it is hashed: four bits for each entry of V.
type RawKey = [u8; ENTRIES / 2];

/// The decapsulator's secret. Each verdict on a ciphertext tells an attacker something about it.
pub struct Receiver {
    s: Wiped<Vector>,
    /// The noise D_R of the public key.
    d: Wiped<Vector>,
    /// The noise F of the shared value.
    f: Wiped<i16>,
}

/// The encapsulator's key pair, which serves once.
pub struct Sender {
    s: Wiped<Vector>,
    public: PublicKey,
}

impl Receiver {
    /// Expands the secret from a uniformly random seed.
    pub fn new(seed: &[u8]) -> Self {
        let mut stream = stream("frodokex receiver", &[seed]);
        let s = sign_vectors(&mut stream);
        let d = sign_vectors(&mut stream);
        let mut f = Wiped::zeroed(ENTRIES);
        fill_with_signs(&mut stream, &mut f);
        Self { s, d, f }
    }

    /// Computes the public key P_R = A·S_R + D_R.
    pub fn public_key(&self) -> PublicKey {
        public_key(&matrix::ROWS, &self.s, &self.d)
    }

    /// Returns the key, and whether the tag is right. The work is the same either way.
    ///
    /// ```text
    /// V′ = P_S·S_R + F,    raw key = Rec(V′, hints)
    /// ```
    pub fn decapsulate(&self, own: &PublicKey, sender: &PublicKey, ciphertext: &Ciphertext) -> (Wiped<u8>, Choice) {
        let (hints, tag) = ciphertext.split_first_chunk::<HINTS_LEN>().expect("the hints come first");
        let v = shared_value(&sender.vectors, &self.s, &self.f);
        let raw_key = nibbles(from_fn(|m| reconcile(v[m], bit(hints, m))));
        let (expected, key) = tag_and_key(own, sender, hints, &raw_key);
        (key, expected.ct_eq(tag))
    }

    /// Makes what a sender would have sent, without its secret: P_S·S_R is as close to V′ as S_S·P_R is.
    #[cfg(test)]
    pub(crate) fn simulate(&self, own: &PublicKey, sender: &PublicKey, seed: &[u8]) -> (Ciphertext, Wiped<u8>) {
        encapsulate(own, sender, &sender.vectors, &self.s, seed)
    }
}

impl Sender {
    /// Expands the key pair from a uniformly random seed. The public key is P_S = S_S·A + D_S.
    pub fn new(seed: &[u8]) -> Self {
        let mut stream = stream("frodokex sender", &[seed]);
        let s = sign_vectors(&mut stream);
        let d = sign_vectors(&mut stream);
        Self { public: public_key(&matrix::COLUMNS, &s, &d), s }
    }

    /// The public key, which the receiver needs besides the ciphertext.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    /// Returns the ciphertext and the key. `seed` is uniformly random, and may be the one of this key pair.
    pub fn encapsulate(self, receiver: &PublicKey, seed: &[u8]) -> (Ciphertext, Wiped<u8>) {
        encapsulate(receiver, &self.public, &self.s, &receiver.vectors, seed)
    }
}

/// Returns the ciphertext and the key. This is Encaps.
///
/// ```text
/// V = rows·columns + E,    (hints, raw key) = HelpRec(V),    ciphertext = hints ‖ tag
/// ```
fn encapsulate(
    receiver: &PublicKey,
    sender: &PublicKey,
    rows: &[Vector],
    columns: &[Vector],
    seed: &[u8],
) -> (Ciphertext, Wiped<u8>) {
    let mut stream = stream("frodokex noise", &[seed]);
    let mut doubling = [[0; ENTRIES / 8]; 2];
    stream.read(doubling.as_flattened_mut());
    let mut noise = [0; ENTRIES];
    for entry in &mut noise {
        *entry = uniform_noise(&mut stream);
    }
    let v = shared_value(rows, columns, &noise);
    let cells: [_; ENTRIES] = from_fn(|m| help_reconcile(v[m], bit(&doubling[0], m), bit(&doubling[1], m)));

    let hints = from_fn(|byte| (0..8).fold(0, |hints, t| hints | cells[8 * byte + t].0 << t));
    let raw_key = nibbles(cells.map(|(_, key)| key));
    let (tag, key) = tag_and_key(receiver, sender, &hints, &raw_key);
    let mut ciphertext = [0; CIPHERTEXT_LEN];
    ciphertext[..HINTS_LEN].copy_from_slice(&hints);
    ciphertext[HINTS_LEN..].copy_from_slice(&tag);
    // It is about to be sent.
    declassify(&mut ciphertext);
    (ciphertext, key)
}

/// Computes a public key, in which entry i of vector k is `lines[i]`·`s[k]` + `d[k][i]`.
fn public_key(lines: &[Vector], s: &[Vector], d: &[Vector]) -> PublicKey {
    let mut vectors = vec![[0; N]; VECTORS];
    for (i, line) in lines.iter().enumerate() {
        for ((vector, s), d) in vectors.iter_mut().zip(s).zip(d) {
            vector[i] = reduce(dot(line, s) + i32::from(d[i])).cast_signed();
        }
    }
    // It is about to be published.
    declassify(&mut vectors);
    PublicKey::new(vectors)
}

/// Computes `rows`·`columns` + `noise` mod q. Entry (i, j) has the number 8i + j.
fn shared_value(rows: &[Vector], columns: &[Vector], noise: &[i16]) -> [u16; ENTRIES] {
    from_fn(|m| reduce(dot(&rows[m / VECTORS], &columns[m % VECTORS]) + i32::from(noise[m])))
}

/// Returns the inner product over the integers.
///
/// One factor is ±1 and the other is below q, so the sum is within ±N·q and never wraps.
fn dot(a: &Vector, b: &Vector) -> i32 {
    a.iter().zip(b).fold(0, |sum, (&a, &b)| sum.wrapping_add(i32::from(a) * i32::from(b)))
}

/// Hashes both public keys, the hints and the raw key to the tag and the final key. This is the T_CH transform.
fn tag_and_key(
    receiver: &PublicKey,
    sender: &PublicKey,
    hints: &[u8; HINTS_LEN],
    raw_key: &RawKey,
) -> ([u8; 64], Wiped<u8>) {
    let input = Zeroizing::new([&receiver.digest[..], &sender.digest, hints, raw_key].concat());
    let tag = hash("frodokex tag", &[&input]);
    let key = Wiped::copy_of(&hash::<32>("frodokex key", &[&input]));
    (tag, key)
}

/// Draws eight vectors whose entries are ±1.
fn sign_vectors(stream: &mut impl XofReader) -> Wiped<Vector> {
    let mut vectors = Wiped::<Vector>::zeroed(VECTORS);
    fill_with_signs(stream, vectors.as_flattened_mut());
    vectors
}

/// Fills `signs` from the distribution χ: a bit y gives 1 − 2y, and never 0.
fn fill_with_signs(stream: &mut impl XofReader, signs: &mut [i16]) {
    let mut bits = Wiped::zeroed(signs.len() / 8);
    stream.read(&mut bits);
    for (t, sign) in signs.iter_mut().enumerate() {
        *sign = 1 - 2 * i16::from(bit(&bits, t));
    }
}

/// Draws one value from the distribution ψ: it skips bytes above 2β, and subtracts β.
fn uniform_noise(stream: &mut impl XofReader) -> i16 {
    loop {
        let mut byte = [0];
        stream.read(&mut byte);
        let is_too_large = (i16::from(2 * BETA) - i16::from(byte[0])) >> 15;
        // Whether a byte is discarded says nothing about the one that is kept.
        if declassified(is_too_large) == 0 {
            return i16::from(byte[0]) - i16::from(BETA);
        }
    }
}

/// Returns bit t of `bytes`, counting from the lowest bit of the first.
fn bit(bytes: &[u8], t: usize) -> u8 {
    bytes[t / 8] >> (t % 8) & 1
}

/// Packs four-bit values two to a byte, the low half first.
fn nibbles(values: [u8; ENTRIES]) -> RawKey {
    from_fn(|byte| values[2 * byte] | values[2 * byte + 1] << 4)
}
