//! Elements of R = Z_q\[X\]/(X²⁵⁶ + 1), with their form in their type.

use std::marker::PhantomData;

use crate::backend::Kernels;
use crate::field::VALUE_BYTES;
use crate::secret::Wiped;

/// The number of ring elements in a vector. Every size that depends on it is computed from here.
pub(crate) const RANK: usize = 32;
pub(crate) const DEGREE: usize = 256;
pub(crate) const ELEMENT_BYTES: usize = DEGREE * VALUE_BYTES;
pub(crate) const VECTOR_BYTES: usize = RANK * ELEMENT_BYTES;

pub(crate) enum CoefficientForm {}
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

    pub(crate) fn pack_into(&self, bytes: &mut [u8]) {
        assert_eq!(bytes.len(), self.polys.len() * ELEMENT_BYTES);
        for (bytes, poly) in bytes.as_chunks_mut().0.iter_mut().zip(self.polys.iter()) {
            self.kernels.pack(bytes, poly);
        }
    }

    pub(crate) fn pack(&self) -> Wiped<u8> {
        let mut bytes = Wiped::zeroed(self.polys.len() * ELEMENT_BYTES);
        self.pack_into(&mut bytes);
        bytes
    }

    pub(crate) fn add(&mut self, other: &Self) {
        for (sum, other) in self.polys.iter_mut().zip(other.polys.iter()) {
            self.kernels.add(sum, other);
        }
    }

    fn transform<Other>(mut self, transform: impl Fn(K, &mut K::Poly)) -> Elements<K, Other> {
        self.polys.iter_mut().for_each(|poly| transform(self.kernels, poly));
        Elements { kernels: self.kernels, polys: self.polys, form: PhantomData }
    }
}

impl<K: Kernels> Coefficients<K> {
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

    /// The single element Σ `self[i]`·`other[i]`.
    pub(crate) fn inner_product(&self, other: &Self) -> Self {
        let mut sum = Self::zero(self.kernels, 1);
        sum.accumulate(0, self, other, (0..RANK).map(|i| (i, i)));
        sum
    }

    /// Adds `a[i]`·`b[j]` to element `index`, for each of at most 64 pairs (i, j).
    pub(crate) fn accumulate(&mut self, index: usize, a: &Self, b: &Self, pairs: impl Iterator<Item = (usize, usize)>) {
        let terms: Vec<_> = pairs.map(|(i, j)| (&a.polys[i], &b.polys[j])).collect();
        self.kernels.inner_product(&mut self.polys[index], &terms);
    }
}
