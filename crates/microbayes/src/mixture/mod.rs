//! Which state is the machine in, and is this reading like any of them?
//!
//! A Gaussian mixture has one component for each operating state:
//! p(x) = Σₖ wₖ N(x | μₖ, Σₖ). By Bayes' rule, component k's *responsibility* for a reading is its
//! share of that sum (Bishop 2006, section 9.2). A reading whose density is below a threshold is
//! an anomaly.
//!
//! A mixture only scores. `microbayes mixture` fits one to a log, with its threshold, and
//! `microbayes export --to rust` writes it as a constant that stays in flash. It judges each
//! reading alone; [`markov`](crate::markov) gives it a memory.
//!
//! ```
//! use microbayes::mixture::{Component, Mixture};
//!
//! // Current in amps and vibration in g.
//! let idle = Component::new(0.7, [0.4, 0.02], &[[1e-3, 0.0], [0.0, 1e-5]])?;
//! let running = Component::new(0.3, [3.1, 0.35], &[[4e-2, 6e-3], [6e-3, 2e-3]])?;
//! let pump = Mixture::<f32, 2, 2>::new([idle, running], -5.0);
//!
//! let score = pump.score(&[3.0, 0.33])?;
//! assert_eq!((score.component, score.anomalous), (1, false));
//! assert!(pump.score(&[0.4, 0.33])?.anomalous); // Shaking, with no current.
//! # Ok::<(), microbayes::Error>(())
//! ```

mod kernel;
#[cfg(feature = "serde")]
mod snapshot;
mod view;

use microbayes_math::packed::{self, Array, Triangle};

use crate::{Real, Result, Size, Supported, check};
use kernel::Terms;
pub use kernel::whiten;
pub use view::{MixtureView, component_len};

/// The most components that a mixture can have.
pub const MAX_COMPONENTS: usize = 64;

/// One Gaussian over `D` columns, in the form that is cheapest to score:
/// ln w N(x | μ, Σ) = `ln_peak` - ½ |W (x - μ)|².
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Component<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    /// The log of the weight times the density at the mean.
    pub ln_peak: T,
    /// μ.
    pub mean: [T; D],
    /// W, the inverse of the covariance's Cholesky factor: a lower triangle, row by row.
    pub whitening: Triangle<T, D>,
}

impl<T: Real, const D: usize> Component<T, D>
where
    Size<D>: Supported,
{
    /// The component with this weight, mean and covariance. Only the lower triangle is read.
    ///
    /// # Errors
    /// Unless the weight is in (0, 1], the mean finite and the covariance positive definite.
    pub fn new(weight: T, mean: [T; D], covariance: &[[T; D]; D]) -> Result<Self> {
        check::all_finite(mean, "the mean")?;
        let mut whitening = Triangle::<T, D>::ZEROS;
        for (index, row) in covariance.iter().enumerate() {
            for (place, &entry) in packed::row_mut(whitening.as_mut(), index).iter_mut().zip(row) {
                *place = entry;
            }
        }
        let ln_peak = whiten(weight, whitening.as_mut(), D)?;
        Ok(Self { ln_peak, mean, whitening })
    }

    #[inline(always)]
    fn terms(&self) -> Terms<'_, T> {
        Terms { ln_peak: self.ln_peak, mean: &self.mean, whitening: self.whitening.as_ref() }
    }
}

/// What a mixture makes of one reading.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Score<T, R> {
    /// ln p(x).
    pub ln_density: T,
    /// For each component, the probability that it produced the reading. They sum to 1.
    pub responsibilities: R,
    /// The most likely component, from 0.
    pub component: u8,
    /// Whether the density is below the mixture's threshold.
    pub anomalous: bool,
}

/// A mixture of `K` Gaussians over `D` columns, with a threshold for anomalies.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "GMM", alias = "Gaussian mixture model", alias = "anomaly detection")]
pub struct Mixture<T: Real, const D: usize, const K: usize>
where
    Size<D>: Supported,
{
    components: [Component<T, D>; K],
    threshold: T,
}

impl<T: Real, const D: usize, const K: usize> Mixture<T, D, K>
where
    Size<D>: Supported,
{
    /// A mixture that calls a reading anomalous if its log density is below `threshold`.
    /// The components' weights should sum to 1.
    pub const fn new(components: [Component<T, D>; K], threshold: T) -> Self {
        const { assert!(K >= 1 && K <= MAX_COMPONENTS, "a mixture has 1 to 64 components") };
        Self { components, threshold }
    }

    /// The components.
    pub const fn components(&self) -> &[Component<T, D>; K] {
        &self.components
    }

    /// The log density below which a reading is anomalous.
    pub const fn threshold(&self) -> T {
        self.threshold
    }

    /// Scores one reading.
    ///
    /// # Errors
    /// [`NotFinite`](crate::Error::NotFinite), or [`Overflow`](crate::Error::Overflow) if the
    /// reading is so far from every component that the float cannot hold the squared distance.
    #[inline]
    pub fn score(&self, reading: &[T; D]) -> Result<Score<T, [T; K]>> {
        let components = self.components.iter().map(Component::terms);
        kernel::score(components, self.threshold, reading, &mut [T::ZERO; D], [T::ZERO; K])
    }

    /// The reading's log density under each component alone, without its weight: what a Markov
    /// [`Filter`](crate::markov::Filter) observes.
    ///
    /// # Errors
    /// As [`score`](Self::score).
    #[inline]
    pub fn ln_likelihoods(&self, reading: &[T; D]) -> Result<[T; K]> {
        Ok(self.likelihoods(reading)?.0)
    }

    #[inline(always)]
    pub(crate) fn likelihoods(&self, reading: &[T; D]) -> Result<([T; K], bool)> {
        let components = self.components.iter().map(Component::terms);
        kernel::likelihoods(components, self.threshold, reading, &mut [T::ZERO; D])
    }
}

// Written out because a derive cannot see that a triangle is an array.
#[cfg(feature = "defmt")]
impl<T: Real + defmt::Format, const D: usize> defmt::Format for Component<T, D>
where
    Size<D>: Supported,
{
    fn format(&self, f: defmt::Formatter<'_>) {
        let Terms { ln_peak, mean, whitening } = self.terms();
        defmt::write!(f, "{{ ln_peak: {}, mean: {}, whitening: {} }}", ln_peak, mean, whitening);
    }
}

#[cfg(feature = "defmt")]
impl<T: Real + defmt::Format, const D: usize, const K: usize> defmt::Format for Mixture<T, D, K>
where
    Size<D>: Supported,
{
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{{ components: {}, threshold: {} }}", self.components, self.threshold);
    }
}
