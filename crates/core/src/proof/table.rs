//! Many polynomials over the small field, side by side.
//!
//! A *line* holds one coefficient, or the value at one point, of every polynomial. So the FFT and every linear
//! combination act on whole lines, with no shuffles, and a line of values is the column that a leaf hashes.

use std::ops::{Index, IndexMut};

use bytemuck::cast_slice_mut;

use crate::backend::{Kernels, VECTOR_WORDS};
use crate::small_field::{Fp, PRIME};
use swoosh_base::Aligned;

/// A list of polynomials of one length, stored line by line and wiped on drop.
pub(super) struct Table {
    storage: Aligned<Fp>,
    /// The distance between lines: the width, padded with zeros to whole vectors.
    stride: usize,
    /// The number of polynomials.
    width: usize,
    /// The number of coefficients, or values, of each.
    lines: usize,
}

impl Table {
    /// Makes `width` zero polynomials with `lines` coefficients each.
    pub(super) fn zeroed(lines: usize, width: usize) -> Self {
        let stride = width.next_multiple_of(VECTOR_WORDS);
        Self { storage: Aligned::zeroed(lines * stride), stride, width, lines }
    }

    /// Makes a table of the polynomials that lie end to end in `values`, with `lines` values each.
    pub(super) fn from_polynomials(lines: usize, values: &[Fp]) -> Self {
        let mut table = Self::zeroed(lines, values.len() / lines);
        for (i, polynomial) in values.chunks(lines).enumerate() {
            table.set_polynomial(i, polynomial.iter().copied());
        }
        table
    }

    /// Returns the transpose, in which line i has become polynomial i.
    pub(super) fn transposed(&self) -> Self {
        let mut table = Self::zeroed(self.width, self.lines);
        for i in 0..self.lines {
            table.set_polynomial(i, self[i].iter().copied());
        }
        table
    }

    pub(super) fn lines(&self) -> usize {
        self.lines
    }

    /// Returns the coefficients, or values, of polynomial `i`.
    pub(super) fn polynomial(&self, i: usize) -> impl Iterator<Item = Fp> {
        (0..self.lines).map(move |line| self[line][i])
    }

    /// Overwrites the coefficients, or values, of polynomial `i`.
    #[inline]
    pub(super) fn set_polynomial(&mut self, i: usize, values: impl IntoIterator<Item = Fp>) {
        assert!(i < self.width);
        let stride = self.stride;
        let all = &mut *self.storage;
        for (line, value) in values.into_iter().enumerate() {
            all[line * stride + i] = value;
        }
    }

    /// Sets `line` to Σₖ `factors[k]`·`source[k]`.
    pub(super) fn set_combination(&mut self, kernels: impl Kernels, line: usize, source: &Self, factors: &[Fp]) {
        assert!(self.width == source.width && factors.len() <= source.lines);
        let stride = self.stride;
        kernels.combine(&mut self.storage[line * stride..][..stride], &source.storage, stride, factors);
    }

    /// Evaluates every polynomial at some points. Line n of the result is for the point whose powers are `powers[n]`.
    pub(super) fn values_at(&self, kernels: impl Kernels, powers: &[Vec<Fp>]) -> Self {
        let mut values = Self::zeroed(powers.len(), self.width);
        for (n, powers) in powers.iter().enumerate() {
            values.set_combination(kernels, n, self, &powers[..self.lines]);
        }
        values
    }

    /// Evaluates every polynomial on a coset: `shift` times the subgroup that `values` is sized for.
    ///
    /// The polynomials may have up to twice as many coefficients as the coset has points.
    pub(super) fn evaluate(&self, kernels: impl Kernels, shift: Fp, values: &mut Evaluations) {
        let size = values.table.lines;
        let stride = self.stride;
        assert!(self.width == values.table.width && self.lines <= 2 * size);

        // On the coset X^size = shift^size. So coefficient k + size, where there is one, wraps round onto coefficient k.
        let wrapped_len = self.lines.saturating_sub(size) * stride;
        let used_len = self.lines.min(size) * stride;
        let out = &mut *values.table.storage;
        kernels.combine(&mut out[..wrapped_len], &self.storage, size * stride, &[Fp::ONE, shift.pow(size)]);
        out[wrapped_len..used_len].copy_from_slice(&self.storage[wrapped_len..used_len]);
        out[used_len..].fill(Fp::ZERO);

        fft(kernels, out, size, shift, values.root);
    }

    /// Returns the coefficients of the polynomials whose values at the c-th power of the root of unity are in line c.
    pub(super) fn interpolate(&self, kernels: impl Kernels) -> Self {
        // The inverse transform is the forward one, read backwards and divided by the size.
        let mut transform = Evaluations::new(self.lines, self.width);
        self.evaluate(kernels, Fp::ONE, &mut transform);
        let scale = [Fp(self.lines as u32).inverse()];
        let mut coefficients = Self::zeroed(self.lines, self.width);
        for (k, out) in coefficients.storage.chunks_mut(self.stride).enumerate() {
            let line = transform.line_of((self.lines - k) % self.lines);
            kernels.combine(out, &transform.table.storage[line * self.stride..], self.stride, &scale);
        }
        coefficients
    }
}

impl Index<usize> for Table {
    type Output = [Fp];

    #[inline]
    fn index(&self, line: usize) -> &[Fp] {
        &self.storage[line * self.stride..][..self.width]
    }
}

impl IndexMut<usize> for Table {
    #[inline]
    fn index_mut(&mut self, line: usize) -> &mut [Fp] {
        &mut self.storage[line * self.stride..][..self.width]
    }
}

/// The values of polynomials on a coset. They lie in the FFT's bit-reversed order, which indexing hides.
pub(super) struct Evaluations {
    table: Table,
    /// The generator of the subgroup.
    root: Fp,
}

impl Evaluations {
    /// Makes room for the values of `width` polynomials at `size` points, a power of two.
    pub(super) fn new(size: usize, width: usize) -> Self {
        Self { table: Table::zeroed(size, width), root: Fp::root_of_unity(size) }
    }

    /// Returns the line that holds the values at point `c`, which is c with its bits reversed.
    fn line_of(&self, c: usize) -> usize {
        c.reverse_bits() >> (usize::BITS - self.table.lines.ilog2())
    }
}

impl Index<usize> for Evaluations {
    type Output = [Fp];

    /// The values at the shift times the c-th power of the root.
    fn index(&self, c: usize) -> &[Fp] {
        &self.table[self.line_of(c)]
    }
}

/// Turns `size` lines of coefficients into the values at `shift`·`root`ᶜ, in bit-reversed order of c.
///
/// It goes depth first, so that most layers run in cache.
fn fft(kernels: impl Kernels, lines: &mut [Fp], size: usize, shift: Fp, root: Fp) {
    let (low, high) = lines.split_at_mut(lines.len() / 2);
    // With half = size/2 and twiddle = shift^half, X^size − shift^size = (X^half − twiddle)(X^half + twiddle).
    // The first factor vanishes at the even powers of the root, and the second at the odd.
    let twiddle = (1..size.ilog2()).fold(shift, |power, _| power * power);
    kernels.butterflies(PRIME, cast_slice_mut(low), cast_slice_mut(high), PRIME.factor(twiddle.0));
    if size > 2 {
        fft(kernels, low, size / 2, shift, root * root);
        fft(kernels, high, size / 2, shift * root, root * root);
    }
}
