//! Every public operation of the Markov filters.

use microbayes::Real;
use microbayes::markov::{Filter, MixtureFilter, Transitions};
use microbayes::mixture::{Mixture, MixtureView};
use microbayes::prelude::*;

use super::{any, keep};

/// Links each operation, on inputs that could be anything.
pub fn probe<T: Real>() {
    keep(Transitions::<T, 3>::dwell_times_and_jumps(any(), any()).starting(any()).truncated(any()));
    keep((any::<Transitions<T, 3>>().over(any()), any::<Transitions<T, 3>>().initial()));
    keep((Filter::<T, 3>::new(any()), Filter::<T, 3>::open(any())));
    let filter: &mut Filter<T, 3> = any();
    keep((filter.observe(any()), filter.observe_after(any(), any()), filter.advance(any())));
    keep((filter.probabilities(), filter.likeliest(), filter.ln_evidence(), filter.predict(&())));
    keep((filter.save(any()), filter.restore(any())));

    keep(any::<&Mixture<T, 2, 3>>().ln_likelihoods(any()));
    keep(MixtureFilter::<T, Mixture<T, 2, 3>, 3>::from_snapshot(any()));
    let filter: &mut MixtureFilter<T, Mixture<T, 2, 3>, 3> = any();
    keep((filter.observe(any()), filter.observe_after(any(), any()), filter.probabilities()));
    keep((filter.save(any()), filter.restore(any())));
    keep(any::<&mut MixtureFilter<T, MixtureView<T, &[T]>, 3>>().observe(any()));
}
