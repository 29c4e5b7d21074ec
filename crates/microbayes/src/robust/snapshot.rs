//! A robust estimator's and a gate's fields in a snapshot.

use microbayes_math::packed::{Array, Element};

use super::channel::Channel;
use super::fit::Fit;
use super::gate::Screen;
use super::long_run::{ShortRun, Spells};
use super::power_on::{Audit, Kept, Stage};
use super::resolution::Steps;
use super::stuck_feature::Suspect;
use super::{Gate, Guarded, Row, Screened, ValidRange};
use crate::Real;
use crate::entries::{first, first_mut};
use crate::estimator::{Loadable, Persistent};
use crate::snapshot::{
    self, Error, FromSnapshot, Layout, Model, Reader, Result, Snapshot, Writer, field_bytes,
};

/// The model inside a robust estimator's snapshot, which tells what type can open it.
///
/// # Errors
/// If the bytes are not a sound snapshot of a robust estimator.
#[cfg(feature = "snapshot")]
pub fn inner_model(bytes: &[u8]) -> Result<Model> {
    let frame = snapshot::Frame::open(bytes)?;
    frame.body(Layout { model: Model::ROBUST, ..frame.layout })?.model()
}

const WATCH: &str = "what is known of the noise";
const AUDIT: &str = "the check of the first rows";

impl<T: Real> Screen<T> {
    const BYTES: usize = field_bytes::<T>(6, 1);

    fn write(&self, out: &mut impl Writer) {
        let Steps { offered, last, mean_square, finest, seen, repeats } = self.steps;
        out.floats(&[self.variance, self.readings, mean_square, finest, offered, last]);
        for count in [seen, repeats, self.refusals, self.has_begun.into()] {
            out.integer(count.into());
        }
    }

    fn read(input: &mut impl Reader) -> Result<Self> {
        let [variance, readings, mean_square, finest] = amounts(input)?;
        let (offered, last) = (input.finite(WATCH)?, input.finite(WATCH)?);
        let (seen, repeats) = (input.narrow(WATCH)?, input.narrow(WATCH)?);
        let steps = Steps { offered, last, mean_square, finest, seen, repeats };
        Ok(Self {
            variance,
            readings,
            steps,
            refusals: input.narrow(WATCH)?,
            has_begun: input.flag(WATCH)?,
        })
    }
}

fn amounts<T: Real>(input: &mut impl Reader) -> Result<[T; 4]> {
    let mut amounts = [T::ZERO; 4];
    amounts
        .iter_mut()
        .try_for_each(|place| input.non_negative(WATCH).map(|amount| *place = amount))?;
    Ok(amounts)
}

impl<T: Real> Snapshot for Gate<T> {
    const MAX_BYTES: usize = snapshot::max_bytes::<T>(1, 1) + Screen::<T>::BYTES;

    fn layout(&self) -> Layout {
        Self::LAYOUT
    }

    fn write_settings(&self, out: &mut impl Writer) {
        out.float(self.sds.lesser(T::MAX));
    }

    fn write_state(&self, out: &mut impl Writer) {
        out.integer(self.refused.into());
        self.screen.write(out);
    }

    fn read_state(&mut self, input: &mut impl Reader) -> Result<()> {
        let saved =
            Self { sds: self.sds, refused: input.narrow(WATCH)?, screen: Screen::read(input)? };
        input.store(self, saved);
        Ok(())
    }
}

impl<T: Real> FromSnapshot for Gate<T> {
    const LAYOUT: Layout = Layout::new::<T>(Model::GATE, 1);

    fn read_settings(input: &mut impl Reader) -> Result<Self> {
        input.positive("the gate").map(Self::new)
    }
}

snapshot::serde_by_snapshot!([T: Real] Gate<T>);

impl<T: Real, E: Screened<Scalar = T>> Channel<E> {
    const BYTES: usize = Screen::<T>::BYTES + field_bytes::<T>(6 + 3 * E::PerFeature::<T>::LEN, 0);

    fn write(&self, features: usize, out: &mut impl Writer) {
        self.screen.write(out);
        let ShortRun { readings, variance, trace, covariance } = self.short_run;
        out.floats(&[readings, variance, self.spells.present, self.spells.past, trace, covariance]);
        for score in first(self.scores.as_ref(), features) {
            out.float(score.sum);
            out.sum(score.variance);
        }
    }

