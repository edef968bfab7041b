//! Many polynomials over the small field, side by side.
//!
//! A *line* holds one coefficient, or the value at one point, of every polynomial. So the FFT and every linear
//! combination act on whole lines, with no shuffles, and a line of values is the column that a leaf hashes.

use std::ops::{Index, IndexMut};

use bytemuck::cast_slice_mut;

use crate::backend::{Kernels, SMALL_LANES};
use crate::small_field::{Fp, PRIME};
use swoosh_base::Aligned;

/// Lines of one width, wiped on drop. Each is padded with zeros to whole vectors.
pub(super) struct Table {
    storage: Aligned<Fp>,
    stride: usize,
    width: usize,
    lines: usize,
}

impl Table {
    pub(super) fn zeroed(lines: usize, width: usize) -> Self {
        let stride = width.next_multiple_of(SMALL_LANES);
        Self { storage: Aligned::zeroed(lines * stride), stride, width, lines }
    }

    /// Polynomial i gets values `i·lines..(i + 1)·lines`.
    pub(super) fn from_polynomials<T: Copy>(lines: usize, values: &[T], convert: impl Fn(T) -> Fp) -> Self {
        let mut table = Self::zeroed(lines, values.len() / lines);
        for (i, polynomial) in values.chunks(lines).enumerate() {
            table.set_polynomial(i, polynomial.iter().copied().map(&convert));
        }
        table
    }

    /// Line i becomes polynomial i.
    pub(super) fn transposed(&self) -> Self {
        let mut table = Self::zeroed(self.width, self.lines);
        (0..self.lines).for_each(|i| table.set_polynomial(i, self[i].iter().copied()));
        table
    }

    pub(super) fn lines(&self) -> usize {
        self.lines
    }

    pub(super) fn polynomial(&self, i: usize) -> impl Iterator<Item = Fp> {
        (0..self.lines).map(move |line| self[line][i])
    }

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

    /// Line n holds the value of every polynomial at the point whose powers are `powers[n]`.
    pub(super) fn values_at(&self, kernels: impl Kernels, powers: &[Vec<Fp>]) -> Self {
        let mut values = Self::zeroed(powers.len(), self.width);
        for (n, powers) in powers.iter().enumerate() {
            values.set_combination(kernels, n, self, &powers[..self.lines]);
        }
        values
    }

    /// Evaluates every polynomial on `shift` times the subgroup that `values` is sized for. They may be up to twice as long.
    pub(super) fn evaluate(&self, kernels: impl Kernels, shift: Fp, values: &mut Evaluations) {
        let (size, stride) = (values.table.lines, self.stride);
        assert!(self.width == values.table.width && self.lines <= 2 * size);
        // First reduce modulo X^size − shift^size, which vanishes on the coset.
        let (folded, kept) = (self.lines.saturating_sub(size) * stride, self.lines.min(size) * stride);
        let out = &mut *values.table.storage;
        kernels.combine(&mut out[..folded], &self.storage, size * stride, &[Fp::ONE, shift.pow(size)]);
        out[folded..kept].copy_from_slice(&self.storage[folded..kept]);
        out[kept..].fill(Fp::ZERO);
        fft(kernels, out, size, shift, values.root);
    }

    /// The polynomials that take these values, line c at the c-th power of the root of unity.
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
    root: Fp,
}

impl Evaluations {
    /// For `size` points, a power of two.
    pub(super) fn new(size: usize, width: usize) -> Self {
        Self { table: Table::zeroed(size, width), root: Fp::root_of_unity(size) }
    }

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

/// From `size` lines of coefficients to the values at `shift`·`root`ᶜ. Depth first, so that most layers run in cache.
fn fft(kernels: impl Kernels, lines: &mut [Fp], size: usize, shift: Fp, root: Fp) {
    let (low, high) = lines.split_at_mut(lines.len() / 2);
    // X^size − shift^size = (X^half − twiddle)(X^half + twiddle): the even powers of the root, then the odd.
    let twiddle = (1..size.ilog2()).fold(shift, |power, _| power * power);
    kernels.butterflies(PRIME, cast_slice_mut(low), cast_slice_mut(high), PRIME.factor(twiddle.0));
    if size > 2 {
        fft(kernels, low, size / 2, shift, root * root);
        fft(kernels, high, size / 2, shift * root, root * root);
    }
}
