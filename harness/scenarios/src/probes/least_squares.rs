//! Every public operation of nonlinear least squares.

use microbayes::distribution::Joint;
use microbayes::map::{Fit, LeastSquares};
use microbayes::{Real, Size, Supported};

use super::{any, keep};

/// Links each operation, on inputs that could be anything.
pub fn probe<T: Real>() {
    sized::<T, 1>();
    sized::<T, 9>();
}

fn sized<T: Real, const D: usize>()
where
    Size<D>: Supported,
{
    keep(LeastSquares::<T, D>::new(any(), any()));
    keep(any::<LeastSquares<T, D>>().assuming_independence().with_prior(any(), any()));
    let residuals = |parameters: [T; D]| {
        keep(parameters);
        core::iter::from_fn(any::<Option<(T, Option<[T; D]>)>>)
    };
    keep(any::<&mut LeastSquares<T, D>>().run(residuals, any()));
    let fit: &Fit<T, D> = any();
    keep((fit.sd(), fit.covariance(), fit.combination(any()), fit.chain(|_| any())));
}
