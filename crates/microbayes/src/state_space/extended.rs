//! The extended Kalman filter: each step is that of the model's tangent at the mean.

use core::borrow::Borrow;

use microbayes_math::Compensated;
use microbayes_math::packed::dot;

use super::filter::step;
use super::{Covariance, Innovation, Kalman, Model, Part, Sensor, Transition};
use crate::entries::{at, build, set};
use crate::{Real, Result, Size, Supported, check};

/// The derivatives of a function of `N` states: a row for a reading, or a matrix for a step.
#[derive(Clone, Copy)]
pub enum Jacobian<'a, T, const N: usize, D> {
    /// A function of the states that gives them. Row i holds the derivatives of result i.
    Given(&'a dyn Fn(&[T; N]) -> D),
    /// Central differences, for two more calls a state. In `f32` they miss an effect that is under a
    /// millionth of the result, so give the derivatives of a state on a large offset.
    Differences,
}

/// The span of a difference in sds, in `f32` and in `f64`. So no unit or offset bends the tangent.
const SPAN_IN_SDS: [f64; 2] = [1.0 / 16.0, 1.0 / 1024.0];

impl<T: Real, const N: usize, P: Part<T>, C: Borrow<Model<T, N, P>>> Kalman<T, N, P, C>
where
    Size<N>: Supported,
{
    /// The derivatives of `function` at the mean, by central differences.
    fn differences<const M: usize>(
        &self,
        function: impl Fn(&[T; N]) -> [T; M],
    ) -> Result<[[T; N]; M]> {
        let (mean, mut rows) = (self.mean()?, [[T::ZERO; N]; M]);
        let [single, double] = SPAN_IN_SDS.map(T::of);
        for (j, (&middle, sd)) in mean.iter().zip(self.sd()?).enumerate() {
            let span = sd * if T::BITS == 32 { single } else { double };
            // The span must also stand clear of the state's own rounding.
            let span = span.greater(T::EPSILON.sqrt() * middle.abs());
            let (low, high) = (middle - span, middle + span);
            // A state that is exactly zero for certain has no variance for a derivative to carry.
            if high > low {
                let [below, above] = [low, high]
                    .map(|value| function(&build(|i| if i == j { value } else { at(&mean, i) })));
                for (row, (below, above)) in rows.iter_mut().zip(below.into_iter().zip(above)) {
                    set(row, j, (above - below) / (high - low));
                }
            }
        }
        Ok(rows)
    }

    /// Moves the states to `next` of them, plus `noise`. The closure holds the time and any control.
    ///
    /// ```
    /// use microbayes::math::sin;
    /// use microbayes::state_space::{Covariance, Jacobian, Kalman};
    ///
    /// // A pendulum's angle and speed, of which a sensor sees the sideways reach.
    /// let mut pendulum = Kalman::starting_at([0.5_f32, 0.0], [0.2, 0.1])?;
    /// let (dt, noise) = (0.01, Covariance::diagonal([0.0, 1e-5])?);
    /// let swing = |&[angle, speed]: &[f32; 2]| [angle + speed * dt, speed - 9.81 * sin(angle) * dt];
    /// pendulum.advance_extended(swing, Jacobian::Differences, &noise)?;
    /// pendulum.observe_extended(|x| sin(x[0]), Jacobian::Differences, 0.01, sin(0.6))?;
    /// assert!((pendulum.mean()?[0] - 0.6).abs() < 0.01);
    /// # Ok::<(), microbayes::Error>(())
    /// ```
    ///
    /// # Errors
    /// For a result that is not finite, and while a state is flat, since a tangent needs a point.
    #[doc(alias = "EKF")]
    pub fn advance_extended(
        &mut self,
        next: impl Fn(&[T; N]) -> [T; N],
        jacobian: Jacobian<'_, T, N, [[T; N]; N]>,
        noise: &Covariance<T, N>,
    ) -> Result<()> {
        let mean = self.mean()?;
        let moved = next(&mean);
        moved.iter().try_for_each(|&state| check::moderate(state, "the next state").map(drop))?;
        let matrix = match jacobian {
            Jacobian::Given(derivatives) => derivatives(&mean),
            Jacobian::Differences => self.differences(next)?,
        };
        self.change(|model, belief| {
            let before = belief.mean;
            step(model, belief, &Transition::new(matrix, *noise))?;
            // The function moves the mean, and its tangent only what rounding had left out of that.
            let left_out = before.map(|sum| sum.low);
            for ((sum, moved), row) in belief.mean.iter_mut().zip(moved).zip(&matrix) {
                *sum = Compensated::new(moved);
                sum.add(dot(row, &left_out));
            }
            Ok(())
        })
    }

    /// Learns from a `reading` of `expected` of the states, with this noise.
    ///
    /// # Errors
    /// As [`advance_extended`](Self::advance_extended), and unless the noise's sd is above zero.
    pub fn observe_extended(
        &mut self,
        expected: impl Fn(&[T; N]) -> T,
        jacobian: Jacobian<'_, T, N, [T; N]>,
        noise_sd: T,
        reading: T,
    ) -> Result<Option<Innovation<T>>> {
        let mean = self.mean()?;
        let error = reading - check::finite(expected(&mean), "the expected reading")?;
        let [row] = match jacobian {
            Jacobian::Given(derivatives) => [derivatives(&mean)],
            Jacobian::Differences => self.differences(|states| [expected(states)])?,
        };
        let Sensor { row, variance } = Sensor::new(row, noise_sd)?;
        self.learn(|model, belief| {
            // Measured from the rounded mean, the states are small and the reading is that error.
            let before = belief.mean;
            belief.mean = before.map(|sum| Compensated::new(sum.low));
            let outcome = model.observe(belief, &row, variance, error);
            for (sum, before) in belief.mean.iter_mut().zip(before) {
                match outcome {
                    Ok(_) => sum.merge(Compensated::new(before.high)),
                    Err(_) => *sum = before,
                }
            }
            outcome
        })
    }
}
