//! Every public operation of the change point detector and of the snapshot frame.

use microbayes::Real;
use microbayes::changepoint::{Detector, Signal, level_prior};
use microbayes::conjugate::{CategoricalPrior, Likelihood, NormalPrior, PoissonPrior, Saved};
use microbayes::prelude::*;
use microbayes::snapshot::{Frame, Model, save_notes};

use super::{any, keep};

/// Links each operation, on inputs that could be anything.
pub fn probe<T: Real>() {
    detector::<T, NormalPrior<T>, 16>();
    detector::<usize, CategoricalPrior<T, 3>, 3>();
    detector::<u32, PoissonPrior<T>, 3>();
    let signal: &mut Detector<Signal<T>, 16> = any();
    keep((signal.observe(any::<T>()), signal.ln_predictive(any::<T>()), signal.predictive()));
    keep((signal.trend(), signal.start_from(any()), signal.save(any()), signal.restore(any())));
    keep(level_prior::<T>(any(), any()));
    keep((Frame::open(any()), any::<Frame>().body(any()), any::<Frame>().notes()));
    keep((save_notes(any(), any()), Model::from_id(any())));
}

fn detector<R: Copy, F: Saved<Predictive: Clone> + Likelihood<R>, const K: usize>() {
    keep((Detector::<F, K>::new(any()), Detector::<F, K>::with_capacity(any(), any(), any())));
    keep(Detector::<F, K>::from_snapshot(any()));
    let detector: &mut Detector<F, K> = any();
    keep((detector.observe(any::<R>()), detector.ln_predictive(any::<R>()), detector.predictive()));
    keep((detector.run_length(), detector.change_probability(any()), detector.suspected()));
    keep((
        detector.posterior(),
        detector.start_from(any()),
        detector.reset(),
        detector.dispersion(),
    ));
    keep((detector.save(any()), detector.restore(any())));
}
