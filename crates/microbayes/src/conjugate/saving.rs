//! The models' fields in a snapshot, and the values that no readings could have led to.

use microbayes_math::Compensated;
use microbayes_math::packed::{row, triangle_len};

use super::rate::{Rate, RatePrior};
use super::{
    BernoulliPrior, CategoricalPrior, Comparison, Counts, EventSums, ExponentialPrior, Family,
    Model, MultivariateMeanPrior, MultivariatePrior, NormalMeanPrior, NormalPrior,
    NormalVariancePrior, PoissonPrior, Scatter, Statistics, Sums,
};
use crate::distribution::check;
use crate::distribution::entries::at;
use crate::snapshot::{self, FromSnapshot, Layout, Reader, Result, Snapshot, Writer};
use crate::{Real, Size, Supported};

const PRIOR: &str = "the prior";

/// A family whose priors and states can go in a snapshot.
pub trait Saved: Family<State: Fields<Self::Real>> {
    /// The family's name in a snapshot.
    const MODEL: snapshot::Model;
    /// The most dimensions or categories.
    const SIZE: usize = 1;
    /// The most room that a prior takes, in floats.
    const PRIOR_FLOATS: usize;
    /// The most room that a state takes, in floats.
    const STATE_FLOATS: usize = Self::State::FLOATS;

    /// The dimensions or categories in use.
    fn size(&self) -> usize {
        Self::SIZE
    }

    /// Writes the prior.
    fn write_prior(&self, out: &mut impl Writer);

    /// Reads a prior of this `size`, which has yet to pass [`Family::check`].
    ///
    /// # Errors
    /// For a value that is not finite.
    fn read_prior(input: &mut impl Reader, size: usize) -> Result<Self>;

    /// Writes a state.
    fn write_state(&self, state: &Self::State, out: &mut impl Writer) {
        state.write(out, self.size());
    }

    /// Reads a state.
    ///
    /// # Errors
    /// For one that no readings could have led to.
    fn read_state(&self, input: &mut impl Reader) -> Result<Self::State> {
        Fields::read(input, self.size())
    }
}

impl<F: Saved> Model<F> {
    /// [`FromSnapshot::read_settings`] for a number of categories that is known only at run time.
    ///
    /// # Errors
    /// For settings that the constructor would refuse.
    pub fn read_settings_sized(input: &mut impl Reader, size: usize) -> Result<Self> {
        Ok(Self::with_forgetting(F::read_prior(input, size)?, input.forgetting()?)?)
    }
}

impl<F: Saved> Snapshot for Model<F> {
    const MAX_BYTES: usize = snapshot::max_bytes::<F::Real>(F::PRIOR_FLOATS + F::STATE_FLOATS, 3);

    fn layout(&self) -> Layout {
        Layout::new::<F::Real>(F::MODEL, self.prior().size())
    }

    fn write_settings(&self, out: &mut impl Writer) {
        self.prior().write_prior(out);
        out.forgetting(self.forgetting());
    }

    fn write_state(&self, out: &mut impl Writer) {
        out.integer(self.count());
        self.prior().write_state(self.state(), out);
    }

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        self.rate()?;
        let (count, state) = (input.integer()?, self.prior().read_state(input)?);
        if input.is_storing() {
            self.replace(state, count);
        }
        Ok(())
    }
}

impl<F: Saved> FromSnapshot for Model<F> {
    const LAYOUT: Layout = Layout::new::<F::Real>(F::MODEL, F::SIZE);

    fn read_settings(input: &mut impl Reader) -> Result<Self> {
        Self::read_settings_sized(input, F::SIZE)
    }
}

snapshot::serde_by_snapshot!([F: Saved] Model<F>);

fn floats<T: Real, const N: usize>(input: &mut impl Reader, what: &'static str) -> Result<[T; N]> {
    let mut values = [T::ZERO; N];
    input.fill_finite(&mut values, what).map(|()| values)
}

