//! Every public operation of the regression and the basis functions.

use microbayes::basis::{self, Phase};
use microbayes::prelude::*;
use microbayes::regression::{
    Config, DynamicRegression, PosteriorView, Prior, Regression, Surprise, View,
};
use microbayes::{Pcg32, Real, Size, Supported};

use super::{any, keep};

/// Links each operation, on inputs that could be anything.
pub fn probe<T: Real>() {
    fixed::<T, 1>();
    fixed::<T, 5>();
    dynamic::<T>();
    keep(any::<Surprise<T>>().distribution());
    keep(any::<Forgetting<T>>().rate());
    keep(basis::features::<T, 5>(basis::polynomial(any())));
    keep(basis::radial(any(), any(), any()).map(basis::features::<T, 5>));
    keep((Phase::<T>::at(any(), any()), Phase::<T>::at_tick(any(), any())));
    keep(basis::features::<T, 5>(any::<Phase<T>>().harmonics()));
}

fn fixed<T: Real, const D: usize>()
where
    Size<D>: Supported,
{
    keep(Prior::<T, D>::full(any(), any(), any()));
    keep((Regression::<T, D>::new(any()), Regression::<T, D>::with_forgetting(any(), any())));
    keep(Regression::<T, D>::from_snapshot(any()));
    let model: &mut Regression<T, D, &Config<T, D>> = any();
    keep(model.observe(any(), any()));
    keep(model.observe_weighted(any(), any(), any()));
    keep(model.observe_gated(any(), any(), any()));
    keep((model.forget(any()), model.merge(any::<&Regression<T, D>>()), model.reset()));
    keep((model.count(), model.map(), model.ln_evidence()));
    keep((model.predictive(any()), model.ln_predictive(any(), any()), model.plug_in(any())));
    keep((model.save(any()), model.restore(any())));
    if let Ok(posterior) = model.posterior() {
        keep((posterior.mean(), posterior.sd(), posterior.covariance(), model.next_prior()));
        keep((posterior.coefficient(any()), posterior.noise_sd(), posterior.dof()));
        keep(posterior.draw(any::<&mut Pcg32>()));
    }
}

fn dynamic<T: Real>() {
    keep((DynamicRegression::<T>::new(any()), DynamicRegression::<T>::after(any(), any())));
    keep(DynamicRegression::<T>::diagonal(any(), any(), any(), any()));
    keep(DynamicRegression::<T>::open(any()));
    let model: &mut DynamicRegression<T> = any();
    keep((model.save(any()), model.restore(any())));
    keep((model.observe(any(), any()), model.observe_weighted(any(), any(), any())));
    keep(model.observe_gated(any(), any(), any()));
    keep((model.forget(any()), model.merge(any::<&DynamicRegression<T>>()), model.restart()));
    let view: View<T> = any();
    keep((view.posterior(), view.predictive(any()), view.ln_predictive(any(), any())));
    keep((
        model.ln_evidence(),
        model.config().innovation(any(), any(), any()),
        view.pivots().last(),
    ));
    let posterior: PosteriorView<T> = any();
    keep((posterior.mean(any()), posterior.sd(any()), posterior.covariance(any())));
    keep((posterior.widened(any()), posterior.scatter(), posterior.factor_row(any(), any())));
    keep((posterior.draw(any::<&mut Pcg32>(), any()), posterior.next_prior(any(), any(), any())));
}
