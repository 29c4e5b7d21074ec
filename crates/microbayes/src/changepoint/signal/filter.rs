//! One filter of a bank: a Kalman filter of two states in Student's t noise of unknown scale s.
//!
//! The states are a level a and a coefficient c, which is its slope, or else the factor on the last
//! reading x. Their covariance P is in units of s², so nothing here has a unit to square.
//!
//! ```text
//! e = y - a - c x      z = e² / (s² (1 + hᵀPh))      h = (1, x/s), or (1, 0) with a slope
//! ω = 6 / (5 + z)      the reading's precision, which is low in the tails (Lange, Little and Taylor 1989)
//! k = Ph / (hᵀPh + 1/ω)
//! ```
//!
//! A detector runs 64 of these for each reading. So they keep a plain covariance in 7 floats in all,
//! where a [`state_space`](crate::state_space) filter's factors and compensated sums would take 12.

use crate::Real;

/// The noise is Student's t with this many degrees of freedom.
const NOISE_DOF: f64 = 5.0;
/// The density of that t is this times ω³.
const NOISE_PEAK: f64 = 0.379_606_689_822_494_4 * (125.0 / 216.0);
/// One reading in this many is a glitch, as wild as a new segment's first.
pub(super) const GLITCH_EVERY: f64 = 50.0;
/// Noise is taken to lose at least this share of its variance at each reading. What stays longer is the
/// level's own movement.
const LEAST_LOST: f64 = 1.0 / 32.0;
/// A ratio to the scale is cut to this, so that its powers stay in the float.
const FARTHEST: f64 = 1e7;

/// What a filter takes the signal to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A constant.
    Level,
    /// A line that wanders slowly, against its noise.
    Drift,
    /// A smooth curve with little noise.
    Curve,
    /// Noise that remembers the last reading, up to a random walk.
    Autoregressive,
}

/// A kind's constants. Variances are in units of s², and a slope's at the start in typical steps².
struct Constants {
    weight: f64,
    coefficient: f64,
    coefficient_variance: f64,
    /// What each reading adds to the variances of the level and of the coefficient.
    drift: [f64; 2],
}

impl Kind {
    pub(super) const ALL: [Self; 4] = [Self::Level, Self::Drift, Self::Curve, Self::Autoregressive];

    /// Chosen on simulated signals, and on 13 of the series of van den Burg and Williams (2020).
    #[inline(always)]
    fn constant<T: Real>(self, pick: impl Fn(Constants) -> f64) -> T {
        let of = |weight, coefficient, coefficient_variance, drift| {
            T::of(pick(Constants { weight, coefficient, coefficient_variance, drift }))
        };
        match self {
            Self::Level => of(0.7, 0.0, 0.0, [0.0, 0.0]),
            Self::Drift => of(0.025, 0.0, 0.1, [0.01, 3e-5]),
            Self::Curve => of(0.07, 0.0, 1.0, [1.0, 0.03]),
            Self::Autoregressive => of(0.205, 0.85, 0.05, [0.003, 0.0]),
        }
    }

    #[inline(always)]
    fn has_slope(self) -> bool {
        matches!(self, Self::Drift | Self::Curve)
    }
}

