//! Learning from many readings at once, of which only a factor is known.
//!
//! Any sum of squares over the readings is the same sum over the rows of their factor, with the
//! pivots as weights. So those rows stand in for the readings, in the sweep and in forgetting.

use microbayes_math::givens::{self, ANY, Pair};
use microbayes_math::packed::MAX_SIZE;
use rand_core::Rng;

use super::ConfigView;
use super::fading::{Excitation, SAMPLING};
use super::state::{ViewMut, axis, copied, scratch};
use super::update::{Row, has_room};
use crate::entries::{add_multiple, at, first, first_mut};
use crate::forgetting::Fade;
use crate::{Error, Pcg32, Real, Result};

/// The most samples that a block gives to the trial of an idle pivot. They look independent, so many
/// would overstate the evidence where the readings are correlated.
const MOST_SAMPLES: u32 = 4;

/// Readings whose first feature is the constant 1.
pub(crate) struct Block<'a, T> {
    pub readings: u32,
    /// What was subtracted from each of the other features, and last from the reading.
    pub centre: &'a [T],
    /// Their factor after that, in the layout of [`givens`].
    pub factor: &'a [T],
}

impl<T: Real> Block<'_, T> {
    /// Calls `visit` with the number, the features, the reading and the weight of each row.
    #[inline(always)]
    fn for_each_row(&self, mut visit: impl FnMut(usize, &mut [T], T, T)) {
        let (size, mut room) = (self.centre.len(), scratch());
        for (index, (&pivot, entries)) in givens::rows(self.factor, size).enumerate() {
            givens::stay_rolled();
            if let Some((&reading, entries)) = entries.split_last().filter(|_| pivot > T::ZERO) {
                let features = axis(index, size, &mut room);
                copied(entries, features.get_mut(index + 1..).unwrap_or_default());
                visit(index, features, reading, pivot);
            }
        }
    }

    fn scatter(&self) -> T {
        self.factor.last().copied().unwrap_or(T::ZERO)
    }

    /// Draws a row that has the block's means and covariances, and gives its reading. It is the
    /// mean, plus or minus one sd along each later row of the factor, and of the residuals.
    fn draw(&self, rng: &mut Pcg32, drawn: &mut [T]) -> T {
        let count = T::from_u32(self.readings);
        let mut either_way = |squares: T| {
            let sd = (squares / count).sqrt();
            if rng.next_u32() & 1 == 0 { sd } else { -sd }
        };
        drawn.fill(T::ZERO);
        copied(self.centre, drawn.get_mut(1..).unwrap_or_default());
        let mut sum = at(self.centre, drawn.len().wrapping_sub(1)) + either_way(self.scatter());
        self.for_each_row(|index, features, reading, pivot| {
            let step = if index == 0 { T::ONE } else { either_way(pivot) };
            add_multiple(drawn, step, features);
            sum += step * reading;
        });
        sum
    }
}

