//! R-hat and the autocorrelation time of any quantity computed from each draw.

use crate::Undefined;
use crate::autocovariance::{Autocovariance, PADDING};
use crate::memory_budget::MemoryBudget;
use crate::moments::{sum_of, variance};
use crate::undefined::require_draws;

/// The fewest values in a piece that leave Geyer's rule a pair of lags to judge.
pub(crate) const SHORTEST_PIECE: usize = 6;

/// Chains or half-chains ("pieces") of one length, each centred on its own mean and followed by
/// [`PADDING`] zeros.
pub(crate) struct Series {
    values: Vec<f64>,
    length: usize,
    means: Vec<f64>,
}

/// An effective sample size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ess {
    pub(crate) size: f64,
    /// The estimate was above N log10 N, or negative, and was replaced by that bound.
    pub(crate) capped: bool,
}

impl Series {
    /// The series of `quantity(draw)`.
    #[inline(always)]
    pub(crate) fn mapped(pieces: &[&[f64]], quantity: impl Fn(f64) -> f64) -> Self {
        let length = pieces[0].len();
        let mut values = Vec::with_capacity(pieces.len() * (length + PADDING));
        let mut means = Vec::with_capacity(pieces.len());
        for piece in pieces {
            let start = values.len();
            values.extend(piece.iter().map(|&draw| quantity(draw)));
            means.push(centre(&mut values[start..]));
            values.extend([0.0; PADDING]);
        }
        Self { values, length, means }
    }

    /// The series that `fill(values, stride)` writes, at `values[piece * stride + position]`.
    pub(crate) fn scattered(
        pieces: usize,
        length: usize,
        fill: impl FnOnce(&mut [f64], usize),
    ) -> Self {
        let stride = length + PADDING;
        let mut values = vec![0.0; pieces * stride];
        fill(&mut values, stride);
        let means =
            values.chunks_exact_mut(stride).map(|piece| centre(&mut piece[..length])).collect();
        Self { values, length, means }
    }

    pub(crate) fn autocovariance(&self, budget: MemoryBudget) -> Autocovariance<'_> {
        Autocovariance::new(&self.values, self.length, budget)
    }

    fn total(&self) -> f64 {
        (self.means.len() * self.length) as f64
    }

    /// The mean squared distance of a value from the mean of its piece.
    pub(crate) fn within(&self) -> f64 {
        sum_of(&self.values, |value| value * value) / self.total()
    }

    pub(crate) fn mean(&self) -> f64 {
        self.means.iter().sum::<f64>() / self.means.len() as f64
    }

    pub(crate) fn rhat(&self) -> Result<f64, Undefined> {
        rhat(self.within(), variance(&self.means), self.length as f64)
    }

    /// The total over the autocorrelation time τ = 1 + 2 Σ ρ(lag).
    ///
    /// Sums of adjacent pairs of ρ are positive and falling in a reversible chain. Geyer's initial
    /// monotone sequence (1992) holds the estimates to that, and stops where they turn negative and
    /// only noise is left.
    pub(crate) fn ess(&self, budget: MemoryBudget) -> Result<Ess, Undefined> {
        require_draws(self.length, SHORTEST_PIECE)?;
        let mut autocovariance = self.autocovariance(budget);
        let within = autocovariance.next_lag();
        let pooled = within + variance(&self.means);
        if pooled == 0.0 {
            return Err(Undefined::Constant);
        }
        let unbiased_within = within * self.length as f64 / (self.length - 1) as f64;
        let mut next_correlation = || 1.0 - (unbiased_within - autocovariance.next_lag()) / pooled;

        let (mut lag, mut even, mut pair) = (0, 1.0, 1.0 + next_correlation());
        let (mut pairs, mut smallest_pair) = (0.0, f64::INFINITY);
        while pair > 0.0 && lag + SHORTEST_PIECE <= self.length {
            smallest_pair = smallest_pair.min(pair);
            pairs += smallest_pair;
            lag += 2;
            even = next_correlation();
            pair = even + next_correlation();
        }
        // Half of the next term steadies the estimate for antithetic chains.
        let last = if pair >= 0.0 { even } else { even.max(0.0) };
        let time = 2.0 * pairs - 1.0 + last;
        let shortest_time = self.total().log10().recip();
        Ok(Ess { size: self.total() / time.max(shortest_time), capped: time < shortest_time })
    }
}

/// Subtracts the mean and returns it. A piece that never moves becomes exactly zero.
fn centre(piece: &mut [f64]) -> f64 {
    let origin = piece[0];
    let mean = origin + sum_of(piece, |value| value - origin) / piece.len() as f64;
    for value in piece {
        *value -= mean;
    }
    mean
}

/// The pooled sd over the sd within pieces. It is infinite if they differ but none moves.
pub(crate) fn rhat(within: f64, variance_of_means: f64, length: f64) -> Result<f64, Undefined> {
    let pooled = within + variance_of_means;
    if pooled == 0.0 {
        return Err(Undefined::Constant);
    }
    Ok((pooled / (within * length / (length - 1.0))).sqrt())
}
