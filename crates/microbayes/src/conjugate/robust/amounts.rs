//! The robust form of the models of counts, lifetimes, squares and outcomes.
//!
//! Each of these has a variance that follows from its mean. Where the readings vary more than that,
//! they count for less by that factor, as in a quasi-likelihood (Wedderburn 1974). The means stay.

use microbayes_math::Compensated;
use microbayes_math::packed::Element;

use super::{Entries, Spreads, Watched, inflation};
use crate::conjugate::{
    BernoulliPrior, CategoricalPrior, Censored, Conjugate, Events, ExponentialPrior, Family,
    Memory, NormalVariancePrior, PoissonPrior, Trials,
};
use crate::distribution::total;
use crate::entries::{at, first, first_mut, set};
use crate::estimator::Learns;
use crate::robust::{Kind, NoiseLevel, Row};
use crate::{Real, Result, check};

type RowOf<F> = Row<Conjugate<F>>;

/// A row of one entry, which is an `amount` over an `extent`.
fn row<T: Real, F: Watched<Real = T, PerEntry<T> = [T; 1]>>(extent: T, amount: T) -> RowOf<F> {
    Row { features: [extent], entries: [amount] }
}

/// [`Watched::error`] for an amount whose mean is in proportion to its extent.
#[inline(always)]
fn against<T: Real>([amounts, extents]: [T; 2], extent: T, amount: T) -> [T; 3] {
    [amount - amounts / extents * extent, extent, extents]
}

/// A variance that follows from the mean is known, but is no guide to glitches until there are readings.
fn implied<T: Real>(variance: T, events: T) -> NoiseLevel<T> {
    let is_known = variance.is_positive_finite();
    NoiseLevel { variance: if is_known { variance } else { T::MAX }, dof: T::ZERO, events }
}

/// What a forecaster must be worth, as a share of the posterior, for one reading to have the dispersion.
fn forecast_share<T: Real, F: Watched<Real = T>>(prior: &F, spread: Spreads<'_, F>) -> T {
    let each = (0..prior.entries()).map(spread).map(|it| (it.dispersion - T::ONE) * it.readings);
    T::ONE / (T::ONE + each.fold(T::ZERO, T::greater).lesser(T::MAX.sqrt()))
}

/// Implements the two priors of [`Watched`] from `diluted`: the posterior, worth a share of what it is.
macro_rules! by_dilution {
    (|$next:ident, $share:ident| $diluted:expr) => {
        fn widened(&self, sums: &Self::State, spread: Spreads<'_, Self>) -> Result<Self> {
            let ($next, $share) = (self.next_prior(sums)?, T::ONE / inflation(self, spread));
            Ok($diluted)
        }

        fn forecaster(&self, sums: &Self::State, spread: Spreads<'_, Self>) -> Result<Self> {
            let ($next, $share) = (self.next_prior(sums)?, forecast_share(self, spread));
            Ok($diluted)
        }
    };
}

fn whole<T: Real>(count: T) -> u32 {
    u32::try_from(count.to_u64()).unwrap_or(u32::MAX)
}

impl<T: Real> Watched for PoissonPrior<T> {
    type PerEntry<X: Element> = [X; 1];
    type Audited<X: Element> = [X; 1];
    const KIND: Kind = Kind::Amount;
    const STEP: f64 = 1.0;

    #[inline(always)]
    fn error(&self, sums: &Self::State, row: &RowOf<Self>, _: usize) -> [T; 3] {
        against(sums.seen.values(), row.features[0], row.entries[0])
    }

    fn noise(&self, sums: &Self::State, _: usize) -> NoiseLevel<T> {
        let [events, exposure] = sums.seen.values();
        implied(events / exposure, events)
    }

    fn learn(model: &Conjugate<Self>, memory: &mut Memory<Self>, row: &RowOf<Self>) -> Result<()> {
        let (count, [exposure]) = (whole(row.entries[0]), row.features);
        if exposure == T::ONE {
            model.update(memory, &(), count)
        } else {
            model.update(memory, &(), Events { count, exposure })
        }
    }

