//! Every public operation of the conjugate models and of model comparison.

use microbayes::conjugate::{
    BernoulliModel, BernoulliPrior, CategoricalModel, CategoricalPrior, Censored, Comparison,
    Events, ExponentialPrior, Likelihood, Model, MultivariateMeanPrior, MultivariatePrior,
    NormalMeanPrior, NormalPrior, NormalVariancePrior, PoissonModel, PoissonPrior, Saved, Trials,
};
use microbayes::distribution::{Averaged, NegativeBinomial, StudentT};
use microbayes::prelude::*;
use microbayes::{Pcg32, Real};

use super::{any, keep};

/// Links each operation, on inputs that could be anything.
pub fn probe<T: Real>() {
    model::<NormalPrior<T>, T>();
    model::<NormalMeanPrior<T>, T>();
    model::<NormalVariancePrior<T>, T>();
    model::<MultivariatePrior<T, 3>, [T; 3]>();
    model::<MultivariateMeanPrior<T, 3>, [T; 3]>();
    model::<BernoulliPrior<T>, bool>();
    model::<CategoricalPrior<T, 3>, usize>();
    model::<PoissonPrior<T>, u32>();
    model::<ExponentialPrior<T>, T>();
    readings::<BernoulliPrior<T>, Trials>();
    readings::<CategoricalPrior<T, 3>, &[u32]>();
    readings::<PoissonPrior<T>, Events<T>>();
    readings::<ExponentialPrior<T>, Censored<T>>();

    keep(any::<&BernoulliModel<T>>().predictive_batch(any()));
    keep(any::<&PoissonModel<T>>().predictive_over(any()));
    let categories: &CategoricalModel<T, 3> = any();
    keep((categories.predictive_batch(any()), categories.rearranged(any(), any())));
    keep(CategoricalPrior::<T, 3>::from_slice(any()));

    let comparison: &mut Comparison<T, 3> = any();
    keep((Comparison::<T, 3>::with_priors(any(), any()), comparison.observe(any())));
    keep((comparison.probabilities(), comparison.best(), comparison.average::<T>(any())));
    let levels: &Averaged<T, StudentT<T>, 3> = any();
    keep((levels.ln_density(any()), levels.sd(), levels.draw(any::<&mut Pcg32>())));
    let counts: &Averaged<T, NegativeBinomial<T>, 3> = any();
    keep((counts.cdf(any()), counts.quantile(any()), counts.interval(any())));
    keep(any::<&Averaged<f32, StudentT<f32>, 3>>().interval(any()));
}

fn model<F: Saved + Likelihood<R> + 'static, R: Copy + 'static>() {
    keep((Model::<F>::with_forgetting(any(), any()), Model::<F>::from_snapshot(any())));
    let model: &mut Model<F> = any();
    keep((
        model.forget(any()),
        model.merge(any::<&Model<F>>()),
        model.save(any()),
        model.restore(any()),
    ));
    keep((model.posterior(), model.predictive(), model.map(), model.plug_in()));
    keep((model.ln_evidence(), model.next_prior(), model.reset()));
    readings::<F, R>();
}

fn readings<F: Likelihood<R> + 'static, R: Copy + 'static>() {
    let model: &mut Model<F> = any();
    keep((model.observe(any::<R>()), model.observe_weighted(any::<R>(), any())));
    keep((model.observe_all(any::<&[R]>()), model.ln_predictive(any::<R>())));
}
