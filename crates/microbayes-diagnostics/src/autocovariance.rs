//! Autocovariances, computed only as far as they are asked for.
//!
//! A chain that mixes well needs a few lags, which direct sums give far sooner than a transform of
//! the whole chain. One that mixes slowly needs thousands, which come from FFTs of cache-sized
//! blocks.

use std::collections::VecDeque;

use pulp::{Arch, Simd, WithSimd};
use realfft::RealFftPlanner;
use realfft::num_complex::Complex;

use crate::memory_budget::MemoryBudget;

/// Lags summed in one direct pass.
const BATCH: usize = 8;
/// Zeros after each piece, so that the widest vector may overhang it at every lag of a batch.
pub(crate) const PADDING: usize = BATCH + 8;
/// Up to here direct sums cost less than one pass of FFTs.
const DIRECT_LAGS: usize = 160;
/// Pieces this short do not repay planning an FFT.
const DIRECT_LENGTH: usize = 1024;
/// The fewest lags worth a pass of FFTs: fewer would cost as much.
const FFT_LAGS: usize = 4096;

/// The autocovariance of centred pieces, averaged over them.
pub(crate) struct Autocovariance<'a> {
    padded: &'a [f64],
    length: usize,
    budget: MemoryBudget,
    /// The next lag to be given.
    lag: usize,
    /// The sums Σ x(i) x(i + lag) that are ready, from that lag on.
    pending: VecDeque<f64>,
    /// The sums at lag 0 and at the lag last given.
    first: f64,
    latest: f64,
}

impl<'a> Autocovariance<'a> {
    /// Takes pieces of `length` values, each followed by [`PADDING`] zeros.
    pub(crate) fn new(padded: &'a [f64], length: usize, budget: MemoryBudget) -> Self {
        Self { padded, length, budget, lag: 0, pending: VecDeque::new(), first: 0.0, latest: 0.0 }
    }

    fn pieces(&self) -> std::slice::ChunksExact<'a, f64> {
        self.padded.chunks_exact(self.length + PADDING)
    }

    /// The biased estimate, which divides by the length, at lag 0, then 1, and so on. It must not
    /// be called more often than a piece is long.
    pub(crate) fn next_lag(&mut self) -> f64 {
        if self.pending.is_empty() {
            if self.direct_sums_will_do() {
                let batch = Arch::new().dispatch(DirectSums(self));
                self.pending.extend(batch);
            } else {
                self.extend_by_fft();
            }
        }
        self.latest = self.pending.pop_front().expect("each pass adds a lag");
        if self.lag == 0 {
            self.first = self.latest;
        }
        self.lag += 1;
        self.latest / (self.pieces().len() * self.length) as f64
    }

    /// Whether the correlation, decaying as it has so far, will be small by [`DIRECT_LAGS`].
    fn direct_sums_will_do(&self) -> bool {
        let known = self.lag;
        if known == 0 || self.length <= DIRECT_LENGTH {
            return true;
        }
        let correlation = (self.latest / self.first).abs();
        known < DIRECT_LAGS && correlation.powf(DIRECT_LAGS as f64 / known as f64) < 0.05
    }

    /// Adds the next window of lags: each block is correlated with the stretch that it can reach.
    fn extend_by_fft(&mut self) {
        let first_lag = self.lag;
        let overlap = self.length - first_lag;
        let affordable = self.budget.largest_fft(self.padded.len()).max(4 * FFT_LAGS);
        let wanted = (4 * first_lag).max(FFT_LAGS).min(overlap);
        let size = (4 * wanted).min(overlap + wanted).next_power_of_two().min(affordable);
        let lags = wanted.min(size / 2);
        let block = size - lags;

        let mut planner = RealFftPlanner::new();
        let forward = planner.plan_fft_forward(size);
        let (mut signal, mut scratch) = (forward.make_input_vec(), forward.make_scratch_vec());
        let mut transform = |values: &[f64], spectrum: &mut [Complex<f64>]| {
            signal[..values.len()].copy_from_slice(values);
            signal[values.len()..].fill(0.0);
            forward
                .process_with_scratch(&mut signal, spectrum, &mut scratch)
                .expect("planned sizes");
        };
        let [mut early, mut late, mut cross] = std::array::from_fn(|_| forward.make_output_vec());
        for piece in self.pieces() {
            for start in (0..overlap).step_by(block) {
                transform(&piece[start..overlap.min(start + block)], &mut early);
                transform(&piece[first_lag..][start..overlap.min(start + size)], &mut late);
                for ((sum, early), late) in cross.iter_mut().zip(&early).zip(&late) {
                    *sum += early.conj() * late;
                }
            }
        }
        drop((early, late, scratch));
        let inverse = planner.plan_fft_inverse(size);
        inverse.process(&mut cross, &mut signal).expect("the ends of a real spectrum are real");
        self.pending.extend(signal[..lags].iter().map(|product| product / size as f64));
    }
}

/// The products at the next [`BATCH`] lags, in one pass with the widest vectors that the CPU has.
struct DirectSums<'a>(&'a Autocovariance<'a>);

impl WithSimd for DirectSums<'_> {
    type Output = [f64; BATCH];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let first_lag = self.0.lag;
        let lanes = size_of::<S::f64s>() / size_of::<f64>();
        let overlap = (self.0.length - first_lag).next_multiple_of(lanes);
        let mut sums = [simd.splat_f64s(0.0); BATCH];
        for piece in self.0.pieces() {
            let early = S::as_simd_f64s(&piece[..overlap]).0;
            let late = piece[first_lag..].windows(lanes + BATCH - 1).step_by(lanes);
            for (&early, late) in early.iter().zip(late) {
                for (lag, sum) in sums.iter_mut().enumerate() {
                    let late = S::as_simd_f64s(&late[lag..lag + lanes]).0[0];
                    *sum = simd.mul_add_e_f64s(early, late, *sum);
                }
            }
        }
        let mut products = [0.0; BATCH];
        for (product, sum) in products.iter_mut().zip(sums) {
            *product = simd.reduce_sum_f64s(sum);
        }
        products
    }
}
