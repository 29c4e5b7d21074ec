//! Every public operation of the distributions, and through them the special functions.

use microbayes::distribution::{
    Bernoulli, Beta, BetaBinomial, Binomial, Categorical, Dirichlet, DirichletMultinomial,
    Exponential, Gamma, InverseChi, InverseGamma, InverseWishart, Lomax, Multinomial,
    MultivariateNormal, MultivariateT, NegativeBinomial, Normal, NormalInverseGamma,
    NormalInverseWishart, Poisson, StudentT,
};
use microbayes::prelude::*;
use microbayes::{Pcg32, Real};
use microbayes_math::special;

use super::{any, keep};

/// Links each operation, on inputs that could be anything.
pub fn probe<T: Real>() {
    scalar(Normal::<T>::new(any(), any()));
    scalar(StudentT::<T>::new(any(), any(), any()));
    scalar(Gamma::<T>::new(any(), any()));
    scalar(InverseGamma::<T>::new(any(), any()));
    scalar(Ok(any::<InverseChi<T>>()));
    scalar(Beta::<T>::new(any(), any()));
    scalar(Exponential::<T>::new(any()));
    scalar(Ok(Lomax::<T>::new(any())));
    scalar(Bernoulli::<T>::new(any()));
    scalar(Ok(Binomial::<T>::new(any(), any())));
    scalar(Ok(BetaBinomial::<T>::new(any(), any())));
    scalar(Poisson::<T>::new(any()));
    scalar(NegativeBinomial::<T>::new(any(), any()));

    keep(joint(NormalInverseGamma::<T>::new(any(), any(), any())).mode());
    keep(joint(Categorical::<T, 3>::new(any())).marginal(any()));
    let dirichlet = joint(Dirichlet::<T, 3>::new(any()));
    keep((dirichlet.mean(), dirichlet.sd(), dirichlet.marginal(any())));
    let counts = joint(Ok(Multinomial::<T, 3>::new(any(), any())));
    keep((counts.mean(), counts.marginal(any())));
    let counts = joint(Ok(DirichletMultinomial::<T, 3>::new(any(), any())));
    keep((counts.mean(), counts.marginal(any())));
    let normal = joint(MultivariateNormal::<T, 3>::new(any(), any()));
    keep((normal.mean(), normal.covariance(), normal.marginal(any())));
    let t = joint(MultivariateT::<T, 3>::new(any(), any(), any()));
    keep((t.mean(), t.scale(), t.covariance(), t.marginal(any())));
    let wishart = joint(InverseWishart::<T, 3>::new(any(), any()));
    keep((wishart.scale(), wishart.mean(), wishart.sd(), wishart.marginal(any())));
    let both = joint(NormalInverseWishart::<T, 3>::new(any(), any(), any()));
    keep((both.mean(), both.mode()));
    keep((special::digamma::<T>(any()), special::ln_gamma_ratio::<T>(any(), any())));
}

/// Links what every distribution has, and returns one that could hold anything.
fn joint<T: Real, D: Draw<T, Value: 'static> + 'static>(
    built: microbayes::Result<D>,
) -> &'static D {
    keep(built);
    let distribution: &D = any();
    keep((distribution.ln_density(any()), distribution.draw(any::<&mut Pcg32>())));
    distribution
}

fn scalar<T: Real, D: Draw<T, Value: 'static> + Moments<T> + Quantiles<T> + 'static>(
    built: microbayes::Result<D>,
) {
    let distribution = joint(built);
    keep((distribution.mean(), distribution.sd(), distribution.variance()));
    keep((distribution.tails(any()), distribution.quantile(any()), distribution.interval(any())));
}
