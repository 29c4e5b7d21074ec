//! The statistics of one parameter.

use std::sync::{Arc, OnceLock};

use microbayes_math::special::{BetaIntegral, Tails};

use crate::memory_budget::MemoryBudget;
use crate::moments::{Moments, sum_of};
use crate::ranking::Ranking;
use crate::scores::NormalScores;
use crate::series::{Ess, SHORTEST_PIECE, Series};
use crate::split_chains::SplitChains;
use crate::undefined::{Undefined, require_draws, require_probability};

/// Normal scores that the first parameter to need them computes for the others.
pub(crate) type SharedScores = Arc<OnceLock<NormalScores>>;

/// The draws of one parameter, borrowed: one or more chains of one length, warm-up removed.
///
/// The draws are sorted at most once, however many statistics are asked for. R-hat needs 4 draws
/// a chain, and every ESS and MCSE needs 12.
///
/// # Errors
///
/// A statistic that does not exist is an [`Undefined`] that says why: too few draws, draws that
/// are all equal, or an argument that is not a probability.
#[derive(Clone, Debug)]
pub struct Chains<'a> {
    draws: Vec<&'a [f64]>,
    halves: SplitChains<'a>,
    moments: Moments,
    ranking: OnceLock<Ranking<'a>>,
    scores: SharedScores,
    budget: MemoryBudget,
}

#[expect(clippy::missing_errors_doc, reason = "they are the same for all, and stated on the type")]
impl<'a> Chains<'a> {
    /// The most draws that one parameter may have, over all its chains.
    pub const MAX_DRAWS: usize = 1 << 30;

    /// Borrows the chains. They must be of one length, not empty, and finite.
    pub fn new(chains: &'a [impl AsRef<[f64]>]) -> Result<Self, Undefined> {
        Self::sharing(
            chains.iter().map(AsRef::as_ref).collect(),
            SharedScores::default(),
            MemoryBudget::Ample,
        )
    }

    /// Borrows a single chain, whose halves are then compared with each other.
    pub fn single(chain: &'a [f64]) -> Result<Self, Undefined> {
        Self::sharing(vec![chain], SharedScores::default(), MemoryBudget::Ample)
    }

    /// All who share `scores` must have the same number and length of chains.
    pub(crate) fn sharing(
        draws: Vec<&'a [f64]>,
        scores: SharedScores,
        budget: MemoryBudget,
    ) -> Result<Self, Undefined> {
        let lengths = draws.iter().map(|chain| chain.len());
        let (shortest, longest) = (lengths.clone().min().unwrap_or(0), lengths.max().unwrap_or(0));
        if shortest != longest {
            return Err(Undefined::UnequalLengths { shortest, longest });
        }
        require_draws(shortest, 1)?;
        if draws.len().saturating_mul(shortest) > Self::MAX_DRAWS {
            return Err(Undefined::TooManyDraws);
        }
        let (halves, moments) = (SplitChains::of(&draws), Moments::of(&draws)?);
        Ok(Self { draws, halves, moments, ranking: OnceLock::new(), scores, budget })
    }

    /// The mean of all draws.
    pub fn mean(&self) -> f64 {
        self.moments.mean()
    }

    /// The sample standard deviation of all draws.
    pub fn sd(&self) -> Result<f64, Undefined> {
        require_draws(self.total(), 2)?;
        let total = self.total() as f64;
        Ok((self.moments.mean_square * total / (total - 1.0)).sqrt() * self.moments.unit)
    }

    /// A quantile, interpolated between neighbouring draws as R and NumPy do by default.
    pub fn quantile(&self, probability: f64) -> Result<f64, Undefined> {
        require_probability(probability)?;
        // Counted from 1, so that the rounding, and with it which draws lie below, is R's.
        let rank = 1.0 + (self.total() - 1) as f64 * probability;
        let [below, above] = [rank.floor(), rank.ceil()].map(|rank| self.ranked(rank));
        let weight = rank.fract();
        Ok(if below == above { below } else { (1.0 - weight) * below + weight * above })
    }

    /// The highest-density interval: the shortest that holds the share `mass` of the draws.
    /// It is one interval, so it spans the gaps between several modes.
    #[doc(alias = "HPD", alias = "highest posterior density")]
    pub fn hdi(&self, mass: f64) -> Result<(f64, f64), Undefined> {
        require_probability(mass)?;
        let ranking = self.ranking();
        let span = ((mass * self.total() as f64) as usize).min(self.total() - 1);
        let interval = |start| (ranking.sorted(start), ranking.sorted(start + span));
        let shorter = |a: (f64, f64), b: (f64, f64)| if b.1 - b.0 < a.1 - a.0 { b } else { a };
        Ok((1..self.total() - span).map(interval).fold(interval(0), shorter))
    }

    /// Rank-normalised split R-hat: the larger of that of the draws, which sees chains in different
    /// places, and that of their distances from the median, which sees different spreads.
    ///
    /// Above 1.01 the chains disagree. It is infinite if they differ and none of them moves.
    #[doc(alias = "r_hat", alias = "Gelman-Rubin", alias = "potential scale reduction")]
    pub fn rhat(&self) -> Result<f64, Undefined> {
        let bulk = self.normalised()?.rhat()?;
        Ok(self.rhat_given_bulk(bulk))
    }

    /// The number of independent draws that would locate the centre of the distribution as well.
    ///
    /// Like every ESS here it is at most N log10 N for N draws, a cap that antithetic chains reach.
    #[doc(alias = "effective sample size", alias = "n_eff")]
    pub fn ess_bulk(&self) -> Result<f64, Undefined> {
        self.require_ess_draws()?;
        Ok(self.normalised()?.ess(self.budget)?.size)
    }

