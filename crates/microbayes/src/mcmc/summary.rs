//! Means, covariances and their Monte Carlo errors, in memory that does not grow.

use core::array;

use microbayes_math::Compensated;
use microbayes_math::packed::{Array, Size, Supported, Triangle, dot};
use nalgebra::SMatrix;

use super::series::{Series, is_checkpoint, oldest_checkpoint};
use crate::distribution::joint::by_moments;
use crate::distribution::{Joint, StudentT};
use crate::entries::{matrix, symmetric};
use crate::triangle::{add_outer, entry};
use crate::{Error, Real, Result, check};

/// Running results for `D` quantities: a chain's parameters, or any functions of them.
///
/// The mean of f(draw) is the posterior expectation of f. So a prediction with the parameters
/// integrated out is the mean of the prediction that each draw makes.
///
/// ```
/// let mut summary = microbayes::mcmc::Summary::new();
/// for x in [1.0_f32, 2.0, 3.0] {
///     summary.observe(&[x, f32::from(x > 2.5)])?;
/// }
/// assert_eq!(summary.mean()?, [2.0, 1.0 / 3.0]); // The mean of x, and P(x > 2.5).
/// assert_eq!(summary.estimates()?[0].mcse, None); // Three draws cannot tell.
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "MCSE", alias = "batch means", alias = "effective sample size")]
pub struct Summary<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    pub(super) count: u64,
    pub(super) means: [Compensated<T>; D],
    /// Sums of products of deviations, and what rounding left out of each.
    pub(super) scatter: [Triangle<T, D>; 2],
    pub(super) series: [Series<T>; D],
}

/// What the draws say of one quantity. A field is `None` while they are too few, or stuck.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Estimate<T> {
    /// The posterior mean.
    pub mean: T,
    /// The posterior's spread, which more draws do not shrink.
    pub sd: T,
    /// The Monte Carlo standard error of `mean`, by batch means, which more draws do shrink.
    pub mcse: Option<T>,
    /// The number of independent draws that would give the same `mcse`.
    pub ess: Option<T>,
    /// [`split_rhat`] of this chain alone.
    pub rhat: Option<T>,
}

