//! The wrapper itself: its settings, its state, and what can be asked of any robust estimator.
#![expect(clippy::missing_errors_doc, reason = "those of the estimator inside")]

use core::borrow::Borrow;

use microbayes_math::packed::{Array, Element};

use super::fit::{Fit, Judged};
use super::gate::{SDS, check_wild};
use super::power_on::{Audit, Stage};
use super::{Row, Screened, Spread, Unpacks};
use crate::check::require;
use crate::entries::first;
use crate::estimator::{Advances, Estimator, Learns, Merges, Online, Scores};
use crate::{Error, Real, Result};

/// The robust form of an estimator: a [`Config`](crate::regression::Config) for a regression, or a
/// [`Conjugate`](crate::conjugate::Conjugate). See [the module](super).
///
/// A row that it refuses as a glitch gives [`Error::Outlier`], and changes only the gate. Any other
/// call that fails changes nothing.
#[doc(alias = "HAC", alias = "outlier", alias = "sandwich")]
pub type Robust<E, C = Guarded<E>> = Online<Guarded<E>, C>;

/// A run of refusals restarts the estimator if it is longer than this, and than the rows that it has.
/// A shorter one may be a burst.
const FEWEST_TO_RESTART: u8 = 64;

/// The values that a sensor can really give, ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ValidRange<T>(pub T, pub T);

impl<T: Real> Element for ValidRange<T> {
    const ZERO: Self = Self(T::ZERO, T::ZERO);
}

impl<T: Real> ValidRange<T> {
    fn holds(&self, value: T) -> bool {
        value >= self.0 && value <= self.1
    }
}

/// The fixed part of a [`Robust`] estimator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guarded<E: Screened> {
    /// The exact estimator's configuration.
    pub exact: E,
    /// How many sds from its prediction a reading may be, if not 6. Infinity lets every reading in.
    pub sds: Option<E::Scalar>,
    /// A reading outside this range is refused, however long it lasts.
    pub readings: Option<ValidRange<E::Scalar>>,
    /// The same for each feature.
    pub features: Option<E::PerFeature<ValidRange<E::Scalar>>>,
}

#[cfg(feature = "defmt")]
impl<E: Screened + defmt::Format> defmt::Format for Guarded<E> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Robust({})", self.exact);
    }
}

impl<T: Real, E: Screened<Scalar = T>> Guarded<E> {
    /// The default settings around `exact`.
    pub const fn new(exact: E) -> Self {
        Self { exact, sds: None, readings: None, features: None }
    }

    /// Refuses any reading outside `lowest..=highest`.
    #[must_use]
    pub const fn with_valid_readings(self, lowest: T, highest: T) -> Self {
        Self { readings: Some(ValidRange(lowest, highest)), ..self }
    }

    /// Refuses any row with a feature outside its range.
    #[must_use]
    pub const fn with_valid_features(self, ranges: E::PerFeature<ValidRange<T>>) -> Self {
        Self { features: Some(ranges), ..self }
    }

    #[inline(always)]
    fn sds(&self) -> T {
        self.sds.unwrap_or(T::of(SDS))
    }

    pub(super) fn feature_ranges(&self) -> &[ValidRange<T>] {
        self.features.as_ref().map_or(&[], |ranges| first(ranges.as_ref(), self.exact.features()))
    }

    #[inline(never)]
    fn is_valid(&self, row: &Row<E>) -> bool {
        let entries = first(row.entries.as_ref(), self.exact.entries());
        self.readings.is_none_or(|range| entries.iter().all(|&entry| range.holds(entry)))
            && self
                .feature_ranges()
                .iter()
                .zip(row.features.as_ref())
                .all(|(range, &x)| range.holds(x))
    }

    /// Takes a row, which `offer` puts to the fit unless it is out of range.
    #[inline(always)]
    fn take(
        &self,
        state: &mut GuardedState<E>,
        row: &Row<E>,
        offer: impl FnOnce(&mut Fit<E>) -> Result<()>,
    ) -> Result<()> {
        if (self.readings.is_some() || self.features.is_some()) && !self.is_valid(row) {
            check_wild(row.features.as_ref(), row.entries.as_ref())?;
            return state.refuse();
        }
        match offer(&mut state.fit) {
            Err(Error::Outlier) => self.doubt_the_fit(state, row)?,
            offered => offered?,
        }
        if let Some(audit) = state.audit.as_mut().first_mut()
            && audit.stage != Stage::Done
        {
            let taken_back = audit.step(&self.exact, self.sds(), &mut state.fit, Some(row));
            state.abandoned = state.abandoned.saturating_add(taken_back);
        }
        Ok(())
    }

