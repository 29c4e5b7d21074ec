//! Models and comparisons in a snapshot.

mod priors;
mod states;

pub use states::Fields;

use super::estimator::PriorCap;
use super::{Comparison, Conjugate, Family, Memory};
use crate::Real;
use crate::entries::first_mut;
use crate::estimator::{Loadable, Persistent};
use crate::snapshot::{self, FromSnapshot, Layout, Reader, Result, Snapshot, Writer};

/// A family whose priors and states can go in a snapshot.
pub trait Saved: Family<State: Fields<Self::Real>> {
    /// The family's name in a snapshot.
    const MODEL: snapshot::Model;
    /// The most dimensions or categories.
    const SIZE: usize = 1;
    /// The most room that a prior takes, in floats.
    const PRIOR_FLOATS: usize;
    /// The most room that a state takes, in floats.
    const STATE_FLOATS: usize = Self::State::FLOATS;

    /// The dimensions or categories in use.
    fn size(&self) -> usize {
        Self::SIZE
    }

    /// Writes the prior.
    fn write_prior(&self, out: &mut impl Writer);

    /// Reads a prior of this `size`, which has yet to pass [`Family::check`].
    ///
    /// # Errors
    /// For a value that is not finite.
    fn read_prior(input: &mut impl Reader, size: usize) -> Result<Self>;

    /// Writes a state.
    fn write_state(&self, state: &Self::State, out: &mut impl Writer) {
        state.write(out, self.size());
    }

    /// Reads a state.
    ///
    /// # Errors
    /// For one that no readings could have led to.
    fn read_state(&self, input: &mut impl Reader) -> Result<Self::State> {
        Fields::read(input, self.size())
    }
}

impl<F: Saved> Persistent for F {
    const SETTINGS_BYTES: usize = snapshot::field_bytes::<F::Real>(F::PRIOR_FLOATS, 0);
    const STATE_BYTES: usize = snapshot::field_bytes::<F::Real>(F::STATE_FLOATS, 0);

    fn layout(&self) -> Layout {
        Layout::new::<F::Real>(F::MODEL, self.size())
    }

    fn write_settings(&self, out: &mut impl Writer) {
        self.write_prior(out);
    }

    fn write(&self, sums: &Self::State, out: &mut impl Writer) {
        self.write_state(sums, out);
    }

    fn read(&self, sums: &mut Self::State, _count: u64, input: &mut impl Reader) -> Result<()> {
        self.read_state(input).map(|saved| input.store(sums, saved))
    }
}

impl<F: Saved> Loadable for F {
    const LAYOUT: Layout = Layout::new::<F::Real>(F::MODEL, F::SIZE);

    fn read_settings(layout: Layout, input: &mut impl Reader) -> Result<Self> {
        F::read_prior(input, layout.size.into())
    }
}

impl<T: Real, F: Saved<Real = T>> Persistent for Conjugate<F> {
    const SETTINGS_BYTES: usize = F::SETTINGS_BYTES + snapshot::field_bytes::<T>(0, 2);
    const STATE_BYTES: usize = F::STATE_BYTES + snapshot::field_bytes::<T>(2, 0);

    fn layout(&self) -> Layout {
        self.prior.layout()
    }

    fn write_settings(&self, out: &mut impl Writer) {
        self.prior.write_prior(out);
        out.forgetting(self.forgetting);
    }

    fn write(&self, memory: &Memory<F>, out: &mut impl Writer) {
        self.prior.write_state(&memory.sums, out);
        if !matches!(self.forgetting, crate::Forgetting::None) {
            out.floats(&[memory.cap.now, memory.cap.lasting]);
        }
    }

    fn read(&self, memory: &mut Memory<F>, count: u64, input: &mut impl Reader) -> Result<()> {
        const WHAT: &str = "the readings that the prior is still worth";
        self.prior.read(&mut memory.sums, count, input)?;
        if !matches!(self.forgetting, crate::Forgetting::None) {
            let (now, lasting) = (input.non_negative(WHAT)?, input.non_negative(WHAT)?);
            let is_unset = Real::to_bits(now) | Real::to_bits(lasting) == 0;
            input.require(is_unset || (now >= lasting && lasting > T::ZERO), WHAT)?;
            input.store(&mut memory.cap, PriorCap { now, lasting });
        }
        Ok(())
    }

    #[cfg(feature = "format-1")]
    fn read_format_1(&self, memory: &mut Memory<F>, input: &mut impl Reader) -> Result<u64> {
        snapshot::format_1::conjugate(self, memory, input)
    }
}

impl<F: Saved> Loadable for Conjugate<F> {
    const LAYOUT: Layout = F::LAYOUT;

    fn read_settings(layout: Layout, input: &mut impl Reader) -> Result<Self> {
        Ok(Self { prior: F::read_settings(layout, input)?, forgetting: input.forgetting()? })
    }
}

impl<T: Real, const N: usize> Snapshot for Comparison<T, N> {
    const MAX_BYTES: usize = snapshot::max_bytes::<T>(2 * N, 0);

    fn layout(&self) -> Layout {
        Self::LAYOUT
    }

    fn write_settings(&self, _: &mut impl Writer) {}

    fn write_state(&self, out: &mut impl Writer) {
        self.ln_weights.iter().for_each(|&sum| out.sum(sum));
    }

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        for place in &mut self.ln_weights {
            let sum = input.sum("a model's log weight")?;
            input.store(place, sum);
        }
        Ok(())
    }
}

impl<T: Real, const N: usize> FromSnapshot for Comparison<T, N> {
    const LAYOUT: Layout = Layout::new::<T>(snapshot::Model::COMPARISON, N);

    fn read_settings(_: &mut impl Reader) -> Result<Self> {
        Ok(Self::EVEN)
    }
}

snapshot::serde_by_snapshot!([T: Real, const N: usize] Comparison<T, N>);

/// `count` finite floats, and then zeros.
fn floats<T: Real, const N: usize>(
    input: &mut impl Reader,
    count: usize,
    what: &'static str,
) -> Result<[T; N]> {
    let mut values = [T::ZERO; N];
    input.fill_finite(first_mut(&mut values, count), what).map(|()| values)
}
