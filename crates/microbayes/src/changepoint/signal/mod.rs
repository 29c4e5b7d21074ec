//! The default segment: a level that may slope or wander, in noise that may be correlated, coarse,
//! spiky or held.
//!
//! Each segment runs a bank of four small Kalman filters, and weighs them by their evidence. Only a
//! reading that none of them can follow speaks for a change. A new segment takes its scale from the
//! one before, and the first from the first few steps, so there is no prior and no unit.

mod filter;
mod hold;
#[cfg(feature = "serde")]
mod snapshot;
mod steps;

use core::marker::PhantomData;

use microbayes_math::special::quick_ln;

use self::filter::{Filter, GLITCH_EVERY, Kind, Terms};
pub use self::steps::Steps;
use super::segment::{Opening, Rules, Shared, Weighs};
use super::{Detector, Hypothesis, Segment};
use crate::distribution::{Density, StudentT};
use crate::estimator::{Estimator, Scores};
use crate::{Error, Real, Result, check};

/// A new segment's first reading is Cauchy about the old one's forecast, with this many of its scales.
const JUMP_SCALES: f64 = 10.0;
/// The share of its filters' weights that a new segment takes from the old one.
const INHERITED: f64 = 0.8;
/// No filter's weight falls lower, so that each can come back.
const LEAST_WEIGHT: f64 = 1e-12;
/// The scale that a segment starts with is worth this many readings.
const SCALE_READINGS: f64 = 5.0;
/// A scale follows about this many readings, so the noise may grow or shrink slowly.
const SCALE_MEMORY: f64 = 64.0;
/// The scale of Student's t that best fits normal noise with an sd of 1.
const SCALE_PER_SD: f64 = 0.857;
/// A forecast has lighter tails than the filters allow for, so that its 95% interval holds that share
/// of normal noise.
const FORECAST_DOF: f64 = 10.0;
const FORECAST_SCALE_PER_SD: f64 = 0.9;

/// The default model of a segment, for a sensor's readings in any unit.
///
/// ```
/// use microbayes::changepoint::{Detector, Signal};
///
/// let mut detector = Detector::<Signal<f32>, 16>::default();
/// let mut starts = Vec::new();
/// for i in 0..400_u16 {
///     // A steady climb, with one glitch and one step.
///     let level = 0.01 * f32::from(i) + if i < 300 { 20.0 } else { 22.0 };
///     let noise = if i == 100 { 900.0 } else { [0.1, -0.1, 0.0][usize::from(i % 3)] };
///     starts.extend(detector.observe(level + noise)?.map(|change| change.start));
/// }
/// assert_eq!(starts, [300]);
/// assert!((detector.trend()?.slope - 0.01).abs() < 0.005);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signal<T>(PhantomData<T>);

impl<T> Signal<T> {
    /// There is nothing to set.
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

#[cfg(feature = "defmt")]
impl<T> defmt::Format for Signal<T> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Signal");
    }
}

/// What a segment of a [`Signal`] has learned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bank<T> {
    /// In the order of [`Kind::ALL`].
    filters: [Filter<T>; 4],
    /// The first reading. The filters see the others less this, so an offset costs no precision.
    origin: T,
    /// The last reading that was no glitch, less the origin. With no reading yet, `origin` is where
    /// the first is expected, and this is its scale.
    last: T,
    /// The readings so far, until their number changes nothing.
    age: u8,
}

/// Where a signal is heading.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Trend<T> {
    /// What the next reading would be without new noise.
    pub level: T,
    /// How far that may be from the true level, as a standard deviation. It allows for the old noise
    /// that a filtered sensor still carries.
    pub level_sd: T,
    /// What the level gains at each reading.
    pub slope: T,
    /// The standard deviation of the noise that is new in each reading.
    pub noise_sd: T,
}

impl<T: Real> Bank<T> {
    #[inline(always)]
    fn mean_of(&self, figure: impl Fn(&Filter<T>, Kind) -> T) -> T {
        let each = self.filters.iter().zip(Kind::ALL);
        each.fold(T::ZERO, |sum, (filter, kind)| sum + filter.weight * figure(filter, kind))
    }

    /// The next reading, less the origin.
    fn forecast(&self) -> T {
        self.mean_of(|filter, kind| filter.forecast(kind, self.last))
    }

    fn scale(&self) -> T {
        self.mean_of(|filter, _| filter.scale)
    }