impl<T: Real, const D: usize> Default for Summary<T, D>
where
    Size<D>: Supported,
{
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Real, const D: usize> Summary<T, D>
where
    Size<D>: Supported,
{
    /// A summary of no draws.
    pub const fn new() -> Self {
        Self {
            count: 0,
            means: [Compensated::ZERO; D],
            scatter: [Array::ZEROS; 2],
            series: [Series::EMPTY; D],
        }
    }

    /// Takes the next draw. Give it every draw, repeats too, in order.
    ///
    /// # Errors
    /// If a value is not finite, or so far from the others that its square would overflow.
    pub fn observe(&mut self, draw: &[T; D]) -> Result<()> {
        check::all_finite(draw, "the draw")?;
        if self.count == 0 {
            self.means = draw.map(Compensated::new);
        }
        let deviations: [T; D] =
            array::from_fn(|i| draw[i] - self.means[i].high - self.means[i].low);
        let fits = |(i, &deviation): (usize, &T)| {
            self.squares(i) + deviation.squared() <= T::MAX * T::of(1.0 / 16.0)
        };
        if !deviations.iter().enumerate().all(fits) {
            return Err(Error::Overflow);
        }

        self.count = self.count.saturating_add(1);
        let share = T::ONE / T::from_u64(self.count);
        let weighted = deviations.map(|deviation| deviation * (T::ONE - share));
        add_outer(&mut self.scatter, &weighted, &deviations);
        let is_due = is_checkpoint(self.count);
        for (i, (series, mean)) in self.series.iter_mut().zip(&mut self.means).enumerate() {
            mean.add(deviations[i] * share);
            series.observe(draw[i], self.count);
            series
                .observe_square(weighted[i] * deviations[i], entry(self.scatter[0].as_ref(), i, i));
            if is_due {
                series.checkpoint(mean.high - series.origin + mean.low);
            }
        }
        Ok(())
    }

    /// The number of draws.
    pub const fn count(&self) -> u64 {
        self.count
    }

    /// The posterior means.
    ///
    /// # Errors
    /// Before the first draw.
    pub fn mean(&self) -> Result<[T; D]> {
        (self.count > 0)
            .then(|| self.means.map(Compensated::value))
            .ok_or(Error::NotKnownYet { what: "the mean" })
    }

    /// The posterior standard deviations.
    ///
    /// # Errors
    /// Before the second draw, or if a variance is too small for the float.
    pub fn sd(&self) -> Result<[T; D]> {
        let dof = self.dof()?;
        Ok(array::from_fn(|i| (self.squares(i) / dof).sqrt()))
    }

    /// The posterior covariance.
    ///
    /// # Errors
    /// Before the second draw, or if a variance is too small for the float.
    pub fn covariance(&self) -> Result<SMatrix<T, D, D>> {
        let dof = self.dof()?;
        Ok(matrix(symmetric(|i, j| entry(self.scatter[0].as_ref(), i, j) / dof)))
    }

    /// Each quantity's mean and sd, with how far to trust them.
    ///
    /// # Errors
    /// Before the second draw, or if a variance is too small for the float.
    pub fn estimates(&self) -> Result<[Estimate<T>; D]> {
        let (mean, sd, dof) = (self.mean()?, self.sd()?, self.dof()?);
        let rhat = split_rhat(core::slice::from_ref(self));
        Ok(array::from_fn(|i| {
            let ess = self.ess(i, dof).map(|(ess, _)| ess);
            let mcse = ess.map(|ess| sd[i] / ess.sqrt());
            Estimate { mean: mean[i], sd: sd[i], mcse, ess, rhat: rhat[i] }
        }))
    }

    /// One quantity's ESS, and the relative standard error of that figure.
    pub(super) fn ess(&self, index: usize, dof: T) -> Option<(T, T)> {
        let (count, variance) = (T::from_u64(self.count), self.squares(index) / dof);
        let long_run = self.series.get(index)?.long_run(self.count, variance)?;
        // Draws that alternate could claim any precision. The host's cap is the same, n log₁₀ n.
        let cap = count.ln() * T::of(core::f64::consts::LOG10_E);
        let ess = count * cap.lesser(variance / long_run.variance);
        Some((ess, (T::TWO / T::from_u64(long_run.batches)).sqrt()))
    }

    /// The divisor of the variances, once all of them can be given.
    pub(super) fn dof(&self) -> Result<T> {
        if self.count < 2 {
            return Err(Error::NotKnownYet { what: "the spread" });
        }
        let dof = T::from_u64(self.count - 1);
        let vanishes = |(index, series): (usize, &Series<T>)| {
            series.changes > 0 && self.squares(index) / dof < T::MIN_POSITIVE
        };
        if self.series.iter().enumerate().any(vanishes) { Err(Error::Underflow) } else { Ok(dof) }
    }

    fn squares(&self, index: usize) -> T {
        entry(self.scatter[0].as_ref(), index, index)
    }

    /// One quantity's means before and after the split, less `origin`, and its variance about them.
    fn halves(&self, index: usize, origin: T) -> Option<([T; 2], T)> {
        let (series, mean) = (self.series.get(index)?, self.means.get(index)?);
        let (count, early_count) =
            (T::from_u64(self.count), T::from_u64(oldest_checkpoint(self.count)));
        let (early, overall) = (series.checkpoints[0], mean.high - series.origin + mean.low);
        let rise = (overall - early) * count / (count - early_count);
        let between = rise * (overall - early) * early_count;
        let within = (self.squares(index) - between) / (count - T::TWO);
        let early = series.origin - origin + early;
        (self.count >= 4 && within > T::ZERO).then_some(([early, early + rise], within))
    }
}

/// Split R-hat of each quantity over one or more chains (Gelman et al., *Bayesian Data Analysis*,
/// 3rd edition). Above 1.01 the chains, or their early and late parts, disagree.
///
/// A chain splits in half when its length is 2ᵏ or 3 · 2ᵏ, and at most a sixth earlier otherwise.
/// The answer is `None` if any chain has under 4 draws or has never moved.
pub fn split_rhat<T: Real, const D: usize>(chains: &[Summary<T, D>]) -> [Option<T>; D]
where
    Size<D>: Supported,
{
    array::from_fn(|index| {
        let origin = chains.first()?.series.get(index)?.origin;
        let [mut parts, mut mean, mut squares, mut within, mut draws] = [T::ZERO; 5];
        for chain in chains {
            let (means, variance) = chain.halves(index, origin)?;
            for part in means {
                parts += T::ONE;
                let deviation = part - mean;
                mean += deviation / parts;
                squares += deviation * (part - mean);
                within += (variance - within) / parts;
            }
            draws += T::from_u64(chain.count);
        }
        Some((T::ONE - parts / draws + squares / (parts - T::ONE) / within).sqrt())
    })
}

/// From the draws' mean and covariance. For a skewed quantity, summarise its own draws instead.
impl<T: Real, const D: usize> Joint<T, D> for Summary<T, D>
where
    Size<D>: Supported,
{
    fn centre(&self) -> Result<[T; D]> {
        self.mean()
    }

    fn combination(&self, weights: &[T; D]) -> Result<StudentT<T>> {
        let along = self.covariance()?.data.0.map(|column| dot(&column, weights));
        by_moments(dot(weights, &self.mean()?), dot(&along, weights))
    }
}

#[cfg(feature = "defmt")]
impl<T: Real + defmt::Format, const D: usize> defmt::Format for Summary<T, D>
where
    Size<D>: Supported,
{
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{} draws: {}", self.count, self.estimates());
    }
}
