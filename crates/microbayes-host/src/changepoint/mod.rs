//! Change points in a signal, a probability, a rate or a regression.

mod learner;
mod models;
mod segments;
pub(crate) mod stepwise;

use anyhow::{Context, Result, ensure};
use microbayes::changepoint::{Detector, Settings, Signal, segment_model};
use microbayes::conjugate::Cast;
use microbayes::estimator::Loadable;
use microbayes::regression::DynamicConfig;
use microbayes::snapshot::Model as Id;
use microbayes::{Forgetting, Real};

pub(crate) use self::learner::Notes;
use self::learner::{ChangeDetector, load};
pub(crate) use self::models::{Fed, Shown, Taken, current};
pub use self::segments::{Changes, Suspected};
use crate::conjugate::{self, Categories, Guess, Kind, Readings, Vector, VectorMean, with_family};
use crate::input::Row;
use crate::options::with_float;
use crate::regression::Design;
use crate::{Estimator, Learner, Message, Model, Setup, SnapshotFile, Start, Started};

/// The most hypotheses that a detector can keep here.
pub const MAX_HYPOTHESES: usize = 128;

/// The same for a regression, where each has room for a matrix of the largest size.
const MAX_REGRESSIONS: usize = 24;

const DEFAULT_HYPOTHESES: usize = 16;

/// The longest vectors in a detector that can be opened. Each hypothesis has room for a matrix.
const MAX_DIMENSIONS: usize = 6;

/// Unless it is exact, a regression expects one reading in this many to be a glitch.
const GLITCH_EVERY: u32 = 100;

/// A change point detector. What is left open comes from the snapshot, or else is the library's
/// default.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The column of readings, what they are, and the prior of a segment.
    pub segment: conjugate::Options,
    /// The columns that the reading is linear in, for changes in a regression.
    pub x: Vec<String>,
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
fn model_in(file: &SnapshotFile) -> Result<Id> {
    file.expect(Id::CHANGE_POINTS)?;
    file.check(segment_model(file.bytes()))
}

pub(crate) fn open(file: &SnapshotFile) -> Result<Box<dyn Estimator>> {
    fn open_as<S: Shown, const K: usize>(file: &SnapshotFile) -> Result<Box<dyn Estimator>> {
        Ok(Box::new(ChangeDetector::<S, K>::open(file)?))
    }
    let (model, name, size) = (model_in(file)?, file.name(), usize::from(file.layout().size));
    ensure!(
        size <= MAX_DIMENSIONS || [Id::CATEGORICAL, Id::REGRESSION].contains(&model),
        "{name} is intact, but has {size} dimensions, and the limit is {MAX_DIMENSIONS}"
    );
    with_float!(file.precision(), T => match model {
        Id::SIGNAL => open_as::<Signal<T>, MAX_HYPOTHESES>(file),
        Id::REGRESSION => open_as::<DynamicConfig<T>, MAX_REGRESSIONS>(file),
        _ => with_family!(
            model,
            F => open_as::<F, MAX_HYPOTHESES>(file),
            CATEGORICAL: Categories<T>,
            MULTIVARIATE: Vector<T, MAX_DIMENSIONS>,
            MULTIVARIATE_MEAN: VectorMean<T, MAX_DIMENSIONS>
        ),
    })
}

impl Model for Options {
    fn start<'a>(&self, setup: &mut Setup<'a, '_>) -> Result<Started<'a>> {
        let shared = setup.options;
        // The prior of a new segment comes from a saved detector, or else from the first rows.
        let (saved_model, notes, has_prior) = match &shared.start {
            Start::Fresh => (None, Notes::default(), false),
            Start::Prior(file) if conjugate::MODELS.contains(&file.layout().model) => {
                let mut notes = Notes::default();
                notes.columns = conjugate::Notes::of(file)?.columns;
                (Some(file.layout().model), notes, false)
            }
            Start::Resume(file) | Start::Prior(file) => {
                (Some(model_in(file)?), file.notes()?.unwrap_or_default(), true)
            }
        };
        if saved_model == Some(Id::REGRESSION) || !self.x.is_empty() {
            return self.start_regression(setup, saved_model, notes.design.as_ref());
        }
        // A signal reads its column as a normal model does.
        let saved_family = saved_model.map(|id| if id == Id::SIGNAL { Id::NORMAL } else { id });
        let family = self.segment.family(shared.start.file().zip(saved_family))?;
        ensure!(
            family != Id::CATEGORICAL,
            "changepoints does not take labels: give a column of 0 and 1 and --model bernoulli"
        );
        let is_signal = saved_model
            .map_or(family == Id::NORMAL && !self.describes_white_noise(shared), |id| {
                id == Id::SIGNAL
            });
        ensure!(
            !(is_signal && self.describes_white_noise(shared)),
            "the snapshot's segments are signals, which take no --exact, --noise-sd or --forget"
        );
        let columns = self.segment.columns(notes.columns.as_ref())?;
        let mut table = setup.open(&columns.chosen(family), false)?;
        table.is_prompt = true;
        let mut notes = Notes::default();
        notes.columns = Some(columns.named_after(&table));
        let needs_rows = !(has_prior || is_signal);
        let first = needs_rows.then(|| conjugate::first_rows(family, &mut table, setup.messages));
        let (first, unlearned) = (first.transpose()?, setup.history.unlearned());
        let (learner, reference) = setup.learners(|precision, messages| {
            with_float!(precision, T => if is_signal {
                Ok(boxed(self.over_signal::<T>(shared)?, &notes, unlearned))
            } else {
                with_family!(family, F => {
                    let learner = self.over_family::<F>(shared, first.as_deref(), messages)?;
                    Ok(boxed(learner, &notes, unlearned))
                })
            })
        })?;
        Ok(Started { table, learner, reference })
    }
}

