//! Every public operation of the integer sums.

use microbayes::prelude::*;
use microbayes::regression::Regression;
use microbayes::sums::{Buffered, Count, Fit, Number, Sample, Sums};
use microbayes::{Real, Size, Supported};

use super::{any, keep};

/// Links each operation, on inputs that could be anything.
pub fn probe<T: Real>() {
    of_kind::<T, i16, 1, 0>();
    of_kind::<T, i32, 10, 9>();
    of_kind::<T, f32, 3, 2>();
    keep(Sums::<f32, 3>::with_steps(any()));
    keep((any::<Number>().to_fixed(any()), any::<Number>().to_float::<T>()));
    let buffered: &mut Buffered<3> = any();
    keep((buffered.observe::<2>(any(), any()), buffered.flush()));
    let count: &mut Count = any();
    keep((count.observe(any()), count.solve(), count.predict(&()), count.merge(any::<&Count>())));
    keep((count.take().events::<T>(), count.save(any()), count.restore(any())));
}

fn of_kind<T: Real, V: Sample + 'static, const D: usize, const N: usize>()
where
    Size<D>: Supported,
{
    let sums: &mut Sums<V, D> = any();
    keep((sums.observe::<N>(any(), any()), sums.update(any(), any::<V>()), sums.solve()));
    keep((sums.merge(any::<&Sums<V, D>>()), sums.take(), sums.predict(any())));
    keep(sums.drain_into(any::<&mut Regression<T, D>>()));
    keep((sums.save(any()), sums.restore(any()), Sums::<V, D>::from_snapshot(any())));
    let fit: &Fit<V, D> = any();
    keep((fit.sd(), fit.noise_sd(), fit.predictive(any())));
}