    /// The same segment in another float.
    pub fn cast<U: Real>(&self) -> Bank<U> {
        let cast = |value: T| U::of(value.to_f64());
        let filters = self.filters.map(|filter| Filter {
            level: cast(filter.level),
            coefficient: cast(filter.coefficient),
            covariance: filter.covariance.map(cast),
            scale: cast(filter.scale),
            weight: cast(filter.weight),
        });
        Bank { filters, origin: cast(self.origin), last: cast(self.last), age: self.age }
    }

    /// Where this segment is heading.
    ///
    /// # Errors
    /// [`NotKnownYet`](crate::Error::NotKnownYet) until two readings have differed.
    pub fn trend(&self) -> Result<Trend<T>> {
        self.trend_with(T::ONE)
    }

    /// The trend, with this `share` of the lingering noise in its error bar. For a forecast that is none,
    /// since the next reading carries the same noise.
    fn trend_with(&self, share: T) -> Result<Trend<T>> {
        let (scale, forecast) = (check::known(self.scale(), "the noise level")?, self.forecast());
        let variance = self.mean_of(|filter, kind| {
            let apart = (filter.forecast(kind, self.last) - forecast) / scale;
            let own = filter.variance(kind, self.last) + share * filter.lingering(kind);
            own * (filter.scale / scale).squared() + apart.squared()
        });
        let noise_sd = scale / T::of(SCALE_PER_SD);
        Ok(Trend {
            level: self.origin + forecast,
            level_sd: check::representable(noise_sd * variance.sqrt())?,
            slope: self.mean_of(Filter::slope),
            noise_sd,
        })
    }

    /// Takes a reading, and gives its density in the unit of the `terms`; NaN if the state overflows.
    #[inline(always)]
    fn learn(&mut self, reading: T, terms: &Terms<T>) -> T {
        // A gain of 2/n makes up for the little that a reading of Student's t tells of its scale.
        let gain = T::TWO / (T::from_u32(self.age.into()) + T::of(SCALE_READINGS));
        let gain = gain.greater(T::of(1.0 / SCALE_MEMORY));
        // An error within the float's own rounding of this segment's level is no evidence.
        let (mut terms, size) = (*terms, self.origin.abs() + self.last.abs());
        terms.scales = terms.scales.map(|bound| bound.greater(T::EPSILON.times(size)));
        let terms = &terms;
        let (value, last) = (reading - self.origin, &mut self.last);
        // Written out, so that each filter is compiled with its own constants.
        let [level, drift, curve, lagged] = &mut self.filters;
        let total = level.learn(Kind::Level, value, last, gain, terms)
            + drift.learn(Kind::Drift, value, last, gain, terms)
            + curve.learn(Kind::Curve, value, last, gain, terms)
            + lagged.learn(Kind::Autoregressive, value, last, gain, terms);
        let per_total = T::ONE / total;
        for filter in &mut self.filters {
            filter.weight = T::of(LEAST_WEIGHT).greater(filter.weight.times(per_total));
        }
        self.age = self.age.saturating_add(1);
        total
    }
}

impl<T: Real> Estimator for Signal<T> {
    type Scalar = T;
    type State = Bank<T>;
    type Input = ();
    type Predictive = StudentT<T>;
    const BLANK: Bank<T> =
        Bank { filters: [Filter::ZERO; 4], origin: T::ZERO, last: T::ZERO, age: 0 };

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn predictive(&self, bank: &Bank<T>, (): &()) -> Result<StudentT<T>> {
        if bank.age == 0 {
            return StudentT::new(bank.origin, check::known(bank.last, "the noise level")?, T::ONE);
        }
        let Trend { level, level_sd, noise_sd, .. } = bank.trend_with(T::ZERO)?;
        let widening = (T::ONE + (level_sd / noise_sd).squared()).sqrt();
        StudentT::new(
            level,
            T::of(FORECAST_SCALE_PER_SD) * noise_sd * widening,
            T::of(FORECAST_DOF),
        )
    }
}

impl<T: Real> Scores<T> for Signal<T> {
    fn ln_predictive(&self, bank: &Bank<T>, (): &(), reading: T) -> Result<T> {
        Ok(self.predictive(bank, &())?.ln_density(check::finite(reading, "the reading")?))
    }
}

impl<T: Real> Segment for Signal<T> {
    type Shared = Steps<T>;
    const MOST_DOUBT_KEPT: f64 = 0.02;

    fn is_proper(&self) -> bool {
        true
    }

