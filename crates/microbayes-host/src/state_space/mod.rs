//! Kalman filters whose noise and drifts are learned from the log: a level that wanders, and a
//! regression whose coefficients drift.

mod constants;
mod design;
mod filter;
mod learner;
mod learning;
mod lingering;
mod problem;
mod smoothing;
pub(crate) mod stepwise;

use anyhow::{Result, bail, ensure};
use microbayes::Real;

use self::design::{Design, Terms};
use self::filter::Filter;
use self::learner::{Notes, Tracker};
pub use self::smoothing::Smoothed;
use crate::options::with_float;
use crate::regression::{self, Features};
use crate::{Estimator, Learner, Literal, Model, Setup, SnapshotFile, Start, Started};

/// What a filter's snapshot names.
pub(crate) const KALMAN: microbayes::snapshot::Model = microbayes::snapshot::Model::KALMAN;

/// How fast each state drifts: the sd of its change over one unit of time.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Drifts {
    /// As is most likely, given the log.
    #[default]
    Learned,
    /// One for each state, in order. The two states of a cycle share one.
    Given(Vec<Literal>),
}

/// What the filters share. What is left open comes from the snapshot, if the run is resumed.
#[derive(Clone, Debug, Default)]
pub struct Motion {
    /// The column with each row's time. Without one, each row is one unit after the last.
    pub time: Option<String>,
    /// The drifts.
    pub drifts: Drifts,
    /// Keep the rows in memory, for [`Estimator::smoothed`].
    pub smooth: bool,
}

/// A level that wanders, with a rate and a cycle if asked.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The column of readings.
    pub column: Option<String>,
    /// Give the level a rate.
    pub trend: bool,
    /// The length of a cycle, in units of time.
    pub period: Option<Literal>,
    /// How many harmonics the cycle has; 1 by default.
    pub harmonics: Option<u8>,
    /// The time constant of the sensor's filter, or 0 for none. Noise that lingers so long is not taken
    /// for movement. By default a short one is found, if the log shows it.
    pub time_constant: Option<Literal>,
    /// Take the noise's sd as known.
    pub noise_sd: Option<Literal>,
    /// The time and the drifts.
    pub motion: Motion,
}

/// A regression whose coefficients drift.
///
/// Each slope turns the line about its feature's median, and the intercept's drift is that of the
/// reading there. So a column's offset changes no forecast.
#[derive(Clone, Debug, Default)]
pub struct Drifting {
    /// The columns, the features and the noise. It takes no prior, gate or tuning.
    pub regression: regression::Options,
    /// The time and the drifts.
    pub motion: Motion,
}

impl Drifting {
    /// Whether a snapshot is of a Kalman filter, and so is for this model to resume.
    pub fn resumes(file: &SnapshotFile) -> bool {
        file.layout().model == KALMAN
    }
}

impl Model for Options {
    fn start<'a>(&self, setup: &mut Setup<'a, '_>) -> Result<Started<'a>> {
        let saved = saved_design(setup)?;
        let (column, trend, period, harmonics, lag) = match saved.as_ref().map(|it| &it.terms) {
            None => (None, false, None, None, None),
            Some(Terms::Level { column, trend, period, harmonics, time_constant }) => {
                (Some(column), *trend, *period, Some(*harmonics), *time_constant)
            }
            Some(Terms::Regression(_)) => bail!("the snapshot is of a regression: use `regress`"),
        };
        let Some(column) = self.column.as_ref().or(column).cloned() else {
            bail!("the snapshot names no column: give --column")
        };
        let period = self.period.or(period);
        let harmonics =
            if period.is_some() { self.harmonics.or(harmonics).unwrap_or(1).max(1) } else { 0 };
        let (trend, time_constant) = (self.trend || trend, self.time_constant.or(lag));
        let terms = Terms::Level { column, trend, period, harmonics, time_constant };
        start(setup, terms, saved.as_ref(), &self.motion, self.noise_sd)
    }
}