fn matrix<T: Real, const D: usize>(input: &mut impl Reader) -> Result<[[T; D]; D]> {
    let mut rows = [[T::ZERO; D]; D];
    rows.iter_mut().try_for_each(|row| input.fill_finite(row, PRIOR)).map(|()| rows)
}

/// Implements [`Saved`] for a prior that is a few floats, given the pattern that names them.
macro_rules! saved_floats {
    ($family:ident, $model:ident, [$($float:ident),+], $($pattern:tt)+) => {
        impl<T: Real> Saved for $family<T> {
            const MODEL: snapshot::Model = snapshot::Model::$model;
            const PRIOR_FLOATS: usize = [$(stringify!($float)),+].len();

            fn write_prior(&self, out: &mut impl Writer) {
                let $($pattern)+ = *self;
                out.floats(&[$($float),+]);
            }

            fn read_prior(input: &mut impl Reader, _: usize) -> Result<Self> {
                floats(input, PRIOR).map(|[$($float),+]| $($pattern)+)
            }
        }
    };
}

saved_floats! { NormalPrior, Normal, [mean, mean_readings, sd, sd_readings],
    Self { mean, mean_readings, sd, sd_readings }
}
saved_floats! { NormalMeanPrior, NormalMean, [mean, sd, readings, noise_sd],
    Self { mean, sd, readings, noise_sd }
}
saved_floats! { NormalVariancePrior, NormalVariance, [mean, sd, readings],
    Self { mean, sd, readings }
}
saved_floats! { PoissonPrior, Poisson, [events, exposure, worth],
    Self(RatePrior { unit: Rate { events, exposure }, worth })
}
saved_floats! { ExponentialPrior, Exponential, [events, exposure, worth],
    Self(RatePrior { unit: Rate { events, exposure }, worth })
}

impl<T: Real, const D: usize> Saved for MultivariatePrior<T, D>
where
    Size<D>: Supported,
{
    const MODEL: snapshot::Model = snapshot::Model::Multivariate;
    const SIZE: usize = D;
    const PRIOR_FLOATS: usize = D + D * D + 2;

    fn write_prior(&self, out: &mut impl Writer) {
        out.floats(&self.mean);
        out.float(self.mean_readings);
        self.covariance.iter().for_each(|row| out.floats(row));
        out.float(self.covariance_readings);
    }

    fn read_prior(input: &mut impl Reader, _: usize) -> Result<Self> {
        Ok(Self::new(
            floats(input, PRIOR)?,
            input.finite(PRIOR)?,
            matrix(input)?,
            input.finite(PRIOR)?,
        ))
    }
}

impl<T: Real, const D: usize> Saved for MultivariateMeanPrior<T, D>
where
    Size<D>: Supported,
{
    const MODEL: snapshot::Model = snapshot::Model::MultivariateMean;
    const SIZE: usize = D;
    const PRIOR_FLOATS: usize = D + 2 * D * D + 1;

    fn write_prior(&self, out: &mut impl Writer) {
        out.floats(&self.mean);
        self.covariance.iter().for_each(|row| out.floats(row));
        out.float(self.readings);
        self.noise_covariance.iter().for_each(|row| out.floats(row));
    }

    fn read_prior(input: &mut impl Reader, _: usize) -> Result<Self> {
        Ok(Self {
            mean: floats(input, PRIOR)?,
            covariance: matrix(input)?,
            readings: input.finite(PRIOR)?,
            noise_covariance: matrix(input)?,
        })
    }
}

// The two priors on probabilities are saved as their shapes, however they were given.

impl<T: Real> Saved for BernoulliPrior<T> {
    const MODEL: snapshot::Model = snapshot::Model::Bernoulli;
    const PRIOR_FLOATS: usize = 2;

    fn write_prior(&self, out: &mut impl Writer) {
        out.floats(&self.shapes());
    }

