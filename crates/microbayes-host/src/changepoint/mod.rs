//! Change points in a level, its noise, a probability or a rate.

mod learner;
mod segments;

use anyhow::{Context, Result, ensure};
use microbayes::Real;
use microbayes::changepoint::{Settings, segment_model};
use microbayes::conjugate::Cast;
use microbayes::snapshot::Model as Id;

use self::learner::{ChangeDetector, Detector, Notes, load};
pub use self::segments::{Changes, Suspected};
use crate::conjugate::{
    self, Categories, Guess, Parameters, Readings, Vector, VectorMean, with_family,
};
use crate::input::Row;
use crate::options::with_float;
use crate::{Estimator, Learner, Message, Model, Setup, SnapshotFile, Start, Started};

/// The most hypotheses that a detector can keep here.
pub const MAX_HYPOTHESES: usize = 128;

const DEFAULT_HYPOTHESES: usize = 16;

/// The longest vectors in a detector that can be opened. Each hypothesis has room for a matrix.
const MAX_DIMENSIONS: usize = 6;

/// A change point detector. What is left open comes from the snapshot, or else is the library's
/// default.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The model of a segment, and its prior.
    pub segment: conjugate::Options,
    /// The readings expected between changes.
    pub mean_run: Option<u32>,
    /// Confirm a change at odds of this many to one.
    pub odds: Option<u32>,
    /// Confirm no change before it has this many readings.
    pub delay: Option<u32>,
    /// Expect one reading in this many to be a glitch.
    pub glitch_every: Option<u32>,
    /// How many hypotheses to keep.
    pub hypotheses: Option<usize>,
}

/// The model of the segments in a detector's snapshot.
fn family_in(file: &SnapshotFile) -> Result<Id> {
    file.expect(Id::CHANGE_POINTS)?;
    file.check(segment_model(file.bytes()))
}

pub(crate) fn open(file: &SnapshotFile) -> Result<Box<dyn Estimator>> {
    fn open_as<F: Parameters>(file: &SnapshotFile) -> Result<Box<dyn Estimator>> {
        Ok(Box::new(ChangeDetector::<F>::open(file)?))
    }
    let (family, name, size) = (family_in(file)?, file.name(), usize::from(file.layout().size));
    ensure!(
        size <= MAX_DIMENSIONS || family == Id::CATEGORICAL,
        "{name} is intact, but has {size} dimensions, and the limit is {MAX_DIMENSIONS}"
    );
    with_float!(file.precision(), T => with_family!(
        family,
        F => open_as::<F>(file),
        CATEGORICAL: Categories<T>,
        MULTIVARIATE: Vector<T, MAX_DIMENSIONS>,
        MULTIVARIATE_MEAN: VectorMean<T, MAX_DIMENSIONS>
    ))
}

impl Model for Options {
    fn start<'a>(&self, setup: &mut Setup<'a, '_>) -> Result<Started<'a>> {
        let shared = setup.options;
        // The prior of a new segment comes from a saved detector, or else from the first rows.
        let (saved_family, columns, has_prior) = match &shared.start {
            Start::Fresh => (None, None, false),
            Start::Prior(file) if conjugate::MODELS.contains(&file.layout().model) => {
                (Some(file.layout().model), conjugate::Notes::of(file)?.columns, false)
            }
            Start::Resume(file) | Start::Prior(file) => {
                (Some(family_in(file)?), file.notes::<Notes>()?.and_then(|it| it.columns), true)
            }
        };
        let family = self.segment.family(shared.start.file().zip(saved_family))?;
        ensure!(
            family != Id::CATEGORICAL,
            "changepoints does not take labels: give a column of 0 and 1 and --model bernoulli"
        );
        let columns = self.segment.columns(columns.as_ref())?;
        let mut table = setup.open(&columns.chosen(family), false)?;
        table.is_prompt = true;
        let columns = columns.named_after(&table);
        let first = (!has_prior).then(|| conjugate::first_rows(family, &mut table, setup.messages));
        let (first, unlearned) = (first.transpose()?, setup.history.unlearned());
        let (learner, reference) = setup.learners(|precision, messages| {
            with_float!(precision, T => with_family!(family, F => {
                let mut learner = self.detector::<F>(shared, first.as_deref(), messages)?;
                learner.notes.columns = Some(columns.clone());
                learner.first_row = learner.notes.rows.saturating_add(unlearned);
                Ok(Box::new(learner) as Box<dyn Learner>)
            }))
        })?;
        Ok(Started { table, learner, reference })
    }
}

