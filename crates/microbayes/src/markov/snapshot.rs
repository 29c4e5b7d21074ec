//! A filter's fields in a snapshot.

use microbayes_math::packed::MAX_SIZE;

use super::transitions::sum;
use super::{Emissions, Forward, MarkovMixture, Transitions};
use crate::entries::{first, first_mut};
use crate::estimator::{Loadable, Persistent};
use crate::mixture::{Mixture, MixtureView, component_len};
use crate::snapshot::{self, FromSnapshot, Layout, Model, Reader, Result, Snapshot, Writer};
use crate::{Real, Size, Supported};

impl<T: Real, const K: usize> Persistent for Transitions<T, K> {
    const SETTINGS_BYTES: usize = snapshot::field_bytes::<T>(K * K + K, 1);
    const STATE_BYTES: usize = snapshot::field_bytes::<T>(K + 2, 0);

    fn layout(&self) -> Layout {
        Self::LAYOUT.with_parts(self.states)
    }

    fn write_settings(&self, out: &mut impl Writer) {
        out.flag(self.has_dwell_times);
        for row in first(&self.matrix, self.states).iter().chain([&self.initial]) {
            out.floats(first(row, self.states));
        }
    }

    fn write(&self, forward: &Self::State, out: &mut impl Writer) {
        out.floats(first(&forward.probabilities, self.states));
        out.sum(forward.ln_evidence);
    }

    fn read(&self, forward: &mut Self::State, count: u64, input: &mut impl Reader) -> Result<()> {
        const WHAT: &str = "a state's probability";
        let mut probabilities = [T::ZERO; K];
        for probability in first_mut(&mut probabilities, self.states) {
            *probability = input.non_negative(WHAT)?;
        }
        let rounding = T::from_u32(4 * K as u32) * T::EPSILON;
        input.require((sum(&probabilities) - T::ONE).abs() <= rounding, WHAT)?;
        let ln_evidence = input.sum("the evidence")?;
        input.store(forward, Forward { probabilities, ln_evidence, has_reading: count > 0 });
        Ok(())
    }
}

impl<T: Real, const K: usize> Loadable for Transitions<T, K> {
    const LAYOUT: Layout = Layout::new::<T>(Model::MARKOV, 1).with_parts(K);

    fn read_settings(layout: Layout, input: &mut impl Reader) -> Result<Self> {
        let (states, has_dwell_times) = (layout.parts.into(), input.flag("the kind of time")?);
        let (mut matrix, mut initial) = ([[T::ZERO; K]; K], [T::ZERO; K]);
        for row in first_mut(&mut matrix, states).iter_mut().chain([&mut initial]) {
            for entry in first_mut(row, states) {
                *entry = input.float()?;
            }
        }
        Ok(Self { matrix, has_dwell_times, initial, states })
    }
}

impl<T: Real, M: Emissions<T, K> + Snapshot, const K: usize> Persistent for MarkovMixture<T, M, K> {
    const SETTINGS_BYTES: usize =
        M::MAX_BYTES - snapshot::FRAME_BYTES + Transitions::<T, K>::SETTINGS_BYTES;
    const STATE_BYTES: usize = Transitions::<T, K>::STATE_BYTES;

    fn layout(&self) -> Layout {
        Layout { model: Model::MARKOV_MIXTURE, ..self.mixture.layout() }
    }

    fn write_settings(&self, out: &mut impl Writer) {
        self.mixture.write_state(out);
        self.transitions.write_settings(out);
    }

    fn write(&self, forward: &Self::State, out: &mut impl Writer) {
        self.transitions.write(forward, out);
    }

    fn read(&self, forward: &mut Self::State, count: u64, input: &mut impl Reader) -> Result<()> {
        self.transitions.read(forward, count, input)
    }
}

impl<T: Real, M: Snapshot, const K: usize> MarkovMixture<T, M, K> {
    fn read_into(mut mixture: M, input: &mut impl Reader) -> Result<Self> {
        mixture.read_state(input)?;
        Ok(Self { transitions: Transitions::read_settings(mixture.layout(), input)?, mixture })
    }
}

impl<T: Real, const D: usize, const K: usize> Loadable for MarkovMixture<T, Mixture<T, D, K>, K>
where
    Size<D>: Supported,
{
    const LAYOUT: Layout = Layout::new::<T>(Model::MARKOV_MIXTURE, D).with_parts(K);

    fn read_settings(layout: Layout, input: &mut impl Reader) -> Result<Self> {
        layout.expect(Self::LAYOUT)?;
        Self::read_into(Mixture::read_settings(input)?, input)
    }
}

impl<T: Real, S, const K: usize> Loadable for MarkovMixture<T, MixtureView<T, S>, K>
where
    S: AsRef<[T]> + AsMut<[T]> + FromIterator<T>,
{
    const LAYOUT: Layout = Layout::new::<T>(Model::MARKOV_MIXTURE, MAX_SIZE).with_parts(K);

    fn read_settings(layout: Layout, input: &mut impl Reader) -> Result<Self> {
        let (size, count) = (usize::from(layout.size), usize::from(layout.parts));
        let floats = core::iter::repeat_n(T::ZERO, count * component_len(size)).collect();
        Self::read_into(MixtureView::new(size, count, floats, T::ZERO)?, input)
    }
}
