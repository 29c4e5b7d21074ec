//! A signal's fields in a snapshot.

use super::hold::Hold;
use super::steps::FIRST_STEPS;
use super::{Bank, Signal, Steps};
use crate::Real;
use crate::estimator::{Estimator, Loadable, Persistent};
use crate::snapshot::{self, Layout, Model, Reader, Result, Writer};

impl<T: Real> Persistent for Signal<T> {
    const SETTINGS_BYTES: usize = 0;
    const STATE_BYTES: usize = snapshot::field_bytes::<T>(2 + 4 * 7, 0) + 2;

    fn layout(&self) -> Layout {
        Self::LAYOUT
    }

    fn write_settings(&self, _: &mut impl Writer) {}

    fn write(&self, bank: &Bank<T>, out: &mut impl Writer) {
        out.integer(bank.age.into());
        out.floats(&[bank.origin, bank.last]);
        for filter in &bank.filters {
            out.floats(&[filter.weight, filter.scale, filter.level, filter.coefficient]);
            out.floats(&filter.covariance);
        }
    }

    fn read(&self, place: &mut Bank<T>, _: u64, input: &mut impl Reader) -> Result<()> {
        const WHAT: &str = "a segment's filter";
        let age = input.narrow(WHAT)?;
        input.require(age > 0, WHAT)?;
        let (origin, last) = (input.finite(WHAT)?, input.finite(WHAT)?);
        let mut bank = Bank { origin, last, age, ..Self::BLANK };
        for filter in &mut bank.filters {
            (filter.weight, filter.scale) = (input.positive(WHAT)?, input.non_negative(WHAT)?);
            (filter.level, filter.coefficient) = (input.finite(WHAT)?, input.finite(WHAT)?);
            input.fill_finite(&mut filter.covariance, WHAT)?;
        }
        let total = bank.mean_of(|_, _| T::ONE);
        input.require((total - T::ONE).abs() < T::of(1e-3), WHAT)?;
        input.store(place, bank);
        Ok(())
    }
}

impl<T: Real> Loadable for Signal<T> {
    const LAYOUT: Layout = Layout::new::<T>(Model::SIGNAL, 1);

    fn read_settings(_: Layout, _: &mut impl Reader) -> Result<Self> {
        Ok(Self::new())
    }
}

impl<T: Real> Steps<T> {
    pub(super) fn write_fields(&self, out: &mut impl Writer) {
        out.floats(&[self.last, self.finest, self.typical]);
        out.floats(&self.first);
        let Hold { doubt, period } = self.hold;
        for count in [self.counted, self.readings, self.quiet, self.flickers.into(), doubt, period]
        {
            out.integer(count.into());
        }
    }

    pub(super) fn read_fields(input: &mut impl Reader) -> Result<Self> {
        const WHAT: &str = "the steps between readings";
        let last = input.finite(WHAT)?;
        let (finest, typical) = (input.non_negative(WHAT)?, input.non_negative(WHAT)?);
        let mut first = [T::ZERO; FIRST_STEPS];
        input.fill_finite(&mut first, WHAT)?;
        let (counted, readings, quiet) =
            (input.narrow(WHAT)?, input.narrow(WHAT)?, input.narrow(WHAT)?);
        let flickers = input.flag(WHAT)?;
        let hold = Hold { doubt: input.narrow(WHAT)?, period: input.narrow(WHAT)? };
        input.require(usize::from(counted) <= FIRST_STEPS + 1 && hold.is_possible(), WHAT)?;
        Ok(Self { last, finest, typical, first, counted, readings, quiet, flickers, hold })
    }
}