impl Options {
    fn detector<F: Readings>(
        &self,
        shared: &crate::Options,
        first: Option<&[&Row]>,
        messages: &mut Vec<Message>,
    ) -> Result<ChangeDetector<F>> {
        let guess = self.segment.guess::<F::Real>();
        let (baseline, saved) = match &shared.start {
            Start::Resume(file) => return self.resumed(shared, file),
            Start::Fresh => (None, None),
            Start::Prior(file) => {
                let baseline = with_float!(file.precision(), Own => Baseline::of::<Own>(file))?;
                let Baseline::<F> { prior, state, detector } = baseline;
                file.agree("--noise-sd", guess.noise_sd.map(Some), &prior.known_noise_sd())?;
                (Some((prior, state)), detector)
            }
        };
        // A model's posterior is far too narrow to be the prior of a *new* segment.
        let prior = match baseline {
            Some((prior, _)) if saved.is_some() => prior,
            Some((prior, _)) => {
                Guess { noise_sd: prior.known_noise_sd(), ..guess }.prior(first, messages)?
            }
            None => guess.prior(first, messages)?,
        };
        let (settings, capacity) = saved.unwrap_or((Settings::DEFAULT, DEFAULT_HYPOTHESES));
        let settings = Settings {
            mean_run: self.mean_run.unwrap_or(settings.mean_run),
            odds: self.odds.unwrap_or(settings.odds),
            delay: self.delay.unwrap_or(settings.delay),
            glitch_every: self.glitch_every.or(settings.glitch_every),
            forgetting: shared.forgetting(),
        };
        let mut detector =
            Detector::with_capacity(prior, settings, self.hypotheses.unwrap_or(capacity))
                .with_context(|| format!("the prior, in f{}", F::Real::BITS))?;
        if let Some((_, state)) = baseline {
            detector.start_from(state);
        }
        Ok(ChangeDetector::new(detector, Notes::default()))
    }

    /// The detector in a snapshot. The options may repeat its settings, but not change them.
    fn resumed<F: Readings>(
        &self,
        shared: &crate::Options,
        file: &SnapshotFile,
    ) -> Result<ChangeDetector<F>> {
        let learner = ChangeDetector::<F>::open(file)?;
        let (detector, noise_sd) = (&learner.detector, self.segment.guess().noise_sd);
        let Settings { mean_run, odds, delay, glitch_every, forgetting } = detector.settings();
        file.agree("--mean-run", self.mean_run, mean_run)?;
        file.agree("--odds", self.odds, odds)?;
        file.agree("--delay", self.delay, delay)?;
        file.agree("--glitch-every", self.glitch_every.map(Some), glitch_every)?;
        file.agree("--forget", shared.forget.map(|_| shared.forgetting()), forgetting)?;
        file.agree("--hypotheses", self.hypotheses, &detector.capacity())?;
        file.agree("--noise-sd", noise_sd.map(Some), &detector.prior().known_noise_sd())?;
        Ok(learner)
    }
}

/// The segment in which the snapshot of a model or a detector ends, in the float of `F`.
struct Baseline<F: Readings> {
    prior: F,
    state: F::State,
    /// A detector's settings, but for its forgetting, and its number of hypotheses.
    detector: Option<(Settings<F::Real>, usize)>,
}

impl<F: Readings> Baseline<F> {
    fn of<Own: Real>(file: &SnapshotFile) -> Result<Self> {
        let cast = |prior: &F::In<Own>, state, detector| Self {
            prior: prior.cast(),
            state: F::In::<Own>::cast_state(&state),
            detector,
        };
        if file.layout().model != Id::CHANGE_POINTS {
            let model = conjugate::load::<F::In<Own>>(file)?;
            return Ok(cast(model.prior(), *model.state(), None));
        }
        let detector = load::<F::In<Own>>(file)?;
        let Settings { mean_run, odds, delay, glitch_every, .. } = *detector.settings();
        let settings = Settings { mean_run, odds, delay, glitch_every, ..Settings::DEFAULT };
        let state = *file.check(detector.best())?.state();
        Ok(cast(detector.prior(), state, Some((settings, detector.capacity()))))
    }
}