    /// Takes a row, and leaves in `judged` what the gate found, unless it is out of range.
    #[inline(always)]
    pub(crate) fn take_and_tell(
        &self,
        state: &mut GuardedState<E>,
        row: &Row<E>,
        judged: &mut E::PerEntry<Judged<E>>,
    ) -> Result<()> {
        self.take(state, row, |fit| fit.offer_and_tell(&self.exact, self.sds(), row, judged))
    }

    /// Refuses a row that the gate objects to, unless it may be the fit that is wrong.
    ///
    /// - The very first rows are learned unjudged. Until one more has agreed with them, a row that the
    ///   prior alone would take is learned too, and the audit decides between them.
    /// - If the refused rows outnumber those that were learned, it is the latter that were wrong: a burst
    ///   at power-on, say. The estimator then starts again, from this row.
    #[cold]
    #[inline(never)]
    fn doubt_the_fit(&self, state: &mut GuardedState<E>, row: &Row<E>) -> Result<()> {
        // Either way, the prior's noise has proved no guide.
        if state.fit.refusals() > state.fit.telling.max(FEWEST_TO_RESTART) {
            let mut fit = state.fit;
            fit.start(&self.exact);
            fit.inherit_resolution(&state.fit);
            fit.forget_scale();
            fit.offer(&self.exact, self.sds(), row)?;
            (state.abandoned, state.fit) = (state.accepted(), fit);
            state.audit.as_mut().iter_mut().for_each(|audit| audit.start(&self.exact));
            return Ok(());
        }
        let suits_prior = |audit: &Audit<E>| audit.suits_prior(&self.exact, self.sds(), row);
        if state.fit.telling == 0 && state.audit.as_ref().first().is_some_and(suits_prior) {
            state.fit.forget_scale();
            if state.fit.offer(&self.exact, self.sds(), row).is_ok() {
                return Ok(());
            }
        }
        state.refuse()
    }
}

/// The changing part of a [`Robust`] estimator.
#[derive(Clone, Copy, Debug)]
pub struct GuardedState<E: Screened> {
    pub(super) fit: Fit<E>,
    /// The rows that were refused as they came.
    pub(super) refused: u64,
    /// The rows that were accepted before the latest restart.
    pub(super) abandoned: u64,
    pub(super) audit: E::Audited<Audit<E>>,
}

/// The rows and the second fit that an audit has done with make no difference.
impl<E: Screened> PartialEq for GuardedState<E> {
    fn eq(&self, other: &Self) -> bool {
        fn in_use<E: Screened>(audit: &Audit<E>) -> impl PartialEq {
            (
                (audit.stage, audit.next, audit.first_rows, audit.column, audit.dropped),
                &audit.suspect,
                audit.kept(),
                audit.stage.has_second().then_some(&audit.second),
            )
        }
        (&self.fit, self.refused, self.abandoned) == (&other.fit, other.refused, other.abandoned)
            && self.audit.as_ref().iter().map(in_use).eq(other.audit.as_ref().iter().map(in_use))
    }
}

impl<E: Screened> GuardedState<E> {
    fn refuse(&mut self) -> Result<()> {
        self.refused = self.refused.saturating_add(1);
        Err(Error::Outlier)
    }

    /// The audit, unless it has yet to say which of the first rows are taken back.
    fn decided(&self) -> Option<&Audit<E>> {
        self.audit
            .as_ref()
            .first()
            .filter(|it| !matches!(it.stage, Stage::Screening | Stage::Replaying))
    }

    /// The rows that were not refused as they came.
    fn accepted(&self) -> u64 {
        let waiting =
            |audit: &Audit<E>| if audit.stage == Stage::CatchingUp { audit.len } else { 0 };
        let others = self.decided().map_or(0, |it| it.dropped_rows() + u64::from(waiting(it)));
        self.abandoned.saturating_add(self.fit.learned).saturating_add(others)
    }

    /// The exact estimator's state, and how each entry's noise departs from its model.
    pub fn parts<'a>(&'a self, exact: &'a E) -> (&'a E::State, impl Fn(usize) -> Spread<E>) {
        (&self.fit.inner, |entry| self.fit.spread(exact, entry))
    }

    /// The exact estimator's state, for a step that is no reading. It must have no audit.
    pub(crate) fn inner_mut(&mut self) -> &mut E::State {
        &mut self.fit.inner
    }

    fn settle(&mut self, config: &Guarded<E>) {
        for audit in self.audit.as_mut() {
            audit.settle(&config.exact, config.sds(), &mut self.fit);
        }
    }
}