    fn read(features: usize, input: &mut impl Reader) -> Result<Self> {
        let (screen, [readings, variance, present, past]) = (Screen::read(input)?, amounts(input)?);
        let short_run = ShortRun {
            readings,
            variance,
            trace: input.finite(WATCH)?,
            covariance: input.finite(WATCH)?,
        };
        let mut channel =
            Self { screen, short_run, spells: Spells { present, past }, ..Self::ZERO };
        for score in first_mut(channel.scores.as_mut(), features) {
            (score.sum, score.variance) = (input.finite(WATCH)?, input.sum(WATCH)?);
        }
        Ok(channel)
    }
}

impl<T: Real, E: Screened<Scalar = T> + Persistent> Fit<E> {
    const BYTES: usize =
        E::STATE_BYTES + field_bytes::<T>(0, 2) + E::PerEntry::<T>::LEN * Channel::<E>::BYTES;

    #[inline(never)]
    fn write(&self, config: &E, out: &mut impl Writer) {
        out.integer(self.learned);
        out.integer(self.telling.into());
        config.write(&self.inner, out);
        for channel in first(self.channels.as_ref(), config.entries()) {
            channel.write(config.features(), out);
        }
    }

    #[inline(never)]
    fn read(&mut self, config: &E, input: &mut impl Reader) -> Result<()> {
        let (learned, telling) = (input.integer()?, input.narrow(WATCH)?);
        input.store(&mut self.learned, learned);
        input.store(&mut self.telling, telling);
        config.read(&mut self.inner, learned, input)?;
        for place in first_mut(self.channels.as_mut(), config.entries()) {
            let channel = Channel::read(config.features(), input)?;
            input.store(place, channel);
        }
        Ok(())
    }
}

impl<T: Real, E: Screened<Scalar = T>> Row<E> {
    /// Writes the row, and one `more` float that goes with it.
    #[inline(never)]
    fn write(&self, config: &E, more: T, out: &mut impl Writer) {
        out.floats(first(self.features.as_ref(), config.features()));
        out.floats(first(self.entries.as_ref(), config.entries()));
        out.float(more);
    }

    #[inline(never)]
    fn read(&mut self, config: &E, input: &mut impl Reader) -> Result<T> {
        input.fill_finite(first_mut(self.features.as_mut(), config.features()), AUDIT)?;
        input.fill_finite(first_mut(self.entries.as_mut(), config.entries()), AUDIT)?;
        input.finite(AUDIT)
    }
}

impl<T: Real, E: Screened<Scalar = T> + Persistent> Audit<E> {
    const BYTES: usize = {
        let floats = E::PerFeature::<T>::LEN + E::PerEntry::<T>::LEN + 1;
        Fit::<E>::BYTES
            + field_bytes::<T>(0, 5)
            + (E::FirstRows::<T>::LEN + 1) * (field_bytes::<T>(floats, 0) + 2)
    };

    fn write(&self, config: &E, out: &mut impl Writer) {
        for count in [self.stage as u8, self.len, self.next, self.first_rows, self.column] {
            out.integer(count.into());
        }
        self.dropped.iter().for_each(|&word| out.integer(word.into()));
        for Kept { row, order, number } in self.kept() {
            row.write(config, *order, out);
            out.integer((*number).into());
        }
        let Suspect { rows, column, has_ended, ref last, next_reading } = self.suspect;
        out.integer(rows.into());
        if rows > 0 {
            out.integer(column.into());
            out.flag(has_ended);
            last.write(config, next_reading, out);
        }
        if self.stage.has_second() {
            self.second.write(config, out);
        }
    }

