//! Conjugate models in snapshot files: loading, `inspect` and `merge`.

use anyhow::{Result, anyhow, ensure};
use microbayes::conjugate::Model;
use microbayes::snapshot;
use microbayes::{Error, Forgetting, Real};
use serde::{Deserialize, Serialize};

use super::labels::Labels;
use super::report::Report;
use crate::conjugate::{
    Columns, Described, Floats, Job, MAX_CATEGORIES, dispatch_any_size, rust_prior,
};
use crate::flags::Format;
use crate::output::{Estimate, OutputFile};
use crate::saved::{self, Saved};

/// What the command knows beside the estimator, so that a resumed run ends as an unbroken one would.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Notes {
    /// `None` for a device's own snapshot.
    pub(crate) columns: Option<Columns>,
    pub(super) skipped: u64,
    pub(super) labels: Labels,
}

impl Notes {
    pub(crate) fn of(saved: &Saved) -> Result<Self> {
        let (name, layout) = (saved.name(), saved.layout());
        let mut notes: Self = saved.notes()?.unwrap_or_default();
        if layout.model != snapshot::Model::CATEGORICAL {
            return Ok(Self { labels: Labels::default(), ..notes });
        }
        let size = usize::from(layout.size);
        ensure!(
            size <= MAX_CATEGORIES,
            "{name} has {size} categories; the limit is {MAX_CATEGORIES}"
        );
        if notes.labels.names.is_empty() {
            notes.labels.names = (0..size).map(|category| category.to_string()).collect();
        }
        ensure!(
            notes.labels.names.len().max(2) == size,
            "{name}: its notes do not match its estimator"
        );
        Ok(notes)
    }
}

/// The model in a snapshot whose family is `F`.
pub(super) fn load<F: Described>(saved: &Saved) -> Result<Model<F>> {
    saved.check(Model::<F>::open(saved.bytes()))
}

/// A model of any family, size and float.
pub(super) trait Stored {
    /// The fields of the posterior, as a prior.
    fn next_prior(&self) -> microbayes::Result<Floats>;

    /// The posterior, as the Rust constant `PRIOR`.
    fn next_prior_rust(&self) -> microbayes::Result<String>;

    fn state_and_noise(&self) -> (Floats, Option<f64>);

    fn report(&self, notes: &Notes) -> Report;

    fn bytes(&self) -> Result<Vec<u8>>;

    /// Learns what `other` has learned. Categories are matched by their labels.
    fn absorb(&mut self, labels: &mut Labels, other: &Saved) -> Result<()>;
}

impl<F: Described> Stored for Model<F> {
    fn next_prior(&self) -> microbayes::Result<Floats> {
        self.next_prior().map(|prior| Floats::of(|out| prior.write_prior(out)))
    }

    fn next_prior_rust(&self) -> microbayes::Result<String> {
        self.next_prior().map(|prior| rust_prior(&prior, Forgetting::None))
    }

    fn state_and_noise(&self) -> (Floats, Option<f64>) {
        let state = Floats::of(|out| self.prior().write_state(self.state(), out));
        (state, self.prior().known_noise_sd().map(Real::to_f64))
    }

    fn report(&self, notes: &Notes) -> Report {
        Report::of(self, notes)
    }

    fn bytes(&self) -> Result<Vec<u8>> {
        saved::bytes_of(self)
    }

    fn absorb(&mut self, labels: &mut Labels, other: &Saved) -> Result<()> {
        let (mut theirs, mut their_labels) = (load::<F>(other)?, Notes::of(other)?.labels);
        for name in &their_labels.names {
            labels.category(name, self)?;
        }
        labels.sort(self)?;
        their_labels.arrange(labels.names.clone(), &mut theirs)?;
        self.merge(&theirs).map_err(|cause| match cause {
            Error::PriorsDiffer => anyhow!("{cause}. Give them all one prior, or none"),
            _ => cause.into(),
        })
    }
}

struct Open;

impl Job for Open {
    type Output = Box<dyn Stored>;

    fn run<F: Described>(saved: &Saved) -> Result<Self::Output> {
        Ok(Box::new(load::<F>(saved)?))
    }
}

/// The model in a snapshot, and the notes on it.
pub(super) fn open(saved: &Saved) -> Result<(Box<dyn Stored>, Notes)> {
    let notes = Notes::of(saved);
    Ok((dispatch_any_size::<Open>(saved.layout().model, saved)?, notes?))
}

/// The fields of a snapshot's state, and the noise's sd if that is taken as known.
pub(crate) fn state_and_noise(saved: &Saved) -> Result<(Floats, Option<f64>)> {
    Ok(open(saved)?.0.state_and_noise())
}

/// What a snapshot knows of each parameter.
pub(crate) fn estimates(saved: &Saved) -> Result<Vec<Estimate>> {
    open(saved).map(|(model, notes)| model.report(&notes).parameters)
}

/// A snapshot's posterior as the Rust constant `PRIOR`, for a new device to start from.
pub(crate) fn posterior_as_rust(saved: &Saved) -> Result<String> {
    saved.check(open(saved)?.0.next_prior_rust())
}

/// Prints what a snapshot holds, as `estimate` did.
pub(crate) fn inspect(saved: &Saved, format: Format) -> Result<()> {
    let (model, notes) = open(saved)?;
    model.report(&notes).print(format)
}

/// Merges snapshots of one model and float, saves the result and prints it.
pub(crate) fn merge(saved: &[Saved], out: OutputFile, format: Format) -> Result<()> {
    let (mut merged, mut notes) = open(&saved[0])?;
    for part in &saved[1..] {
        let theirs = Notes::of(part)?;
        let both = format!("{} and {}", saved[0].name(), part.name());
        if let Some((ours, theirs)) = notes.columns.as_ref().zip(theirs.columns.as_ref())
            && !ours.name.eq_ignore_ascii_case(&theirs.name)
        {
            let names = format!("{:?} and {:?}", ours.name, theirs.name);
            crate::output::warn(format_args!("{both} are of different columns, {names}"));
        }
        merged.absorb(&mut notes.labels, part).map_err(|cause| anyhow!("{both}: {cause}"))?;
        notes.columns = notes.columns.or(theirs.columns);
        notes.skipped = notes.skipped.saturating_add(theirs.skipped);
    }
    saved::save(out, &merged.bytes()?, &notes)?;
    merged.report(&notes).print(format)
}