impl Model for Drifting {
    fn start<'a>(&self, setup: &mut Setup<'a, '_>) -> Result<Started<'a>> {
        let regression::Options { prior_sd, gate, tune, noise_sd, .. } = self.regression;
        ensure!(
            prior_sd.is_none()
                && gate.is_none()
                && !tune
                && self.regression.feature_noise.is_empty(),
            "coefficients that drift start flat, and take no --prior-sd, --gate, --tune or --feature-noise"
        );
        let saved = saved_design(setup)?;
        let features = match saved.as_ref().map(|design| &design.terms) {
            None => None,
            Some(Terms::Regression(features)) => Some(features),
            Some(Terms::Level { .. }) => bail!("the snapshot is of a level: use `track`"),
        };
        let terms = Terms::Regression(Features::new(&self.regression, features)?);
        setup.history.chosen.extend(self.regression.degree.map(|_| "degree".to_owned()));
        start(setup, terms, saved.as_ref(), &self.motion, noise_sd)
    }
}

/// The design of the run that is resumed. A device's own snapshot has none.
fn saved_design(setup: &Setup) -> Result<Option<Design>> {
    ensure!(setup.options.forget.is_none(), "a model with drifts takes no --forget");
    match &setup.options.start {
        Start::Fresh => Ok(None),
        Start::Resume(file) => Ok(Notes::of(file)?.design),
        Start::Prior(file) => bail!(
            "states that move cannot start from a --prior. Carry on from {} with --resume, or give \
             its --drift and --noise-sd",
            file.name()
        ),
    }
}

fn start<'a>(
    setup: &mut Setup<'a, '_>,
    terms: Terms,
    saved: Option<&Design>,
    motion: &Motion,
    noise_sd: Option<Literal>,
) -> Result<Started<'a>> {
    let time = motion.time.clone().or(saved.and_then(|saved| saved.time.clone()));
    let mut design = Design::new(terms, time)?;
    let mut table = setup.open(&design.columns(), false)?;
    design.name_after(&table)?;

    if let Start::Resume(file) = &setup.options.start {
        ensure!(!motion.smooth, "--smooth needs the whole log, so it cannot go with --resume");
        if let Some(saved) = saved {
            design.check_continues(saved, file.name(), setup.messages)?;
        }
        let learner = with_float!(setup.precision, T => {
            resumed(file, Filter::<T>::resume(file, setup.options.exact)?, design, &motion.drifts, noise_sd)?
        });
        return Ok(Started { table, learner, reference: None });
    }

    let model = learning::learn(setup, &mut table, &mut design, &motion.drifts, noise_sd)?;
    let notes = Notes { design: Some(design), is_noise_known: noise_sd.is_some(), last_time: None };
    let (is_exact, mut smooth) = (setup.options.exact, motion.smooth);
    let (learner, reference) = setup.learners(|precision, _| {
        with_float!(precision, T => {
            let filter = Filter::<T>::new(&filter::converted(&model)?, is_exact, None)?;
            // The reference, which is made second, needs no rows of its own.
            Ok(Box::new(Tracker::new(filter, notes.clone(), std::mem::take(&mut smooth))) as Box<dyn Learner>)
        })
    })?;
    Ok(Started { table, learner, reference })
}

/// The filter in a snapshot. The options may repeat its settings, but not change them.
fn resumed<T: Real>(
    file: &SnapshotFile,
    filter: Filter<T>,
    design: Design,
    drifts: &Drifts,
    noise_sd: Option<Literal>,
) -> Result<Box<dyn Learner>> {
    let model = filter.config();
    design.check_fits(model, file.name())?;
    file.agree("--noise-sd", noise_sd.map(Literal::get), &model.noise_sd)?;
    if let Drifts::Given(drifts) = drifts {
        let asked = drifts.iter().map(|drift| drift.get::<T>()).collect();
        file.agree("--drift", Some(asked), &filter::drifts(model))?;
    }
    let notes = Notes { design: Some(design), ..Notes::of(file)? };
    Ok(Box::new(Tracker::resumed(file, filter, notes)?))
}

pub(crate) fn open(file: &SnapshotFile) -> Result<Box<dyn Estimator>> {
    let notes = Notes::of(file)?;
    with_float!(file.precision(), T => {
        Ok(Box::new(Tracker::resumed(file, load::<T>(file, &notes)?, notes)?))
    })
}

/// The filter in a snapshot, which must be the one that its notes describe.
fn load<T: Real>(file: &SnapshotFile, notes: &Notes) -> Result<Filter<T>> {
    let filter = Filter::<T>::open(file)?;
    notes.design.iter().try_for_each(|design| design.check_fits(filter.config(), file.name()))?;
    Ok(filter)
}