    fn read(&mut self, config: &E, input: &mut impl Reader) -> Result<()> {
        let stages = [
            Stage::Collecting,
            Stage::Screening,
            Stage::Replaying,
            Stage::CatchingUp,
            Stage::Done,
            Stage::Waiting,
            Stage::Challenging,
        ];
        let stage =
            *stages.get(input.narrow::<usize>(AUDIT)?).ok_or(Error::Impossible { what: AUDIT })?;
        input.store(&mut self.stage, stage);
        let len: u8 = input.narrow(AUDIT)?;
        input.store(&mut self.len, len);
        for place in [&mut self.next, &mut self.first_rows, &mut self.column] {
            let count = input.narrow(AUDIT)?;
            input.store(place, count);
        }
        for place in &mut self.dropped {
            let word = input.narrow(AUDIT)?;
            input.store(place, word);
        }
        let rows =
            self.rows.as_mut().get_mut(..len.into()).ok_or(Error::Impossible { what: AUDIT })?;
        for place in rows {
            let mut kept = Kept::<E>::ZERO;
            (kept.order, kept.number) = (kept.row.read(config, input)?, input.narrow(AUDIT)?);
            input.store(place, kept);
        }
        let mut suspect = Suspect::<E> { rows: input.narrow(AUDIT)?, ..Suspect::NONE };
        if suspect.rows > 0 {
            (suspect.column, suspect.has_ended) = (input.narrow(AUDIT)?, input.flag(AUDIT)?);
            suspect.next_reading = suspect.last.read(config, input)?;
        }
        input.store(&mut self.suspect, suspect);
        if input.is_storing() {
            self.second.start(config);
        }
        if stage.has_second() { self.second.read(config, input) } else { Ok(()) }
    }
}

impl<T: Real, E: Screened<Scalar = T> + Persistent> Persistent for Guarded<E> {
    const SETTINGS_BYTES: usize =
        E::SETTINGS_BYTES + field_bytes::<T>(3 + 2 * E::PerFeature::<T>::LEN, 1);
    const STATE_BYTES: usize =
        field_bytes::<T>(0, 2) + Fit::<E>::BYTES + E::Audited::<T>::LEN * Audit::<E>::BYTES;

    fn layout(&self) -> Layout {
        Layout { model: Model::ROBUST, ..self.exact.layout() }
    }

    fn write_settings(&self, out: &mut impl Writer) {
        out.integer(self.exact.layout().model.0.into());
        self.exact.write_settings(out);
        for is_given in [self.sds.is_some(), self.readings.is_some(), self.features.is_some()] {
            out.flag(is_given);
        }
        // Some formats have no infinity.
        let ends =
            self.readings.iter().chain(self.feature_ranges()).flat_map(|range| [range.0, range.1]);
        self.sds
            .into_iter()
            .chain(ends)
            .for_each(|value| out.float(value.lesser(T::MAX).greater(-T::MAX)));
    }

    fn write(&self, state: &Self::State, out: &mut impl Writer) {
        out.integer(state.refused);
        out.integer(state.abandoned);
        state.fit.write(&self.exact, out);
        state.audit.as_ref().iter().for_each(|audit| audit.write(&self.exact, out));
    }

    fn read(&self, state: &mut Self::State, _count: u64, input: &mut impl Reader) -> Result<()> {
        for place in [&mut state.refused, &mut state.abandoned] {
            let count = input.integer()?;
            input.store(place, count);
        }
        state.fit.read(&self.exact, input)?;
        state.audit.as_mut().iter_mut().try_for_each(|audit| audit.read(&self.exact, input))
    }
}

impl<T: Real, E: Screened<Scalar = T> + Loadable> Loadable for Guarded<E> {
    const LAYOUT: Layout = Layout { model: Model::ROBUST, ..E::LAYOUT };

    fn read_settings(layout: Layout, input: &mut impl Reader) -> Result<Self> {
        const WHAT: &str = "a setting";
        let inner = Layout { model: E::LAYOUT.model, ..layout };
        Layout { model: input.model()?, ..layout }.expect(inner)?;
        let mut config = Self::new(E::read_settings(inner, input)?);
        let given = [input.flag(WHAT)?, input.flag(WHAT)?, input.flag(WHAT)?];
        config.sds = given[0].then(|| input.finite(WHAT)).transpose()?;
        config.readings = given[1].then_some(ValidRange::ZERO);
        config.features = given[2].then_some(Array::ZEROS);
        let features = config
            .features
            .iter_mut()
            .flat_map(|all| first_mut(all.as_mut(), config.exact.features()));
        for range in config.readings.iter_mut().chain(features) {
            *range = ValidRange(input.finite(WHAT)?, input.finite(WHAT)?);
        }
        Ok(config)
    }
}
