//! Normal scores, for rank normalisation: the standard normal quantile at each rank (Blom 1958).

use microbayes_math::special::normal_quantile;

use crate::memory_budget::MemoryBudget;

/// The scores of a given number of ranks, computed once for all parameters.
#[derive(Debug)]
pub(crate) struct NormalScores {
    count: usize,
    /// The upper half is the mirror image.
    lower_half: Vec<f64>,
}

impl NormalScores {
    pub(crate) fn new(count: usize, budget: MemoryBudget) -> Self {
        let tabulated = if budget == MemoryBudget::Ample { count.div_ceil(2) } else { 0 };
        let lower_half = (0..tabulated).map(|rank| blom(rank as f64, count)).collect();
        Self { count, lower_half }
    }

    /// The score of `tied` equal draws above `below` smaller ones: that of their mean rank.
    #[inline(always)]
    pub(crate) fn of_run(&self, below: usize, tied: usize) -> f64 {
        let above = self.count - below - tied;
        let twice_rank = 2 * below.min(above) + tied - 1;
        let score = match self.lower_half.get(twice_rank / 2) {
            Some(&score) if twice_rank.is_multiple_of(2) => score,
            _ => blom(twice_rank as f64 / 2.0, self.count),
        };
        if below <= above { score } else { -score }
    }
}

/// Blom's score for a rank counted from 0.
fn blom(rank: f64, count: usize) -> f64 {
    normal_quantile((rank + 0.625) / (count as f64 + 0.25))
}