/// A learner on the columns of `notes`, after earlier logs with so many `unlearned` rows.
fn boxed<S: Fed, const K: usize>(
    mut learner: ChangeDetector<S, K>,
    notes: &Notes,
    unlearned: u64,
) -> Box<dyn Learner> {
    learner.notes.columns.clone_from(&notes.columns);
    learner.notes.design.clone_from(&notes.design);
    learner.first_row = learner.notes.rows.saturating_add(unlearned);
    Box::new(learner)
}

/// What a new detector takes over from a saved one, if the options leave it open.
#[derive(Clone, Copy)]
struct Inherited {
    /// The mean run, the odds and the delay.
    counts: [u32; 3],
    glitch_every: Option<u32>,
    capacity: usize,
}

impl Inherited {
    const NOTHING: Self = Self::of(&Settings::<f64>::DEFAULT, DEFAULT_HYPOTHESES);

    const fn of<T>(settings: &Settings<T>, capacity: usize) -> Self {
        let counts = [settings.mean_run, settings.odds, settings.delay];
        Self { counts, glitch_every: settings.glitch_every, capacity }
    }
}

impl Options {
    /// Whether any option belongs only to segments of a constant level in white noise.
    fn describes_white_noise(&self, shared: &crate::Options) -> bool {
        let conjugate::Options { noise_sd, about, worth, .. } = self.segment;
        shared.exact || noise_sd.or(worth).or(shared.forget).is_some() || about.is_some()
    }

    fn detector<S: Shown, const K: usize>(
        &self,
        prior: S,
        inherited: Inherited,
        forgetting: Forgetting<S::Scalar>,
        is_robust: bool,
    ) -> Result<Detector<S, K>> {
        let Inherited { counts: [mean_run, odds, delay], glitch_every, capacity } = inherited;
        let settings = Settings {
            mean_run: self.mean_run.unwrap_or(mean_run),
            odds: self.odds.unwrap_or(odds),
            delay: self.delay.unwrap_or(delay),
            glitch_every: self.glitch_every.or(glitch_every),
            forgetting,
        };
        let capacity = self.hypotheses.unwrap_or(capacity);
        ensure!(capacity <= K, "this model takes at most {K} --hypotheses");
        let detector = Detector::with_capacity(prior, settings, capacity)
            .with_context(|| format!("the prior, in f{}", S::Scalar::BITS))?;
        Ok(if is_robust { detector.robust() } else { detector })
    }

    fn over_signal<T: Real>(
        &self,
        shared: &crate::Options,
    ) -> Result<ChangeDetector<Signal<T>, MAX_HYPOTHESES>> {
        let (inherited, baseline) = match &shared.start {
            Start::Resume(file) => return self.resumed(shared, file),
            Start::Fresh => (Inherited::NOTHING, None),
            Start::Prior(file) => with_float!(file.precision(), Own => {
                let saved = load::<Signal<Own>, MAX_HYPOTHESES>(file)?;
                let baseline = file.check(saved.best())?.state().cast::<T>();
                (Inherited::of(saved.settings(), saved.capacity()), Some(baseline))
            }),
        };
        let mut detector = self.detector(Signal::new(), inherited, Forgetting::None, false)?;
        if let Some(baseline) = baseline {
            detector.start_from(baseline);
        }
        Ok(ChangeDetector::new(detector, Notes::default()))
    }

