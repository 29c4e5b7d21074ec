//! What a curve gives for each reading.

use crate::Real;

/// A reading less its prediction: a float, or a pair of that float and its slopes.
///
/// Slope i is the derivative of the *residual* by parameter i. Slopes that are not given are found
/// by differences. For readings of unequal noise, divide each by its relative sd.
pub trait Residual<T, const D: usize> {
    /// The residual, and its slopes if they are known.
    fn split(self) -> (T, Option<[T; D]>);
}

impl<T: Real, const D: usize> Residual<T, D> for T {
    fn split(self) -> (T, Option<[T; D]>) {
        (self, None)
    }
}

impl<T: Real, const D: usize> Residual<T, D> for (T, [T; D]) {
    fn split(self) -> (T, Option<[T; D]>) {
        (self.0, Some(self.1))
    }
}

/// Either every reading has its slopes, or none does.
impl<T: Real, const D: usize> Residual<T, D> for (T, Option<[T; D]>) {
    fn split(self) -> (T, Option<[T; D]>) {
        self
    }
}