    by_dilution!(|next, share| {
        let [events, exposure] = next.shape_and_rate();
        Self::new(share * events, share * exposure)
    });
}

impl<T: Real> Entries<u32> for PoissonPrior<T> {
    fn unpack(&self, count: u32) -> Result<RowOf<Self>> {
        Ok(row(T::ONE, T::from_u32(count)))
    }
}

impl<T: Real> Entries<Events<T>> for PoissonPrior<T> {
    fn unpack(&self, Events { count, exposure }: Events<T>) -> Result<RowOf<Self>> {
        Ok(row(check::positive(exposure, "the exposure")?, T::from_u32(count)))
    }
}

/// The feature is 1 for a failure, and 0 for a lifetime that was cut short.
impl<T: Real> Watched for ExponentialPrior<T> {
    type PerEntry<X: Element> = [X; 1];
    type Audited<X: Element> = [X; 1];
    const KIND: Kind = Kind::Amount;

    #[inline(always)]
    fn error(&self, sums: &Self::State, row: &RowOf<Self>, _: usize) -> [T; 3] {
        let [failures, time] = sums.values();
        [against([time, failures], row.features[0], row.entries[0])[0], T::ONE, failures]
    }

    fn noise(&self, sums: &Self::State, _: usize) -> NoiseLevel<T> {
        let [failures, time] = sums.values();
        // A lifetime's square is as noisy as a count of a sixth as many events.
        implied((time / failures).squared(), failures / T::of(6.0))
    }

    fn learn(model: &Conjugate<Self>, memory: &mut Memory<Self>, row: &RowOf<Self>) -> Result<()> {
        let ([failures], [time]) = (row.features, row.entries);
        if failures > T::ZERO {
            model.update(memory, &(), time)
        } else {
            model.update(memory, &(), Censored(time))
        }
    }

    by_dilution!(|next, share| {
        let [failures, time] = next.shape_and_rate();
        Self::new(share * failures, share * time)
    });
}

impl<T: Real> Entries<T> for ExponentialPrior<T> {
    fn unpack(&self, lifetime: T) -> Result<RowOf<Self>> {
        Ok(row(T::ONE, check::amount(lifetime, "the lifetime")?))
    }
}

impl<T: Real> Entries<Censored<T>> for ExponentialPrior<T> {
    fn unpack(&self, Censored(age): Censored<T>) -> Result<RowOf<Self>> {
        Ok(row(T::ZERO, check::amount(age, "the lifetime")?))
    }
}

/// What is watched is each reading's square about the known level.
impl<T: Real> Watched for NormalVariancePrior<T> {
    type PerEntry<X: Element> = [X; 1];
    type Audited<X: Element> = [X; 1];
    const KIND: Kind = Kind::Amount;

    #[inline(always)]
    fn error(&self, sums: &Self::State, row: &RowOf<Self>, _: usize) -> [T; 3] {
        let [readings, squares] = sums.values();
        against([squares, readings], T::ONE, (row.entries[0] - self.mean).squared())
    }

    fn noise(&self, sums: &Self::State, _: usize) -> NoiseLevel<T> {
        let [readings, squares] = sums.values();
        // A fourth power is as noisy as a count of a twelfth as many events.
        implied(T::TWO * (squares / readings).squared(), readings / T::of(12.0))
    }

    fn learn(model: &Conjugate<Self>, memory: &mut Memory<Self>, row: &RowOf<Self>) -> Result<()> {
        model.update(memory, &(), row.entries[0])
    }

    by_dilution!(|next, share| Self { readings: share * next.readings, ..next });
}

impl<T: Real> Entries<T> for NormalVariancePrior<T> {
    fn unpack(&self, reading: T) -> Result<RowOf<Self>> {
        Ok(row(T::ONE, reading))
    }
}

/// The noise of one outcome, which has been `seen` so often in all the `trials`.
fn binomial<T: Real>(seen: T, trials: T) -> NoiseLevel<T> {
    let others = trials - seen;
    implied(seen / trials * (others / trials), seen.lesser(others))
}

