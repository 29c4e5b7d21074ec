//! The regression's fields in a snapshot. Every size and owner writes the same bytes.

use core::borrow::Borrow;

use microbayes_math::packed::{MAX_SIZE, triangle_len};

use super::factor::{self, first_mut};
use super::run::Run;
use super::state::{Phase, Tally};
use super::{Config, DynamicRegression, Noise, Prior, Regression, View, ViewMut, limits};
use crate::snapshot::{self, Error, FromSnapshot, Layout, Model, Reader, Result, Snapshot, Writer};
use crate::{Forgetting, Real, Size, Supported};

const fn max_bytes<T: Real>(size: usize) -> usize {
    let (triangle, small_integers) = (triangle_len(size), 7 + size + triangle_len(size));
    // The longest are 3 bytes, and those of which there are many, 2.
    snapshot::max_bytes::<T>(4 * size + 2 * triangle + 9, 4) + 2 * small_integers + 1
}

impl<T: Real> View<'_, T> {
    fn layout(&self) -> Layout {
        Layout::new::<T>(Model::REGRESSION, self.config.features())
    }

    fn write_settings(&self, out: &mut impl Writer) {
        let config = self.config;
        for part in [config.mean, config.sd, config.coupling] {
            out.floats(part);
        }
        let (kind, sd, readings) = match config.noise {
            Noise::Unknown => (0, T::ZERO, T::ZERO),
            Noise::Known { sd } => (1, sd, T::ZERO),
            Noise::Learned { sd, readings } => (2, sd, readings),
        };
        out.integer(kind);
        out.floats(&[sd, readings]);
        out.forgetting(config.forgetting);
    }

    fn write_state(&self, out: &mut impl Writer) {
        let tally = self.tally;
        out.integer(tally.phase as u64);
        out.integer(tally.count());
        for left in [tally.run.0, tally.careful_left.into(), tally.rows_to_repay.into()] {
            out.integer(left.into());
        }
        out.floats(&[tally.run_weight, tally.scatter, tally.readings, tally.ln_weights]);
        out.floats(&[tally.prior_owed, tally.prior_repaying]);
        let tails = [tally.scatter_tail, tally.readings_tail, tally.ln_weights_tail];
        for part in [self.origin, self.factor, self.z] {
            out.floats(part);
        }
        for &tail in tails.iter().chain(self.tails) {
            out.signed(tail.into());
        }
        for &mark in self.marks {
            out.integer(mark.into());
        }
    }
}

impl<T: Real> ViewMut<'_, T> {
    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        let mut tally = self.read_tally(input)?;
        input.store_finite(self.origin, "the coefficients")?;
        self.read_factor(input, &tally)?;
        let own = [&mut tally.scatter_tail, &mut tally.readings_tail, &mut tally.ln_weights_tail];
        for tail in own {
            *tail = read_tail(input)?;
        }
        for tail in self.tails.iter_mut() {
            let read = read_tail(input)?;
            input.store(tail, read);
        }
        for mark in self.marks.iter_mut() {
            let read = input.narrow("a column's mark")?;
            input.store(mark, read);
        }
        input.store(self.tally, tally);
        Ok(())
    }

    fn read_tally(&self, input: &mut impl Reader) -> Result<Tally<T>> {
        const SCHEDULE: &str = "the schedule";
        let growth = self.config.check()?;
        let phase = match input.integer()? {
            0 => Phase::Unstarted,
            1 => Phase::Running,
            2 => Phase::Full,
            _ => return Err(Error::Impossible { what: SCHEDULE }),
        };
        let (count, run) = (input.integer()?, Run(input.narrow(SCHEDULE)?));
        let mut tally = Tally {
            phase,
            growth,
            careful_left: input.narrow(SCHEDULE)?,
            rows_to_repay: input.narrow(SCHEDULE)?,
            run_weight: input.positive(SCHEDULE)?,
            scatter: input.non_negative("the sum of squares")?,
            readings: input.non_negative("the number of readings")?,
            ln_weights: input.finite("the weights")?,
            prior_owed: input.non_negative("the faded prior")?,
            prior_repaying: input.non_negative("the faded prior")?,
            ..Tally::UNSTARTED
        };
        tally.plan(count, run);
        let length = tally.run_weight - T::ONE + T::from_u32(run.left().into());
        let is_plannable = run.left() <= limits::LONGEST_RUN
            && (run.is_guarded() || run == Run::plain(run.left()))
            && (run == Run::NONE || (run.left() > 0 && phase == Phase::Running))
            && usize::from(tally.rows_to_repay) <= self.z.len()
            && tally.run_weight >= T::ONE
            && length <= T::from_u32(16 * u32::from(limits::LONGEST_RUN))
            && length * tally.growth <= T::of(16.0)
            && T::from_u32(run.left().into()) * tally.growth <= T::of(3.0);
        input.require(is_plannable, SCHEDULE)?;
        input.require(tally.scatter <= room(), "the sum of squares")?;
        input.require(tally.readings <= T::TWO * T::from_u64(count), "the number of readings")?;
        input
            .require(tally.prior_owed.greater(tally.prior_repaying) < T::TWO, "the faded prior")?;
        if phase == Phase::Unstarted {
            tally.growth = T::ZERO;
            input.require(tally == Tally::UNSTARTED, SCHEDULE)?;
        }
        Ok(tally)
    }

    /// Reads the factor and z, whose sums of squares must leave the room that a sweep counts on.
    fn read_factor(&mut self, input: &mut impl Reader, tally: &Tally<T>) -> Result<()> {
        const WHAT: &str = "the factor";
        let size = self.z.len();
        let mut pivots = [T::ZERO; MAX_SIZE];
        for (index, (pivot, &sd)) in pivots.iter_mut().zip(self.config.sd).enumerate() {
            let (place, upper) =
                factor::row_mut(self.factor, size, index).ok_or(Error::Malformed)?;
            *pivot = input.non_negative(WHAT)?;
            let may_be_zero = tally.run == Run::NONE && !sd.is_finite();
            input.require(
                *pivot > T::ZERO || may_be_zero || tally.phase == Phase::Unstarted,
                WHAT,
            )?;
            input.require(*pivot <= room(), WHAT)?;
            input.store(place, *pivot);
            for place in upper {
                let u: T = input.finite(WHAT)?;
                input.require(*pivot * u * u <= room(), WHAT)?;
                input.store(place, u);
            }
        }
        for (place, pivot) in self.z.iter_mut().zip(pivots) {
            let z: T = input.finite(WHAT)?;
            input.require(pivot * z * z <= room() && (pivot > T::ZERO || z == T::ZERO), WHAT)?;
            input.store(place, z);
        }
        Ok(())
    }
}

