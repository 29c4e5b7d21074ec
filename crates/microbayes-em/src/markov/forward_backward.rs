//! The forward-backward algorithm (Rabiner 1989), fused with a mixture's pass over the rows.
//!
//! ```text
//! forward    πₜ = αₜ₋₁ A          αₜ ∝ πₜ ⊙ p(xₜ | state)
//! backward   rₜ = γₜ ⊘ πₜ         γₜ₋₁ = αₜ₋₁ ⊙ A rₜ         ξₜ = A ⊙ αₜ₋₁ᵀ rₜ
//! ```
//!
//! α is filtered, π predicted, γ smoothed, and ξ holds the expected transitions. This backward step
//! needs no emission, so only α is stored, and any scale of α cancels in it.

use std::cell::RefCell;

use pulp::bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

use super::{Chain, Sequence};
use crate::mixture::pass::Pass;
use crate::simd::{self, Batch};

/// A product of scales goes into its logarithm below this, while it has room for one more.
const SMALL_PRODUCT: f64 = 1e-200;

thread_local! {
    /// Every α, kept between iterations: mapping it afresh would take as long as filling it.
    static FILTERED: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
}

/// Frees this thread's store, and those of rayon's.
pub(super) fn release_memory() {
    rayon::broadcast(|_| drop(FILTERED.take()));
    FILTERED.take();
}

/// Sums over the rows under the smoothed states.
pub(super) struct Sums {
    /// As a mixture's pass gives them, with the log likelihood first.
    pub(super) emissions: Vec<f64>,
    /// γ at the first row, and the sum of ξ.
    pub(super) chain: Chain,
}

/// Runs both ways, and hands `smoothed` each row's γ, from the last to the first.
pub(super) fn forward_backward(
    sequence: &Sequence,
    pass: Pass<'_>,
    chain: &Chain,
    smoothed: impl FnMut(usize, &[f64]),
) -> Sums {
    // With the number of states fixed at compile time, a row's arithmetic stays in registers.
    let run = match chain.initial.len() {
        ..=2 => Sweep::<2, _>::run,
        3..=4 => Sweep::<4, _>::run,
        5..=8 => Sweep::<8, _>::run,
        9..=16 => Sweep::<16, _>::run,
        _ => Sweep::<32, _>::run,
    };
    FILTERED.with_borrow_mut(|store| run(sequence, pass, chain, smoothed, store))
}

/// A chain of up to `N` states. Those beyond it have no probability.
struct Sweep<'a, const N: usize, F> {
    sequence: &'a Sequence,
    pass: Pass<'a>,
    states: usize,
    initial: [f64; N],
    transitions: [[f64; N]; N],
    filtered: &'a mut [[f64; N]],
    smoothed: F,
}

impl<const N: usize, F: FnMut(usize, &[f64])> Sweep<'_, N, F> {
    fn run(
        sequence: &Sequence,
        pass: Pass<'_>,
        chain: &Chain,
        smoothed: F,
        store: &mut Vec<f64>,
    ) -> Sums {
        let states = chain.initial.len();
        let entry = |i: usize, j: usize| chain.transitions.get((i, j)).copied().unwrap_or(0.0);
        store.resize(sequence.len * N, 0.0);
        Arch::new().dispatch(Sweep::<N, F> {
            sequence,
            pass,
            states,
            initial: std::array::from_fn(|j| chain.initial.get(j).copied().unwrap_or(0.0)),
            transitions: std::array::from_fn(|i| std::array::from_fn(|j| entry(i, j))),
            filtered: store.as_chunks_mut().0,
            smoothed,
        })
    }

    /// Fills in every α, and gives the log likelihood over standardised columns.
    #[inline(always)]
    fn forward<S: Simd>(&mut self, simd: S) -> f64 {
        let (steps, batch_rows) = (&self.sequence.steps, self.sequence.data.batch_rows());
        let mut scratch = simd::scratch::<S>(N);
        let mut ln_largest = simd.splat_f64s(0.0);
        let mut filter =
            Filtering { predicted: self.initial, scale: 1.0, product: 1.0, ln_product: 0.0 };
        let mut step = 0;
        for (rows, steps) in self.pass.batches::<S>().zip(steps.chunks(batch_rows)) {
            let shares = simd::batches_mut::<S>(&mut scratch);
            let largest =
                self.pass.relative_densities(simd, &rows[1..], &mut shares[..self.states]);
            largest.add_products_to(Batch::load(simd, &rows[0]), &mut ln_largest);
            for (lane, &present) in steps.iter().enumerate() {
                for missing in step..present {
                    self.filtered[missing] = filter.take(&[1.0; N], &self.transitions);
                }
                let mut likelihoods = [0.0; N];
                for (likelihood, share) in likelihoods.iter_mut().zip(&*shares) {
                    *likelihood = cast_slice::<_, f64>(share)[lane];
                }
                self.filtered[present] = filter.take(&likelihoods, &self.transitions);
                step = present + 1;
            }
        }
        for missing in &mut self.filtered[step..] {
            *missing = filter.take(&[1.0; N], &self.transitions);
        }
        simd::total::<S>(&ln_largest) + filter.ln_product + filter.product.ln()
    }

    #[inline(always)]
    fn backward<S: Simd>(mut self, simd: S, ln_likelihood: f64) -> Sums {
        let (sequence, size) = (self.sequence, self.sequence.data.columns());
        let mut scratch = simd::scratch::<S>(size + N);
        let (deviations, shares) = simd::batches_mut::<S>(&mut scratch).split_at_mut(size);
        let mut lanes = simd::aligned_zeros(self.pass.sums_len() * S::F64_LANES);
        let sums = S::as_mut_simd_f64s(&mut lanes).0;

        let mut step = sequence.len - 1;
        let last = &self.filtered[step];
        let mut smoother = Smoothing {
            smoothed: scaled(last, total(last).recip()),
            pairs: [[0.0; N]; N],
            reversed: std::array::from_fn(|j| std::array::from_fn(|i| self.transitions[i][j])),
        };
        (self.smoothed)(step, &smoother.smoothed[..self.states]);
        let steps = sequence.steps.chunks(sequence.data.batch_rows());
        for (rows, steps) in self.pass.batches::<S>().zip(steps).rev() {
            for (lane, &present) in steps.iter().enumerate().rev() {
                self.smooth_back(&mut smoother, &mut step, present);
                for (share, &probability) in shares.iter_mut().zip(&smoother.smoothed) {
                    cast_slice_mut::<_, f64>(share)[lane] = probability;
                }
            }
            let responsibilities = (&*shares, Batch::load(simd, &rows[0]));
            self.pass.add_batch(simd, &rows[1..], responsibilities, deviations, &mut sums[1..]);
        }
        self.smooth_back(&mut smoother, &mut step, 0);

        let mut emissions: Vec<f64> = sums.iter().map(simd::total::<S>).collect();
        emissions[0] = ln_likelihood;
        let count = |i: usize, j: usize| self.transitions[i][j] * smoother.pairs[i][j];
        let chain = Chain {
            initial: smoother.smoothed[..self.states].to_vec().into(),
            transitions: nalgebra::DMatrix::from_fn(self.states, self.states, count),
        };
        Sums { emissions, chain }
    }

    #[inline(always)]
    fn smooth_back(&mut self, smoother: &mut Smoothing<N>, step: &mut usize, to: usize) {
        while *step > to {
            *step -= 1;
            smoother.take(&self.filtered[*step], &self.transitions);
            (self.smoothed)(*step, &smoother.smoothed[..self.states]);
        }
    }
}

