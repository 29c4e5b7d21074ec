//! The state of the models of probabilities.

use microbayes_math::Compensated;
use microbayes_math::special::{Tails, factorial_remainder};

use super::sums::merged;
use super::{Statistics, Sums};
use crate::distribution::multinomial::ln_dirichlet_occam_factor;
use crate::distribution::total;
use crate::{Real, Result, check};

/// How often each of `K` outcomes was seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counts<T, const K: usize> {
    pub(super) seen: Sums<T, K>,
    /// The log of the number of orders that the batches could have come in. The evidence needs it.
    pub(super) ln_orders: Compensated<T>,
}

impl<T: Real, const K: usize> Counts<T, K> {
    #[inline(always)]
    pub(super) fn add_one(&mut self, outcome: usize, weight: T) -> Result<()> {
        let mut sum = self.seen.get(outcome);
        sum.add(weight);
        check::representable(sum.high)?;
        self.seen.set(outcome, sum);
        Ok(())
    }

    pub(super) fn add_batch(&mut self, counts: &[u32], weight: T) -> Result<()> {
        let counts = counts.iter().map(|&count| T::from_u32(count));
        let ln_orders = factorial_remainder(total(counts.clone()))
            - total(counts.clone().map(factorial_remainder))
            - ln_likelihood(counts.clone().map(|count| (count, count)));
        let mut batch = Self::EMPTY;
        batch.ln_orders.high = weight * ln_orders;
        for (outcome, count) in counts.enumerate() {
            batch.seen.set(outcome, Compensated::new(weight * count));
        }
        self.merge(&batch)
    }

    /// The log evidence under a Dirichlet prior with these shapes.
    pub(super) fn ln_evidence(&self, shapes: impl Iterator<Item = T> + Clone) -> T {
        let cells = self.seen.iter().map(Compensated::value).zip(shapes);
        let at_mean = ln_likelihood(cells.clone().map(|(count, shape)| (count, count + shape)));
        self.ln_orders.high + at_mean + self.ln_orders.low + ln_dirichlet_occam_factor(cells)
    }
}

/// Σ count × ln probability, with the probabilities in proportion to the second of each pair.
fn ln_likelihood<T: Real>(cells: impl Iterator<Item = (T, T)> + Clone) -> T {
    let shares = cells.clone().map(|(_, share)| share);
    let whole = total(shares.clone());
    // Only an outcome with more than half needs the others' sum, and then they are the minority.
    let minority = total(shares.filter(|&share| share / whole < T::of(0.75)));
    total(cells.filter(|&(count, _)| count > T::ZERO).map(|(count, share)| {
        let lower = share / whole;
        let upper = if lower < T::of(0.75) { T::ONE - lower } else { minority / whole };
        count * Tails { lower, upper }.ln_lower()
    }))
}

impl<T: Real, const K: usize> Statistics<T> for Counts<T, K> {
    const EMPTY: Self = Self { seen: Sums::EMPTY, ln_orders: Compensated::ZERO };

    fn merge(&mut self, other: &Self) -> Result<()> {
        let ln_orders = merged(self.ln_orders, other.ln_orders)?;
        self.seen.merge(&other.seen).map(|()| self.ln_orders = ln_orders)
    }
}

/// In proportion to the peak of a Dirichlet with these shapes. It is at 0 for a shape up to 1.
pub(super) fn peak<T: Real, const K: usize>(shapes: [T; K]) -> Result<[T; K]> {
    let excess = shapes.map(|shape| (shape - T::ONE).greater(T::ZERO));
    check::known(total(excess), "the most probable value").map(|_| excess)
}

/// A `share` of the events that a prior is worth. Half an event stays, as in Jeffreys' prior: with
/// less, a window that happens to hold no event would rule events out.
pub(super) fn weakened<T: Real>(events: T, share: T) -> T {
    (share * events).greater(events.lesser(T::HALF))
}
