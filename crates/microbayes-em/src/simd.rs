//! SIMD arithmetic on a batch of rows at once, in the widest vectors that the processor has.
//!
//! Each lane holds a different row, so every lane is used whatever the number of columns or
//! components. A batch is eight vectors, whose independent operations hide each other's latency.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};
use std::ops::{Add, Div, Mul, Sub};

use aligned_vec::AVec;
use pulp::bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

const VECTORS: usize = 8;

/// The bits of an `f64` below its exponent.
const MANTISSA_BITS: u32 = 52;

/// Adding 2⁵² leaves a small whole number in the low bits of a float.
const TWO_TO_52: f64 = (1_u64 << MANTISSA_BITS) as f64;

/// A batch in memory.
pub(crate) type Vectors<S> = [<S as Simd>::f64s; VECTORS];

/// The number of rows in a batch on this processor.
pub(crate) fn batch_rows() -> usize {
    struct Lanes;
    impl WithSimd for Lanes {
        type Output = usize;
        fn with_simd<S: Simd>(self, _: S) -> usize {
            S::F64_LANES
        }
    }
    VECTORS * Arch::new().dispatch(Lanes)
}

/// Zeros that start on a cache line.
pub(crate) fn aligned_zeros(len: usize) -> AVec<f64> {
    AVec::from_iter(0, std::iter::repeat_n(0.0, len))
}

/// Scratch space for `count` batches.
pub(crate) fn scratch<S: Simd>(count: usize) -> AVec<f64> {
    aligned_zeros(count * VECTORS * S::F64_LANES)
}

#[inline(always)]
pub(crate) fn batches<S: Simd>(values: &[f64]) -> &[Vectors<S>] {
    S::as_simd_f64s(values).0.as_chunks().0
}

#[inline(always)]
pub(crate) fn batches_mut<S: Simd>(values: &mut [f64]) -> &mut [Vectors<S>] {
    S::as_mut_simd_f64s(values).0.as_chunks_mut().0
}

/// One value for each row of a batch, in registers.
#[derive(Clone, Copy)]
pub(crate) struct Batch<S: Simd> {
    simd: S,
    pub(crate) vectors: Vectors<S>,
}

/// The batch whose vector `$i` is `$value`. A closure would be compiled without the caller's
/// target features.
macro_rules! each_vector {
    ($batch:ident, |$simd:ident, $i:ident| $value:expr) => {{
        let (mut result, $simd) = ($batch, $batch.simd);
        for $i in 0..VECTORS {
            result.vectors[$i] = $value;
        }
        result
    }};
}

macro_rules! operators {
    ($($operator:ident $method:ident $instruction:ident,)+) => {$(
        impl<S: Simd> $operator for Batch<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                each_vector!(self, |simd, i| simd.$instruction(self.vectors[i], other.vectors[i]))
            }
        }
    )+};
}

operators! {
    Add add add_f64s,
    Sub sub sub_f64s,
    Mul mul mul_f64s,
    Div div div_f64s,
}

impl<S: Simd> Batch<S> {
    #[inline(always)]
    pub(crate) fn load(simd: S, vectors: &Vectors<S>) -> Self {
        Self { simd, vectors: *vectors }
    }

    #[inline(always)]
    pub(crate) fn splat(simd: S, value: f64) -> Self {
        Self { simd, vectors: [simd.splat_f64s(value); VECTORS] }
    }

    /// `self * factor + addend`.
    #[inline(always)]
    pub(crate) fn mul_add(self, factor: Self, addend: Self) -> Self {
        each_vector!(self, |simd, i| {
            simd.mul_add_e_f64s(self.vectors[i], factor.vectors[i], addend.vectors[i])
        })
    }

    #[inline(always)]
    pub(crate) fn max(self, other: Self) -> Self {
        each_vector!(self, |simd, i| simd.max_f64s(self.vectors[i], other.vectors[i]))
    }

    /// Adds every row into one vector of running sums.
    #[inline(always)]
    pub(crate) fn add_to(self, sums: &mut S::f64s) {
        for vector in self.vectors {
            *sums = self.simd.add_f64s(*sums, vector);
        }
    }

    /// Adds every row's product with `other` into one vector of running sums.
    #[inline(always)]
    pub(crate) fn add_products_to(self, other: Self, sums: &mut S::f64s) {
        for i in 0..VECTORS {
            *sums = self.simd.mul_add_e_f64s(self.vectors[i], other.vectors[i], *sums);
        }
    }

