//! A filter's fields in a snapshot. Parts that firmware holds as types load on the host as a list.

use microbayes_math::packed::triangle_len;

use super::{AnyPart, Belief, Coefficient, Correlated, Cycle, Level, Model, Part, Parts, Trend};
use crate::entries::{first, first_mut};
use crate::estimator::{Loadable, Persistent};
use crate::snapshot::{self, Error, Layout, Reader, Result, Writer, field_bytes};
use crate::{Real, Size, Supported};

/// Follows the last part.
const END: u64 = 0;

fn write_part<T: Real>(part: AnyPart<T>, out: &mut impl Writer) {
    let (kind, values) = match part {
        AnyPart::Level(Level { drift }) => (1, [drift, T::ZERO]),
        AnyPart::Trend(Trend { level_drift, rate_drift }) => (2, [level_drift, rate_drift]),
        AnyPart::Cycle(Cycle { period, drift }) => (3, [period, drift]),
        AnyPart::Correlated(Correlated { sd, time_constant }) => (4, [sd, time_constant]),
        AnyPart::Coefficient(Coefficient { drift, centre }) => (5, [centre, drift]),
        AnyPart::Own { states, features } => (6, [states, features].map(|n| T::from_u32(n.into()))),
    };
    out.integer(kind);
    out.floats(&values);
}

fn read_part<T: Real>(kind: u64, input: &mut impl Reader) -> Result<AnyPart<T>> {
    const WHAT: &str = "a part";
    let (a, b): (T, T) = (input.finite(WHAT)?, input.finite(WHAT)?);
    let whole = |value: T| {
        let count = value.to_u64() as u8;
        input.require(T::from_u32(count.into()).to_bits() == value.to_bits(), WHAT).map(|()| count)
    };
    Ok(match kind {
        1 if b.to_bits() == 0 => AnyPart::Level(Level::new(a)),
        2 => AnyPart::Trend(Trend::new(a, b)),
        3 => AnyPart::Cycle(Cycle::new(a, b)),
        4 => AnyPart::Correlated(Correlated::new(a, b)),
        5 => AnyPart::Coefficient(Coefficient::about(a, b)),
        6 => AnyPart::Own { states: whole(a)?, features: whole(b)? },
        _ => return Err(Error::Impossible { what: WHAT }),
    })
}

impl<T: Real, const N: usize, P: Part<T>> Persistent for Model<T, N, P>
where
    Size<N>: Supported,
{
    // A part's kind, the end and each flag take one byte.
    const SETTINGS_BYTES: usize = field_bytes::<T>(4 * N + 1, 0) + N + 3;
    const STATE_BYTES: usize = field_bytes::<T>(2 * N + triangle_len(N) + 2, 0);

    fn layout(&self) -> Layout {
        Layout::new::<T>(snapshot::Model::KALMAN, self.parts.states())
    }

    fn write_settings(&self, out: &mut impl Writer) {
        self.parts.list(&mut |part| write_part(part, out));
        out.integer(END);
        out.float(self.noise_sd);
        out.flag(self.keeps_evidence);
        out.flag(self.start.is_some());
        if let Some((mean, sd)) = &self.start {
            out.floats(self.in_use(mean));
            out.floats(self.in_use(sd));
        }
    }

    fn write(&self, belief: &Belief<T, N>, out: &mut impl Writer) {
        let size = self.parts.states();
        for &mean in first(&belief.mean, size) {
            out.sum(mean);
        }
        out.floats(first(belief.covariance.columns.as_ref(), triangle_len(size)));
        out.sum(belief.ln_evidence);
    }

    fn read(&self, belief: &mut Belief<T, N>, _count: u64, input: &mut impl Reader) -> Result<()> {
        let size = self.parts.states();
        for place in first_mut(&mut belief.mean, size) {
            let mean = input.sum::<T>("a mean")?;
            input.require(mean.high.squared().is_finite(), "a mean")?;
            input.store(place, mean);
        }
        let columns = first_mut(belief.covariance.columns.as_mut(), triangle_len(size));
        input.store_finite(columns, "the covariance")?;
        let ln_evidence = input.sum("the evidence")?;
        input.store(&mut belief.ln_evidence, ln_evidence);
        belief.look_for_flat(size);
        Ok(())
    }
}

impl<T: Real, const N: usize> Loadable for Model<T, N, Parts<T, N>>
where
    Size<N>: Supported,
{
    const LAYOUT: Layout = Layout::new::<T>(snapshot::Model::KALMAN, N);

    fn read_settings(layout: Layout, input: &mut impl Reader) -> Result<Self> {
        let mut parts = Parts::EMPTY;
        // It ends at the latest when the list is full.
        while let kind @ 1.. = input.integer()? {
            parts.push(read_part(kind, input)?)?;
        }
        input.require(parts.states() == layout.size.into(), "the number of states")?;
        let mut model = Self::new(parts, input.float()?);
        model.keeps_evidence = input.flag("whether it keeps the evidence")?;
        if input.flag("whether it has a start")? {
            let mut start = [[T::ZERO; N]; 2];
            for place in start.iter_mut().flat_map(|entries| first_mut(entries, parts.states())) {
                *place = input.float()?;
            }
            model.start = Some(start.into());
        }
        Ok(model)
    }
}
