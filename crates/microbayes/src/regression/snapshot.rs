//! The regression's fields in a snapshot. Every size and owner writes the same bytes.

use microbayes_math::givens::{self, Pair};
use microbayes_math::packed::{MAX_SIZE, triangle_len};

use super::fading::TURNS;
use super::state::ViewMut;
use super::{Config, ConfigView, DynamicConfig, Noise, Prior, View};
use crate::entries::first_mut;
use crate::estimator::{Loadable, Persistent};
use crate::snapshot::{Error, Layout, Model, Reader, Result, Working, Writer, field_bytes};
use crate::{Forgetting, Real, Size, Supported};

/// The schedule of the folds and, under forgetting, the excitations and the trial.
const fn working(size: usize, forgets: bool) -> Working {
    if forgets { Working::new(1, 2 * size + 11, 11) } else { Working::new(1, 0, 1) }
}

impl<T: Real> ConfigView<'_, T> {
    fn write(&self, out: &mut impl Writer) {
        for part in [self.mean, self.sd, self.coupling] {
            out.floats(part);
        }
        let (kind, sd, readings) = match self.noise {
            Noise::Unknown => (0, T::ZERO, T::ZERO),
            Noise::Known { sd } => (1, sd, T::ZERO),
            Noise::Learned { sd, readings } => (2, sd, readings),
        };
        out.integer(kind);
        out.floats(&[sd, readings]);
        out.forgetting(self.forgetting);
        // Format 1 had no place for it. What was learned there holds under any feature noise.
        if out.format() > 1 {
            out.floats(self.feature_noise);
        }
    }
}

impl<T: Real, const D: usize> Config<T, D>
where
    Size<D>: Supported,
{
    /// Reads the settings of the first `size` features in place.
    fn read_first(&mut self, size: usize, input: &mut impl Reader) -> Result<()> {
        let Prior { mean, sd, coupling, feature_noise, noise } = &mut self.prior;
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
        let stated = if input.format() > 1 { size } else { 0 };
        input.fill_finite(first_mut(feature_noise, stated), "a feature's noise")
    }
}

impl<T: Real> View<'_, T> {
    #[inline(never)]
    fn write(&self, out: &mut impl Writer) {
        let (tally, trial) = (self.tally, &self.tally.trial);
        for pair in self.factor.iter().chain([&tally.readings]) {
            out.floats(&[pair.hi, pair.lo]);
        }
        if tally.forgets() {
            self.excitations.iter().for_each(|excitation| out.float(excitation.peak));
            out.flag(tally.may_be_too_sure);
        } else {
            out.sum(tally.ln_weights);
        }
        out.working(working(self.config.features(), tally.forgets()));
        if tally.forgets() {
            self.excitations.iter().for_each(|it| out.floats(&[it.level, it.threshold]));
            for part in [&[trial.first_level][..], &trial.means, &trial.squares, &trial.products] {
                out.floats(part);
            }
            for turn in [trial.pivot, trial.signs, tally.countdown, tally.turn, tally.next_noise] {
                out.integer(turn.into());
            }
            for &count in trial.crossings.iter().chain([&trial.samples]) {
                out.integer(count.into());
            }
            out.flag(trial.is_second);
        }
        out.integer(tally.next_fold.into());
    }
}

