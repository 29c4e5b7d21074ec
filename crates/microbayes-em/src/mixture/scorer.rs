//! Between a fit and the core's form of it.

use microbayes::Real;
use microbayes::mixture::{MixtureView, whiten};
use microbayes_math::packed;
use microbayes_math::special::LN_SQRT_TAU;
use nalgebra::{DMatrix, DVector};

use super::density::lower_triangle;
use super::{Component, MixtureFit};
use crate::{ColumnFault, Result};

/// The core's mixture at any size. It scores readings with the bits that firmware gets, and saves
/// the snapshot that firmware restores.
pub type Scorer<T = f64> = MixtureView<T, Vec<T>>;

impl MixtureFit {
    /// The core's mixture in the float `T`.
    ///
    /// # Errors
    /// As [`rounded`].
    pub fn scorer<T: Real>(&self, threshold: f64) -> Result<Scorer<T>> {
        let mut floats = Vec::new();
        for Component { weight, mean, covariance } in &self.components {
            let mut whitening = lower_triangle(covariance);
            floats.push(whiten(*weight, &mut whitening, mean.len())?);
            floats.extend(mean.iter().chain(&whitening));
        }
        let size = self.components.first().map_or(0, |component| component.mean.len());
        rounded(&Scorer::new(size, self.components.len(), floats, threshold)?)
    }
}

/// The same mixture in the float `T`.
///
/// # Errors
/// If `T` cannot hold a column, or its step there is wider than a component.
pub fn rounded<T: Real>(scorer: &Scorer) -> Result<Scorer<T>> {
    let mut floats = Vec::new();
    for (ln_peak, mean, whitening) in scorer.components() {
        for (column, &mean) in mean.iter().enumerate() {
            let entries = (column..scorer.size()).map(|row| packed::row(whitening, row)[column]);
            let steepest = entries.fold(0.0, |largest, entry| entry.abs().max(largest));
            let is_normal = |value: T| value >= T::MIN_POSITIVE && value <= T::MAX;
            let diagonal = packed::row(whitening, column)[column];
            if !(T::of(mean).is_finite()
                && is_normal(T::of(diagonal))
                && is_normal(T::of(steepest)))
            {
                return Err(ColumnFault::Unrepresentable.at(column));
            }
            if mean.abs() * T::EPSILON.to_f64() * steepest > 1.0 {
                return Err(ColumnFault::BelowResolution.at(column));
            }
        }
        floats.extend([ln_peak].iter().chain(mean).chain(whitening).map(|&value| T::of(value)));
    }
    Ok(Scorer::new(scorer.size(), scorer.component_count(), floats, T::of(scorer.threshold()))?)
}

/// The weights, means and covariances that a mixture in the core's form stands for.
pub fn components_of<T: Real>(scorer: &Scorer<T>) -> Vec<Component> {
    let size = scorer.size();
    let widen = |values: &[T]| values.iter().map(|value| value.to_f64()).collect::<Vec<_>>();
    let component = |(ln_peak, mean, whitening): (T, &[T], &[T])| {
        let whitening = widen(whitening);
        let mut factor = DMatrix::identity(size, size);
        for column in factor.as_mut_slice().chunks_exact_mut(size) {
            packed::solve(&whitening, column);
        }
        let ln_volume = size as f64 * LN_SQRT_TAU - packed::ln_determinant(&whitening, size);
        Component {
            weight: (ln_peak.to_f64() + ln_volume).exp(),
            mean: DVector::from_vec(widen(mean)),
            covariance: DMatrix::from_fn(size, size, |i, j| factor.row(i).dot(&factor.row(j))),
        }
    };
    let mut components: Vec<Component> = scorer.components().map(component).collect();
    let total: f64 = components.iter().map(|component| component.weight).sum();
    for component in &mut components {
        component.weight /= total;
    }
    components
}
