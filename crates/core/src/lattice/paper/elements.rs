//! Elements of R = Z_q\[X\]/(X²⁵⁶ + 1), with their form in their type.

use std::marker::PhantomData;

use crate::backend::{DEGREE, ELEMENT_BYTES, Kernels};
use swoosh_base::Wiped;

/// The number of ring elements in a vector. Every size that depends on it is computed from here.
pub(crate) const RANK: usize = 32;
/// The length of a vector in a file.
pub(crate) const VECTOR_BYTES: usize = RANK * ELEMENT_BYTES;

/// Marks elements that are held as their coefficients.
pub(crate) enum CoefficientForm {}
/// Marks elements that are held as the entries of their number-theoretic transform, in which products are cheap.
pub(crate) enum NttForm {}

pub(crate) type Coefficients<K> = Elements<K, CoefficientForm>;
pub(crate) type Ntt<K> = Elements<K, NttForm>;

/// One or more ring elements in a backend's layout, wiped on drop.
pub(crate) struct Elements<K: Kernels, Form> {
    kernels: K,
    polys: Wiped<K::Poly>,
    form: PhantomData<Form>,
}

impl<K: Kernels, Form> Elements<K, Form> {
    /// Makes `count` zero elements.
    pub(crate) fn zero(kernels: K, count: usize) -> Self {
        Self { kernels, polys: Wiped::zeroed(count), form: PhantomData }
    }

    /// Reads whole elements. As it ignores the top two bits of each value, this is also the specification's `uniform`.
    pub(crate) fn unpack(kernels: K, bytes: &[u8]) -> Self {
        let mut elements = Self::zero(kernels, bytes.len() / ELEMENT_BYTES);
        elements.unpack_at(0, bytes);
        elements
    }

    /// Overwrites the elements from `first` on.
    pub(crate) fn unpack_at(&mut self, first: usize, bytes: &[u8]) {
        for (poly, bytes) in self.polys[first..].iter_mut().zip(bytes.as_chunks().0) {
            self.kernels.unpack(poly, bytes);
        }
    }

    /// Writes the elements as they stand in a file.
    pub(crate) fn pack_into(&self, bytes: &mut [u8]) {
        assert_eq!(bytes.len(), self.polys.len() * ELEMENT_BYTES);
        for (bytes, poly) in bytes.as_chunks_mut().0.iter_mut().zip(self.polys.iter()) {
            self.kernels.pack(bytes, poly);
        }
    }

    /// Returns the bytes that [`pack_into`](Self::pack_into) writes.
    pub(crate) fn pack(&self) -> Wiped<u8> {
        let mut bytes = Wiped::zeroed(self.polys.len() * ELEMENT_BYTES);
        self.pack_into(&mut bytes);
        bytes
    }

    /// Adds each element of `other` to the one at the same place.
    pub(crate) fn add(&mut self, other: &Self) {
        for (sum, other) in self.polys.iter_mut().zip(other.polys.iter()) {
            self.kernels.add(sum, other);
        }
    }

    /// Applies `transform` to each element in place, and gives the result the type of its new form.
    fn transform<Other>(mut self, transform: impl Fn(K, &mut K::Poly)) -> Elements<K, Other> {
        for poly in self.polys.iter_mut() {
            transform(self.kernels, poly);
        }
        Elements { kernels: self.kernels, polys: self.polys, form: PhantomData }
    }
}

impl<K: Kernels> Coefficients<K> {
    /// Makes elements from their small signed coefficients.
    pub(crate) fn lift(kernels: K, values: &[i8]) -> Self {
        let mut elements = Self::zero(kernels, values.len() / DEGREE);
        for (poly, values) in elements.polys.iter_mut().zip(values.as_chunks().0) {
            kernels.lift(poly, values);
        }
        elements
    }

    pub(crate) fn into_ntt(self) -> Ntt<K> {
        self.transform(K::ntt)
    }
}

impl<K: Kernels> Ntt<K> {
    pub(crate) fn into_coefficients(self) -> Coefficients<K> {
        self.transform(K::inverse_ntt)
    }

