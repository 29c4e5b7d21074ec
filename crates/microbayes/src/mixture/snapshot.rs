//! Snapshots of a mixture. It is all state, so a restore can replace the model in the field.

use microbayes_math::packed::{self, Array, Triangle};

use super::{Component, MAX_COMPONENTS, Mixture, MixtureView, component_len};
use crate::snapshot::{self, FromSnapshot, Layout, Model, Reader, Result, Snapshot, Writer};
use crate::{Real, Size, Supported};

const fn max_bytes<T: Real>(size: usize, count: usize) -> usize {
    snapshot::max_bytes::<T>(1 + count * component_len(size), 0)
}

fn read_threshold<T: Real>(input: &mut impl Reader, place: &mut T) -> Result<()> {
    let threshold: T = input.float()?;
    input.require(!threshold.is_nan(), "the threshold")?;
    input.store(place, threshold);
    Ok(())
}

fn read_component<T: Real>(
    input: &mut impl Reader,
    ln_peak: &mut T,
    mean: &mut [T],
    whitening: &mut [T],
) -> Result<()> {
    input.store_finite(core::slice::from_mut(ln_peak), "a component's peak")?;
    input.store_finite(mean, "a component's mean")?;
    for index in 0..mean.len() {
        if let Some((diagonal, left)) = packed::row_mut(whitening, index).split_last_mut() {
            input.store_finite(left, "a component's whitening")?;
            let value = input.positive("a component's whitening")?;
            input.store(diagonal, value);
        }
    }
    Ok(())
}

impl<T: Real, const D: usize, const K: usize> Snapshot for Mixture<T, D, K>
where
    Size<D>: Supported,
{
    const MAX_BYTES: usize = max_bytes::<T>(D, K);

    fn layout(&self) -> Layout {
        Self::LAYOUT
    }

    fn write_settings(&self, _: &mut impl Writer) {}

    fn write_state(&self, out: &mut impl Writer) {
        out.float(self.threshold);
        for component in &self.components {
            out.float(component.ln_peak);
            out.floats(&component.mean);
            out.floats(component.whitening.as_ref());
        }
    }

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        read_threshold(input, &mut self.threshold)?;
        self.components.iter_mut().try_for_each(|Component { ln_peak, mean, whitening }| {
            read_component(input, ln_peak, mean, whitening.as_mut())
        })
    }
}

impl<T: Real, const D: usize, const K: usize> FromSnapshot for Mixture<T, D, K>
where
    Size<D>: Supported,
{
    const LAYOUT: Layout = Layout::new::<T>(Model::MIXTURE, D).with_parts(K);

    fn read_settings(_: &mut impl Reader) -> Result<Self> {
        let whitening = Triangle::<T, D>::ZEROS;
        Ok(Self::new([Component { ln_peak: T::ZERO, mean: [T::ZERO; D], whitening }; K], T::ZERO))
    }
}

snapshot::serde_by_snapshot!(
    [T: Real, const D: usize, const K: usize] Mixture<T, D, K> where Size<D>: Supported
);

impl<T: Real, S: AsRef<[T]> + AsMut<[T]>> Snapshot for MixtureView<T, S> {
    const MAX_BYTES: usize = max_bytes::<T>(u8::MAX as usize, MAX_COMPONENTS);

    fn layout(&self) -> Layout {
        Layout::new::<T>(Model::MIXTURE, self.size).with_parts(self.count)
    }

    fn write_settings(&self, _: &mut impl Writer) {}

    fn write_state(&self, out: &mut impl Writer) {
        out.float(self.threshold);
        out.floats(self.floats.as_ref());
    }

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        read_threshold(input, &mut self.threshold)?;
        let mut rest = self.floats.as_mut();
        while let Some([ln_peak, fields @ ..]) = rest.split_off_mut(..component_len(self.size))
            && let Some((mean, whitening)) = fields.split_at_mut_checked(self.size)
        {
            read_component(input, ln_peak, mean, whitening)?;
        }
        Ok(())
    }
}
