//! How fast old readings fade.

use crate::{Error, Real, Result};

/// How fast old readings fade, so that an estimator can follow a quantity that drifts.
///
/// Before each reading, what the readings so far have taught is scaled by a factor λ, and the
/// prior takes up the rest. An idle estimator grows as unsure as its prior but no more, so
/// forgetting needs a proper prior.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Forgetting<T> {
    /// Every reading counts for good.
    #[default]
    None,
    /// λ itself, above 0 and at most 1.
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
                must_be: "above 0 and at most 1",
            }),
            Self::Window(readings @ 2..) => Ok(T::ONE / T::from_u32(readings)),
            Self::Window(_) => Err(Error::OutOfRange { what: "the window", must_be: "at least 2" }),
        }
    }
}
