//! The halves of a key, public and secret.

use std::sync::atomic::{AtomicBool, Ordering};

use super::noise;
use crate::backend::PerBackend;
use swoosh_base::Wiped;

/// The name of one half of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Half {
    /// b = s·A + e, in the paper's lattice.
    Left,
    /// b = A·s + e, in the paper's lattice.
    Right,
    /// b = a·s + e, in a ring. The ring commutes, so this one element serves as both halves.
    Ring,
}

impl Half {
    pub(crate) const ALL: [Self; 3] = [Self::Left, Self::Right, Self::Ring];

    /// The name of its field in a public key file.
    pub(crate) fn field_name(self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::Right => "right",
            Self::Ring => "ring",
        }
    }

    /// The numbers of the noise streams that give its s and its e.
    pub(crate) fn noise_streams(self) -> [u8; 2] {
        match self {
            Self::Left | Self::Ring => [0, 1],
            Self::Right => [2, 3],
        }
    }
}

/// One half b of a public key.
pub(crate) struct PublicHalf {
    pub(crate) half: Half,
    /// Its values, as they stand in the file.
    pub(crate) bytes: Vec<u8>,
    used_before: AtomicBool,
    /// The cache in which a lattice may keep a form that multiplies faster.
    pub(super) loaded: PerBackend,
}

impl PublicHalf {
    pub(crate) fn new(half: Half, bytes: Vec<u8>) -> Self {
        Self { half, bytes, used_before: AtomicBool::new(false), loaded: PerBackend::new() }
    }

    /// Notes a use of the half, and says whether it is the first.
    pub(super) fn begin_use(&self) -> bool {
        !self.used_before.swap(true, Ordering::Relaxed)
    }
}

/// The s of one half of a secret key.
pub(crate) struct SecretHalf<'a> {
    pub(crate) half: Half,
    pub(crate) noise_key: &'a [u8],
    /// The cache in which the lattice keeps s in NTT form for later derivations.
    pub(crate) loaded: &'a PerBackend,
}

impl SecretHalf<'_> {
    /// Draws the `len` coefficients of s.
    pub(super) fn coefficients(&self, len: usize) -> Wiped<i8> {
        let [s_stream, _] = self.half.noise_streams();
        let mut s = Wiped::zeroed(len);
        noise::fill(self.noise_key, s_stream, &mut s);
        s
    }
}
