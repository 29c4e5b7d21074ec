//! Waking an idle pivot whose coefficient the readings contradict.
//!
//! A burst of glitches in a feature leaves a wrong gain and a huge peak, beside which all real
//! motion looks like rest. So the idle pivots stand trial in turn, on a sample of the readings. The
//! question is whether noise in a resting feature could explain the sample. Such noise moves the
//! prediction but not the reading, and has a mean of zero.

use microbayes_math::givens;

use super::state::ViewMut;
use super::update::Row;
use crate::Real;
use crate::entries::at;

/// A trial is judged after this many windows, or this many samples if that is longer.
const LENGTH: (f64, u16) = (2.0, 32);
/// Evidence of this many standard errors wakes the pivot.
const PROOF: f64 = 6.0;
/// Evidence of this many prolongs the trial.
const SUSPICION: f64 = 2.0;
/// Two sizes differ clearly if one is this many times the other.
const CLEARLY: f64 = 4.0;

/// The moments of a sample of four series: the innovation e, the reading y, the pivot's feature x,
/// and the regressor u. That is the feature's residual, or in a second trial the feature itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Trial<T> {
    pub pivot: u8,
    pub is_second: bool,
    pub samples: u16,
    /// The pivot's level of excitation at the first sample.
    pub first_level: T,
    /// Of e, y, x and u.
    pub means: [T; 4],
    /// The sums of products of each with u, about their means.
    pub products: [T; 4],
    /// The sums of squares of e and y, about their means.
    pub squares: [T; 2],
    /// How often the sign changed of what u leaves of e, of what it leaves of y, and of u.
    pub crossings: [u16; 3],
    /// The latest of those signs, a bit each.
    pub signs: u8,
}

impl<T: Real> Trial<T> {
    pub(super) const fn of(pivot: u8, is_second: bool) -> Self {
        Self {
            pivot,
            is_second,
            samples: 0,
            first_level: T::ZERO,
            means: [T::ZERO; 4],
            products: [T::ZERO; 4],
            squares: [T::ZERO; 2],
            crossings: [0; 3],
            signs: 0,
        }
    }

    /// Welford's update. Says whether the sums are still in range.
    fn add(&mut self, sample: [T; 4]) -> bool {
        self.samples = self.samples.saturating_add(1);
        let share = T::ONE / T::from_u32(self.samples.into());
        let ([.., u], [.., mean_u], [.., uu]) = (sample, self.means, self.products);
        let (step_u, mut signs, mut total) = (u - mean_u, 0, T::ZERO);
        let series = sample.into_iter().zip(&mut self.means).zip(&mut self.products);
        for (index, ((value, mean), product)) in series.enumerate() {
            let step = value - *mean;
            *mean = mean.plus_product(share, step);
            if let Some(squares) = self.squares.get_mut(index) {
                signs |= u8::from(step.times(uu) < product.times(step_u)) << index;
                *squares = squares.plus_product(step, value - *mean);
                total += *squares;
            }
            *product = product.plus_product(step_u, value - *mean);
            total += product.abs();
        }
        signs |= u8::from(step_u < T::ZERO) << 2;
        for (bit, crossings) in self.crossings.iter_mut().enumerate() {
            *crossings = crossings.saturating_add(u16::from((signs ^ self.signs) >> bit & 1));
        }
        self.signs = signs;
        total <= givens::largest_sum()
    }

    /// The independent samples that a series is worth. White noise changes sign at every other
    /// sample, and noise that does so k times less often is correlated over about k² samples.
    fn worth(&self, crossings: u16) -> T {
        let doubled = 2 * u32::from(crossings.min(self.samples / 2));
        T::from_u32(doubled * doubled) / T::from_u32(self.samples.into())
    }

    /// Whether u moves as its own feature does, rather than as others do.
    fn is_own(&self) -> bool {
        let [.., ux, uu] = self.products;
        ux < T::TWO * uu && uu < T::TWO * ux
    }

    /// The square of the t statistic against noise, for a pivot whose row has this `z`.
    #[inline(never)]
    fn evidence(&self, z: T) -> T {
        let (n, clearly) = (T::from_u32(self.samples.into()), T::of(CLEARLY));
        let ([mean_e, _, mean_x, mean_u], [ee, yy]) = (self.means, self.squares);
        let ([ue, uy, _, uu], [e_crossings, y_crossings, u_crossings]) =
            (self.products, self.crossings);
        // The slopes on u, and for each its explained over its unexplained variance.
        let (error_slope, reading_slope) = (ue / uu, uy / uu);
        let odds = |explained: T, total: T| explained / (total - explained).abs();
        let (error_odds, reading_odds) = (odds(error_slope * ue, ee), odds(reading_slope * uy, yy));
        let error_follows = error_odds * self.worth(e_crossings.max(u_crossings));
        let reading_follows = reading_odds * self.worth(y_crossings.max(u_crossings));
        let mut strongest = T::ZERO;

        // Noise can only shrink the reading's slope from the prediction's, and by no more than the
        // reading's scatter allows (Frisch 1934). A slope that is tiny beside it may be chance.
        let shrinkage = -error_slope / reading_slope;
        if (shrinkage < T::ZERO && shrinkage > -clearly) || shrinkage * reading_odds > T::TWO {
            strongest = strongest.greater(reading_follows.lesser(error_follows));
        }
        if self.is_second {
            return strongest;
        }
        // Beside other features, a weak one hardly shows in the reading. But its own noise would
        // give the innovation a slope of just -z.
        if self.is_own() && error_slope.abs() > clearly * z.abs() {
            strongest = strongest.greater(error_follows);
        }
        // u stays to one side, as on a ramp, by more than rounding, and so does the innovation.
        let offset = mean_u.squared();
        if n * offset > clearly * clearly * uu && offset > mean_x.squared() * T::EPSILON {
            strongest = strongest.greater(n * mean_e.squared() / ee * self.worth(e_crossings));
        }
        strongest
    }
}