    /// The smaller ESS of the 5% and 95% quantiles.
    pub fn ess_tail(&self) -> Result<f64, Undefined> {
        Ok(self.ess_quantile(0.05)?.min(self.ess_quantile(0.95)?))
    }

    /// The ESS for a quantile: that of whether each draw is at or below it. Where ties put the
    /// quantile at the largest draw, it is that of whether each draw is below it.
    pub fn ess_quantile(&self, probability: f64) -> Result<f64, Undefined> {
        let largest = self.ranking().sorted(self.total() - 1);
        let threshold = self.quantile(probability)?.min(largest.next_down());
        Ok(self.ess_of(|draw| if draw <= threshold { 1.0 } else { 0.0 })?.size)
    }

    /// The ESS for the mean: that of the draws as they are, without ranks.
    pub fn ess_mean(&self) -> Result<f64, Undefined> {
        let moments = self.moments;
        Ok(self.ess_of(|draw| moments.deviation(draw))?.size)
    }

    /// The integrated autocorrelation time: how many draws are worth one independent draw.
    pub fn autocorrelation_time(&self) -> Result<f64, Undefined> {
        Ok(self.halves.total() as f64 / self.ess_mean()?)
    }

    /// The Monte Carlo standard error of [`mean`](Self::mean).
    pub fn mcse_mean(&self) -> Result<f64, Undefined> {
        let ess = self.ess_mean()?;
        Ok(self.sd()? / ess.sqrt())
    }

    /// The Monte Carlo standard error of [`sd`](Self::sd), by the delta method from that of the
    /// mean squared deviation. It does not assume normal draws.
    pub fn mcse_sd(&self) -> Result<f64, Undefined> {
        let moments = self.moments;
        let square = |draw| moments.deviation(draw).powi(2);
        let ess = self.ess_of(square)?.size;
        let spread =
            |chain: &&[f64]| sum_of(chain, |draw| (square(draw) - moments.mean_square).powi(2));
        let variance_of_squares = self.draws.iter().map(spread).sum::<f64>() / self.total() as f64;
        Ok((variance_of_squares / ess / (4.0 * moments.mean_square)).sqrt() * moments.unit)
    }

    /// The Monte Carlo standard error of a quantile: half the distance between the draws that lie
    /// one standard error of its probability to either side.
    pub fn mcse_quantile(&self, probability: f64) -> Result<f64, Undefined> {
        const ONE_SD_EITHER_SIDE: [f64; 2] = [0.158_655_3, 0.841_344_7];
        let ess = self.ess_quantile(probability)?;
        let beta = BetaIntegral::new(ess * probability + 1.0, ess * (1.0 - probability) + 1.0);
        let odds = ONE_SD_EITHER_SIDE.map(|p| beta.quantile_odds(Tails::from_lower(p)));
        let [low, high] = odds.map(|odds| odds / (1.0 + odds) * self.total() as f64);
        Ok(self.ranked(high.ceil()) / 2.0 - self.ranked(low.floor()) / 2.0)
    }

    /// For each chain, a histogram of its draws' ranks among all draws. Chains that agree give flat
    /// ones. Tied draws are spread evenly over the ranks that they share.
    pub fn rank_histogram(&self, bins: usize) -> Vec<Vec<f64>> {
        self.ranking().histogram(bins)
    }
}

impl<'a> Chains<'a> {
    /// R-hat and the bulk ESS, from one rank-normalised series.
    pub(crate) fn rhat_and_bulk(&self) -> (Result<f64, Undefined>, Result<Ess, Undefined>) {
        let (rhat, ess) = match self.normalised() {
            Ok(series) => (series.rhat(), series.ess(self.budget)),
            Err(reason) => (Err(reason), Err(reason)),
        };
        (rhat.map(|bulk| self.rhat_given_bulk(bulk)), self.require_ess_draws().and(ess))
    }

    fn rhat_given_bulk(&self, bulk: f64) -> f64 {
        let middle = (self.total() + 1) as f64 / 2.0;
        let median = self.ranked(middle.floor()).midpoint(self.ranked(middle.ceil()));
        // Two values that are equally common are equally far from the median: no spread to compare.
        self.ranking().folded_rhat(median, self.scores()).map_or(bulk, |folded| folded.max(bulk))
    }

    fn normalised(&self) -> Result<Series, Undefined> {
        require_draws(self.draws[0].len(), 4)?;
        Ok(self.ranking().normalised(self.scores()))
    }

    fn require_ess_draws(&self) -> Result<(), Undefined> {
        require_draws(self.draws[0].len(), 2 * SHORTEST_PIECE)
    }

    fn ess_of(&self, quantity: impl Fn(f64) -> f64) -> Result<Ess, Undefined> {
        self.require_ess_draws()?;
        Series::mapped(self.halves.slices(), quantity).ess(self.budget)
    }

    /// The draw of a whole rank counted from 1, or the nearest end if there is no such rank.
    fn ranked(&self, rank: f64) -> f64 {
        self.ranking().sorted((rank as usize).clamp(1, self.total()) - 1)
    }

    fn total(&self) -> usize {
        self.draws.len() * self.draws[0].len()
    }

    fn ranking(&self) -> &Ranking<'a> {
        self.ranking.get_or_init(|| Ranking::of(&self.draws))
    }

    fn scores(&self) -> &NormalScores {
        self.scores.get_or_init(|| NormalScores::new(self.halves.total(), self.budget))
    }
}