impl<T: Real, E: Screened<Scalar = T>> Estimator for Guarded<E> {
    type Scalar = T;
    type State = GuardedState<E>;
    type Input = E::Input;
    type Predictive = E::Predictive;
    const BLANK: Self::State =
        GuardedState { fit: Fit::ZERO, refused: 0, abandoned: 0, audit: Array::ZEROS };

    #[cold]
    fn check(&self) -> Result<()> {
        require(self.sds() > T::ZERO, "the gate", "above zero")?;
        let mut ranges = self.readings.iter().chain(self.feature_ranges());
        require(
            ranges.all(|range| range.0 <= range.1),
            "a valid range",
            "from its lowest value to its highest",
        )?;
        self.exact.check()
    }

    fn start(&self, state: &mut Self::State) {
        state.fit.start(&self.exact);
        (state.refused, state.abandoned) = (0, 0);
        state.audit.as_mut().iter_mut().for_each(|audit| audit.start(&self.exact));
    }

    fn predictive(&self, state: &Self::State, input: &E::Input) -> Result<E::Predictive> {
        let (inner, spread) = state.parts(&self.exact);
        self.exact.robust_predictive(inner, input, &spread)
    }
}

impl<E: Unpacks<R>, R> Learns<R> for Guarded<E> {
    type Outcome = ();

    #[inline(always)]
    fn update(&self, state: &mut Self::State, input: &E::Input, reading: R) -> Result<()> {
        let row = self.exact.unpack(input, reading)?;
        self.take(state, &row, |fit| fit.offer(&self.exact, self.sds(), &row))
    }
}

impl<E: Unpacks<R>, R> Scores<R> for Guarded<E> {
    fn ln_predictive(
        &self,
        state: &Self::State,
        input: &E::Input,
        reading: R,
    ) -> Result<E::Scalar> {
        let (inner, spread) = state.parts(&self.exact);
        self.exact.robust_ln_predictive(inner, input, reading, &spread)
    }
}

impl<E: Screened + Advances<Elapsed: Copy>> Advances for Guarded<E> {
    type Elapsed = E::Elapsed;

    fn advance(&self, state: &mut Self::State, elapsed: E::Elapsed) -> Result<()> {
        // Rows from before a gap could not be replayed among those after it.
        if state.audit.as_ref().iter().any(|audit| audit.stage.is_under_way()) {
            state.settle(self);
        }
        self.exact.advance(&mut state.fit.inner, elapsed)
    }
}

/// Each device's first rows are checked, and then the readings are pooled. The long-run variances are
/// averaged, which takes the devices' noises to be independent of each other.
impl<T: Real, E: Screened<Scalar = T> + Merges> Merges for Guarded<E> {
    fn merge(&self, state: &mut Self::State, other: &Self, theirs: &Self::State) -> Result<()> {
        let (mut ours, mut theirs) = (*state, *theirs);
        ours.settle(self);
        theirs.settle(other);
        ours.audit.as_mut().iter_mut().for_each(Audit::finish);
        self.exact.merge(&mut ours.fit.inner, &other.exact, &theirs.fit.inner)?;
        let learned = ours.fit.learned.saturating_add(theirs.fit.learned);
        let share = T::from_u64(theirs.fit.learned) / T::from_u64(learned.max(1));
        for (channel, other) in
            ours.fit.channels.as_mut().iter_mut().zip(theirs.fit.channels.as_ref())
        {
            channel.merge(other, share);
        }
        (ours.fit.learned, ours.fit.telling) =
            (learned, ours.fit.telling.saturating_add(theirs.fit.telling));
        let taken_back = theirs.accepted().saturating_sub(theirs.fit.learned);
        ours.refused = ours.refused.saturating_add(theirs.refused).saturating_add(taken_back);
        *state = ours;
        Ok(())
    }
}

impl<E: Screened> Robust<E> {
    /// The robust form of `exact`, which carries on from whatever that has learned.
    #[expect(clippy::needless_pass_by_value, reason = "it takes the exact estimator's place")]
    pub fn new(exact: Online<E, impl Borrow<E>>) -> Self {
        let mut robust = Self::deferred(*exact.config());
        // Impossible settings have let no reading in, and every use of the result will say so.
        _ = robust.adopt(&exact);
        robust
    }