/// What all filters need to know of one reading.
#[derive(Clone, Copy)]
pub struct Terms<T> {
    /// Densities are per this length.
    pub(super) unit: T,
    /// The reading's density as a glitch, times the chance of one.
    pub(super) glitch: T,
    /// The least and the most that a scale may be.
    pub(super) scales: [T; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Filter<T> {
    pub(super) level: T,
    pub(super) coefficient: T,
    /// The level's variance, the covariance, and the coefficient's variance.
    pub(super) covariance: [T; 3],
    pub(super) scale: T,
    /// Its probability within the bank.
    pub(super) weight: T,
}

impl<T: Real> Filter<T> {
    pub(super) const ZERO: Self = Self {
        level: T::ZERO,
        coefficient: T::ZERO,
        covariance: [T::ZERO; 3],
        scale: T::ZERO,
        weight: T::ZERO,
    };

    /// After one reading at the origin, among readings that are a `typical` step apart.
    #[inline(always)]
    pub(super) fn new(kind: Kind, scale: T, typical: T) -> Self {
        let mut variance = kind.constant::<T>(|it| it.coefficient_variance);
        if kind.has_slope() {
            variance *=
                if scale > T::ZERO { within_reach(typical / scale).squared() } else { T::TWO };
        }
        Self {
            level: T::ZERO,
            coefficient: kind.constant(|it| it.coefficient),
            covariance: [T::ONE, T::ZERO, variance],
            scale,
            weight: kind.constant(|it| it.weight),
        }
    }

    pub(super) fn slope(&self, kind: Kind) -> T {
        if kind.has_slope() { self.coefficient } else { T::ZERO }
    }

    /// The next reading, after the `last`.
    #[inline(always)]
    pub(super) fn forecast(&self, kind: Kind, last: T) -> T {
        match kind {
            Kind::Level => self.level,
            Kind::Drift | Kind::Curve => self.level + self.coefficient,
            Kind::Autoregressive => self.level.plus_product(self.coefficient, last),
        }
    }

    /// The variance of that forecast, in units of s².
    pub(super) fn variance(mut self, kind: Kind, last: T) -> T {
        self.advance(kind);
        self.project(kind, last / self.scale).1
    }

    /// The variance of the old noise that a forecast carries, in units of s². An AR(1) series strays
    /// from its mean by that much, besides its newest noise.
    pub(super) fn lingering(&self, kind: Kind) -> T {
        let kept = if kind == Kind::Autoregressive { self.coefficient.squared() } else { T::ZERO };
        kept.lesser(T::ONE) / (T::ONE - kept).greater(T::of(LEAST_LOST))
    }

    #[inline(always)]
    fn advance(&mut self, kind: Kind) {
        let [level, both, coefficient] = &mut self.covariance;
        if kind.has_slope() {
            self.level += self.coefficient;
            *level += *both + *both + *coefficient;
            *both += *coefficient;
            *coefficient += kind.constant(|it| it.drift[1]);
        }
        if kind != Kind::Level {
            *level += kind.constant(|it| it.drift[0]);
        }
    }

    /// Ph and hᵀPh, where the last reading is this many scales.
    #[inline(always)]
    fn project(&self, kind: Kind, last: T) -> ([T; 2], T) {
        let [level, both, coefficient] = self.covariance;
        if kind != Kind::Autoregressive {
            return ([level, both], level);
        }
        let last = within_reach(last);
        let column = [level.plus_product(both, last), both.plus_product(coefficient, last)];
        (column, column[0].plus_product(column[1], last).greater(T::ZERO))
    }

    /// Takes a reading, and moves the scale by this `gain`. Returns the weight, times the reading's
    /// density; NaN if the state has overflowed.
    #[inline(always)]
    pub(super) fn learn(
        &mut self,
        kind: Kind,
        reading: T,
        last: &mut T,
        gain: T,
        Terms { unit, glitch, scales: [least, most] }: &Terms<T>,
    ) -> T {
        let is_lagged = kind == Kind::Autoregressive;
        let (forecast, scale) =
            (self.forecast(kind, *last), self.scale.greater(*least).lesser(*most));
        self.advance(kind);
        let per_scale = T::ONE / scale;
        let (column, variance) = self.project(kind, last.times(per_scale));
        let (error, per_spread) = (reading - forecast, T::ONE / (T::ONE + variance));
        let distance = error.times(per_scale).squared().times(per_spread);
        let precision = T::of(NOISE_DOF + 1.0) / (T::of(NOISE_DOF) + distance);
        let peak = T::of(NOISE_PEAK * (1.0 - 1.0 / GLITCH_EVERY)).times(unit.times(per_scale));
        let density = precision.squared().times(precision).times(peak).times(per_spread.sqrt());
        self.weight = self.weight.times(density + *glitch);

        // s² grows by the share gain × (ωz - 1), and ωz - 1 = 5 (1 - ω).
        let growth = T::ONE.plus_product(gain.times(T::of(NOISE_DOF)), T::ONE - precision);
        self.scale = scale.times(growth.sqrt());

        let is_sound = density >= *glitch;
        if is_sound {
            let per_total = precision / T::ONE.plus_product(precision, variance);
            let gains = column.map(|entry| entry.times(per_total));
            let [level, both, coefficient] = &mut self.covariance;
            self.level = self.level.plus_product(gains[0], error);
            *level = level.less_product(gains[0], column[0]);
            if kind != Kind::Level {
                *both = both.less_product(gains[0], column[1]);
                *coefficient = coefficient.less_product(gains[1], column[1]);
                let step = if is_lagged { error.times(per_scale) } else { error };
                self.coefficient = self.coefficient.plus_product(gains[1], step);
            }
        }
        if is_lagged {
            // A factor above 1 follows exponential growth, but must not run away during a glitch.
            let expected = if self.coefficient.abs() <= T::ONE { forecast } else { *last };
            *last = if is_sound { reading } else { expected };
        }
        let [level, both, coefficient] = self.covariance;
        let all = self.level + self.coefficient + level + both + coefficient + self.scale;
        self.weight.plus_product(T::ZERO, all)
    }
}

#[inline(always)]
fn within_reach<T: Real>(ratio: T) -> T {
    T::of(FARTHEST).lesser(ratio).greater(T::of(-FARTHEST))
}
