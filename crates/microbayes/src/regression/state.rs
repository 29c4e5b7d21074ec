//! The changing part of an estimator, and the views through which code of any size reaches it.
//!
//! The posterior is a [`givens`] factor in units of the noise variance σ²: the coefficients have
//! the precision UᵀΔU/σ², and the mean U⁻¹z.

use microbayes_math::Compensated;
use microbayes_math::givens::{self, Pair};
use microbayes_math::packed::{Array, Augmented, Element, MAX_SIZE};

use super::fading::Excitation;
use super::trial::Trial;
use super::{ConfigView, Noise};
use crate::entries::{first, first_mut};
use crate::{Real, Size, Supported};

/// What a [`Regression`](super::Regression) has learned. [`View`] reads it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct State<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    tally: Tally<T>,
    excitations: [Excitation<T>; D],
    factor: Augmented<Pair<T>, D>,
}

impl<T: Real, const D: usize> State<T, D>
where
    Size<D>: Supported,
{
    pub(super) const BLANK: Self =
        Self { tally: Tally::BLANK, excitations: [Excitation::BLANK; D], factor: Array::ZEROS };

    #[inline(always)]
    pub(super) fn view<'a>(&'a self, config: ConfigView<'a, T>) -> View<'a, T> {
        let size = config.features();
        View {
            config,
            tally: &self.tally,
            excitations: first(&self.excitations, size),
            factor: first(self.factor.as_ref(), givens::len(size)),
        }
    }

    /// The part of the state that `size` features use.
    #[inline(always)]
    pub(crate) fn view_mut(&mut self, size: usize) -> ViewMut<'_, T> {
        ViewMut {
            tally: &mut self.tally,
            excitations: first_mut(&mut self.excitations, size),
            factor: first_mut(self.factor.as_mut(), givens::len(size)),
        }
    }
}

/// A configuration and a state of any size, to read. Every size gives the same bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View<'a, T> {
    pub(super) config: ConfigView<'a, T>,
    pub(super) tally: &'a Tally<T>,
    pub(super) excitations: &'a [Excitation<T>],
    pub(super) factor: &'a [Pair<T>],
}

impl<'a, T: Real> View<'a, T> {
    /// The prior and the forgetting.
    pub fn config(&self) -> ConfigView<'a, T> {
        self.config
    }

    /// The weighted sum of squared residuals.
    pub(super) fn scatter(&self) -> T {
        self.factor.last().map_or(T::ZERO, |scatter| scatter.value())
    }
}

/// A state of any size, to change.
pub(crate) struct ViewMut<'a, T> {
    pub tally: &'a mut Tally<T>,
    pub(super) excitations: &'a mut [Excitation<T>],
    pub factor: &'a mut [Pair<T>],
}

impl<T: Real> ViewMut<'_, T> {
    /// The number of features.
    #[inline(always)]
    pub(crate) fn size(&self) -> usize {
        self.excitations.len()
    }

    /// A copy of the references. Handing this to a call lets the originals stay in registers.
    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> ViewMut<'_, T> {
        ViewMut { tally: self.tally, excitations: self.excitations, factor: self.factor }
    }

    /// Loads a prior that has been checked into a blank state.
    #[inline(never)]
    pub(super) fn start(mut self, config: &ConfigView<'_, T>) {
        let rows = givens::rows_mut(self.factor, config.features()).zip(config.rows());
        for ((pivot, entries), (prior_pivot, coupling)) in rows {
            pivot.hi = prior_pivot;
            for (entry, &coupling) in entries.iter_mut().zip(coupling) {
                givens::stay_rolled();
                entry.hi = coupling;
            }
        }
        givens::shift_coefficients(self.factor, config.mean);
        (self.tally.guess.variance, self.tally.guess.dof) = match config.noise {
            Noise::Known { sd } => (sd.squared(), T::INFINITY),
            Noise::Learned { sd, readings } => (sd.squared(), readings),
            Noise::Unknown => (T::ZERO, T::ZERO),
        };
        self.start_fading(config);
    }

    /// Adds readings, and their sum of squared residuals, to what is known of the noise.
    pub(crate) fn add_residuals(&mut self, readings: T, squares: T) {
        let sums = [(Some(&mut self.tally.readings), readings), (self.factor.last_mut(), squares)];
        for (sum, more) in sums {
            if let Some(sum) = sum {
                *sum = Pair::new((sum.value() + more).greater(T::ZERO));
            }
        }
    }
}

