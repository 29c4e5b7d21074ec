//! Every public operation of the robust form, and of derived quantities.

use microbayes::Real;
use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, Censored, Conjugate, Entries, Events, ExponentialPrior,
    Likelihood, MultivariateMeanPrior, MultivariatePrior, NormalMeanPrior, NormalPrior,
    NormalVariancePrior, PoissonPrior, Trials,
};
use microbayes::distribution::{Beta, Dirichlet, MultivariateNormal, MultivariateT};
use microbayes::estimator::{Advances, Loadable, Merges, Online};
use microbayes::map::Laplace;
use microbayes::mcmc::Summary;
use microbayes::prelude::*;
use microbayes::regression::{Config, DynamicConfig, RobustRegression};
use microbayes::robust::{Screened, inner_model};

use super::{any, keep};

/// Links each operation, on inputs that could be anything.
pub fn probe<T: Real>() {
    // What is written once over any estimator: with features, with entries, and with no first rows kept.
    wrapper::<Config<T, 3>>();
    wrapper::<Conjugate<MultivariatePrior<T, 2>>>();
    wrapper::<Conjugate<BernoulliPrior<T>>>();
    let model: &mut RobustRegression<T, 3> = any();
    keep((model.observe(any(), any()), model.predictive(any()), model.ln_predictive(any(), any())));
    keep((model.map(), model.next_prior(), model.observe_scored(any(), any()), inner_model(any())));
    if let Ok(posterior) = model.posterior() {
        keep((posterior.sd(), posterior.coefficient(any())));
        joint(&posterior);
    }
    keep(any::<&mut Robust<DynamicConfig<T>>>().observe(any(), any()));

    family::<NormalPrior<T>, T>();
    family::<NormalMeanPrior<T>, T>();
    family::<NormalVariancePrior<T>, T>();
    family::<MultivariatePrior<T, 2>, [T; 2]>();
    family::<MultivariateMeanPrior<T, 2>, [T; 2]>();
    family::<BernoulliPrior<T>, Trials>();
    family::<CategoricalPrior<T, 3>, &[u32]>();
    family::<PoissonPrior<T>, Events<T>>();
    family::<ExponentialPrior<T>, Censored<T>>();

    joint(any::<&Beta<T>>());
    joint(any::<&Dirichlet<T, 3>>());
    joint(any::<&MultivariateNormal<T, 3>>());
    joint(any::<&MultivariateT<T, 3>>());
    joint(any::<&Laplace<T, 3>>());
    joint(any::<&Summary<T, 3>>());
}

fn wrapper<E: Screened + Loadable + Merges + Advances<Elapsed = u32>>() {
    keep((Robust::new(any::<Online<E>>()), Robust::<E>::open(any())));
    let model: &mut Robust<E> = any();
    keep((model.forget(any()), model.merge(any::<&Robust<E>>()), model.settle()));
    keep((model.refused(), model.taken_back().last(), model.effective_readings(), model.exact()));
    keep((model.save(any()), model.restore(any())));
}

fn family<F: Entries<R> + Likelihood<R>, R: Copy>() {
    let model: &mut Robust<Conjugate<F>> = any();
    keep((model.observe(any::<R>()), model.ln_predictive(any::<R>()), model.predictive()));
    keep((model.posterior(), model.map(), model.forecaster()));
}

fn joint<T: Real, const D: usize>(posterior: &impl Joint<T, D>) {
    keep((posterior.combination(any()), posterior.derived(|_| any())));
}
