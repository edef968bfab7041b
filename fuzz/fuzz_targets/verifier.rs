//! The verifier, on edits of a valid signature. Only the unedited one may pass.

#![no_main]

use std::sync::LazyLock;

use swoosh_core::{KeySpec, PublicKey, Sides, Suite};

/// A key and its signature in each lattice. The input's first byte picks one.
static SIGNED: LazyLock<[(PublicKey, Vec<u8>); 3]> = LazyLock::new(|| {
    [Suite::Swoosh, Suite::Ring8k, Suite::Ring16k].map(|suite| {
        let spec = KeySpec::new("fuzz".parse().unwrap()).with_suite(suite).with_sides(Sides::Left);
        let (secret, public) = spec.generate_with(&[1; 32].into(), &[2; 32].into());
        (public, secret.sign_with(b"", &[2; 32].into()))
    })
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&lattice, edits)) = data.split_first() else { return };
    let (key, valid) = &SIGNED[usize::from(lattice) % SIGNED.len()];
    let mut proof = valid.clone();
    for &[low, high, edit, value] in edits.as_chunks().0 {
        let at = usize::from(u16::from_le_bytes([low, high])).min(proof.len());
        let end = (at + usize::from(value)).min(proof.len());
        match edit % 8 {
            0 => proof.truncate(at),
            1 => drop(proof.drain(at..end)),
            2 => drop(proof.splice(at..at, vec![0; value.into()])),
            3 => proof[at..end].fill(edit),
            4 => proof[at..end].rotate_left((end - at) / 2),
            _ => proof[at..].iter_mut().take(1).for_each(|byte| *byte ^= value),
        }
    }
    assert_eq!(key.verify_signature(b"", &proof).is_ok(), proof == *valid);
});
