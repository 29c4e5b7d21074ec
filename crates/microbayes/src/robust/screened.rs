//! What an estimator must show of itself to be made robust.
#![expect(clippy::missing_errors_doc, reason = "those of the estimator's own methods")]

use core::fmt::Debug;

use microbayes_math::packed::{Array, Element};

use super::Spread;
use crate::estimator::Estimator;
use crate::{Real, Result};

/// An estimator that [`Robust`](super::Robust) can wrap.
///
/// The wrapper sees each reading as a [`Row`] of floats. A reading has one *entry*, or one for each
/// dimension or category, and each entry is watched by itself.
pub trait Screened:
    Estimator<Scalar: Real, State: Copy + Debug + PartialEq + Send + Sync>
    + Copy
    + Debug
    + PartialEq
    + Send
    + Sync
    + 'static
{
    /// An array with room for the features. A level has one, which is 1; a count's is its exposure.
    type PerFeature<X: Element>: Array<X>;
    /// An array with room for the entries of a reading.
    type PerEntry<X: Element>: Array<X>;
    /// `[X; 1]` if the first rows are to be checked again later, in another order. `[X; 0]` if they
    /// cannot be glitches, or their order matters.
    type Audited<X: Element>: Array<X>;
    /// An array for those rows, of 12 and three more for each feature.
    type FirstRows<X: Element>: Array<X>;

    /// What sort of readings it takes.
    const KIND: Kind;
    /// The step between readings, if it is known beforehand, as a count's is.
    const STEP: f64 = 0.0;

    /// The features in use.
    fn features(&self) -> usize {
        1
    }

    /// The entries in use.
    fn entries(&self) -> usize {
        1
    }

    /// The share of what is known that each reading forgets.
    fn rate(&self, state: &Self::State) -> Self::Scalar;

    /// What the model takes the noise of an entry to be.
    fn noise(&self, state: &Self::State, entry: usize) -> NoiseLevel<Self::Scalar>;

    /// The variance of the readings that the features after the first explain.
    fn explained(&self, _state: &Self::State) -> Self::Scalar {
        Self::Scalar::ZERO
    }

    /// Compares an entry with its prediction, and fills in each feature's direction. It checks nothing.
    fn innovation(
        &self,
        state: &Self::State,
        row: &Row<Self>,
        entry: usize,
        directions: &mut [Direction<Self::Scalar>],
    ) -> Innovation<Self::Scalar>;

    /// The part of a row's leverage that is along directions which readings have told of.
    fn unusual_leverage(&self, _state: &Self::State, _row: &Row<Self>) -> Self::Scalar {
        Self::Scalar::ZERO
    }

    /// Learns from a row, with the bits that the reading which it came from would give.
    fn learn(&self, state: &mut Self::State, row: &Row<Self>) -> Result<()>;

    /// The predictive, allowing for each entry's `spread`.
    fn robust_predictive(
        &self,
        state: &Self::State,
        input: &Self::Input,
        spread: &dyn Fn(usize) -> Spread<Self>,
    ) -> Result<Self::Predictive>;
}

/// A screened estimator that takes readings of type `R`.
pub trait Unpacks<R>: Screened {
    /// The reading as floats. It may leave a value that is not possible for the estimator to refuse.
    fn unpack(&self, input: &Self::Input, reading: R) -> Result<Row<Self>>;

    /// The reading's log predictive density, allowing for each entry's `spread`.
    fn robust_ln_predictive(
        &self,
        state: &Self::State,
        input: &Self::Input,
        reading: R,
        spread: &dyn Fn(usize) -> Spread<Self>,
    ) -> Result<Self::Scalar>;
}

/// What sort of readings an estimator takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A value with bell-shaped noise. It can glitch, stick and have a coarse step.
    Measurement,
    /// A count, a lifetime or a square. Its tail is long, so only a wild one is a glitch.
    Amount,
    /// Successes or categories, which cannot be out of bounds.
    Outcome,
}

/// A reading and its input, as floats. What is not in use is zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row<E: Screened> {
    /// The features.
    pub features: E::PerFeature<E::Scalar>,
    /// The reading.
    pub entries: E::PerEntry<E::Scalar>,
}

/// What is known of the noise on an entry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NoiseLevel<T> {
    /// Its variance, per unit of exposure for a count.
    pub variance: T,
    /// The readings that this is worth: infinite if it is given, and zero if nothing is known.
    pub dof: T,
    /// The events behind a variance that follows from a mean, and otherwise infinite. The fewer they
    /// are, the further the errors' variance can stray from it by chance.
    pub events: T,
}

/// An entry beside its prediction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Innovation<T> {
    /// The entry itself.
    pub reading: T,
    /// The entry less its prediction.
    pub error: T,
    /// The prediction's variance over the noise's. It may be infinite.
    pub leverage: T,
    /// Whether that comes of a drift which the model sizes along with the noise, as a Kalman filter's
    /// does. The error then tells of the noise at any leverage.
    pub drifts: bool,
}

/// What a row has to tell about one parameter, once those before it are accounted for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Direction<T> {
    /// The feature less what the earlier ones foretell of it. Zero if the row is not to teach it.
    pub residual: T,
    /// One over the sum of squares of the earlier rows' residuals, which is the factor's pivot.
    pub per_pivot: T,
}

impl<T: Real> Element for Direction<T> {
    const ZERO: Self = Self { residual: T::ZERO, per_pivot: T::ZERO };
}

impl<T: Real> Element for Innovation<T> {
    const ZERO: Self = Self { reading: T::ZERO, error: T::ZERO, leverage: T::ZERO, drifts: false };
}

impl<T: Real> Innovation<T> {
    /// Above this leverage the error is mostly the prediction's, and tells little of the noise.
    pub(super) const HIGH_LEVERAGE: f64 = 4.0;

    /// The squared error, scaled so that its mean is the noise's variance.
    #[inline(always)]
    pub(super) fn square(&self) -> T {
        self.error.squared() / (T::ONE + self.leverage)
    }

    /// Whether the error tells of the noise.
    #[inline(always)]
    pub(crate) fn is_telling(&self) -> bool {
        self.drifts || self.leverage <= T::of(Self::HIGH_LEVERAGE)
    }
}