    fn next(&self, steps: &Steps<T>, current: Option<&Bank<T>>) -> Bank<T> {
        let (mut bank, none) = (Self::BLANK, Self::BLANK);
        let old = current.unwrap_or(&none);
        let inherited = if current.is_some() { T::of(INHERITED) } else { T::ZERO };
        let mut mean_scale = T::ZERO;
        for ((new, old), kind) in bank.filters.iter_mut().zip(&old.filters).zip(Kind::ALL) {
            let scale = steps.scale_for(old.scale);
            *new = Filter::new(kind, scale, steps.typical);
            new.weight += inherited * (old.weight - new.weight);
            mean_scale += old.weight * scale;
        }
        Bank { origin: old.origin + old.forecast(), last: T::of(JUMP_SCALES) * mean_scale, ..bank }
    }
}

impl<T: Real> Shared<Bank<T>> for Steps<T> {
    const NEW: Self = Self::NONE;
    const BYTES: usize = 8 * size_of::<T>() + 8;

    fn after(baseline: &Bank<T>) -> Self {
        Self::settled(baseline.origin + baseline.forecast(), baseline.scale())
    }

    #[cfg(feature = "serde")]
    fn write(&self, out: &mut impl crate::snapshot::Writer) {
        self.write_fields(out);
    }

    #[cfg(feature = "serde")]
    fn read(input: &mut impl crate::snapshot::Reader) -> crate::snapshot::Result<Self> {
        Self::read_fields(input)
    }
}

impl<T: Real> Weighs<T> for Signal<T> {
    /// `None` for a reading that tells nothing: a value that is only held, or any before two have
    /// differed, when there is no scale.
    type Terms = Option<Terms<T>>;

    fn open(
        &self,
        steps: &mut Steps<T>,
        current: Option<&Bank<T>>,
        ((), reading): (&(), T),
    ) -> Result<Opening<Self, Self::Terms>> {
        // This leaves room for sums and forecasts. No reading is ever squared.
        if check::finite(reading, "the reading")?.abs() > T::MAX * T::of(1e-9) {
            return Err(Error::Overflow);
        }
        let step = steps.measure(reading);
        let empty = self.next(steps, current);
        if let Some(step) = step {
            steps.follow(step);
        }
        let state = Bank { origin: reading, last: T::ZERO, age: 1, ..empty };
        let is_change = steps.are_past_the_start();
        if !(step.is_some() && empty.last > T::ZERO && empty.last <= T::MAX) {
            let ln_density = if current.is_some() { -T::INFINITY } else { T::ZERO };
            return Ok(Opening { state, ln_density, is_change, terms: None });
        }
        // Densities are per this scale, so that no unit can overflow them.
        let jump = T::of(1e15).lesser(((reading - empty.origin) / empty.last).squared());
        let density = T::ONE / (T::PI * (T::ONE + jump));
        let terms = Terms {
            unit: empty.last,
            glitch: density * T::of(1.0 / GLITCH_EVERY),
            scales: steps.scales(),
        };
        Ok(Opening { state, ln_density: quick_ln(density), is_change, terms: Some(terms) })
    }

    fn extend(
        &self,
        hypotheses: &mut [Hypothesis<Self>],
        ((), reading): (&(), T),
        opening: &Opening<Self, Self::Terms>,
        _: Rules<T>,
        ln_densities: &mut [T],
    ) {
        for (Hypothesis { state: bank, .. }, place) in hypotheses.iter_mut().zip(ln_densities) {
            let density = opening.terms.as_ref().map_or(T::ONE, |terms| bank.learn(reading, terms));
            *place = if density.is_positive_finite() { quick_ln(density) } else { -T::INFINITY };
        }
    }
}

impl<T: Real, const K: usize> Detector<Signal<T>, K> {
    /// Where the most probable current segment is heading.
    ///
    /// # Errors
    /// [`NotKnownYet`](crate::Error::NotKnownYet) until two readings have differed.
    pub fn trend(&self) -> Result<Trend<T>> {
        let (trend, steps) = (self.best()?.state.trend()?, &self.state.shared);
        // The filters see each value once, however long it is held.
        let readings = T::from_u32(steps.hold.period().unwrap_or(1).into());
        let level_sd = trend.level_sd.greater(steps.rounding_sd());
        Ok(Trend { level_sd, slope: trend.slope / readings, ..trend })
    }
}

impl<T: Real, const K: usize> Default for Detector<Signal<T>, K> {
    fn default() -> Self {
        Self::deferred(Signal::new(), super::Settings::DEFAULT)
    }
}
