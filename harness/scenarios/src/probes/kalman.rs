//! Every public operation of the Kalman filter.

use microbayes::estimator::{Precisions, Scores};
use microbayes::prelude::*;
use microbayes::state_space::{
    Coefficient, Covariance, Innovation, Kalman, Own, Part, Parts, RobustKalman, Sensor,
    Transition, Trend,
};
use microbayes::{Real, Size, Supported};

use super::{any, keep};

/// Links each operation, on inputs that could be anything.
pub fn probe<T: Real>() {
    of_parts::<T, 4, (Trend<T>, [Coefficient<T>; 2])>();
    of_parts::<T, 17, Parts<T, 17>>();
    keep((Kalman::<T, 17, Parts<T, 17>>::open(any()), Kalman::<T, 1, _>::level(any(), any())));
    keep(Parts::<T, 2>::of(any::<&(Trend<T>, [Coefficient<T>; 2])>()));
    keep((any::<Innovation<T>>().ln_density(), any::<Innovation<T>>().sd()));
    own::<T, 3>();

    let robust: &mut RobustKalman<T, 3, (Trend<T>, Coefficient<T>)> = any();
    keep((robust.advance(any()), robust.advance_pushed(any(), any()), robust.advance_by(any())));
    keep((robust.observe(any()), robust.observe_at(any(), any()), robust.innovation(any(), any())));
    keep((robust.state(any()), robust.mean(), robust.predictive(), robust.widening()));
    keep((robust.save(any()), robust.restore(any())));
}

fn of_parts<T: Real, const N: usize, P: Part<T> + 'static>()
where
    Size<N>: Supported,
{
    keep(Kalman::<T, N, P>::new(any(), any()));
    let filter: &mut Kalman<T, N, P> = any();
    keep((filter.advance(any()), filter.advance_pushed(any(), any())));
    keep((filter.observe(any()), filter.observe_at(any(), any())));
    keep(filter.learn(|model, belief| model.update_with_precision(belief, any(), any(), any())));
    keep(filter.ask(|model, belief| model.ln_predictive(belief, any(), any())));
    keep((filter.state(any()), filter.combination(any()), filter.ln_evidence()));
    keep((filter.mean(), filter.sd(), filter.covariance()));
    keep((filter.predictive(), filter.predict(any())));
    keep((filter.save(any()), filter.restore(any()), filter.restart()));
}

fn own<T: Real, const N: usize>()
where
    Size<N>: Supported,
{
    keep(Kalman::<T, N>::starting_at(any(), any()));
    keep((Covariance::<T, N>::new(any()), Covariance::<T, N>::diagonal(any())));
    keep((Sensor::<T, N>::new(any(), any()), Sensor::<T, N>::of_state(any(), any())));
    keep(Transition::<T, N>::new(any(), any()).with_control::<2>(any(), any()));
    let filter: &mut Kalman<T, N, Own<N>> = any();
    keep((filter.advance_by(any()), filter.observe_from(any(), any())));
    keep((filter.observe_all::<2>(any(), any()), filter.predictive_from(any())));
    keep(filter.advance_extended(|_| any(), any(), any()));
    keep(filter.observe_extended(|_| any(), any(), any(), any()));
}
