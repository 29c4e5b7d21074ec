//! Streaming a log through the estimator.

use anyhow::{Result, bail};
use microbayes::regression::{DynamicRegression, Gate, Surprise};
use microbayes::{Error, Real};

use super::design::Design;
use super::figure::{Figure, forecast_of};
use super::report::Report;
use super::stored::Notes;
use super::twin::Twin;
use crate::feed::Feed;
use crate::output::{self, OutputFile, Predictions};
use crate::saved;

/// What the estimator made of a row.
pub type Outcome<T> = microbayes::Result<Option<Surprise<T>>>;

/// Follows a fit in the float `T`, as a harness does that runs the same rows on a board.
///
/// An error from any method ends the fit, and no file is written.
#[expect(clippy::missing_errors_doc, reason = "stated once, on the trait")]
pub trait Watch<T: Real> {
    /// Is told once of the estimator and the gate, as they stand before the first row.
    fn start(&mut self, model: &DynamicRegression<T>, gate: Option<Gate<T>>) -> Result<()>;

    /// Is told of each row exactly as the estimator got it, and of the outcome.
    fn row(&mut self, features: &[T], reading: T, outcome: Outcome<T>) -> Result<()>;

    /// Is told once of the estimator after the last row.
    fn finish(&mut self, model: &DynamicRegression<T>) -> Result<()>;
}

/// Follows a fit in either precision.
pub trait Observer: Watch<f32> + Watch<f64> {}

impl<W: Watch<f32> + Watch<f64>> Observer for W {}

/// A fit under way.
pub(super) struct Fit<'a, T: Real> {
    pub(super) model: DynamicRegression<T>,
    pub(super) gate: Option<Gate<T>>,
    pub(super) design: Design,
    pub(super) notes: Notes,
    pub(super) twin: Option<Twin>,
    pub(super) save: Option<OutputFile>,
    pub(super) figure: Option<Figure>,
    pub(super) predictions: Option<Predictions>,
    pub(super) watch: Option<&'a mut dyn Watch<T>>,
}

impl<T: Real> Fit<'_, T> {
    pub(super) fn run(mut self, mut feed: Feed) -> Result<Report> {
        if let Some(watch) = &mut self.watch {
            watch.start(&self.model, self.gate)?;
        }
        let shows_rows =
            self.figure.is_some() || self.predictions.is_some() || self.watch.is_some();
        let skipped = if shows_rows || self.twin.is_some() || self.gate.is_some() {
            self.learn(&mut feed)
        } else {
            self.learn_in_batches(&mut feed)
        }?;
        self.notes.skipped = self.notes.skipped.saturating_add(skipped);
        self.finish(feed.log.file())
    }

    /// Learns every row, and gives the number that were skipped.
    fn learn(&mut self, feed: &mut Feed) -> Result<u64> {
        let Self { gate, design, notes, twin, figure, predictions, watch, .. } = self;
        let (model, mut features) = (&mut self.model, vec![T::ZERO; design.features()]);
        let shows_forecast = figure.is_some() || predictions.is_some();
        let mut learned = model.count();
        feed.run(None, |row| {
            if let Err(cause) = design.fill(row, &mut features) {
                return Ok(Err(cause));
            }
            let reading: T = row.number(0);
            let expected =
                shows_forecast.then(|| model.view().predictive(&features).ok()).flatten();
            let outcome = match gate {
                Some(gate) => model.observe_gated(&features, reading, gate),
                None => model.observe(&features, reading),
            };
            if let Some(watch) = watch {
                watch.row(&features, reading, outcome)?;
            }
            match outcome {
                Ok(surprise) => {
                    if let Some(surprise) = surprise {
                        notes.score.add(learned, surprise);
                    }
                    learned = learned.saturating_add(1);
                    if let Some(twin) = twin {
                        let forecast = surprise.map(|s| reading.to_f64() - s.error.to_f64());
                        twin.follow(design, row, forecast)?;
                    }
                }
                Err(Error::Outlier) => notes.refused = notes.refused.saturating_add(1),
                Err(cause) => return Ok(Err(cause)),
            }

            if let Some(figure) = figure {
                let shown = if outcome.is_ok() { reading.to_f64() } else { f64::NAN };
                figure.add(row.index, shown, expected, model);
            }
            if let Some(predictions) = predictions {
                let refused = gate.map(|_| f64::from(u8::from(outcome.is_err())));
                let forecast = expected.and_then(forecast_of);
                predictions.forecast(row, reading.to_f64(), forecast, refused.as_slice())?;
            }
            Ok(Ok(()))
        })
    }

    /// The same, where nothing follows single rows. With no other work between two updates, the
    /// processor starts on the second while the first waits for its divisions.
    fn learn_in_batches(&mut self, feed: &mut Feed) -> Result<u64> {
        const BATCH: usize = 64;
        let (model, size) = (&mut self.model, self.design.features());
        let mut learned = model.count();
        let (mut features, mut readings) = (vec![T::ZERO; BATCH * size], Vec::new());
        loop {
            let mut places = features.chunks_exact_mut(size);
            // What ends a batch early is dealt with after the rows that came before it.
            let (mut is_last, mut unfit) = (Ok(false), None);
            while let (Some(place), Ok(false), None) = (places.next(), &is_last, unfit) {
                match feed.next_row() {
                    Ok(Some(row)) => match self.design.fill(row, place) {
                        Ok(()) => readings.push((row.line, row.number(0))),
                        Err(cause) => unfit = Some((row.line, cause)),
                    },
                    end => is_last = end.map(|_| true),
                }
            }
            for ((line, reading), features) in readings.drain(..).zip(features.chunks_exact(size)) {
                match model.observe(features, reading) {
                    Ok(surprise) => {
                        if let Some(surprise) = surprise {
                            self.notes.score.add(learned, surprise);
                        }
                        learned = learned.saturating_add(1);
                    }
                    Err(cause) => feed.refuse(line, None, cause)?,
                }
            }
            if let Some((line, cause)) = unfit {
                feed.refuse(line, None, cause)?;
            }
            if is_last? {
                return feed.finish();
            }
        }
    }

    fn finish(mut self, file: &str) -> Result<Report> {
        if let Some(watch) = &mut self.watch {
            watch.finish(&self.model)?;
        }
        self.notes.score.settle();
        self.notes.design = Some(self.design.clone());
        self.notes.gate_streak = self.gate.map_or(0, |gate| gate.streak);
        let mut report = Report::of(&self.model, &self.notes);
        if let Some(reason) = &report.not_known {
            let only_f32 = self.twin.as_ref().is_some_and(Twin::is_identified);
            bail!(
                "{file}: {reason}{}",
                if only_f32 { ". f32 cannot hold this model; f64 can" } else { "" }
            );
        }
        report.from_f64 = self.twin.map(|twin| twin.distance_to(self.model.view()));
        if report.from_f64.is_some_and(|rounding| rounding.matters()) {
            output::warn(
                "f32 cannot hold this model to within its own uncertainty. Subtract any large \
                 offset, such as that of a timestamp, from the inputs and the reading",
            );
        }

        // The state is saved last, so that a run that fails can be repeated.
        if let Some(predictions) = self.predictions {
            predictions.commit()?;
        }
        if let Some(figure) = self.figure {
            figure.save(&self.design, file, &self.notes.score)?;
        }
        if let Some(save) = self.save {
            saved::save(save, &saved::bytes_of(&self.model)?, &self.notes)?;
        }
        Ok(report)
    }
}
