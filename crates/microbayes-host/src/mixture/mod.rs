//! A machine's operating states as a Gaussian mixture, and a threshold for anomalies.

mod fitted;
mod readings;

use anyhow::{Result, ensure};
use microbayes_em::mixture::{
    Covariance, Data, GaussianMixture, MAX_COLUMNS, MAX_COMPONENTS, MixtureFit, Scorer,
    VariationalMixture,
};
use microbayes_em::{Em, Objective};

pub use self::fitted::{Mixture, Notes, Report};
pub use self::readings::Readings;
use crate::input::Input;
use crate::{Message, Precision};

/// A mixture, and how to search for it.
#[derive(Clone, Debug)]
pub struct Options {
    /// The columns that make up a reading.
    pub columns: Vec<String>,
    /// The number of states. By default the variational bound on the evidence chooses it.
    pub components: Option<usize>,
    /// The shape of each state's covariance.
    pub covariance: Covariance,
    /// A column that says how many times each row counts.
    pub weights: Option<String>,
    /// The share of healthy readings that may be called anomalies.
    pub false_alarm: f64,
    /// Maximise the posterior under a weak prior, not the likelihood.
    pub map: bool,
    /// The same seed gives the same fit.
    pub seed: u64,
    /// The number of starts to try.
    pub restarts: usize,
    /// The most iterations from one start.
    pub max_iterations: usize,
    /// The float of the mixture that is saved and shown. The fit is always in `f64`.
    pub precision: Precision,
}

impl Default for Options {
    fn default() -> Self {
        let Em { seed, restarts, max_iterations, .. } = Em::default();
        Self {
            columns: Vec::new(),
            components: None,
            covariance: Covariance::Full,
            weights: None,
            false_alarm: 0.001,
            map: false,
            seed,
            restarts,
            max_iterations,
            precision: Precision::F64,
        }
    }
}

/// A mixture, with all that it was found from.
pub struct Search {
    /// The result.
    pub mixture: Mixture,
    /// The rows that it was fitted to.
    pub readings: Readings,
    /// The components and the course of EM.
    pub fit: MixtureFit,
    /// The mixture in `f64`, to score readings with.
    pub scorer: Scorer,
}

/// Fits a mixture. `progress` is told, from any thread, of each iteration and whether it is the
/// first of a start.
///
/// # Errors
/// For bad input or settings.
pub fn fit(
    options: &Options,
    input: &dyn Input,
    progress: &(dyn Fn(bool) + Sync),
    messages: &mut Vec<Message>,
) -> Result<Search> {
    options.check()?;
    let readings = Readings::read(input, options, messages)?;
    let search = || {
        let data = Data::weighted(&readings.values, readings.names.len(), &readings.weights)?;
        let em = Em {
            objective: if options.map { Objective::Map } else { Objective::MaximumLikelihood },
            restarts: options.restarts,
            max_iterations: options.max_iterations,
            seed: options.seed,
            progress: Some(&|at| progress(at.iteration == 0)),
            ..Em::default()
        };
        let fit = match options.components {
            None => VariationalMixture::new(&data, MAX_COMPONENTS)?.choose(&em),
            Some(count) => GaussianMixture::new(&data, count, options.covariance)?.fit(&em),
        }?;
        let threshold = fit.threshold(&data, options.false_alarm)?;
        Ok((fit.scorer(threshold.ln_density)?, fit, threshold))
    };
    let (scorer, fit, threshold) = readings::explain(&readings.source, &readings.names, search())?;
    let notes = Notes::new(&readings, &fit, options, threshold);
    messages.extend(notes.warnings.iter().cloned().map(Message::Warning));
    let mut mixture = Mixture::new(scorer.clone(), notes);
    if options.precision == Precision::F32 {
        mixture.round_to_f32(&readings.source)?;
    }
    Ok(Search { mixture, readings, fit, scorer })
}

impl Options {
    fn check(&self) -> Result<()> {
        ensure!(self.restarts > 0, "--restarts must be at least 1");
        let columns = self.columns.len();
        ensure!(
            columns <= MAX_COLUMNS,
            "a mixture has at most {MAX_COLUMNS} columns, not {columns}"
        );
        ensure!(
            self.components.is_some() || (self.covariance == Covariance::Full && !self.map),
            "--components auto fits a Bayesian mixture with full covariances: give a number of \
             components to use --covariance or --map"
        );
        Ok(())
    }
}