    fn over_family<F: Readings>(
        &self,
        shared: &crate::Options,
        first: Option<&[&Row]>,
        messages: &mut Vec<Message>,
    ) -> Result<ChangeDetector<F, MAX_HYPOTHESES>> {
        let guess = self.segment.guess::<F::Real>();
        let (baseline, saved) = match &shared.start {
            Start::Resume(file) => {
                let learner = self.resumed::<F, MAX_HYPOTHESES>(shared, file)?;
                let (prior, settings) = (learner.detector.prior(), learner.detector.settings());
                let forgetting = shared.forget.map(|_| shared.forgetting());
                file.agree("--forget", forgetting, &settings.forgetting)?;
                file.agree("--noise-sd", guess.noise_sd.map(Some), &prior.known_noise_sd())?;
                return Ok(learner);
            }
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
        let is_count = matches!(
            Kind::of(<F as Loadable>::LAYOUT.model),
            Some(Kind::Poisson | Kind::Bernoulli)
        );
        let inherited = saved.unwrap_or(Inherited::NOTHING);
        let mut detector =
            self.detector(prior, inherited, shared.forgetting(), is_count && !shared.exact)?;
        if let Some((_, state)) = baseline {
            detector.start_from(state);
        }
        Ok(ChangeDetector::new(detector, Notes::default()))
    }

    fn start_regression<'a>(
        &self,
        setup: &mut Setup<'a, '_>,
        saved_model: Option<Id>,
        earlier: Option<&Design>,
    ) -> Result<Started<'a>> {
        let (shared, segment) = (setup.options, &self.segment);
        ensure!(
            !matches!(shared.start, Start::Prior(_)),
            "changes in a regression take no --prior"
        );
        ensure!(
            saved_model.is_none_or(|id| id == Id::REGRESSION),
            "the snapshot was made with no --x"
        );
        let is_plain = segment.about.is_none() && segment.worth.is_none();
        ensure!(
            is_plain && Kind::of(segment.family(None)?) == Some(Kind::Normal),
            "--x takes measurements, and no --about or --worth"
        );
        let (design, mut table) = Design::open(setup, segment.column.as_ref(), &self.x, earlier)?;
        table.is_prompt = true;
        let prior = match &shared.start {
            Start::Resume(_) => None,
            _ => Some(with_float!(setup.precision, T => {
                design.prior::<T>(setup, &mut table, segment.noise_sd)
            })?),
        };
        let (mut notes, unlearned) = (Notes::default(), setup.history.unlearned());
        notes.design = Some(design);
        let glitch_every = (!shared.exact).then_some(GLITCH_EVERY);
        let inherited = Inherited { glitch_every, ..Inherited::NOTHING };
        let (learner, reference) = setup.learners(|precision, _| {
            with_float!(precision, T => {
                let learner = match (&prior, shared.start.file()) {
                    (None, Some(file)) => self.resumed_regression::<T>(shared, file)?,
                    (prior, _) => {
                        let config = prior.as_ref().context("no prior")?.config::<T>()?;
                        let new = self.detector(config, inherited, Forgetting::None, !shared.exact);
                        ChangeDetector::new(new?, Notes::default())
                    }
                };
                Ok(boxed(learner, &notes, unlearned))
            })
        })?;
        Ok(Started { table, learner, reference })
    }

    fn resumed_regression<T: Real>(
        &self,
        shared: &crate::Options,
        file: &SnapshotFile,
    ) -> Result<ChangeDetector<DynamicConfig<T>, MAX_REGRESSIONS>> {
        let learner = self.resumed::<DynamicConfig<T>, MAX_REGRESSIONS>(shared, file)?;
        let config = learner.detector.prior().view();
        let noise = self.segment.noise_sd.map(|sd| microbayes::regression::Noise::known(sd.get()));
        file.agree("--forget", shared.forget.map(|_| shared.forgetting()), &config.forgetting)?;
        file.agree("--noise-sd", noise, &config.noise)?;
        Ok(learner)
    }

    /// The detector in a snapshot. The options may repeat its settings, but not change them.
    fn resumed<S: Shown, const K: usize>(
        &self,
        shared: &crate::Options,
        file: &SnapshotFile,
    ) -> Result<ChangeDetector<S, K>> {
        let learner = ChangeDetector::<S, K>::open(file)?;
        let detector = &learner.detector;
        let Settings { mean_run, odds, delay, glitch_every, .. } = detector.settings();
        file.agree("--mean-run", self.mean_run, mean_run)?;
        file.agree("--odds", self.odds, odds)?;
        file.agree("--delay", self.delay, delay)?;
        file.agree("--glitch-every", self.glitch_every.map(Some), glitch_every)?;
        file.agree("--hypotheses", self.hypotheses, &detector.capacity())?;
        file.agree("--exact", shared.exact.then_some(true), &detector.dispersion().is_none())?;
        Ok(learner)
    }
}

/// The segment in which the snapshot of a model or a detector ends, in the float of `F`.
struct Baseline<F: Readings> {
    prior: F,
    state: <F as microbayes::conjugate::Family>::State,
    detector: Option<Inherited>,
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
        let detector = load::<F::In<Own>, MAX_HYPOTHESES>(file)?;
        let inherited = Inherited::of(detector.settings(), detector.capacity());
        Ok(cast(detector.prior(), *file.check(detector.best())?.state(), Some(inherited)))
    }
}