    /// eˣ for x from -700 to 0, as 2ⁿ eʳ with |r| ≤ ½ ln 2.
    #[inline(always)]
    pub(crate) fn exp(self) -> Self {
        const TAYLOR: [f64; 12] = {
            let mut terms = [1.0; 12];
            let mut power = 1;
            while power < terms.len() {
                terms[power] = terms[power - 1] / power as f64;
                power += 1;
            }
            terms
        };
        let exponent_bias = Self::splat(self.simd, TWO_TO_52 + 1023.0);
        let biased = self.mul_add(Self::splat(self.simd, LOG2_E), exponent_bias);
        let remainder = (biased - exponent_bias).mul_add(Self::splat(self.simd, -LN_2), self);
        remainder.polynomial(&TAYLOR) * biased.map_bits(|bits| bits << MANTISSA_BITS)
    }

    /// ln x for x ≥ 1, as n ln 2 + 2 atanh((m - 1) / (m + 1)) with m within a factor √2 of 1.
    #[inline(always)]
    pub(crate) fn ln(self) -> Self {
        const TWICE_ATANH: [f64; 9] = {
            let mut terms = [0.0; 9];
            let mut index = 0;
            while index < terms.len() {
                terms[index] = 2.0 / (2 * index + 1) as f64;
                index += 1;
            }
            terms
        };
        let power = |bits: u64| bits.wrapping_sub(FRAC_1_SQRT_2.to_bits()) >> MANTISSA_BITS;
        let n = self.map_bits(|bits| power(bits) | TWO_TO_52.to_bits())
            - Self::splat(self.simd, TWO_TO_52);
        let m = self.map_bits(|bits| bits.wrapping_sub(power(bits) << MANTISSA_BITS));
        let one = Self::splat(self.simd, 1.0);
        let ratio = (m - one) / (m + one);
        let ln_m = ratio * (ratio * ratio).polynomial(&TWICE_ATANH);
        n.mul_add(Self::splat(self.simd, LN_2), ln_m)
    }

    /// Horner's rule, with the constant term first.
    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: &[f64; N]) -> Self {
        let mut sum = Self::splat(self.simd, coefficients[N - 1]);
        for &coefficient in coefficients[..N - 1].iter().rev() {
            sum = sum.mul_add(self, Self::splat(self.simd, coefficient));
        }
        sum
    }

    /// pulp has no 64-bit shifts, but the compiler turns this loop into them.
    #[inline(always)]
    fn map_bits(mut self, change: impl Fn(u64) -> u64) -> Self {
        for bits in cast_slice_mut::<_, u64>(&mut self.vectors) {
            *bits = change(*bits);
        }
        self
    }
}

/// The sum of a vector's lanes, in a fixed order.
#[inline(always)]
pub(crate) fn total<S: Simd>(sums: &S::f64s) -> f64 {
    cast_slice::<_, f64>(std::slice::from_ref(sums)).iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The largest errors of `exp`, relative, and of `ln`, absolute.
    struct WorstErrors;

    impl WithSimd for WorstErrors {
        type Output = (f64, f64);

        fn with_simd<S: Simd>(self, simd: S) -> (f64, f64) {
            let shares = (0..4096).map(|step| f64::from(step) / 4096.0);
            let exponents: Vec<f64> = shares.clone().map(|share| -200.0 * share * share).collect();
            let sums: Vec<f64> = shares.map(|share| 1.0 + 63.0 * share * share).collect();
            let apply = |inputs: &[f64], function: fn(Batch<S>) -> Batch<S>| {
                let mut outputs = inputs.to_vec();
                for vectors in batches_mut::<S>(&mut outputs) {
                    *vectors = function(Batch::load(simd, vectors)).vectors;
                }
                inputs.iter().copied().zip(outputs).collect::<Vec<_>>().into_iter()
            };
            let exp = apply(&exponents, Batch::exp).map(|(x, y)| (y / x.exp() - 1.0).abs());
            let ln = apply(&sums, Batch::ln).map(|(x, y)| (y - x.ln()).abs());
            (exp.max_by(f64::total_cmp).unwrap(), ln.max_by(f64::total_cmp).unwrap())
        }
    }

    #[test]
    fn exp_and_ln_match_the_standard_library_with_and_without_vectors() {
        for arch in [Arch::new(), Arch::Scalar] {
            let (exp, ln) = arch.dispatch(WorstErrors);
            // The first term left out is 9e-15 of eˣ, and reducing x = -200 loses 2e-14.
            assert!(exp < 4e-14 && ln < 2e-15, "{arch:?}: {exp:e}, {ln:e}");
        }
    }
}
