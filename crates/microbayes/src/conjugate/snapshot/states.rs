//! Each state's fields in a snapshot, and the values that no readings could have led to.

use microbayes_math::Compensated;
use microbayes_math::packed::triangle_len;

use super::floats;
use crate::conjugate::{Counts, EventSums, Scatter, Statistics, Sums};
use crate::entries::{at, build, first, first_mut};
use crate::snapshot::{Reader, Result, Writer};
use crate::triangle::entry;
use crate::{Real, Size, Supported};

/// A state as fields. `size` is the number of categories or dimensions in use, where that can be fewer than fit.
pub trait Fields<T: Real>: Statistics<T> {
    /// The most room that it takes, in floats.
    const FLOATS: usize;

    /// Writes the state.
    fn write(&self, out: &mut impl Writer, size: usize);

    /// Reads a state.
    ///
    /// # Errors
    /// For one that no readings could have led to.
    fn read(input: &mut impl Reader, size: usize) -> Result<Self>;
}

/// A sum of amounts that are zero or more, whose correction is no larger than itself.
fn amount<T: Real>(input: &mut impl Reader, what: &'static str) -> Result<Compensated<T>> {
    let sum: Compensated<T> = input.sum(what)?;
    input.require(is_amount(sum.high, sum.low), what).map(|()| sum)
}

fn read_sums<T: Real, const N: usize>(
    input: &mut impl Reader,
    used: usize,
    what: &'static str,
) -> Result<Sums<T, N>> {
    let mut sums = Sums::EMPTY;
    for index in 0..used.min(N) {
        sums.set(index, amount(input, what)?);
    }
    Ok(sums)
}

fn is_amount<T: Real>(high: T, low: T) -> bool {
    // About √ε, which a chip would otherwise work out for each sum.
    let share = T::of(if T::BITS == 32 { 3.5e-4 } else { 1.5e-8 });
    low.abs() <= high * share + T::MIN_POSITIVE && high >= T::ZERO
}

impl<T: Real> Fields<T> for Sums<T, 2> {
    const FLOATS: usize = 4;

    fn write(&self, out: &mut impl Writer, _: usize) {
        self.iter().for_each(|sum| out.sum(sum));
    }

    fn read(input: &mut impl Reader, _: usize) -> Result<Self> {
        read_sums(input, 2, "a sum")
    }
}

impl<T: Real, const K: usize> Fields<T> for Counts<T, K> {
    const FLOATS: usize = 2 * K + 2;

    fn write(&self, out: &mut impl Writer, size: usize) {
        self.seen.iter().take(size).for_each(|count| out.sum(count));
        out.sum(self.ln_orders);
    }

    fn read(input: &mut impl Reader, size: usize) -> Result<Self> {
        Ok(Self { seen: read_sums(input, size, "a count")?, ln_orders: input.sum("the evidence")? })
    }
}

impl<T: Real> Fields<T> for EventSums<T> {
    const FLOATS: usize = 7;

    fn write(&self, out: &mut impl Writer, size: usize) {
        self.seen.write(out, size);
        out.sum(self.ln_likelihood);
        out.float(self.rate);
    }

    fn read(input: &mut impl Reader, size: usize) -> Result<Self> {
        let (seen, ln_likelihood) = (Sums::read(input, size)?, input.sum("the evidence")?);
        let rate: T = input.positive("the rate")?;
        Ok(Self { seen, ln_likelihood, rate, ln_rate: rate.ln() })
    }
}

impl<T: Real, const D: usize> Fields<T> for Scatter<T, D>
where
    Size<D>: Supported,
{
    const FLOATS: usize = 2 + 5 * D + 2 * triangle_len(D);

    #[inline]
    fn write(&self, out: &mut impl Writer, size: usize) {
        out.sum(self.weight);
        out.floats(first(&self.mean, size));
        self.mean_rest.iter().for_each(|part| out.floats(first(part, size)));
        self.squares.iter().for_each(|part| out.floats(first(part.as_ref(), triangle_len(size))));
        self.drift.iter().for_each(|part| out.floats(first(part, size)));
    }

    fn read(input: &mut impl Reader, size: usize) -> Result<Self> {
        const SQUARES: &str = "the sum of squares";
        let mut state = Self { weight: amount(input, "the weight")?, ..Self::EMPTY };
        for part in core::iter::once(&mut state.mean).chain(&mut state.mean_rest) {
            *part = floats(input, size, "the mean")?;
            input.require(
                part.iter().all(|entry| (T::HALF * *entry).squared().is_finite()),
                "the mean",
            )?;
        }
        for part in &mut state.squares {
            input.fill_finite(first_mut(part.as_mut(), triangle_len(size)), SQUARES)?;
        }
        let roots: [T; D] = build(|i| (state.square(i, i) + T::MIN_POSITIVE).sqrt());
        for i in 0..D {
            let [high, low] = state.squares.each_ref().map(|part| entry(part.as_ref(), i, i));
            // No correlation is above 1, beyond rounding and squares that underflowed.
            let root = |j: usize| at(&roots, j);
            let is_bounded = |j: usize| state.square(i, j).abs() <= T::of(1.01) * root(i) * root(j);
            input.require(is_amount(high, low) && (0..i).all(is_bounded), SQUARES)?;
        }
        for part in &mut state.drift {
            *part = floats(input, size, "the prior's drift")?;
        }
        Ok(state)
    }
}