impl<T: Real> ViewMut<'_, T> {
    #[inline(never)]
    fn read(mut self, config: ConfigView<'_, T>, input: &mut impl Reader) -> Result<()> {
        const SCHEDULE: &str = "the schedule";
        let (size, forgets) = (self.size(), config.forgetting.rate()? > T::ZERO);
        self.read_factor(config, input)?;
        let mut tally = *self.tally;
        tally.readings = read_sum(input, "the number of readings")?;
        if forgets {
            for excitation in &mut *self.excitations {
                let peak = input.positive("a pivot's peak")?;
                input.store(&mut excitation.peak, peak);
            }
            tally.may_be_too_sure = input.flag("the prior's worth")?;
        } else {
            tally.ln_weights = input.sum("the weights")?;
        }
        if input.working::<T>(working(size, forgets))? {
            if forgets {
                for excitation in &mut *self.excitations {
                    for place in [&mut excitation.level, &mut excitation.threshold] {
                        let value = input.non_negative("an excitation")?;
                        input.store(place, value);
                    }
                }
                let trial = &mut tally.trial;
                trial.first_level = input.non_negative("the trial")?;
                for part in [&mut trial.means[..], &mut trial.squares, &mut trial.products] {
                    input.fill_finite(part, "the trial")?;
                }
                for turn in [
                    &mut trial.pivot,
                    &mut trial.signs,
                    &mut tally.countdown,
                    &mut tally.turn,
                    &mut tally.next_noise,
                ] {
                    *turn = input.narrow(SCHEDULE)?;
                }
                for count in trial.crossings.iter_mut().chain([&mut trial.samples]) {
                    *count = input.narrow(SCHEDULE)?;
                }
                trial.is_second = input.flag(SCHEDULE)?;
                let turns_fit = usize::from(trial.pivot.max(tally.next_noise)) < size;
                input.require(turns_fit && usize::from(tally.turn) < TURNS.len(), SCHEDULE)?;
            }
            tally.next_fold = input.narrow(SCHEDULE)?;
            input.require(usize::from(tally.next_fold) <= self.factor.len(), SCHEDULE)?;
        } else if input.is_storing() {
            self.assume_steady(config.feature_noise, true);
        }
        input.store(self.tally, tally);
        Ok(())
    }

    /// Reads the factor, whose sums of squares must leave the room that a sweep counts on.
    fn read_factor(&mut self, config: ConfigView<'_, T>, input: &mut impl Reader) -> Result<()> {
        const WHAT: &str = "the factor";
        for ((place, entries), sd) in
            givens::rows_mut(self.factor, config.features()).zip(config.sd)
        {
            let pivot: Pair<T> = read_sum(input, WHAT)?;
            input.require(pivot.value() > T::ZERO || !sd.is_finite(), WHAT)?;
            input.store(place, pivot);
            for place in entries {
                let entry = Pair::<T> { hi: input.finite(WHAT)?, lo: input.finite(WHAT)? };
                input.require(pivot.value() * entry.value() * entry.value() <= most(), WHAT)?;
                input.store(place, entry);
            }
        }
        let scatter = read_sum(input, "the sum of squares")?;
        input.store(self.factor.last_mut().ok_or(Error::Malformed)?, scatter);
        Ok(())
    }
}

/// No sum of squares gets beyond this, even by merging two that are full.
fn most<T: Real>() -> T {
    givens::largest_sum::<T>() * T::of(4.0)
}

fn read_sum<T: Real>(input: &mut impl Reader, what: &'static str) -> Result<Pair<T>> {
    let sum = Pair::<T> { hi: input.finite(what)?, lo: input.finite(what)? };
    input.require(sum.value() >= T::ZERO && sum.value() <= most(), what).map(|()| sum)
}

/// Implements [`Persistent`] for a configuration with room for this many features.
macro_rules! persistent {
    ([$($size:tt)*] $config:ty, $room:ident) => {
        impl<T: Real, $($size)*> Persistent for $config where Size<$room>: Supported {
            const SETTINGS_BYTES: usize = field_bytes::<T>(3 * $room + triangle_len($room) + 2, 2);
            // The whole numbers are short: with the working part's head they take 29 bytes.
            const STATE_BYTES: usize = field_bytes::<T>(2 * givens::len($room) + 3 * $room + 13, 3);

            fn layout(&self) -> Layout {
                Layout::new::<T>(Model::REGRESSION, self.view().features())
            }

            fn write_settings(&self, out: &mut impl Writer) {
                self.view().write(out);
            }

            fn write(&self, state: &Self::State, out: &mut impl Writer) {
                self.view_of(state).write(out);
            }

            fn read(&self, state: &mut Self::State, _: u64, input: &mut impl Reader) -> Result<()> {
                state.view_mut(self.view().features()).read(self.view(), input)
            }

            #[cfg(feature = "format-1")]
            fn read_format_1(&self, state: &mut Self::State, input: &mut impl Reader) -> Result<u64> {
                let state = state.view_mut(self.view().features());
                crate::snapshot::format_1::regression(self.view(), state, input)
            }
        }
    };
}

persistent!([const D: usize] Config<T, D>, D);
persistent!([] DynamicConfig<T>, MAX_SIZE);

impl<T: Real, const D: usize> Loadable for Config<T, D>
where
    Size<D>: Supported,
{
    const LAYOUT: Layout = Layout::new::<T>(Model::REGRESSION, D);

    fn read_settings(_: Layout, input: &mut impl Reader) -> Result<Self> {
        let mut config = Self { prior: Prior::flat(Noise::Unknown), forgetting: Forgetting::None };
        config.read_first(D, input).map(|()| config)
    }
}

impl<T: Real> Loadable for DynamicConfig<T> {
    const LAYOUT: Layout = Layout::new::<T>(Model::REGRESSION, MAX_SIZE);

    fn read_settings(layout: Layout, input: &mut impl Reader) -> Result<Self> {
        let mut config = Self::flat(layout.size.into())?;
        config.room.read_first(config.features, input).map(|()| config)
    }
}
