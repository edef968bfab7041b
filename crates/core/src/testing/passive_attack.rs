//! Why the proof is there: without it, a peer learns a secret key from nothing but whether two derived keys agree.
//!
//! Mallory's "key" is the constant c in its first element and zero elsewhere, so the victim rounds c·s₀ + r, and Mallory
//! knows the offset r. She tries ids until just one coefficient of r lies within c of a rounding edge. The victim's key
//! then differs from the rounding of r exactly if that coefficient of s₀ pushes it over.

use num_bigint::BigUint;

use super::reference::{self, Q};
use super::spec;
use crate::backend::{DEGREE, Portable};
use crate::lattice::paper;
use crate::lattice::paper::elements::VECTOR_BYTES;
use crate::material::PublicParts;
use crate::{Refusal, Sides, Suite, UnprovenKey, hazmat};

#[test]
fn malformed_keys_reveal_coefficients_unless_proofs_are_required() {
    let (victim, victim_public) =
        spec("victim", Suite::Swoosh, Sides::Left).generate_with(&[7; 32].into(), &[8; 32].into());
    let secret = victim.material.witness();

    let c: BigUint = &*Q / 1024u32;
    let constant: Vec<_> = (0..DEGREE).map(|i| if i % 2 == 0 { c.clone() } else { BigUint::ZERO }).collect();
    let mut half = reference::encode(&constant);
    half.resize(VECTOR_BYTES, 0);

    let mut revealed = std::collections::BTreeSet::new();
    for attempt in 0..300 {
        let forge = || {
            PublicParts::new(spec(&format!("mallory{attempt}"), Suite::Swoosh, Sides::Right), vec![half.clone()], None)
        };
        let key = UnprovenKey::new(forge(), None);

        let pair = [*victim.fingerprint().as_bytes(), *key.fingerprint().as_bytes()];
        let r = reference::decode(&paper::offset(Portable, &pair).pack());
        let crosses = |i: usize, push: i8| {
            reference::round(&r[i]) != reference::round(&((&r[i] + &c * reference::signed(push.into())) % &*Q))
        };
        let near: Vec<_> = (0..DEGREE).flat_map(|i| [(i, 1), (i, -1)]).filter(|&(i, push)| crosses(i, push)).collect();
        let [(index, push)] = near[..] else { continue };

        let guess: Vec<u8> =
            r.chunks(8).map(|r| r.iter().rfold(0, |byte, r| byte << 1 | u8::from(reference::round(r)))).collect();
        let shared = victim.derive(&hazmat::dangerously_skip_proof(key.clone())).unwrap();
        let keys_agree = hazmat::raw_k(&shared)[..] == guess;
        assert_eq!(keys_agree, secret[index] != push);
        if !keys_agree {
            revealed.insert(index);
        }

        // The normal way to a `PublicKey` is closed, with no proof or with a borrowed one.
        assert_eq!(key.verify().unwrap_err(), Refusal::MissingProof.into());
        let borrowed = UnprovenKey::new(forge(), victim_public.0.proof().map(Vec::from));
        assert!(matches!(borrowed.verify(), Err(crate::Error::Refused(Refusal::Proof(_)))));
    }
    assert!(revealed.len() >= 15, "{revealed:?}");
}
