//! Calibration of one-step predictions.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::ops::Range;

use microbayes_math::special::BetaIntegral;

use crate::Verdict;
use crate::histogram::{mass_between, shares};
use crate::undefined::{Undefined, require_probability};

/// With this many, the central interval of every whole percentage ends on the edge of a bin.
const BINS: usize = 200;

/// Checks a stream of predictions against the readings that followed, in fixed memory.
///
/// It is fed each reading's probability integral transform (PIT): the predictive CDF, taken before
/// the model saw the reading, at that reading. Honest predictions give independent, uniform PITs.
///
/// ```
/// use microbayes_diagnostics::{Calibration, Verdict};
///
/// let mut calibration = Calibration::new();
/// for step in 0..1000 {
///     calibration.observe((f64::from(step) + 0.5) / 1000.0)?;
/// }
/// assert_eq!(calibration.coverage(0.95).map(|share| (share * 100.0).round()), Some(95.0));
/// assert_eq!(calibration.verdict(), Some(Verdict::Calibrated));
/// # Ok::<(), microbayes_diagnostics::Undefined>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "PIT", alias = "probability integral transform", alias = "coverage")]
pub struct Calibration {
    counts: [f64; BINS],
    readings: u64,
}

impl Default for Calibration {
    fn default() -> Self {
        Self::new()
    }
}

impl Calibration {
    /// The fewest readings on which [`verdict`](Self::verdict) judges.
    pub const MIN_READINGS: u64 = 20;

    /// A check that has seen nothing.
    pub const fn new() -> Self {
        Self { counts: [0.0; BINS], readings: 0 }
    }

    /// Adds a reading of a continuous quantity, as the predictive CDF at it.
    ///
    /// # Errors
    ///
    /// If `pit` is not a probability. Nothing is added.
    pub fn observe(&mut self, pit: f64) -> Result<(), Undefined> {
        require_probability(pit)?;
        self.counts[((pit * BINS as f64) as usize).min(BINS - 1)] += 1.0;
        self.readings += 1;
        Ok(())
    }

    /// Adds a count or a category, as the predicted chances of a smaller reading and of one at most
    /// as large. It is spread evenly between the two, which keeps honest predictions uniform.
    ///
    /// # Errors
    ///
    /// If either is not a probability, or `below` exceeds `at_most`. Nothing is added.
    pub fn observe_discrete(&mut self, below: f64, at_most: f64) -> Result<(), Undefined> {
        [below, at_most, at_most - below].into_iter().try_for_each(require_probability)?;
        for (bin, share) in shares(below * BINS as f64, at_most * BINS as f64, BINS) {
            self.counts[bin] += share;
        }
        self.readings += 1;
        Ok(())
    }

    /// Adds the readings that `other` has seen.
    pub fn merge(&mut self, other: &Self) {
        for (count, more) in self.counts.iter_mut().zip(other.counts) {
            *count += more;
        }
        self.readings = self.readings.saturating_add(other.readings);
    }

    /// The whole state: how many readings fell in each of 200 equal ranges of the PIT.
    pub fn counts(&self) -> &[f64] {
        &self.counts
    }

    /// The check that has these [`counts`](Self::counts), or `None` if none could.
    pub fn from_counts(counts: &[f64]) -> Option<Self> {
        let readings = counts.iter().sum::<f64>().round();
        let possible = counts.iter().all(|&count| count >= 0.0) && readings < i64::MAX as f64;
        possible.then_some(Self { counts: counts.try_into().ok()?, readings: readings as u64 })
    }

    /// The number of readings so far.
    pub fn readings(&self) -> u64 {
        self.readings
    }

    /// The share of readings that fell in their central interval of probability `level`: exact for
    /// whole percentages, and interpolated between them. `None` without readings or a valid level.
    pub fn coverage(&self, level: f64) -> Option<f64> {
        let known = self.readings > 0 && require_probability(level).is_ok();
        known.then(|| self.share_between(0.5 - level / 2.0, 0.5 + level / 2.0))
    }

    /// The share of the PITs in each of `bins` equal ranges. It is exact if `bins` divides 200.
    pub fn histogram(&self, bins: usize) -> Vec<f64> {
        let edge = |bin: usize| bin as f64 / bins as f64;
        (0..bins).map(|bin| self.share_between(edge(bin), edge(bin + 1))).collect()
    }

    /// Whether the predictions held, or `None` before [`MIN_READINGS`](Self::MIN_READINGS).
    ///
    /// It looks at the coverage of the 95% and 50% intervals, and at the share of readings below
    /// the median. A fault must be both real, at 3 standard errors, and large enough to matter, at
    /// 1 point for the 95% interval and 5 for the others: on a long log no model is exactly right.
    pub fn verdict(&self) -> Option<Verdict> {
        self.verdict_if_correlated(1.0, 1.0)
    }

    /// The [`verdict`](Self::verdict) on readings whose errors are correlated, so that it takes
    /// `for_centre` of them to tell as much of the centre as one independent reading would, and
    /// `for_width` of them to tell as much of the width.
    pub fn verdict_if_correlated(&self, for_centre: f64, for_width: f64) -> Option<Verdict> {
        if self.readings < Self::MIN_READINGS {
            return None;
        }
        let below_median = self.compare(0.0..0.5, 0.05, for_centre);
        let outer = self.compare(0.025..0.975, 0.01, for_width);
        let inner = self.compare(0.25..0.75, 0.05, for_width);
        Some(match (below_median, outer, inner) {
            (Greater, ..) => Verdict::TooHigh,
            (Less, ..) => Verdict::TooLow,
            (_, Less, _) => Verdict::TooNarrow,
            (_, Greater, _) => Verdict::TooWide,
            (.., Less | Greater) => Verdict::WrongShape,
            (Equal, Equal, Equal) => Verdict::Calibrated,
        })
    }

    /// The share of PITs in `range` against its due, by the exact binomial test on the effective readings.
    fn compare(&self, range: Range<f64>, tolerance: f64, correlation_time: f64) -> Ordering {
        const BEYOND_THREE_SDS: f64 = 0.001_35;
        let (share, due) =
            (self.share_between(range.start, range.end).min(1.0), range.end - range.start);
        if (share - due).abs() <= tolerance {
            return Equal;
        }
        let (excess, chance) = if share > due { (share, due) } else { (1.0 - share, 1.0 - due) };
        let readings = self.readings as f64 / correlation_time.max(1.0);
        let hits = excess * readings;
        let as_many_or_more =
            BetaIntegral::new(hits, readings - hits + 1.0).tails(chance, 1.0 - chance).lower;
        if as_many_or_more < BEYOND_THREE_SDS { share.total_cmp(&due) } else { Equal }
    }

    fn share_between(&self, from: f64, to: f64) -> f64 {
        mass_between(&self.counts, from * BINS as f64, to * BINS as f64)
            / self.readings.max(1) as f64
    }
}