    /// Starts again from the prior, under the settings that `change` makes of the present ones.
    pub fn guard(&mut self, change: impl FnOnce(Guarded<E>) -> Guarded<E>) -> Result<()> {
        let config = change(self.config);
        config.check()?;
        self.config = config;
        self.restart()
    }

    /// This estimator around `exact`, whose entry i is entry `sources[i]` of the present one, or new.
    pub(crate) fn with_entries(
        &self,
        exact: &Online<E>,
        sources: &[Option<usize>],
    ) -> Result<Self> {
        let mut next = *self;
        next.config.exact = *exact.config();
        next.change(|_, state| {
            let old = state.fit.channels;
            for (channel, source) in state.fit.channels.as_mut().iter_mut().zip(sources) {
                *channel = *source.and_then(|it| old.as_ref().get(it)).unwrap_or(&Element::ZERO);
            }
            state.fit.inner = exact.state;
            Ok(())
        })?;
        Ok(next)
    }

    /// A robust estimator for a `static`. A configuration that is not valid is reported at first use.
    pub const fn deferred(exact: E) -> Self {
        Self::unchecked(Guarded::new(exact))
    }
}

impl<'a, E: Screened> Robust<E, &'a Guarded<E>> {
    /// As [`deferred`](Self::deferred), with a configuration that stays where it is, such as in flash.
    pub const fn borrowing(config: &'a Guarded<E>) -> Self {
        Self::unchecked(config)
    }
}

impl<T: Real, E: Screened<Scalar = T>, C: Borrow<Guarded<E>>> Robust<E, C> {
    /// Starts again from what an exact estimator has learned, such as one that older firmware saved. It
    /// fails with [`Error::PriorsDiffer`] unless that has the same configuration.
    pub fn adopt(&mut self, exact: &Online<E, impl Borrow<E>>) -> Result<()> {
        if *exact.config() != self.config().exact {
            return Err(Error::PriorsDiffer);
        }
        self.restart()?;
        if exact.count() > 0 {
            let GuardedState { fit, audit, .. } = &mut self.state;
            (fit.inner, fit.learned) = (exact.state, exact.count());
            fit.telling = fit.learned.min(u8::MAX.into()) as u8;
            fit.seed(exact.config());
            audit.as_mut().iter_mut().for_each(Audit::finish);
            self.count = exact.count();
        }
        Ok(())
    }

    /// The exact estimator of the rows that were learned, with error bars that allow for nothing.
    pub fn exact(&self) -> Result<Online<E, &E>> {
        let mut exact = Online::start(&self.config().exact)?;
        if self.state.fit.learned > 0 {
            (exact.state, exact.count) = (self.state.fit.inner, self.state.fit.learned);
        }
        Ok(exact)
    }

    /// How many rows were refused as glitches, or taken back since.
    pub fn refused(&self) -> u64 {
        let taken_back = self
            .state
            .abandoned
            .saturating_add(self.state.decided().map_or(0, Audit::dropped_rows));
        self.state.refused.saturating_add(taken_back)
    }

    /// The rows that were accepted and then taken back, in order. They are numbered from 0 among those
    /// that were accepted, which [`count`](Online::count) counts.
    pub fn taken_back(&self) -> impl Iterator<Item = u64> {
        let abandoned = self.state.abandoned;
        let dropped = (0..=u8::MAX)
            .filter(|&number| self.state.decided().is_some_and(|it| it.is_dropped(number)));
        (0..abandoned).chain(dropped.map(move |number| abandoned.saturating_add(number.into())))
    }

    /// Checks the first rows now. That otherwise starts once there are 11 and two for each feature, and
    /// is spread over as many more. Call it before reading the result of a short batch.
    pub fn settle(&mut self) -> Result<()> {
        self.change(|config, state| {
            state.settle(config);
            Ok(())
        })
    }

    /// How an entry's noise departs from the model's. A reading that is one number has only entry 0.
    pub fn spread(&self, entry: usize) -> Result<Spread<E>> {
        self.ask(|config, state| Ok(state.fit.spread(&config.exact, entry)))
    }

    /// The number of independent readings that would pin the level as well as those in memory do. Under
    /// about 20, the log is too short for its error bars to be sure.
    #[doc(alias = "effective sample size")]
    pub fn effective_readings(&self) -> T {
        let spreads =
            (0..self.config().exact.entries()).filter_map(|entry| self.spread(entry).ok());
        spreads.fold(T::from_u64(self.state.fit.learned), |least, spread| {
            least.lesser(spread.effective_readings)
        })
    }
}
