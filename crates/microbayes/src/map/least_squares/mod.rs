//! Nonlinear least squares, by the Levenberg-Marquardt method with a trust region.
//!
//! J. J. Moré (1978), "The Levenberg-Marquardt algorithm: implementation and theory". An iteration
//! takes the residuals r to be linear in the parameters, with slopes J, and tries the step p that
//!
//! ```text
//! minimises |r + Jp|²   subject to   |Sp| ≤ radius
//! ```
//!
//! where S holds the greatest length that each column of J has had, so that units do not matter.
//! The radius follows how well the linear model foretold the last step.

mod fit;
mod linear;
mod residual;
mod trust_region;

use core::array;

use microbayes_math::Compensated;
use microbayes_math::packed::dot;

pub use self::fit::Fit;
use self::linear::Linear;
pub use self::residual::Residual;
use crate::regression::Noise;
use crate::{Error, Real, Result, Size, Supported, check};

/// The search has converged when the linear model's best step is under this many posterior sds.
const TOLERANCE: f64 = 1e-5;
/// Or under this many, if errors in the slopes keep any step from doing better.
const STALLED_TOLERANCE: f64 = 0.1;
/// The most steps that one iteration tries.
const MOST_TRIALS: u32 = 16;
/// A step is taken if it gains this share of what was foretold. Under the second share the radius
/// shrinks, and over the third it grows.
const LEAST_GAIN: f64 = 1e-4;
const POOR_GAIN: f64 = 0.25;
const GOOD_GAIN: f64 = 0.75;
/// A difference moves a parameter by at least this many times what rounding hides, if that is no
/// more than the following share of its size.
const SHORTEST_DIFFERENCE: f64 = 250.0;
const LONGEST_DIFFERENCE: f64 = 0.05;

/// A search for the parameters of a curve with Gaussian noise: a plain value that holds no readings.
///
/// Give every call the same `residuals`: a function from the parameters to an iterator over each
/// reading less its prediction, in the order in which they were read.
///
/// ```
/// use microbayes::map::LeastSquares;
/// use microbayes::math::exp;
/// use microbayes::regression::Noise;
///
/// // A capacitor's discharge. What are its voltage and time constant?
/// let readings = [(0.0, 4.98), (1.0, 3.07), (2.0, 1.80), (3.0, 1.15), (4.0, 0.66)];
/// let residuals =
///     |[volts, tau]: [f32; 2]| readings.iter().map(move |&(t, v)| v - volts * exp(-t / tau));
///
/// let fit = LeastSquares::new([1.0, 1.0], Noise::Unknown)?.run(residuals, 50)?;
/// let ([_, tau], [_, tau_sd]) = (fit.map(), fit.sd());
/// assert!((tau - 2.0).abs() < tau_sd && tau_sd < 0.03);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "Levenberg-Marquardt", alias = "curve_fit", alias = "Gauss-Newton")]
pub struct LeastSquares<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    noise: Noise<T>,
    prior_mean: [T; D],
    /// Each prior's weight beside a reading's, which is 1.
    prior_weights: [T; D],
    is_independent: bool,
    point: [T; D],
    /// Each parameter's size at the start, or 1 if it was zero.
    start_sizes: [T; D],
    /// The step of each parameter's difference.
    differences: [T; D],
    scales: [T; D],
    /// Zero before the first iteration.
    radius: T,
    passes: u32,
    progress: Progress,
    fit: Option<Fit<T, D>>,
}

/// How far a [`LeastSquares`] search has got. All but `Searching` are final.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Progress {
    /// It needs more iterations.
    Searching,
    /// It is at a peak, and has a [`Fit`].
    Converged,
    /// No step helps, yet this is no peak. The slopes may be wrong, or the curve not smooth.
    Stalled,
    /// Here a parameter has no effect, or none that the others cannot undo.
    NotIdentified {
        /// Which one, from 0.
        parameter: usize,
    },
}

