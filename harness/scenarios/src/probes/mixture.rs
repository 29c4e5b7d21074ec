//! Every public operation of the mixture.

use microbayes::Real;
use microbayes::mixture::{Component, Mixture, MixtureView, component_len, whiten};
use microbayes::snapshot::{FromSnapshot, Snapshot};

use super::{any, keep};

/// Links each operation, on inputs that could be anything.
pub fn probe<T: Real>() {
    keep((Component::<T, 5>::new(any(), any(), any()), Mixture::<T, 5, 3>::new(any(), any())));
    keep(Mixture::<T, 5, 3>::from_snapshot(any()));
    let mixture: &mut Mixture<T, 5, 3> = any();
    keep((mixture.score(any()), mixture.save(any()), mixture.restore(any())));

    keep((whiten::<T>(any(), any(), any()), component_len(any())));
    keep(MixtureView::<T, &[T]>::new(any(), any(), any(), any()));
    let view: &mut MixtureView<T, &mut [T]> = any();
    view.components().for_each(keep);
    keep((view.score(any(), any()), view.save(any()), view.restore(any())));
}
