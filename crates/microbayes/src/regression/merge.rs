//! Joining two estimators that began from one prior. Their precisions add, less the prior's.

use microbayes_math::givens::{self, ANY, Pair};
use microbayes_math::packed::dot;

use super::state::{ViewMut, axis, copied, scratch};
use super::update::has_room;
use super::{ConfigView, View};
use crate::{Error, Forgetting, Real, Result};

impl<T: Real> ViewMut<'_, T> {
    /// Sweeps in the rows of the other's factor, and takes out those of the prior.
    #[inline(never)]
    pub(super) fn merge(mut self, config: ConfigView<'_, T>, other: View<'_, T>) -> Result<()> {
        if self.tally.forgets() || other.tally.forgets() {
            return Err(Error::Forgets { operation: "merging" });
        }
        let prior = |config| ConfigView { forgetting: Forgetting::None, ..config };
        if prior(config) != prior(other.config) {
            return Err(Error::PriorsDiffer);
        }
        let (size, mut room) = (self.size(), scratch());
        if !(has_room(self.factor, size) && has_room(other.factor, size)) {
            return Err(Error::Overflow);
        }
        let mut readings = other.tally.readings.value();
        for index in 0..size {
            let features = axis(index, size, &mut room);
            let (reading, weight) = other.factor_row(index, features);
            readings += self.add_row(features, reading, weight);
        }
        for (index, (pivot, coupling)) in config.rows().enumerate() {
            let features = axis(index, size, &mut room);
            copied(coupling, features.get_mut(index + 1..).unwrap_or_default());
            let reading = dot(features, config.mean);
            readings -= self.add_row(features, reading, -pivot);
        }
        self.factor.iter_mut().for_each(Pair::fold);
        self.add_residuals(readings, other.scatter());
        self.tally.ln_weights.merge(other.tally.ln_weights);
        Ok(())
    }

    /// Gives the degrees of freedom that the row has added to the scatter, or taken from it.
    #[inline(never)]
    fn add_row(&mut self, features: &mut [T], reading: T, weight: T) -> T {
        // A prior that is counted twice is at most half of a pivot. To take out more is rounding.
        let is_sound = |_, pivot: &mut Pair<T>, added: T| added >= pivot.value() * T::of(-0.75);
        let counts = weight != T::ZERO
            && givens::sweep::<T, ANY>(self.factor, features, reading, weight, is_sound).is_some();
        if counts { T::ONE } else { T::ZERO }
    }
}