impl<T: Real> ViewMut<'_, T> {
    /// Adds a row to the trial, or judges the trial if it is due. Each row stands for `spacing`
    /// readings.
    #[inline(always)]
    pub(super) fn try_idle_pivot(&mut self, row: &Row<'_, T>, error: T, spacing: u32) {
        let (size, rate, trial) = (self.size(), self.tally.rate, &mut self.tally.trial);
        let index = usize::from(trial.pivot);
        let mut next = (if index + 1 < size { trial.pivot + 1 } else { 0 }, false);
        if let Some(excitation) = self.excitations.get_mut(index).filter(|it| it.is_faint()) {
            let is_long = |samples: u16| {
                let windows = T::from_u32(u32::from(samples).saturating_mul(spacing)) * rate;
                windows >= T::of(LENGTH.0) || samples == u16::MAX
            };
            if trial.samples % LENGTH.1 != LENGTH.1 - 1 || !is_long(trial.samples) {
                if trial.samples == 0 {
                    trial.first_level = excitation.level;
                }
                let x = at(row.features, index);
                let u = if trial.is_second { x } else { at(row.residuals, index) };
                if trial.add([error, row.reading, x, u]) {
                    return;
                }
            } else if let Some((pivot, [.., z])) = givens::row_mut(self.factor, size, index) {
                // A u that is dying away is the earlier rows settling after a step. Any drift would
                // seem to follow it.
                let is_steady = T::TWO * excitation.level > trial.first_level;
                let evidence = if is_steady { trial.evidence(z.value()) } else { T::ZERO };
                if evidence > T::of(PROOF * PROOF) {
                    excitation.doubt(pivot, rate);
                    next = (trial.pivot, trial.is_second);
                } else if evidence > T::of(SUSPICION * SUSPICION) && trial.samples < u16::MAX {
                    trial.samples += 1;
                    return;
                } else if !trial.is_second && !trial.is_own() && trial.products[2] != T::ZERO {
                    next = (trial.pivot, true);
                }
            }
        }
        if trial.samples == 0 {
            (trial.pivot, trial.is_second) = next;
        } else {
            *trial = Trial::of(next.0, next.1);
        }
    }
}

#[cfg(test)]
mod tests {
    use microbayes_math::variate;

    use super::{PROOF, Trial};
    use crate::Pcg32;

    /// How many of 200 trials convict a gain of 1. The feature has real motion and noise of these
    /// sds, and all noise has this correlation from one sample to the next.
    fn convictions(true_gain: f64, motion: f64, noise: f64, memory: f64) -> usize {
        let mut rng = Pcg32::new(1, 1);
        let mut normal = || variate::normal::<f64, _>(&mut rng);
        let convicts = |_: &u32| {
            let (mut trial, mut noises) = (Trial::of(0, false), [normal(), normal()]);
            for _ in 0..160 {
                let fresh = crate::Real::sqrt(1.0 - memory * memory);
                noises = noises.map(|last| memory * last + fresh * normal());
                let moved = motion * normal();
                let (x, y) = (moved + noise * noises[0], true_gain * moved + noises[1]);
                assert!(trial.add([y - x, y, x, x]));
            }
            trial.evidence(1.0) > PROOF * PROOF
        };
        (0..200).filter(convicts).count()
    }

    #[test]
    fn noise_in_a_feature_is_no_evidence_even_if_it_is_slow_or_comes_with_motion() {
        for (motion, memory) in [(0.0, 0.0), (0.0, 0.95), (3.0, 0.0)] {
            assert_eq!(convictions(1.0, motion, 2.0, memory), 0, "{motion} {memory}");
        }
    }

    #[test]
    fn a_gain_that_is_too_small_too_large_or_of_the_wrong_sign_is_convicted() {
        for true_gain in [1.5, 0.5, -1.0] {
            assert_eq!(convictions(true_gain, 10.0, 0.1, 0.0), 200, "{true_gain}");
        }
    }
}