impl<T: Real> ViewMut<'_, T> {
    /// Learns from a block whose sums of squares are at most [`givens::largest_row`].
    #[inline(never)]
    pub(crate) fn learn_block(
        mut self,
        config: ConfigView<'_, T>,
        block: &Block<'_, T>,
    ) -> Result<()> {
        if block.readings == 0 {
            return Ok(());
        }
        if !has_room(self.factor, self.size()) {
            return Err(Error::Overflow);
        }
        let forgets = self.tally.forgets();
        if forgets && self.excitations.iter().any(Excitation::is_faint) {
            self.try_idle_pivots(block);
        }
        // A float would round the block's means by more than they are known, so the factor moves
        // to the block's centre instead. Its pairs of floats lose nothing by that.
        self.move_origin(block.centre, -T::ONE);
        let weight = if forgets { self.fade_before(block, config.feature_noise) } else { T::ONE };
        let mut readings = weight * T::from_u32(block.readings);
        block.for_each_row(|_, features, reading, pivot| {
            let is_idle =
                |index: usize| self.excitations.get(index).is_some_and(Excitation::is_idle);
            let learns = |index, _: &mut Pair<T>, _| !(forgets && is_idle(index));
            if givens::sweep::<T, ANY>(self.factor, features, reading, weight * pivot, learns)
                .is_none()
            {
                readings -= T::ONE;
            }
        });
        self.move_origin(block.centre, T::ONE);
        self.factor.iter_mut().for_each(Pair::fold);
        // Each sum keeps its `lo`, since a block may be a tiny part of it.
        self.tally.readings.lo += readings;
        self.tally.readings.fold();
        if let Some(scatter) = self.factor.last_mut() {
            scatter.lo += weight * block.scatter();
        }
        if forgets {
            // Each review renews one pivot's threshold from the features' stated noise.
            for _ in 0..if self.tally.has_feature_noise { self.size() } else { 1 } {
                self.review(0, config.feature_noise);
            }
        }
        Ok(())
    }

    /// Wakes an idle pivot that the blocks contradict, by the trial that single readings go through.
    #[inline(never)]
    fn try_idle_pivots(&mut self, block: &Block<'_, T>) {
        let samples = block.readings.div_ceil(SAMPLING.into()).clamp(1, MOST_SAMPLES);
        // The seed is of the data and the state alone, so that a restored model draws the same.
        let seed = block.scatter().to_bits() ^ self.tally.readings.hi.to_bits();
        let mut rng = Pcg32::new(seed, self.tally.trial.samples.into());
        let (mut features, mut residuals) = (scratch(), scratch());
        let features = first_mut(&mut features, self.size());
        for _ in 0..samples {
            givens::stay_rolled();
            let reading = block.draw(&mut rng, features);
            let residuals = copied(features, &mut residuals);
            let error = givens::eliminate::<T, ANY>(self.factor, residuals, reading);
            let row = Row { features, reading, weight: T::ONE, residuals, innovation: None };
            self.try_idle_pivot(&row, error, block.readings / samples);
        }
    }

    /// Adds `sign` × `centre` to every reading so far. Only the constant's row changes.
    #[inline(never)]
    fn move_origin(&mut self, centre: &[T], sign: T) {
        for (entry, &centre) in self.factor.iter_mut().skip(1).zip(centre) {
            givens::stay_rolled();
            entry.add_product(Pair::new(centre), Pair::new(sign));
        }
    }

    /// Lets the time of the block's readings pass, with the pivots that they excite awake. Gives
    /// the mean weight that the readings would have by now, had they come one by one.
    #[inline(never)]
    fn fade_before(&mut self, block: &Block<'_, T>, feature_noise: &[T]) -> T {
        let (count, rate) = (T::from_u32(block.readings), self.tally.rate);
        let told = self.weigh_up(block, feature_noise);
        let fade = Fade::over(block.readings, rate);
        let renewed = Fade::over(block.readings, self.tally.smoothing);
        let pivots = givens::rows_mut(self.factor, block.centre.len()).zip(&mut *self.excitations);
        for (((pivot, _), excitation), told) in pivots.zip(told) {
            givens::stay_rolled();
            excitation.level = renewed.kept * excitation.level + renewed.lost * told / count;
            if excitation.is_idle() {
                excitation.wander(pivot, rate * count);
            } else if fade.lost < T::HALF {
                pivot.shrink(fade.lost);
            } else {
                *pivot = Pair::new((fade.kept * pivot.value()).greater(givens::smallest_pivot()));
            }
        }
        self.keep_of_noise(fade.kept);
        fade.lost / (rate * count)
    }

    /// Gives what the block would add to each pivot. On the way it discounts a prior that is too sure.
    fn weigh_up(&mut self, block: &Block<'_, T>, feature_noise: &[T]) -> [T; MAX_SIZE] {
        let (size, mut told) = (self.size(), scratch::<T>());
        block.for_each_row(|_, features, reading, mut left| {
            givens::eliminate::<T, ANY>(self.factor, features, reading);
            let pivots = givens::rows(self.factor, size);
            for ((&u, (pivot, _)), told) in features.iter().zip(pivots).zip(&mut told) {
                givens::stay_rolled();
                // As in the sweep, what a vague pivot takes up does not excite the later ones.
                let added = left * u * u;
                *told += added;
                left *= pivot.value() / (pivot.value() + added);
            }
        });

        if self.tally.may_be_too_sure {
            // A typical reading of the block: at its centre, with the root mean square of each u.
            let (mut features, mut residuals) = (scratch(), scratch());
            let (features, residuals) =
                (axis(0, size, &mut features), first_mut(&mut residuals, size));
            copied(block.centre, features.get_mut(1..).unwrap_or_default());
            for (u, &told) in residuals.iter_mut().zip(first(&told, size)) {
                givens::stay_rolled();
                *u = (told / T::from_u32(block.readings)).sqrt();
            }
            let reading = at(block.centre, size.wrapping_sub(1));
            let row = Row { features, reading, weight: T::ONE, residuals, innovation: None };
            self.discount_prior(&row, feature_noise);
        }
        told
    }
}