impl<const N: usize, F: FnMut(usize, &[f64])> WithSimd for Sweep<'_, N, F> {
    type Output = Sums;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> Sums {
        let ln_likelihood = self.forward(simd);
        self.backward(simd, ln_likelihood)
    }
}

/// Each α sums to its row's predictive density, and is scaled back only in the next row. So the
/// division runs beside the product with A, and not before it.
struct Filtering<const N: usize> {
    predicted: [f64; N],
    /// One over the sum of `predicted`.
    scale: f64,
    product: f64,
    ln_product: f64,
}

impl<const N: usize> Filtering<N> {
    #[inline(always)]
    fn take(&mut self, likelihoods: &[f64; N], transitions: &[[f64; N]; N]) -> [f64; N] {
        let filtered = scaled(&product(&self.predicted, likelihoods), self.scale);
        let density = total(&filtered);
        (self.predicted, self.scale) = (times(&filtered, transitions), density.recip());
        self.product *= density;
        if self.product < SMALL_PRODUCT {
            self.ln_product += std::mem::replace(&mut self.product, 1.0).ln();
        }
        filtered
    }
}

struct Smoothing<const N: usize> {
    smoothed: [f64; N],
    /// Σ αᵀr.
    pairs: [[f64; N]; N],
    /// Aᵀ.
    reversed: [[f64; N]; N],
}

impl<const N: usize> Smoothing<N> {
    /// Moves back to the row whose α is `filtered`.
    #[inline(always)]
    fn take(&mut self, filtered: &[f64; N], transitions: &[[f64; N]; N]) {
        let mut per_predicted = times(filtered, transitions);
        for entry in &mut per_predicted {
            // A state that is not in use has 0 / 0.
            *entry = (*entry + f64::MIN_POSITIVE).recip();
        }
        let ratios = product(&self.smoothed, &per_predicted);
        for (row, &weight) in self.pairs.iter_mut().zip(filtered) {
            *row = sum(row, &scaled(&ratios, weight));
        }
        self.smoothed = product(filtered, &times(&ratios, &self.reversed));
    }
}

#[inline(always)]
fn each<const N: usize>(a: &[f64; N], b: &[f64; N], join: impl Fn(f64, f64) -> f64) -> [f64; N] {
    let mut joined = *a;
    for (a, &b) in joined.iter_mut().zip(b) {
        *a = join(*a, b);
    }
    joined
}

#[inline(always)]
fn sum<const N: usize>(a: &[f64; N], b: &[f64; N]) -> [f64; N] {
    each(a, b, |a, b| a + b)
}

#[inline(always)]
fn product<const N: usize>(a: &[f64; N], b: &[f64; N]) -> [f64; N] {
    each(a, b, |a, b| a * b)
}

#[inline(always)]
fn scaled<const N: usize>(values: &[f64; N], factor: f64) -> [f64; N] {
    product(values, &[factor; N])
}

/// Even and odd terms are summed apart, here and in [`times`], to halve the wait for the result.
#[inline(always)]
fn total<const N: usize>(values: &[f64; N]) -> f64 {
    let mut halves = [-0.0; 2];
    for pair in values.as_chunks().0 {
        halves = sum(&halves, pair);
    }
    halves[0] + halves[1]
}

#[inline(always)]
fn times<const N: usize>(row: &[f64; N], matrix: &[[f64; N]; N]) -> [f64; N] {
    let (mut even, mut odd) = (scaled(&matrix[0], row[0]), scaled(&matrix[1], row[1]));
    for pair in 1..N / 2 {
        even = sum(&even, &scaled(&matrix[2 * pair], row[2 * pair]));
        odd = sum(&odd, &scaled(&matrix[2 * pair + 1], row[2 * pair + 1]));
    }
    sum(&even, &odd)
}