/// No sum of squares gets beyond this before a review finds the state full.
fn room<T: Real>() -> T {
    limits::largest_state::<T>() * T::of(4.0)
}

fn read_tail(input: &mut impl Reader) -> Result<i8> {
    i8::try_from(input.signed()?).map_err(|_| Error::Impossible { what: "a sum's tail" })
}

impl<T: Real, const D: usize> Config<T, D>
where
    Size<D>: Supported,
{
    /// Reads the settings of `size` features in place, and checks them.
    fn read(&mut self, size: usize, input: &mut impl Reader) -> Result<()> {
        let Prior { mean, sd, coupling, noise } = &mut self.prior;
        let coupling = first_mut(coupling.as_mut(), triangle_len(size));
        for value in first_mut(mean, size).iter_mut().chain(first_mut(sd, size)).chain(coupling) {
            *value = input.float()?;
        }
        *noise = match (input.integer()?, input.float::<T>()?, input.float::<T>()?) {
            (0, sd, readings) if sd.to_bits() | readings.to_bits() == 0 => Noise::Unknown,
            (1, sd, readings) if readings.to_bits() == 0 => Noise::known(sd),
            (2, sd, readings) => Noise::learned(sd, readings),
            _ => return Err(Error::Impossible { what: "the noise" }),
        };
        self.forgetting = input.forgetting()?;
        self.view(size).check()?;
        Ok(())
    }
}

/// An owner's snapshot is that of its views.
macro_rules! through_views {
    () => {
        fn layout(&self) -> Layout {
            self.view().layout()
        }

        fn write_settings(&self, out: &mut impl Writer) {
            self.view().write_settings(out);
        }

        fn write_state(&self, out: &mut impl Writer) {
            self.view().write_state(out);
        }
    };
}

impl<T: Real> Snapshot for ViewMut<'_, T> {
    const MAX_BYTES: usize = max_bytes::<T>(MAX_SIZE);
    through_views!();

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        ViewMut::read_state(self, input)
    }
}

impl<T: Real> Snapshot for DynamicRegression<T> {
    const MAX_BYTES: usize = max_bytes::<T>(MAX_SIZE);
    through_views!();

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        self.view_mut().read_state(input)
    }
}

impl<T: Real, const D: usize, C: Borrow<Config<T, D>>> Snapshot for Regression<T, D, C>
where
    Size<D>: Supported,
{
    const MAX_BYTES: usize = max_bytes::<T>(D);
    through_views!();

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        self.view_mut().read_state(input)
    }
}

impl<T: Real, const D: usize> FromSnapshot for Regression<T, D>
where
    Size<D>: Supported,
{
    const LAYOUT: Layout = Layout::new::<T>(Model::REGRESSION, D);

    fn read_settings(input: &mut impl Reader) -> Result<Self> {
        let mut config =
            Config { prior: Prior::flat(Noise::Unknown), forgetting: Forgetting::None };
        config.read(D, input)?;
        Ok(Self::deferred(config.prior, config.forgetting))
    }
}

snapshot::serde_by_snapshot!([T: Real, const D: usize] Regression<T, D> where Size<D>: Supported);

impl<T: Real> DynamicRegression<T> {
    /// Becomes, in place, the estimator of `features` features whose settings and state `input`
    /// holds. After an error it is [`SMALLEST`](Self::SMALLEST).
    ///
    /// # Errors
    /// For settings or a state that are not possible.
    pub fn read(&mut self, features: usize, input: &mut impl Reader) -> Result<()> {
        self.features = features;
        let read = input
            .require((1..=MAX_SIZE).contains(&features), "the number of features")
            .and_then(|()| self.config.read(features, input))
            .and_then(|()| self.view_mut().read_state(input));
        read.inspect_err(|_| *self = Self::SMALLEST)
    }

    /// The regression of any size that was saved at the start of `bytes`.
    ///
    /// # Errors
    /// If the snapshot is damaged, or is of another model or float.
    #[cfg(feature = "snapshot")]
    pub fn from_snapshot(bytes: &[u8]) -> Result<Self> {
        let frame = snapshot::Frame::open(bytes)?;
        let features = frame.layout.size.into();
        let mut model = Self::SMALLEST;
        model.read(features, &mut frame.body(Layout::new::<T>(Model::REGRESSION, features))?)?;
        // Restoring also refuses fields that are left over.
        model.restore(bytes).map(|()| model)
    }
}
