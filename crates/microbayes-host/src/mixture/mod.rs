//! A machine's operating states as a Gaussian mixture or a hidden Markov model, and a threshold for anomalies.

mod fitted;
mod markov;
mod readings;
mod scoring;

use anyhow::{Result, ensure};
use microbayes_em::mixture::{
    Covariance, Data, GaussianMixture, MAX_COLUMNS, MAX_COMPONENTS, MixtureFit, Scorer,
    VariationalMixture,
};
use microbayes_em::{Em, Objective};

pub use self::fitted::{Mixture, Notes, Report};
use self::markov::Markov;
pub use self::markov::State;
pub use self::readings::Readings;
pub use self::scoring::Scored;
use crate::input::Input;
use crate::{Message, Precision};

/// A mixture, and how to search for it.
#[derive(Clone, Debug)]
pub struct Options {
    /// The columns that make up a reading.
    pub columns: Vec<String>,
    /// The number of states. By default the variational bound on the evidence chooses it.
    pub components: Option<usize>,
    /// Fit a hidden Markov model, whose states last. The information criterion then chooses.
    pub markov: bool,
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
            markov: false,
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
    markov: Option<Markov>,
}

impl Search {
    /// The hidden state at each row of the input, if the model is a hidden Markov one.
    ///
    /// # Errors
    /// For a reading that the model's float cannot hold.
    pub fn states(&self) -> Result<Option<Vec<State>>> {
        let states = |markov: &Markov| markov.states(self.mixture.filtered(&self.readings)?);
        self.markov.as_ref().map(states).transpose()
    }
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
        let em = Em {
            objective: if options.map { Objective::Map } else { Objective::MaximumLikelihood },
            restarts: options.restarts,
            max_iterations: options.max_iterations,
            seed: options.seed,
            progress: Some(&|at| progress(at.iteration == 0)),
            ..Em::default()
        };
        if options.markov {
            let markov = Markov::new(&readings, options, &em)?;
            let fit = markov.fit.states.clone();
            let threshold = fit.threshold(markov.sequence.data(), options.false_alarm)?;
            return Ok((fit.scorer(threshold.ln_density)?, fit, threshold, Some(markov)));
        }
        let data = Data::weighted(&readings.values, readings.names.len(), &readings.weights)?;
        let fit = match options.components {
            None => VariationalMixture::new(&data, MAX_COMPONENTS)?.choose(&em),
            Some(count) => GaussianMixture::new(&data, count, options.covariance)?.fit(&em),
        }?;
        let threshold = fit.threshold(&data, options.false_alarm)?;
        Ok((fit.scorer(threshold.ln_density)?, fit, threshold, None))
    };
    let (scorer, fit, threshold, markov) =
        readings::explain(&readings.source, &readings.names, search())?;
    let mut notes = Notes::new(&readings, &fit, options, threshold);
    if let Some(markov) = &markov {
        notes.add_markov(&markov.fit, options);
    }
    messages.extend(notes.warnings.iter().cloned().map(Message::Warning));
    let mut mixture = match &markov {
        Some(markov) => Mixture::with_memory(markov.fit.filter(threshold.ln_density)?, notes),
        None => Mixture::new(scorer.clone(), notes),
    };
    if options.precision == Precision::F32 {
        mixture.round_to_f32(&readings.source)?;
    }
    Ok(Search { mixture, readings, fit, scorer, markov })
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
            !self.markov || self.weights.is_none(),
            "--markov takes rows in order, and no --weights"
        );
        ensure!(
            self.markov
                || self.components.is_some()
                || (self.covariance == Covariance::Full && !self.map),
            "--components auto fits a Bayesian mixture with full covariances: give a number of \
             components to use --covariance or --map"
        );
        Ok(())
    }
}