impl<T: Real, const D: usize> LeastSquares<T, D>
where
    Size<D>: Supported,
{
    /// A search from `start`, under a flat prior.
    ///
    /// # Errors
    /// If the start is not finite, or the noise's sd or readings are not above zero.
    pub fn new(start: [T; D], noise: Noise<T>) -> Result<Self> {
        check::all_finite(&start, "the start")?;
        let is_valid = match noise {
            Noise::Known { sd } => sd > T::ZERO && sd.squared().is_positive_finite(),
            Noise::Learned { sd, readings } => {
                sd > T::ZERO && (readings * sd.squared()).is_positive_finite()
            }
            Noise::Unknown => true,
        };
        check::require(is_valid, "the noise", "above zero")?;
        let start_sizes = start.map(|x| if x == T::ZERO { T::ONE } else { x.abs() });
        Ok(Self {
            noise,
            prior_mean: start,
            prior_weights: [T::ZERO; D],
            is_independent: false,
            point: start,
            start_sizes,
            differences: start_sizes.map(|size| size * T::EPSILON.sqrt()),
            scales: [T::ZERO; D],
            radius: T::ZERO,
            passes: 0,
            progress: Progress::Searching,
            fit: None,
        })
    }

    /// The same search, in which parameter i is believed to be `mean[i]` ± `sd[i]`. An infinite sd
    /// leaves that parameter flat.
    ///
    /// # Errors
    /// If a mean is not finite, an sd is not above zero, or one is finite under [`Noise::Unknown`].
    pub fn with_prior(self, mean: [T; D], sd: [T; D]) -> Result<Self> {
        check::all_finite(&mean, "the prior's mean")?;
        let prior_weights = match self.noise {
            Noise::Known { sd: noise } | Noise::Learned { sd: noise, .. } => {
                sd.map(|sd| (noise / sd).squared())
            }
            Noise::Unknown => {
                let must_be = "known or guessed, to weigh a prior against the readings";
                check::require(sd == [T::INFINITY; D], "the noise", must_be)?;
                [T::ZERO; D]
            }
        };
        check::require(sd.iter().all(|&sd| sd > T::ZERO), "the prior's sd", "above zero")?;
        prior_weights
            .iter()
            .all(|weight| weight.is_finite())
            .then_some(())
            .ok_or(Error::Overflow)?;
        Ok(Self {
            prior_mean: mean,
            prior_weights,
            progress: Progress::Searching,
            fit: None,
            ..self
        })
    }

    /// The same search, with the textbook error bars, which hold only if the noise is independent.
    #[must_use]
    pub const fn assuming_independence(self) -> Self {
        Self { is_independent: true, progress: Progress::Searching, fit: None, ..self }
    }

    /// Makes one iteration: one pass over the readings, one or two for each difference, and one
    /// for each step that it tries. That is usually one step, and at most 16.
    ///
    /// # Errors
    /// If a residual or a slope at the present point is not finite or too large, or the readings are
    /// too few to learn the noise from. The search is then as it was.
    pub fn step<I>(&mut self, mut residuals: impl FnMut([T; D]) -> I) -> Result<Progress>
    where
        I: IntoIterator<Item: Residual<T, D>>,
    {
        if self.progress == Progress::Searching {
            let linear = Linear::new(self, &mut residuals)?;
            self.iterate(&linear, &mut |point| {
                let (mut squares, mut count) = (Compensated::ZERO, 0_u32);
                for residual in residuals(*point) {
                    squares.add(residual.split().0.squared());
                    count = count.saturating_add(1);
                }
                if count == linear.readings { squares.value() } else { T::INFINITY }
            })?;
        }
        Ok(self.progress)
    }

    /// Iterates until the search ends, or for `max_iterations`. Another run carries on.
    ///
    /// # Errors
    /// As [`step`](Self::step) and [`fit`](Self::fit).
    pub fn run<I>(
        &mut self,
        mut residuals: impl FnMut([T; D]) -> I,
        max_iterations: u32,
    ) -> Result<Fit<T, D>>
    where
        I: IntoIterator<Item: Residual<T, D>>,
    {
        for _ in 0..max_iterations {
            if self.step(&mut residuals)? != Progress::Searching {
                break;
            }
        }
        self.fit()
    }

    /// The posterior.
    ///
    /// # Errors
    /// Unless the search has [converged](Progress::Converged).
    pub fn fit(&self) -> Result<Fit<T, D>> {
        self.fit.ok_or(match self.progress {
            Progress::NotIdentified { parameter } => {
                Error::NotIdentified { column: parameter as u8 }
            }
            Progress::Stalled => Error::OutOfRange {
                what: "the curve",
                must_be: "smooth up to its best fit: check its slopes, start nearer, or use f64",
            },
            _ => Error::OutOfRange {
                what: "the best fit",
                must_be: "within reach: allow more iterations, or start nearer",
            },
        })
    }

    /// How far the search has got.
    pub const fn progress(&self) -> Progress {
        self.progress
    }

    /// The best parameters so far.
    pub const fn point(&self) -> [T; D] {
        self.point
    }

    /// The passes over the readings so far, with those for differences.
    pub const fn passes(&self) -> u32 {
        self.passes
    }

    /// The prior's part of the sum of squares.
    fn penalty(&self, point: &[T; D]) -> T {
        let offsets: [T; D] = array::from_fn(|i| point[i] - self.prior_mean[i]);
        dot(&offsets, &array::from_fn::<_, D, _>(|i| self.prior_weights[i] * offsets[i]))
    }

    /// The noise's variance at this sum of `squares`, and the readings that it is worth.
    fn noise_level(&self, linear: &Linear<T, D>, squares: T) -> Result<(T, T)> {
        let flat = self.prior_weights.iter().filter(|&&weight| weight == T::ZERO).count();
        let spare = T::from_u32(linear.readings) - T::from_u32(flat as u32);
        let (squares, dof) = match self.noise {
            Noise::Known { sd } => return Ok((sd.squared(), T::INFINITY)),
            Noise::Learned { sd, readings } => {
                (squares + readings * sd.squared(), spare + readings)
            }
            Noise::Unknown => (squares, spare),
        };
        let variance = (squares / dof).greater((T::HALF * linear.rounding).squared());
        (dof > T::ZERO)
            .then_some((variance, dof))
            .ok_or(Error::NotKnownYet { what: "the noise level" })
    }

    /// Moves to a better point if it finds one, and decides whether the search has ended.
    #[inline(never)]
    fn iterate(
        &mut self,
        linear: &Linear<T, D>,
        squares_at: &mut dyn FnMut(&[T; D]) -> T,
    ) -> Result<()> {
        let mut squares = linear.squares + self.penalty(&self.point);
        let (variance, _) = self.noise_level(linear, squares)?;
        // The first differences are guesses, so no verdict rests on them.
        let is_first = self.radius == T::ZERO;
        self.adapt(linear);

        // Rounding in the residuals hides any gain under this.
        let resolution = T::TWO * linear.rounding * (squares.sqrt() + linear.rounding * T::of(4.0));
        let (promised, mut has_moved) = (linear.explained(), false);
        let is_near = promised <= resolution.greater(T::of(TOLERANCE * TOLERANCE) * variance);
        let mut has_ended = false;
        for _ in 0..MOST_TRIALS {
            let step = trust_region::step(linear, &self.scales, self.radius);
            let point = array::from_fn(|i| self.point[i] + step.change[i]);
            let there = squares_at(&point) + self.penalty(&point);
            self.passes = self.passes.saturating_add(1);
            has_ended = is_near || !(step.foretold > resolution);
            let gain = (squares - there) / step.foretold;
            // Where gains are hidden, the slopes know better than the sums do.
            if if has_ended { there <= squares + resolution } else { gain > T::of(LEAST_GAIN) } {
                (self.point, squares, has_moved) = (point, there, true);
            }
            if has_ended {
                break;
            } else if gain > T::of(GOOD_GAIN) {
                self.radius = self.radius.greater(T::TWO * step.length);
            } else if !(gain > T::of(POOR_GAIN)) {
                self.radius = step.length * T::of(if gain > -T::ONE { 0.5 } else { 0.25 });
            }
            if has_moved {
                break;
            }
        }
        self.radius = self.radius.greater(T::MIN_POSITIVE);

        if has_ended && !is_first {
            let slack = T::of(STALLED_TOLERANCE * STALLED_TOLERANCE) * variance;
            self.progress = if let Some(parameter) = linear.unidentified() {
                Progress::NotIdentified { parameter }
            } else if promised <= slack + T::of(4.0) * resolution {
                let noise = self.noise_level(linear, squares)?;
                self.fit = Some(Fit::new(linear, self.point, noise, self.is_independent));
                Progress::Converged
            } else {
                Progress::Stalled
            };
        }
        Ok(())
    }

    /// Sets the scales and the next differences from the slopes that were just found.
    fn adapt(&mut self, linear: &Linear<T, D>) {
        self.passes = self.passes.saturating_add(linear.passes);
        self.scales = array::from_fn(|i| self.scales[i].greater(linear.lengths[i]));
        if self.radius == T::ZERO {
            let scaled: [T; D] = array::from_fn(|i| self.scales[i] * self.start_sizes[i]);
            self.radius = dot(&scaled, &scaled).sqrt();
        }
        // A difference's error from rounding falls with its step, and that from curvature rises. They
        // balance at the geometric mean of the move that rounding hides and the one that bends the
        // curve, which is taken to be the parameter's size.
        let root_count = T::from_u32(linear.readings).sqrt();
        self.differences = array::from_fn(|i| {
            let (size, length) = (self.point[i].abs(), linear.lengths[i]);
            let hidden =
                (linear.rounding * root_count / length.greater(T::MIN_POSITIVE)).lesser(T::MAX);
            let balanced = hidden.sqrt() * size.sqrt();
            let longest = T::of(LONGEST_DIFFERENCE) * size;
            // A parameter that is near zero has no size to go by, but for the one at its start.
            let shortest = (T::of(SHORTEST_DIFFERENCE) * hidden)
                .lesser(longest.greater(T::of(LONGEST_DIFFERENCE) * self.start_sizes[i]));
            let step = balanced.lesser(longest).greater(shortest);
            if step > T::ZERO { step } else { T::of(LONGEST_DIFFERENCE) * self.start_sizes[i] }
        });
    }
}