impl<T: Real> Watched for BernoulliPrior<T> {
    type PerEntry<X: Element> = [X; 1];
    type Audited<X: Element> = [X; 0];
    const KIND: Kind = Kind::Outcome;

    #[inline(always)]
    fn error(&self, sums: &Self::State, row: &RowOf<Self>, _: usize) -> [T; 3] {
        let [successes, failures] = sums.seen.values();
        against([successes, successes + failures], row.features[0], row.entries[0])
    }

    fn noise(&self, sums: &Self::State, _: usize) -> NoiseLevel<T> {
        let [successes, failures] = sums.seen.values();
        binomial(successes, successes + failures)
    }

    fn learn(model: &Conjugate<Self>, memory: &mut Memory<Self>, row: &RowOf<Self>) -> Result<()> {
        let (successes, trials) = (whole(row.entries[0]), whole(row.features[0]));
        if trials == 1 {
            model.update(memory, &(), successes == 1)
        } else {
            model.update(memory, &(), Trials { successes, trials })
        }
    }

    by_dilution!(|next, share| {
        let [successes, failures] = next.shapes();
        Self::new(share * successes, share * failures)
    });
}

impl<T: Real> Entries<bool> for BernoulliPrior<T> {
    fn unpack(&self, success: bool) -> Result<RowOf<Self>> {
        Ok(row(T::ONE, T::from_u32(success.into())))
    }
}

impl<T: Real> Entries<Trials> for BernoulliPrior<T> {
    fn unpack(&self, batch: Trials) -> Result<RowOf<Self>> {
        batch.counts().map(|_| row(T::from_u32(batch.trials), T::from_u32(batch.successes)))
    }
}

/// The category that needs most sets the widening of all.
impl<T: Real, const K: usize> Watched for CategoricalPrior<T, K> {
    type PerEntry<X: Element> = [X; K];
    type Audited<X: Element> = [X; 0];
    const KIND: Kind = Kind::Outcome;

    fn entries(&self) -> usize {
        self.categories()
    }

    fn error(&self, sums: &Self::State, row: &RowOf<Self>, category: usize) -> [T; 3] {
        let trials = self.trials(sums);
        against(
            [sums.seen.get(category).value(), trials],
            row.features[0],
            at(&row.entries, category),
        )
    }

    fn noise(&self, sums: &Self::State, category: usize) -> NoiseLevel<T> {
        binomial(sums.seen.get(category).value(), self.trials(sums))
    }

    fn learn(model: &Conjugate<Self>, memory: &mut Memory<Self>, row: &RowOf<Self>) -> Result<()> {
        match row.entries.iter().position(|&count| count == T::ONE) {
            Some(category) if row.features == [T::ONE] => model.update(memory, &(), category),
            _ => {
                model.update(memory, &(), first(&row.entries.map(whole), model.prior.categories()))
            }
        }
    }

    by_dilution!(|next, share| next.scaled(share));
}

impl<T: Real, const K: usize> CategoricalPrior<T, K> {
    fn trials(&self, sums: &<Self as Family>::State) -> T {
        total(sums.seen.iter().take(self.categories()).map(Compensated::value))
    }
}

impl<T: Real, const K: usize> Entries<usize> for CategoricalPrior<T, K> {
    fn unpack(&self, category: usize) -> Result<RowOf<Self>> {
        let mut entries = [T::ZERO; K];
        set(&mut entries, check::category(category, self.categories())?, T::ONE);
        Ok(Row { features: [T::ONE], entries })
    }
}

impl<T: Real, const K: usize> Entries<&[u32]> for CategoricalPrior<T, K> {
    fn unpack(&self, counts: &[u32]) -> Result<RowOf<Self>> {
        self.check_batch(counts)?;
        let mut entries = [T::ZERO; K];
        let used = first_mut(&mut entries, counts.len());
        used.iter_mut().zip(counts).for_each(|(entry, &count)| *entry = T::from_u32(count));
        Ok(Row { features: [total(entries)], entries })
    }
}