    fn read_prior(input: &mut impl Reader, _: usize) -> Result<Self> {
        floats(input, PRIOR).map(|[successes, failures]| Self::new(successes, failures))
    }

    fn write_state(&self, state: &Self::State, out: &mut impl Writer) {
        state.write(out, 2);
    }

    fn read_state(&self, input: &mut impl Reader) -> Result<Self::State> {
        Fields::read(input, 2)
    }
}

impl<T: Real, const K: usize> Saved for CategoricalPrior<T, K> {
    const MODEL: snapshot::Model = snapshot::Model::Categorical;
    const SIZE: usize = K;
    const PRIOR_FLOATS: usize = K;

    fn size(&self) -> usize {
        self.categories()
    }

    fn write_prior(&self, out: &mut impl Writer) {
        self.shapes().for_each(|shape| out.float(shape));
    }

    fn read_prior(input: &mut impl Reader, size: usize) -> Result<Self> {
        let mut shapes = [T::ZERO; K];
        let used = shapes.get_mut(..check::categories(size, K)?).unwrap_or_default();
        input.fill_finite(used, PRIOR)?;
        Ok(Self::from_slice(used)?)
    }
}

/// A state as fields. `size` is the number of categories in use, where that can be fewer than fit.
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
    low.abs() <= high * T::EPSILON.sqrt() + T::MIN_POSITIVE && high >= T::ZERO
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

    fn write(&self, out: &mut impl Writer, _: usize) {
        out.sum(self.weight);
        out.floats(&self.mean);
        self.mean_rest.iter().for_each(|part| out.floats(part));
        self.squares.iter().for_each(|part| out.floats(part.as_ref()));
        self.drift.iter().for_each(|part| out.floats(part));
    }

    fn read(input: &mut impl Reader, _: usize) -> Result<Self> {
        const SQUARES: &str = "the sum of squares";
        let mut state = Self { weight: amount(input, "the weight")?, ..Self::EMPTY };
        for part in core::iter::once(&mut state.mean).chain(&mut state.mean_rest) {
            *part = floats(input, "the mean")?;
            input.require(
                part.iter().all(|entry| (T::HALF * *entry).squared().is_finite()),
                "the mean",
            )?;
        }
        for part in &mut state.squares {
            input.fill_finite(part.as_mut(), SQUARES)?;
        }
        for i in 0..D {
            let [high, low] = state.squares.each_ref().map(|part| at(row(part.as_ref(), i), i));
            // No correlation is above 1, beyond rounding and squares that underflowed.
            let root = |j: usize| (state.square(j, j) + T::MIN_POSITIVE).sqrt();
            let is_bounded = |j: usize| state.square(i, j).abs() <= T::of(1.01) * root(i) * root(j);
            input.require(is_amount(high, low) && (0..i).all(is_bounded), SQUARES)?;
        }
        for part in &mut state.drift {
            *part = floats(input, "the prior's drift")?;
        }
        Ok(state)
    }
}

impl<T: Real, const N: usize> Snapshot for Comparison<T, N> {
    const MAX_BYTES: usize = snapshot::max_bytes::<T>(2 * N, 0);

    fn layout(&self) -> Layout {
        Self::LAYOUT
    }

    fn write_settings(&self, _: &mut impl Writer) {}

    fn write_state(&self, out: &mut impl Writer) {
        self.ln_weights.iter().for_each(|&sum| out.sum(sum));
    }

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        for place in &mut self.ln_weights {
            let sum = input.sum("a model's log weight")?;
            input.store(place, sum);
        }
        Ok(())
    }
}

impl<T: Real, const N: usize> FromSnapshot for Comparison<T, N> {
    const LAYOUT: Layout = Layout::new::<T>(snapshot::Model::Comparison, N);

    fn read_settings(_: &mut impl Reader) -> Result<Self> {
        Ok(Self::EVEN)
    }
}

snapshot::serde_by_snapshot!([T: Real, const N: usize] Comparison<T, N>);
