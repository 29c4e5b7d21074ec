//! One step of a model's own matrices.

use microbayes_math::packed::dot;

use crate::entries::{at, build, entry, set};
use crate::{Real, Result, check};

/// The covariance of the noise that a step adds to `K` states. It may be singular.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias = "process noise")]
pub struct Covariance<T, const K: usize> {
    /// The factors U D Uᵀ: `columns[j][..j]` is column j of U, and `columns[j][j]` its variance.
    pub(super) columns: [[T; K]; K],
}

impl<T: Real, const K: usize> Covariance<T, K> {
    /// No noise.
    pub const ZERO: Self = Self { columns: [[T::ZERO; K]; K] };

    /// Independent noises with these variances.
    ///
    /// # Errors
    /// Unless each is finite, and zero or more.
    #[inline]
    pub fn diagonal(variances: [T; K]) -> Result<Self> {
        let mut covariance = Self::ZERO;
        for (j, (column, variance)) in covariance.columns.iter_mut().zip(variances).enumerate() {
            set(column, j, check::non_negative(variance, "a variance")?);
        }
        Ok(covariance)
    }

    /// The covariance with this matrix. Factoring it takes time, so keep one that does not change.
    ///
    /// # Errors
    /// Unless it is finite and symmetric, and gives no combination of the states a negative variance.
    pub fn new(matrix: &[[T; K]; K]) -> Result<Self> {
        const WHAT: &str = "the covariance";
        check::all_finite(matrix.as_flattened(), WHAT)?;
        let variances = Self::diagonal(build(|i| entry(matrix, i, i)))?.columns;
        let sds: [T; K] = build(|i| entry(&variances, i, i).sqrt());
        // Rounding is judged against the states' own spreads, so that their units do not matter.
        let rounding = T::from_u32(4 * K as u32) * T::EPSILON;
        let is_slight = |x: T, i, j| x.abs() <= T::EPSILON.sqrt() * at(&sds, i) * at(&sds, j);
        let mut columns = [[T::ZERO; K]; K];
        for j in (0..K).rev() {
            let left = |i| {
                let later = columns.iter().enumerate().skip(j + 1);
                later
                    .fold(entry(matrix, i, j), |left, (k, u)| left - at(u, k) * at(u, i) * at(u, j))
            };
            let (variance, mut column) = (left(j), [T::ZERO; K]);
            for i in 0..=j {
                let is_symmetric = is_slight(entry(matrix, i, j) - entry(matrix, j, i), i, j);
                check::require(is_symmetric, WHAT, "symmetric")?;
                if variance > rounding * entry(matrix, j, j) {
                    set(&mut column, i, if i == j { variance } else { left(i) / variance });
                } else {
                    check::require(is_slight(left(i), i, j), WHAT, "positive semidefinite")?;
                }
            }
            set(&mut columns, j, column);
        }
        Ok(Self { columns })
    }

    /// The same covariance with the sd of each [disturbance](Self::disturbances) times its factor. Of a
    /// diagonal one, those are the states' own sds.
    ///
    /// # Errors
    /// Unless each factor is finite, and zero or more.
    pub fn scaled(mut self, factors: &[T; K]) -> Result<Self> {
        for (j, (column, &factor)) in self.columns.iter_mut().zip(factors).enumerate() {
            let variance = at(column, j) * check::amount(factor, "a drift")?.squared();
            set(column, j, check::representable(variance)?);
        }
        Ok(self)
    }

    /// The independent disturbances that make it up: each one's variance, and how it moves the states.
    pub fn disturbances(&self) -> impl Iterator<Item = (T, [T; K])> {
        self.columns.iter().enumerate().map(|(j, &column)| {
            let mut direction = column;
            set(&mut direction, j, T::ONE);
            (at(&column, j), direction)
        })
    }
}

/// How `K` states move in one step: x ← F x + push + noise.
///
/// ```
/// use microbayes::state_space::{Covariance, Kalman, Transition};
///
/// // An angle that a gyro turns, less that gyro's bias.
/// let (dt, gyro) = (0.01_f32, 4.0);
/// let noise = Covariance::diagonal([0.01 * dt, 1e-6 * dt])?;
/// let step = Transition::new([[1.0, -dt], [0.0, 1.0]], noise).pushed([gyro * dt, 0.0]);
///
/// let mut tilt = Kalman::starting_at([0.0, 0.0], [1.0, 0.1])?;
/// tilt.advance_by(&step)?;
/// assert_eq!(tilt.mean()?, [0.04, 0.0]);
/// # Ok::<(), microbayes::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Transition<T, const K: usize> {
    /// F - I, by rows. A small change to a large state keeps its digits in this form.
    pub change: [[T; K]; K],
    /// What the control input adds to each state.
    pub push: [T; K],
    /// Q.
    pub noise: Covariance<T, K>,
}

impl<T: Real, const K: usize> Transition<T, K> {
    /// The step with the `matrix` F, by rows, and no push.
    #[inline]
    pub fn new(mut matrix: [[T; K]; K], noise: Covariance<T, K>) -> Self {
        for (i, row) in matrix.iter_mut().enumerate() {
            let change = at(row, i) - T::ONE;
            set(row, i, change);
        }
        Self::changing(matrix, noise)
    }

    /// The step with F = I + `change`, which is more exact for an F that is close to I.
    #[inline]
    pub fn changing(change: [[T; K]; K], noise: Covariance<T, K>) -> Self {
        // Adding -0 costs nothing, where adding +0 must be done.
        Self { change, push: [-T::ZERO; K], noise }
    }

    /// The same step, in which a control input adds `push` to the states.
    #[inline]
    #[must_use]
    pub fn pushed(self, push: [T; K]) -> Self {
        Self { push, ..self }
    }

    /// The same step, with the push B u of a control `matrix` B and its `input` u.
    #[inline]
    #[must_use]
    pub fn with_control<const C: usize>(self, matrix: &[[T; C]; K], input: &[T; C]) -> Self {
        self.pushed(matrix.each_ref().map(|row| dot(row, input)))
    }

    /// Looks for an entry that is not finite, as a filter does only once a step has failed.
    ///
    /// # Errors
    /// If there is one.
    #[cold]
    pub fn check(&self) -> Result<()> {
        check::all_finite(self.change.as_flattened(), "the transition")?;
        check::all_finite(&self.push, "the control input").map(drop)
    }
}
