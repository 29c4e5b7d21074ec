//! What each kernel adds to its chain's snapshot.

use super::{Stored, store_fields};
use crate::Real;
use crate::mcmc::gibbs::MOST_BLOCKS;
use crate::mcmc::{Block, Bounded, BurnIn, Coordinates, Exact, Metropolis, RandomScan, Slice};
use crate::snapshot::{Model, Reader, Result, Writer, field_bytes};

/// For a kernel that remembers nothing from step to step.
macro_rules! no_state {
    () => {
        fn write(&self, _: &mut impl Writer) {}

        fn read(&mut self, _: &mut impl Reader) -> Result<()> {
            Ok(())
        }
    };
}

/// For a kernel whose settings are those of the kernel inside it.
macro_rules! settings_of {
    ($inner:tt) => {
        fn write_settings(&self, out: &mut impl Writer) {
            self.$inner.write_settings(out);
        }
    };
}

impl<P> Stored for Metropolis<P> {
    const MAX_BYTES: usize = 0;
    const MODEL: Model = Model::METROPOLIS;
    no_state!();
}

impl<F> Stored for Exact<F> {
    const MAX_BYTES: usize = 0;
    no_state!();
}

impl<T: Real> Stored for Slice<T> {
    const MAX_BYTES: usize = field_bytes::<T>(1, 3);
    const MODEL: Model = Model::SLICE;
    no_state!();

    fn write_settings(&self, out: &mut impl Writer) {
        out.float(self.width);
        (self.doubles, self.max_expansions, self.max_shrinks).write(out);
    }
}

impl<F, K: Stored> Stored for Block<F, K> {
    const MAX_BYTES: usize = K::MAX_BYTES;
    settings_of!(kernel);
    store_fields!(kernel);
}

impl<K: Stored, const D: usize> Stored for Coordinates<K, D> {
    const MAX_BYTES: usize = D * K::MAX_BYTES;
    const MODEL: Model = K::MODEL;
    settings_of!(0);
    store_fields!(0);
}

impl<K: Stored> Stored for RandomScan<K> {
    const MAX_BYTES: usize = MOST_BLOCKS + K::MAX_BYTES;
    settings_of!(kernels);
    store_fields!(phases, kernels);
}

impl<K: Stored> Stored for BurnIn<K> {
    const MAX_BYTES: usize = u32::MAX_BYTES + K::MAX_BYTES;
    const MODEL: Model = K::MODEL;
    settings_of!(kernel);
    store_fields!(steps, kernel);
}

impl<T: Real, K: Stored, const D: usize> Stored for Bounded<T, K, D> {
    const MAX_BYTES: usize = field_bytes::<T>(2 * D, 0) + u16::MAX_BYTES + K::MAX_BYTES;
    const MODEL: Model = K::MODEL;

    fn write(&self, out: &mut impl Writer) {
        self.crowding.write(out);
        self.kernel.write(out);
    }

    fn read(&mut self, input: &mut impl Reader) -> Result<()> {
        let crowding =
            if input.format() == 1 { 0 } else { input.narrow("the sampler's tuning")? };
        input.store(&mut self.crowding, crowding);
        self.kernel.read(input)
    }

    fn write_settings(&self, out: &mut impl Writer) {
        for support in self.supports {
            // Some formats have no infinity.
            let (lower, upper) = support.ends();
            out.floats(&[lower.greater(-T::MAX), upper.lesser(T::MAX)]);
        }
        self.kernel.write_settings(out);
    }
}
