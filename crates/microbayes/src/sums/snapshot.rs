//! Snapshots of the sums and of a count. They hold only whole numbers.

use microbayes_math::givens::stay_rolled;
use microbayes_math::packed::triangle_len;

use super::estimator::FULL_BITS;
use super::{Config, Counter, Sample, State};
use crate::estimator::{Estimator, Loadable, Persistent};
use crate::snapshot::{Error, Layout, Model, Reader, Result, Writer, field_bytes};
use crate::{Size, Supported};

const WHAT: &str = "the sums";

impl<V: Sample, const D: usize> Config<V, D> {
    /// The number of steps in the settings: none for whole numbers.
    const STEPS: usize = if size_of::<V::Step>() == 0 { 0 } else { D };
}

impl<V: Sample, const D: usize> Persistent for Config<V, D>
where
    Size<D>: Supported,
{
    const SETTINGS_BYTES: usize = Self::STEPS;
    const STATE_BYTES: usize = field_bytes::<f32>(0, D + triangle_len(D));

    fn layout(&self) -> Layout {
        Self::LAYOUT
    }

    fn write_settings(&self, out: &mut impl Writer) {
        self.powers()
            .iter()
            .take(Self::STEPS)
            .for_each(|&power| out.signed(i64::from(power as i8)));
    }

    fn write(&self, state: &State<D>, out: &mut impl Writer) {
        for &sum in state.sums() {
            stay_rolled();
            out.signed(sum);
        }
    }

    fn read(&self, state: &mut State<D>, count: u64, input: &mut impl Reader) -> Result<()> {
        let readings = count.try_into().map_err(|_| Error::Impossible { what: WHAT })?;
        let mut saved = State { readings, ..Self::BLANK };
        for sum in saved.sums_mut() {
            stay_rolled();
            *sum = input.signed()?;
        }
        input.require(are_possible::<V, D>(&saved), WHAT)?;
        input.store(state, saved);
        Ok(())
    }
}

/// Whether each sum is within what the count and the sums of squares allow. Later readings then
/// cannot overflow it.
fn are_possible<V: Sample, const D: usize>(state: &State<D>) -> bool
where
    Size<D>: Supported,
{
    let readings = u64::from(state.readings);
    // The last reading is added to sums that are just short of full.
    let fullest = readings.min((1 << (FULL_BITS - 2 * V::BITS)) + 1) << (2 * V::BITS);
    let squares = |column| state.squares(column).cast_unsigned();
    let mut products = state.products.as_ref().iter();
    state.totals.iter().enumerate().all(|(i, total)| {
        stay_rolled();
        squares(i) <= fullest
            && total.unsigned_abs() <= squares(i).min(readings << V::BITS)
            && (i..D).zip(&mut products).all(|(j, product)| {
                stay_rolled();
                product.unsigned_abs() <= squares(i).midpoint(squares(j))
            })
    })
}

impl<V: Sample, const D: usize> Loadable for Config<V, D>
where
    Size<D>: Supported,
{
    const LAYOUT: Layout = match (V::BITS, Self::STEPS) {
        (..16, _) => integer_layout(Model::SUMS_16, D),
        (_, 0) => integer_layout(Model::SUMS_24, D),
        _ => integer_layout(Model::SUMS_STEPPED, D),
    };

    fn read_settings(_: Layout, input: &mut impl Reader) -> Result<Self> {
        let mut steps = [V::step(0); D];
        for step in steps.iter_mut().take(Self::STEPS) {
            let power = input.signed()?.try_into();
            *step = V::step(power.map_err(|_| Error::Impossible { what: "a step" })?);
        }
        Ok(Self { steps })
    }
}

const fn integer_layout(model: Model, size: usize) -> Layout {
    Layout { model, float_bits: 0, size: size as u16, parts: 0 }
}

impl Persistent for Counter {
    const SETTINGS_BYTES: usize = 0;
    const STATE_BYTES: usize = field_bytes::<f32>(0, 1);

    fn layout(&self) -> Layout {
        Self::LAYOUT
    }

    fn write_settings(&self, _: &mut impl Writer) {}

    fn write(&self, &[events, _]: &[u32; 2], out: &mut impl Writer) {
        out.integer(events.into());
    }

    fn read(&self, state: &mut [u32; 2], count: u64, input: &mut impl Reader) -> Result<()> {
        let events = input.narrow(WHAT)?;
        input.require(count <= u32::MAX.into() && (count > 0 || events == 0), WHAT)?;
        input.store(state, [events, count as u32]);
        Ok(())
    }
}

impl Loadable for Counter {
    const LAYOUT: Layout = integer_layout(Model::COUNT, 1);

    fn read_settings(_: Layout, _: &mut impl Reader) -> Result<Self> {
        Ok(Self)
    }
}
