//! Streams a log through one model.

use anyhow::{Context, Result, anyhow};
use microbayes::conjugate::Model;
use microbayes::{Real, snapshot};
use microbayes_io::Row;

use super::Args;
use super::figure::Figure;
use super::labels::Labels;
use super::report::Report;
use super::stored::{self, Notes};
use crate::conjugate::{Floats, StreamJob, Streamed, agree};
use crate::feed::Feed;
use crate::flags::{Files, Precision, Start};
use crate::output::Predictions;
use crate::saved;

/// All that a run needs, before its model's type is known.
pub(super) struct Fit<'a> {
    pub(super) args: &'a Args,
    pub(super) start: Start,
    pub(super) notes: Notes,
    pub(super) feed: Feed,
    pub(super) files: Files,
}

impl Fit<'_> {
    fn model<F: Streamed>(&mut self) -> Result<Model<F>> {
        let guess = self.args.model.guess::<F::Real>();
        let forgetting = self.args.estimator.forgetting();
        let in_float = || format!("the prior, in f{}", F::Real::BITS);
        let (model, saved) = match &self.start {
            Start::Resume(saved) => {
                let model = stored::load::<F>(saved)?;
                let asked = self.args.estimator.forget.map(|_| forgetting);
                agree("--forget", asked, &model.forgetting(), saved)?;
                (model, saved)
            }
            Start::Prior(saved) => {
                let mut fields = saved.check(stored::open(saved)?.0.next_prior())?;
                let prior = F::read_prior(&mut fields, saved.layout().size.into());
                let prior = prior.with_context(in_float)?;
                (Model::with_forgetting(prior, forgetting).with_context(in_float)?, saved)
            }
            Start::Fresh => {
                let forgets = forgetting != microbayes::Forgetting::None;
                let prior: F = guess.prior(&mut self.feed, forgets)?;
                let mut model = Model::with_forgetting(prior, forgetting).with_context(in_float)?;
                if F::MODEL == snapshot::Model::CATEGORICAL {
                    self.name_categories(&mut model)?;
                }
                return Ok(model);
            }
        };
        agree("--noise-sd", guess.noise_sd.map(Some), &model.prior().known_noise_sd(), saved)?;
        Ok(model)
    }

    fn name_categories<F: Streamed>(&mut self, model: &mut Model<F>) -> Result<()> {
        // All the fields of a fresh prior on categories are the same shape.
        let mut fields = Floats::of(|out| model.prior().write_prior(out));
        self.notes.labels = Labels::open(snapshot::Reader::float(&mut fields)?);
        if !self.args.categories.is_empty() {
            let fixed = Labels::fixed(self.args.categories.clone())?;
            self.notes.labels.arrange(fixed.names.clone(), model)?;
            self.notes.labels = fixed;
        }
        Ok(())
    }
}

impl StreamJob for Fit<'_> {
    type Output = Report;

    fn run<F: Streamed>(mut self) -> Result<Report> {
        let mut model = self.model::<F>()?;
        let Self { mut notes, mut feed, files, .. } = self;
        let has_labels = F::MODEL == snapshot::Model::CATEGORICAL;
        let precision = Precision::of_bits(F::Real::BITS);
        let mut figure = files.plot.map(Figure::<F>::new);
        let open = |file| {
            if has_labels {
                Predictions::of_labels(file, precision)
            } else {
                Predictions::new(file, precision, &[])
            }
        };
        let mut predictions = files.predictions.map(open).transpose()?;
        let (file, column) = (feed.log.file().to_owned(), feed.log.name(0));
        let position = feed.log.position(0);

        let skipped = feed.run(Some(0), |row| {
            let category = has_labels.then(|| notes.labels.category_in(row, &mut model));
            let category = category.transpose().map_err(|cause| {
                anyhow!(
                    microbayes_io::Error::new(&file, cause)
                        .at_line(row.line)
                        .in_column(position, &column)
                )
            })?;
            let reading = match F::reading(row, category.unwrap_or_default()) {
                Ok(reading) if figure.is_some() || predictions.is_some() => reading,
                plain => return Ok(plain.and_then(|reading| model.observe(reading))),
            };
            let before = model;
            if let Err(cause) = model.observe(reading) {
                return Ok(Err(cause));
            }
            if let Some(figure) = &mut figure {
                figure.add(row.index, reading, &before);
            }
            predictions.iter_mut().try_for_each(|file| predict(file, row, reading, &before)).map(Ok)
        })?;

        // The state is saved last, so that a run that fails can be repeated.
        predictions.map(Predictions::commit).transpose()?;
        if let Some(figure) = figure {
            figure.save(&column, &file, &Report::of(&model, &notes).parameters)?;
        }
        notes.skipped = notes.skipped.saturating_add(skipped);
        notes.labels.sort(&mut model)?;
        if let Some(save) = files.save {
            saved::save(save, &saved::bytes_of(&model)?, &notes)?;
        }
        Ok(Report::of(&model, &notes))
    }
}

fn predict<F: Streamed>(
    file: &mut Predictions,
    row: &Row,
    reading: F::Reading,
    before: &Model<F>,
) -> Result<()> {
    if F::MODEL == snapshot::Model::CATEGORICAL {
        let probability = before.ln_predictive(reading).map_or(f64::NAN, |ln| ln.exp().to_f64());
        return file.label(row, probability);
    }
    file.forecast(row, F::totals(reading)[0], before.prior().forecast(before.state(), reading), &[])
}
