//! Batch means of one quantity's draws, which give its Monte Carlo error, and checkpoints of its
//! running mean, which show drift.

use crate::Real;

/// Batches of 4, 16, ... 4¹⁰ draws. Any number of each fits in three floats.
pub(super) const LEVELS: usize = 10;
/// With this many batches, their variance is known to 9%.
const AMPLE_BATCHES: u64 = 256;
const FEWEST_BATCHES: u64 = 16;
/// A quantity that has changed less often than this may be stuck, whatever its batches say.
const FEWEST_CHANGES: u8 = 32;

/// The batches of one size: Welford's sums of their means, and the batch that is filling.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Level<T> {
    pub(super) filling: T,
    pub(super) mean: T,
    pub(super) squares: T,
}

/// Batch means at every size, about the first draw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Series<T> {
    pub(super) origin: T,
    pub(super) last: T,
    pub(super) changes: u8,
    /// Whether every draw has been 0 or 1.
    pub(super) is_indicator: bool,
    /// Σd⁴/(Σd²)² of the deviations d, which is the kurtosis over the count. It cannot overflow.
    pub(super) concentration: T,
    /// The running mean at the last three counts in 1, 2, 3, 4, 6, 8, 12..., oldest first.
    pub(super) checkpoints: [T; 3],
    pub(super) levels: [Level<T>; LEVELS],
}

/// The variance of the mean, times the number of draws, and the batches that it came from.
pub(super) struct LongRun<T> {
    pub(super) variance: T,
    pub(super) batches: u64,
}

impl<T: Real> Series<T> {
    pub(super) const EMPTY: Self = Self {
        origin: T::ZERO,
        last: T::ZERO,
        changes: 0,
        is_indicator: true,
        concentration: T::ZERO,
        checkpoints: [T::ZERO; 3],
        levels: [Level { filling: T::ZERO, mean: T::ZERO, squares: T::ZERO }; LEVELS],
    };

    /// Takes draw number `count`, from 1.
    #[inline]
    pub(super) fn observe(&mut self, draw: T, count: u64) {
        if count == 1 {
            (self.origin, self.last) = (draw, draw);
        }
        self.changes = self.changes.saturating_add((draw != self.last).into());
        self.last = draw;
        self.is_indicator = self.is_indicator && (draw == T::ZERO || draw == T::ONE);

        let (mut value, mut values) = (draw - self.origin, count);
        for level in &mut self.levels {
            level.filling += value;
            if values % 4 != 0 {
                break;
            }
            (value, values) = (level.filling * T::of(0.25), values / 4);
            level.filling = T::ZERO;
            let deviation = value - level.mean;
            level.mean += deviation / as_real(values);
            level.squares += deviation * (value - level.mean);
        }
    }

    /// Takes the latest draw's `square`, and the sum of `squares` that includes it.
    #[inline]
    pub(super) fn observe_square(&mut self, square: T, squares: T) {
        let share = square / squares.greater(T::MIN_POSITIVE);
        self.concentration += share * (share - (T::TWO - share) * self.concentration);
    }

    pub(super) const fn has_moved(&self) -> bool {
        self.changes >= FEWEST_CHANGES
    }

    /// Notes the running mean, less the origin, at a count that [`is_checkpoint`].
    pub(super) fn checkpoint(&mut self, mean: T) {
        self.checkpoints = [self.checkpoints[1], self.checkpoints[2], mean];
    }

    /// By the Markov chain central limit theorem, the means of batches that are much longer than
    /// the autocorrelation time are independent. `None` until there are enough such batches.
    pub(super) fn long_run(&self, count: u64, variance: T) -> Option<LongRun<T>> {
        let (mut batches, mut size, mut chosen) = (count, T::ONE, None);
        for level in &self.levels {
            (batches, size) = (batches / 4, size * T::of(4.0));
            let wants_longer = |&(relative_length, _): &(T, _)| relative_length < T::of(8.0);
            if batches < FEWEST_BATCHES
                || (batches < AMPLE_BATCHES && !chosen.as_ref().is_none_or(wants_longer))
            {
                break;
            }
            let between = level.squares / T::from_u64(batches - 1);
            chosen = Some((variance / between, LongRun { variance: between * size, batches }));
        }
        // That is a batch's length in autocorrelation times. At 4, the bias is an eighth.
        let (relative_length, long_run) = chosen?;
        (relative_length >= T::of(4.0) && self.has_moved()).then_some(long_run)
    }
}

/// The nearest float. Inlined, it would be done for all ten levels at every draw, and on a 32-bit
/// chip it is a library call.
#[inline(never)]
fn as_real<T: Real>(count: u64) -> T {
    T::from_u64(count)
}

/// Whether `count` is 2ᵏ or 3 · 2ᵏ.
pub(super) const fn is_checkpoint(count: u64) -> bool {
    count.unbounded_shr(count.trailing_zeros()) <= 3
}

/// The count at the oldest checkpoint, which is from a third to a half of `count`, for 4 or more.
pub(super) const fn oldest_checkpoint(count: u64) -> u64 {
    let two_leading_bits = 0b11 << (count | 2).ilog2().saturating_sub(1);
    (count & two_leading_bits) / 2
}

#[cfg(test)]
mod tests {

    use microbayes_math::variate::normal;
    use rand_pcg::Pcg32;

    use super::*;

    #[test]
    fn batch_means_give_the_long_run_variance_of_an_ar_1_process() {
        const DRAWS: u64 = 1 << 16;
        let (mut series, mut rng, mut x) = (Series::EMPTY, Pcg32::new(1, 1), 0.0_f64);
        for count in 1..=DRAWS {
            x = 0.5 * x + normal::<f64, _>(&mut rng);
            series.observe(x, count);
        }
        // The variance is 1 / (1 - ½²), and the long-run variance 1 / (1 - ½)².
        let LongRun { variance, batches } = series.long_run(DRAWS, 4.0 / 3.0).unwrap();
        assert_eq!(batches, AMPLE_BATCHES);
        assert!((variance / 4.0 - 1.0).abs() < 4.0 * Real::sqrt(2.0 / batches as f64));
    }

    #[test]
    fn the_oldest_checkpoint_is_the_third_latest() {
        let mut latest = [1, 2, 3];
        for count in 4..1000 {
            if is_checkpoint(count) {
                latest = [latest[1], latest[2], count];
            }
            assert_eq!(oldest_checkpoint(count), latest[0], "at {count}");
        }
    }
}
