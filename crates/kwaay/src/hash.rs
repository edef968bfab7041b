//! SHAKE256 under a label.

use shake::{ExtendableOutput, Shake256, Update, XofReader};

/// Returns the endless output for `label` and `parts`.
///
/// Each is preceded by its length, so different lists are different inputs.
pub(crate) fn stream(label: &str, parts: &[&[u8]]) -> impl XofReader + use<> {
    let mut sponge = Shake256::default();
    let mut absorb = |part: &[u8]| {
        sponge.update(&(part.len() as u32).to_le_bytes());
        sponge.update(part);
    };
    absorb(format!("swoosh-v1 {label}").as_bytes());
    for part in parts {
        absorb(part);
    }
    sponge.finalize_xof()
}

/// Returns the first `N` bytes of that [`stream`].
pub(crate) fn hash<const N: usize>(label: &str, parts: &[&[u8]]) -> [u8; N] {
    let mut out = [0; N];
    stream(label, parts).read(&mut out);
    out
}
