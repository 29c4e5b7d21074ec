//! Each prior's fields in a snapshot.

use super::{Fields, Saved, floats};
use crate::conjugate::rate::{Rate, RatePrior};
use crate::conjugate::{
    BernoulliPrior, CategoricalPrior, ExponentialPrior, MultivariateMeanPrior, MultivariatePrior,
    NormalMeanPrior, NormalPrior, NormalVariancePrior, PoissonPrior,
};
use crate::snapshot::{self, Reader, Result, Writer};
use crate::{Real, Size, Supported, check};

const PRIOR: &str = "the prior";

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

impl<T: Real, const D: usize> Saved for MultivariatePrior<T, D>
where
    Size<D>: Supported,
{
    const MODEL: snapshot::Model = snapshot::Model::MULTIVARIATE;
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
    const MODEL: snapshot::Model = snapshot::Model::MULTIVARIATE_MEAN;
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
    const MODEL: snapshot::Model = snapshot::Model::BERNOULLI;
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
