//! Each prior's fields in a snapshot.

use super::{Fields, Saved, floats};
use crate::conjugate::padded::padded;
use crate::conjugate::rate::{Rate, RatePrior};
use crate::conjugate::{
    BernoulliPrior, CategoricalPrior, ExponentialPrior, MultivariateMeanPrior, MultivariatePrior,
    NormalMeanPrior, NormalPrior, NormalVariancePrior, Padded, PoissonPrior, Vectors,
};
use crate::entries::{first, first_mut, symmetric};
use crate::snapshot::{self, Reader, Result, Writer};
use crate::{Real, Size, Supported, check};

const PRIOR: &str = "the prior";

fn write_matrix<T: Real, const D: usize>(out: &mut impl Writer, rows: &[[T; D]; D], size: usize) {
    rows.iter().take(size).for_each(|row| out.floats(first(row, size)));
}

fn matrix<T: Real, const D: usize>(input: &mut impl Reader, size: usize) -> Result<[[T; D]; D]> {
    let mut rows = symmetric(|i, j| padded(0, i, j, T::ZERO));
    for row in rows.iter_mut().take(size) {
        input.fill_finite(first_mut(row, size), PRIOR)?;
    }
    Ok(rows)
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
                floats(input, Self::PRIOR_FLOATS, PRIOR).map(|[$($float),+]| $($pattern)+)
            }
        }
    };
}

saved_floats! { NormalPrior, NORMAL, [mean, mean_readings, sd, sd_readings],
    Self { mean, mean_readings, sd, sd_readings }
}
saved_floats! { NormalMeanPrior, NORMAL_MEAN, [mean, sd, readings, noise_sd],
    Self { mean, sd, readings, noise_sd }
}
saved_floats! { NormalVariancePrior, NORMAL_VARIANCE, [mean, sd, readings],
    Self { mean, sd, readings }
}
saved_floats! { PoissonPrior, POISSON, [events, exposure, worth],
    Self(RatePrior { unit: Rate { events, exposure }, worth })
}
saved_floats! { ExponentialPrior, EXPONENTIAL, [events, exposure, worth],
    Self(RatePrior { unit: Rate { events, exposure }, worth })
}

/// A prior on vectors whose first `size` entries can be written and read alone.
pub trait SavedVectors: Vectors + Saved {
    /// [`Saved::write_prior`], for those entries.
    fn write_entries(&self, out: &mut impl Writer, size: usize);
}

impl<T: Real, const D: usize> SavedVectors for MultivariatePrior<T, D>
where
    Size<D>: Supported,
{
    fn write_entries(&self, out: &mut impl Writer, size: usize) {
        out.floats(first(&self.mean, size));
        out.float(self.mean_readings);
        write_matrix(out, &self.covariance, size);
        out.float(self.covariance_readings);
    }
}

impl<T: Real, const D: usize> Saved for MultivariatePrior<T, D>
where
    Size<D>: Supported,
{
    const MODEL: snapshot::Model = snapshot::Model::MULTIVARIATE;
    const SIZE: usize = D;
    const PRIOR_FLOATS: usize = D + D * D + 2;

    fn write_prior(&self, out: &mut impl Writer) {
        self.write_entries(out, D);
    }

    fn read_prior(input: &mut impl Reader, size: usize) -> Result<Self> {
        Ok(Self::new(
            floats(input, size, PRIOR)?,
            input.finite(PRIOR)?,
            matrix(input, size)?,
            input.finite(PRIOR)?,
        ))
    }
}

impl<T: Real, const D: usize> SavedVectors for MultivariateMeanPrior<T, D>
where
    Size<D>: Supported,
{
    fn write_entries(&self, out: &mut impl Writer, size: usize) {
        out.floats(first(&self.mean, size));
        write_matrix(out, &self.covariance, size);
        out.float(self.readings);
        write_matrix(out, &self.noise_covariance, size);
    }
}

impl<T: Real, const D: usize> Saved for MultivariateMeanPrior<T, D>
where
    Size<D>: Supported,
{
    const MODEL: snapshot::Model = snapshot::Model::MULTIVARIATE_MEAN;
    const SIZE: usize = D;
    const PRIOR_FLOATS: usize = D + 2 * D * D + 1;

    fn write_prior(&self, out: &mut impl Writer) {
        self.write_entries(out, D);
    }

    fn read_prior(input: &mut impl Reader, size: usize) -> Result<Self> {
        Ok(Self {
            mean: floats(input, size, PRIOR)?,
            covariance: matrix(input, size)?,
            readings: input.finite(PRIOR)?,
            noise_covariance: matrix(input, size)?,
        })
    }
}

impl<P: SavedVectors> Saved for Padded<P> {
    const MODEL: snapshot::Model = P::MODEL;
    const SIZE: usize = P::SIZE;
    const PRIOR_FLOATS: usize = P::PRIOR_FLOATS;

    fn size(&self) -> usize {
        self.size
    }

    fn write_prior(&self, out: &mut impl Writer) {
        self.prior.write_entries(out, self.size);
    }

    fn read_prior(input: &mut impl Reader, size: usize) -> Result<Self> {
        input.require((1..=P::SIZE).contains(&size), "the number of dimensions")?;
        P::read_prior(input, size).map(|prior| Self { prior, size })
    }
}

// The two priors on probabilities are saved as their shapes, however they were given.

impl<T: Real> Saved for BernoulliPrior<T> {
    const MODEL: snapshot::Model = snapshot::Model::BERNOULLI;
    const PRIOR_FLOATS: usize = 2;

    fn write_prior(&self, out: &mut impl Writer) {
        out.floats(&self.shapes());
    }

    fn read_prior(input: &mut impl Reader, _: usize) -> Result<Self> {
        floats(input, 2, PRIOR).map(|[successes, failures]| Self::new(successes, failures))
    }

    fn write_state(&self, state: &Self::State, out: &mut impl Writer) {
        state.write(out, 2);
    }

    fn read_state(&self, input: &mut impl Reader) -> Result<Self::State> {
        Fields::read(input, 2)
    }
}

impl<T: Real, const K: usize> Saved for CategoricalPrior<T, K> {
    const MODEL: snapshot::Model = snapshot::Model::CATEGORICAL;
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
