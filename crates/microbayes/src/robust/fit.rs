//! An estimator's state with the watch on its readings: judging a row, and learning it if it passes.

use microbayes_math::packed::{Array, Element};

use super::channel::Channel;
use super::gate::{Verdict, check_wild};
use super::{Direction, Innovation, Kind, Row, Screened, Spread};
use crate::entries::{first, first_mut};
use crate::{Error, Real, Result};

/// The limit on an [amount](Kind::Amount) is this many times as wide. Clumped counts have long tails,
/// and leaving those out would bias the rate.
const AMOUNT_LATITUDE: f64 = 16.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Fit<E: Screened> {
    /// The rows in `inner`.
    pub learned: u64,
    /// How many of those told of the noise, up to 255.
    pub telling: u8,
    pub channels: E::PerEntry<Channel<E>>,
    pub inner: E::State,
}

impl<E: Screened> Element for Fit<E> {
    const ZERO: Self = Self { learned: 0, telling: 0, channels: Array::ZEROS, inner: E::BLANK };
}

/// One entry of a row, as the gate found it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Judged<E: Screened> {
    pub seen: Innovation<E::Scalar>,
    verdict: Verdict,
    pub directions: E::PerFeature<Direction<E::Scalar>>,
}

impl<E: Screened> Element for Judged<E> {
    const ZERO: Self =
        Self { seen: Element::ZERO, verdict: Verdict::Ordinary, directions: Array::ZEROS };
}

impl<T: Real, E: Screened<Scalar = T>> Fit<E> {
    /// Goes back to the prior.
    #[inline(never)]
    pub(super) fn start(&mut self, config: &E) {
        config.start(&mut self.inner);
        (self.learned, self.telling) = (0, 0);
        self.channels.as_mut().fill(Channel::ZERO);
        self.seed(config);
    }

    /// Takes over what `other` has found of the sensor's resolution, which holds for any of its rows.
    pub(super) fn inherit_resolution(&mut self, other: &Self) {
        for (ours, theirs) in self.channels.as_mut().iter_mut().zip(other.channels.as_ref()) {
            ours.screen.steps.inherit(&theirs.screen.steps);
        }
    }

    /// Where rows are replayed, one step between them could be met twice, and pass for the resolution.
    pub(super) fn forget_lone_steps(&mut self) {
        for steps in self.channels.as_mut().iter_mut().map(|channel| &mut channel.screen.steps) {
            steps.seen = if steps.is_sure() { steps.seen } else { 0 };
        }
    }

    /// Gives each gate the model's own noise to begin with.
    pub(super) fn seed(&mut self, config: &E) {
        for (entry, channel) in
            first_mut(self.channels.as_mut(), config.entries()).iter_mut().enumerate()
        {
            channel.screen.seed(config.noise(&self.inner, entry));
        }
    }

    /// Leaves each gate to find the noise from the rows alone.
    pub(super) fn forget_scale(&mut self) {
        self.channels.as_mut().iter_mut().for_each(|channel| channel.screen.readings = T::ZERO);
    }

    /// Learns a row, unless a gate at `sds` refuses it with [`Error::Outlier`].
    #[inline(never)]
    pub(super) fn offer(&mut self, config: &E, sds: T, row: &Row<E>) -> Result<()> {
        let mut entries = Array::ZEROS;
        self.offer_and_tell(config, sds, row, &mut entries)
    }

    /// The same, and leaves in `entries` what the gate found.
    #[inline(always)]
    pub(super) fn offer_and_tell(
        &mut self,
        config: &E,
        sds: T,
        row: &Row<E>,
        entries: &mut E::PerEntry<Judged<E>>,
    ) -> Result<()> {
        let (features, rate) = (config.features(), config.rate(&self.inner));
        let sds = if E::KIND == Kind::Amount { sds * T::of(AMOUNT_LATITUDE) } else { sds };
        let channels = first_mut(self.channels.as_mut(), config.entries());
        let mut is_refused = false;
        for (entry, (judged, channel)) in entries.as_mut().iter_mut().zip(&*channels).enumerate() {
            judged.seen = config.innovation(&self.inner, row, entry, judged.directions.as_mut());
            if E::KIND != Kind::Outcome {
                let unusual = || config.unusual_leverage(&self.inner, row);
                judged.verdict =
                    channel.screen.judge(sds, &judged.seen, channel.short_run.readings, unusual);
                // A long run of zeros must not make a glitch of the next event.
                if judged.verdict == Verdict::Refused
                    && judged.seen.error.abs() < sds * T::of(E::STEP)
                {
                    judged.verdict = Verdict::Tolerated;
                }
                is_refused |= judged.verdict == Verdict::Refused;
            }
        }
        let entries = channels.iter_mut().zip(entries.as_ref());
        if is_refused {
            check_wild(row.features.as_ref(), row.entries.as_ref())?;
            for (channel, judged) in
                entries.filter(|(_, judged)| judged.verdict == Verdict::Refused)
            {
                channel.screen.refuse(&judged.seen);
            }
            return Err(Error::Outlier);
        }
        config.learn(&mut self.inner, row)?;
        let mut is_telling = false;
        for (channel, Judged { seen, verdict, directions }) in entries {
            is_telling |=
                channel.accept(seen, *verdict, first(directions.as_ref(), features), rate);
        }
        self.learned = self.learned.wrapping_add(1);
        self.telling = self.telling.saturating_add(is_telling.into());
        Ok(())
    }

    /// The longest run of refusals on any entry.
    pub(super) fn refusals(&self) -> u8 {
        self.channels.as_ref().iter().fold(0, |most, channel| most.max(channel.screen.refusals))
    }

    pub(super) fn spread(&self, config: &E, entry: usize) -> Spread<E> {
        let unused = Channel::ZERO;
        let channel = self.channels.as_ref().get(entry).unwrap_or(&unused);
        let (noise, rate) = (config.noise(&self.inner, entry), config.rate(&self.inner));
        let explained = || config.explained(&self.inner);
        channel.spread((noise, explained), config.features(), T::from_u64(self.learned), rate)
    }
}
