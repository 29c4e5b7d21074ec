//! How fast old readings fade.

use microbayes_math::Compensated;

use crate::{Error, Real, Result};

/// How fast old readings fade, so that an estimator can follow a quantity that drifts.
///
/// Before each reading, what the readings so far have taught is scaled by a factor λ. It needs a
/// proper prior. An idle conjugate model grows as unsure as that prior, and a regression keeps the
/// gain of a feature that rests.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Forgetting<T> {
    /// Every reading counts for good.
    #[default]
    None,
    /// λ itself, from the float's ε to 1.
    Factor(T),
    /// About this many readings are remembered: λ = 1 - 1/n. At least 2.
    Window(u32),
}

impl<T: Real> Forgetting<T> {
    /// Keeps the share `lambda` of what is known at each reading.
    pub const fn factor(lambda: T) -> Self {
        Self::Factor(lambda)
    }

    /// Remembers about the last `readings`.
    pub const fn window(readings: u32) -> Self {
        Self::Window(readings)
    }

    /// 1 - λ, the share that is lost at each reading. A float holds it more closely than λ.
    ///
    /// # Errors
    /// [`Error::OutOfRange`] for a factor or window that is not allowed.
    #[inline]
    pub fn rate(self) -> Result<T> {
        match self {
            Self::None => Ok(T::ZERO),
            Self::Factor(lambda) if lambda >= T::EPSILON && lambda <= T::ONE => Ok(T::ONE - lambda),
            Self::Factor(_) => Err(Error::OutOfRange {
                what: "the forgetting factor",
                must_be: "from the float's epsilon to 1",
            }),
            Self::Window(readings @ 2..) => Ok(T::ONE / T::from_u32(readings)),
            Self::Window(_) => Err(Error::OutOfRange { what: "the window", must_be: "at least 2" }),
        }
    }
}

/// The shares of what is known that are lost and kept. Only the smaller has all its digits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fade<T> {
    /// 1 - λ.
    pub lost: T,
    /// λ.
    pub kept: T,
}

impl<T: Real> Fade<T> {
    /// The fade of one reading, at this [`rate`](Forgetting::rate).
    #[inline(always)]
    pub fn once(rate: T) -> Self {
        Self { lost: rate, kept: T::ONE - rate }
    }

    /// The fade of `steps` readings, at this [`rate`](Forgetting::rate).
    pub fn over(steps: u32, rate: T) -> Self {
        let ln_kept = T::from_u32(steps) * (-rate).ln_1p();
        Self { lost: -ln_kept.exp_m1(), kept: ln_kept.exp() }
    }

    /// Scales a sum by λ. A small loss is subtracted, because λ itself would round it.
    #[inline(always)]
    pub(crate) fn apply(self, sum: &mut Compensated<T>) {
        if self.lost < T::HALF {
            sum.add(-self.lost * sum.high);
        } else {
            *sum = Compensated::new(self.kept * sum.high);
        }
    }
}