/// The part of the state whose size does not depend on the number of features.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tally<T> {
    /// The degrees of freedom of the scatter: the readings that had a prediction, faded.
    pub readings: Pair<T>,
    /// The sum of the logarithms of the readings' weights, for the evidence.
    pub ln_weights: Compensated<T>,
    /// The part of the noise's prior that never fades.
    pub(super) guess: NoiseLevel<T>,
    /// 1 - λ, the share that is forgotten at each reading.
    pub(super) rate: T,
    /// The share of an [`Excitation`]'s level that each reading replaces.
    pub(super) smoothing: T,
    pub(super) trial: Trial<T>,
    /// The entry of the factor that is folded next.
    pub(super) next_fold: u16,
    /// The readings until forgetting's next turn of slow work.
    pub(super) countdown: u8,
    /// Which of the turns that is.
    pub(super) turn: u8,
    /// The pivot whose share of the features' own noise is worked out next.
    pub(super) next_noise: u8,
    /// Whether any feature's noise is stated.
    pub(super) has_feature_noise: bool,
    /// Whether the prior has yet to be compared with a window of readings.
    pub may_be_too_sure: bool,
}

/// What is known of the noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct NoiseLevel<T> {
    pub variance: T,
    /// Infinite if the noise is known, and zero if nothing is known of it.
    pub dof: T,
}

impl<T: Real> Tally<T> {
    const BLANK: Self = Self {
        readings: Pair::ZERO,
        ln_weights: Compensated::ZERO,
        guess: NoiseLevel { variance: T::ZERO, dof: T::ZERO },
        rate: T::ZERO,
        smoothing: T::ZERO,
        trial: Trial::of(0, false),
        next_fold: 0,
        countdown: 0,
        turn: 0,
        next_noise: 0,
        has_feature_noise: false,
        may_be_too_sure: false,
    };

    /// Compared as bits, which without an FPU saves a call.
    #[inline(always)]
    pub(super) fn forgets(&self) -> bool {
        self.rate.to_bits() != 0
    }

    /// The noise level from the guess and the share `kept` of the factor's scatter.
    #[inline(always)]
    pub(super) fn noise_level(&self, factor: &[Pair<T>], kept: T) -> NoiseLevel<T> {
        let guess = self.guess;
        match factor.last() {
            Some(scatter) if guess.dof.is_finite() => {
                let dof = guess.dof + kept * self.readings.value();
                let squares = guess.dof * guess.variance + kept * scatter.value();
                NoiseLevel { variance: squares / dof, dof }
            }
            _ => guess,
        }
    }
}

/// Room for a vector of any size.
#[inline(always)]
pub(super) fn scratch<T: Real>() -> [T; MAX_SIZE] {
    [T::ZERO; MAX_SIZE]
}

/// A copy of `vector` at the start of `room`.
#[inline(always)]
pub(super) fn copied<'a, T: Copy>(vector: &[T], room: &'a mut [T]) -> &'a mut [T] {
    let copy = first_mut(room, vector.len());
    copy.iter_mut().zip(vector).for_each(|(to, &from)| *to = from);
    copy
}

/// The vector of `size` entries that is zero but for a one at `index`, at the start of `room`.
pub(super) fn axis<T: Real>(index: usize, size: usize, room: &mut [T]) -> &mut [T] {
    let axis = first_mut(room, size);
    axis.fill(T::ZERO);
    crate::entries::set(axis, index, T::ONE);
    axis
}
