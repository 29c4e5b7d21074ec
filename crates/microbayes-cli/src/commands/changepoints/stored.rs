//! Detectors in snapshot files: loading, `inspect`, and the baseline of `--prior`.

use anyhow::{Result, ensure};
use microbayes::changepoint::{Detector, Settings};
use microbayes::snapshot::Model;
use microbayes::{Forgetting, Real};
use serde::{Deserialize, Serialize};

use super::report::Report;
use super::segments::Segments;
use crate::commands::{estimate, inspect::is_conjugate};
use crate::conjugate::{Columns, Described, Floats, Job, dispatch};
use crate::flags::Format;
use crate::saved::Saved;

/// The most hypotheses that the command takes.
pub(super) const MAX_HYPOTHESES: usize = 128;

/// A detector with any number of hypotheses up to the limit.
pub(super) type AnyDetector<F> = Detector<F, MAX_HYPOTHESES>;

/// What the command knows beside the detector, so that a resumed run ends as an unbroken one would.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Notes {
    /// `None` for a device's own snapshot.
    pub(super) columns: Option<Columns>,
    pub(super) rows: u64,
    pub(super) skipped: u64,
    pub(super) segments: Segments,
}

impl Notes {
    /// A device's snapshot has none, and counts each of its readings as a row.
    pub(super) fn of(saved: &Saved) -> Result<Self> {
        let rows = open(saved)?.count();
        Ok(saved.notes()?.unwrap_or(Self { rows, ..Self::default() }))
    }
}

/// The model of a saved detector's segments.
pub(super) fn model_of(saved: &Saved) -> Result<Model> {
    saved.fields(Model::CHANGE_POINTS)?;
    saved.check(microbayes::changepoint::segment_model(saved.bytes()))
}

/// The detector in a snapshot whose family is `F`.
pub(super) fn load<F: Described>(saved: &Saved) -> Result<AnyDetector<F>> {
    let (name, layout) = (saved.name(), saved.layout());
    let kept = usize::from(layout.parts);
    ensure!(
        kept <= MAX_HYPOTHESES,
        "{name} keeps {kept} hypotheses; the limit is {MAX_HYPOTHESES}"
    );
    saved.check(AnyDetector::<F>::open(saved.bytes()))
}

/// The segment that a snapshot ends in, and how it would have new ones be.
pub(super) struct Baseline {
    pub(super) model: Model,
    pub(super) columns: Option<Columns>,
    /// The fields of a detector's prior, with its settings and its number of hypotheses.
    pub(super) detector: Option<(Floats, Settings<f64>, usize)>,
    /// The fields of the segment's state.
    pub(super) state: Floats,
    /// The noise's sd, if it is taken as known.
    pub(super) noise_sd: Option<f64>,
}

/// What `--prior` takes from the snapshot of a detector, or of a model.
pub(super) fn baseline(saved: &Saved) -> Result<Baseline> {
    let model = saved.layout().model;
    if is_conjugate(model) {
        let (state, noise_sd) = estimate::state_and_noise(saved)?;
        let columns = estimate::Notes::of(saved)?.columns;
        return Ok(Baseline { model, columns, detector: None, state, noise_sd });
    }
    let baseline = saved.check(open(saved)?.baseline())?;
    Ok(Baseline { columns: Notes::of(saved)?.columns, ..baseline })
}

/// A detector of any family, size and float.
trait Stored {
    fn count(&self) -> u64;

    fn baseline(&self) -> microbayes::Result<Baseline>;

    fn report(&self, notes: Notes) -> Report;
}

impl<F: Described> Stored for AnyDetector<F> {
    fn count(&self) -> u64 {
        self.count()
    }

    fn baseline(&self) -> microbayes::Result<Baseline> {
        let (prior, best) = (self.prior(), self.best()?);
        let settings = with_forgetting(self.settings(), Forgetting::None);
        Ok(Baseline {
            model: F::MODEL,
            columns: None,
            detector: Some((Floats::of(|out| prior.write_prior(out)), settings, self.capacity())),
            state: Floats::of(|out| prior.write_state(best.state(), out)),
            noise_sd: prior.known_noise_sd().map(Real::to_f64),
        })
    }

    fn report(&self, notes: Notes) -> Report {
        Report::of(self, notes)
    }
}

/// The same settings in any float, but for the forgetting.
pub(super) fn with_forgetting<A, B: Real>(
    settings: &Settings<A>,
    forgetting: Forgetting<B>,
) -> Settings<B> {
    let Settings { mean_run, odds, delay, glitch_every, .. } = *settings;
    Settings { mean_run, odds, delay, glitch_every, forgetting }
}

struct Open;

impl Job for Open {
    type Output = Box<dyn Stored>;

    fn run<F: Described>(saved: &Saved) -> Result<Self::Output> {
        Ok(Box::new(load::<F>(saved)?))
    }
}

fn open(saved: &Saved) -> Result<Box<dyn Stored>> {
    dispatch::<Open>(model_of(saved)?, saved)
}

/// Refuses a snapshot that does not hold a sound detector.
pub(crate) fn check(saved: &Saved) -> Result<()> {
    open(saved).map(drop)
}

/// Prints what a snapshot holds, as `changepoints` did.
pub(crate) fn inspect(saved: &Saved, format: Format) -> Result<()> {
    format.print(&open(saved)?.report(Notes::of(saved)?))
}