    /// Borrows all the elements as one vector.
    pub(crate) fn vector(&self) -> Vector<'_, K> {
        self.select(0, 1, self.polys.len())
    }

    /// Borrows `len` elements, `step` apart: part of a vector, or of a row or column of a matrix.
    pub(crate) fn select(&self, first: usize, step: usize, len: usize) -> Vector<'_, K> {
        Vector { kernels: self.kernels, polys: self.polys[first..].iter().step_by(step).take(len).collect() }
    }

    /// Adds Σ aᵢ·bᵢ to element `index`.
    pub(crate) fn add_product(&mut self, index: usize, a: &Vector<'_, K>, b: &Vector<'_, K>) {
        self.kernels.inner_product(&mut self.polys[index], &a.zip(b));
    }

    /// Adds Σ aᵢ·bᵢ to element `index` with half the multiplications, by Winograd's identity of 1968:
    ///
    /// ```text
    /// a₀b₀ + a₁b₁ = (a₀ + b₁)(a₁ + b₀) − a₀a₁ − b₀b₁
    /// ```
    ///
    /// The last two terms belong to one vector each, and come with it as its [`Vector::correction`]. That pays for vectors
    /// that are used more than once.
    pub(crate) fn add_paired_product(
        &mut self,
        index: usize,
        (a, a_correction): (&Vector<'_, K>, &Self),
        (b, b_correction): (&Vector<'_, K>, &Self),
    ) {
        let sum = &mut self.polys[index];
        self.kernels.paired_product(sum, &a.zip(b));
        self.kernels.subtract(sum, &a_correction.polys[0]);
        self.kernels.subtract(sum, &b_correction.polys[0]);
    }
}

/// At most 64 elements in NTT form, borrowed from wherever they lie.
pub(crate) struct Vector<'a, K: Kernels> {
    kernels: K,
    polys: Vec<&'a K::Poly>,
}

impl<'a, K: Kernels> Vector<'a, K> {
    /// Computes the single element Σ v₂ᵢ·v₂ᵢ₊₁, which [`Ntt::add_paired_product`] subtracts for this vector.
    pub(crate) fn correction(&self) -> Ntt<K> {
        assert!(self.polys.len().is_multiple_of(2));
        let mut correction = Ntt::zero(self.kernels, 1);
        let terms: Vec<_> = self.polys.as_chunks().0.iter().map(|&[even, odd]| (even, odd)).collect();
        self.kernels.inner_product(&mut correction.polys[0], &terms);
        correction
    }

    fn zip(&self, other: &Self) -> Vec<(&'a K::Poly, &'a K::Poly)> {
        assert_eq!(self.polys.len(), other.polys.len());
        self.polys.iter().copied().zip(other.polys.iter().copied()).collect()
    }
}

/// A key's vector with its correction, ready for any number of derivations.
pub(crate) struct PreparedVector<K: Kernels> {
    elements: Ntt<K>,
    correction: Ntt<K>,
}

impl<K: Kernels> PreparedVector<K> {
    pub(crate) fn new(elements: Ntt<K>) -> Self {
        Self { correction: elements.vector().correction(), elements }
    }

    /// Computes the single element Σ `self[i]`·`other[i]`.
    pub(crate) fn inner_product(&self, other: &Self) -> Ntt<K> {
        let mut sum = Ntt::zero(self.elements.kernels, 1);
        sum.add_paired_product(
            0,
            (&self.elements.vector(), &self.correction),
            (&other.elements.vector(), &other.correction),
        );
        sum
    }

    /// Computes the inner product with a vector that is still packed, and may never be used again.
    ///
    /// It unpacks a few elements at a time, so that they stay in cache.
    pub(crate) fn inner_product_with_packed(&self, other: &[u8]) -> Ntt<K> {
        const PART: usize = 8;
        const { assert!(RANK.is_multiple_of(PART)) };
        let mut sum = Ntt::zero(self.elements.kernels, 1);
        let mut part = Ntt::zero(self.elements.kernels, PART);
        for (bytes, first) in other.chunks(PART * ELEMENT_BYTES).zip((0..).step_by(PART)) {
            part.unpack_at(0, bytes);
            sum.add_product(0, &self.elements.select(first, 1, PART), &part.vector());
        }
        sum
    }
}
