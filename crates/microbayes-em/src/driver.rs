//! The EM loop: restarts, the stopping rule, and the check that the bound never falls.

use rayon::prelude::*;

use crate::error::require;
use crate::rand_core::SeedableRng;
use crate::{Error, LatentModel, Objective, Pcg32, Result};

/// The rounding allowed in any bound, against its size plus the number of rows.
const SUM_ROUNDING: f64 = 1e-12;

/// An iteration is slow if it gains this share of what the one before it did.
const SLOW: f64 = 0.5;

/// How to run EM.
#[derive(Clone, Copy)]
#[doc(alias = "expectation maximization", alias = "expectation maximisation")]
pub struct Em<'a> {
    /// Maximum likelihood by default.
    pub objective: Objective,
    /// A fit has converged when an iteration gains less than this, in nats a row. With 0 it
    /// never has.
    pub tolerance: f64,
    /// Every restart runs to this tolerance, and only the best goes on.
    pub screening_tolerance: f64,
    /// Whether slow iterations gather momentum, where the model can
    /// [extrapolate](LatentModel::extrapolate). Without it each is the textbook's.
    pub momentum: bool,
    /// The most M steps from one start.
    pub max_iterations: usize,
    /// The number of starts.
    pub restarts: usize,
    /// The most reseedings in one restart.
    pub max_reseedings: usize,
    /// The same seed gives the same fit.
    pub seed: u64,
    /// Called after every E step, on the thread that runs that restart.
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

impl Default for Em<'_> {
    fn default() -> Self {
        Self {
            objective: Objective::default(),
            tolerance: 1e-9,
            screening_tolerance: 1e-5,
            momentum: true,
            max_iterations: 5000,
            restarts: 12,
            max_reseedings: 4,
            seed: 0,
            progress: None,
        }
    }
}

/// Where a fit has got to.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The restart, from 0.
    pub restart: usize,
    /// The number of M steps that it has taken.
    pub iteration: usize,
    /// The objective there.
    pub bound: f64,
}

/// One entry in a fit's trace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The objective: the bound, plus the log prior under [`Objective::Map`].
    pub bound: f64,
    /// Whether a jump led here, and not an M step. Only then may the bound have fallen.
    pub reseeded: bool,
}

/// The restart that won.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit<P, E> {
    /// The parameters that it ended on.
    pub parameters: P,
    /// The E step at those parameters.
    pub expectations: E,
    /// The objective at those parameters.
    pub bound: f64,
    /// The objective at the start, and after each iteration.
    pub trace: Vec<Step>,
    /// Whether it met the tolerance before the limit on iterations.
    pub converged: bool,
    /// Whether it is [degenerate](LatentModel::is_degenerate).
    pub degenerate: bool,
}

impl<P, E> Fit<P, E> {
    /// This fit, traced from the start of the `earlier` one that it jumped from.
    pub(crate) fn after_jump_from(mut self, earlier: &Self) -> Self {
        self.trace[0].reseeded = true;
        self.trace.splice(..0, earlier.trace.iter().copied());
        self
    }
}

pub(crate) type FitOf<M> = Fit<<M as LatentModel>::Parameters, <M as LatentModel>::Expectations>;

impl Em<'_> {
    /// The best fit from several seeded starts.
    ///
    /// # Errors
    /// [`Error::BoundFell`] if it does in any restart. The model's own error if all of them fail.
    pub fn fit<M: LatentModel>(&self, model: &M) -> Result<FitOf<M>> {
        require(self.restarts > 0, "the number of restarts", "at least 1")?;
        let mut failure = None;
        let mut survive = |outcome| match outcome {
            Ok(run) => Ok(Some(run)),
            Err(fault @ Error::BoundFell { .. }) => Err(fault),
            Err(cause) => {
                failure.get_or_insert(cause);
                Ok(None)
            }
        };

        let screen = |restart| {
            let mut rng = self.generator(restart);
            let start = model.start(restart, &mut rng)?;
            Run::begin(self, model, restart, rng, start)?.converge(self.screening().tolerance)
        };
        let mut runs: Vec<Run<'_, M>> = Vec::new();
        for screened in (0..self.restarts).into_par_iter().map(screen).collect::<Vec<_>>() {
            runs.extend(survive(screened)?);
        }
        runs.sort_by(|a, b| {
            a.fit.degenerate.cmp(&b.fit.degenerate).then(b.fit.bound.total_cmp(&a.fit.bound))
        });

        // The best run can still collapse in its last iterations. The next best is then finished.
        let mut fallback = None;
        for run in runs {
            if run.fit.degenerate && fallback.is_some() {
                break;
            }
            match survive(run.converge(self.tolerance))? {
                Some(run) if !run.fit.degenerate => return Ok(run.fit),
                finished => fallback = fallback.or(finished),
            }
        }
        fallback.map(|run| run.fit).ok_or_else(|| failure.expect("every restart failed"))
    }

    /// The fit from one given start.
    ///
    /// # Errors
    /// [`Error::BoundFell`], [`Error::BoundNotFinite`], or the model's own.
    pub fn fit_from<M: LatentModel>(&self, model: &M, start: M::Parameters) -> Result<FitOf<M>> {
        Ok(Run::begin(self, model, 0, self.generator(0), start)?.converge(self.tolerance)?.fit)
    }

    /// The same settings, stopping at the screening tolerance.
    pub(crate) fn screening(&self) -> Self {
        Self { tolerance: self.screening_tolerance.max(self.tolerance), ..*self }
    }

    /// Takes a screened fit on to the full tolerance.
    pub(crate) fn polish<M: LatentModel>(&self, model: &M, screened: FitOf<M>) -> Result<FitOf<M>> {
        let mut fit = self.fit_from(model, screened.parameters)?;
        fit.trace.splice(..1, screened.trace);
        Ok(fit)
    }

    pub(crate) fn generator(&self, restart: usize) -> Pcg32 {
        let mut seeds = Pcg32::new(self.seed, restart as u64);
        Pcg32::from_rng(&mut seeds)
    }

    fn objective_at<M: LatentModel>(
        &self,
        model: &M,
        at: &M::Parameters,
        q: &M::Expectations,
    ) -> f64 {
        match self.objective {
            Objective::MaximumLikelihood => model.bound(at, q),
            Objective::Map => model.bound(at, q) + model.ln_prior(at),
        }
    }
}

/// One restart, which can be taken on to a tighter tolerance.
struct Run<'a, M: LatentModel> {
    em: &'a Em<'a>,
    model: &'a M,
    restart: usize,
    rng: Pcg32,
    reseedings: usize,
    last_gain: f64,
    /// How many steps in a row have had momentum.
    streak: u32,
    /// The E step before the latest, if the next step may have momentum.
    earlier: Option<M::Expectations>,
    fit: FitOf<M>,
}

impl<'a, M: LatentModel> Run<'a, M> {
    fn begin(
        em: &'a Em<'a>,
        model: &'a M,
        restart: usize,
        rng: Pcg32,
        parameters: M::Parameters,
    ) -> Result<Self> {
        require(em.tolerance >= 0.0, "the tolerance", "zero or more")?;
        let expectations = model.e_step(&parameters)?;
        let bound = em.objective_at(model, &parameters, &expectations);
        let trace = Vec::new();
        let fit =
            Fit { parameters, expectations, bound, trace, converged: false, degenerate: false };
        let mut run = Self {
            em,
            model,
            restart,
            rng,
            reseedings: 0,
            last_gain: f64::INFINITY,
            streak: 0,
            earlier: None,
            fit,
        };
        run.record(false)?;
        Ok(run)
    }

    fn converge(mut self, tolerance: f64) -> Result<Self> {
        loop {
            // A step with momentum may gain little by overshooting, so only a plain step
            // can show convergence.
            let is_converged = self.last_gain < tolerance * self.model.rows();
            self.fit.converged = is_converged && self.streak == 0;
            if self.fit.converged || self.fit.trace.len() > self.em.max_iterations {
                break;
            }
            if is_converged {
                self.earlier = None;
            }
            self.iterate()?;
        }
        self.fit.degenerate =
            self.model.is_degenerate(&self.fit.parameters, &self.fit.expectations);
        Ok(self)
    }

    /// Takes a step with momentum, unless there is none or the bound would fall.
    fn accelerated_step(&mut self) -> Option<()> {
        let Self { em, model, fit, .. } = self;
        let share = f64::from(self.streak + 2) / f64::from(self.streak + 5);
        let beyond = model.extrapolate(&self.earlier.take()?, &fit.expectations, share)?;
        let next = model.m_step(&fit.parameters, &beyond, em.objective).ok()?;
        let expectations = model.e_step(&next).ok()?;
        let bound =
            Some(em.objective_at(*model, &next, &expectations)).filter(|&to| to > fit.bound)?;
        self.earlier = Some(std::mem::replace(&mut fit.expectations, expectations));
        (self.last_gain, self.streak) = (bound - fit.bound, self.streak + 1);
        (fit.parameters, fit.bound) = (next, bound);
        Some(())
    }

    fn iterate(&mut self) -> Result<()> {
        let jump = (self.reseedings < self.em.max_reseedings)
            .then(|| self.model.reseed(&self.fit.parameters, &self.fit.expectations, &mut self.rng))
            .flatten();
        if jump.is_none() && self.accelerated_step().is_some() {
            return self.record(false);
        }
        let Self { em, model, fit, .. } = self;
        let reseeded = jump.is_some();
        let next = match jump {
            Some(parameters) => parameters,
            None => model.m_step(&fit.parameters, &fit.expectations, em.objective)?,
        };
        let earlier = std::mem::replace(&mut fit.expectations, model.e_step(&next)?);
        let (from, to) = (fit.bound, em.objective_at(*model, &next, &fit.expectations));

        if reseeded {
            self.reseedings += 1;
            (self.last_gain, self.earlier) = (f64::INFINITY, None);
        } else {
            let ordinary = SUM_ROUNDING * (from.abs() + model.rows());
            if to < from - ordinary - model.rounding(&fit.parameters) - model.rounding(&next) {
                return Err(Error::BoundFell { iteration: fit.trace.len(), from, to });
            }
            let is_slow = self.streak > 0 || to - from > SLOW * self.last_gain;
            self.earlier = (em.momentum && is_slow).then_some(earlier);
            self.last_gain = (to - from).max(0.0);
        }
        self.streak = 0;
        (fit.parameters, fit.bound) = (next, to);
        self.record(reseeded)
    }

    fn record(&mut self, reseeded: bool) -> Result<()> {
        let (bound, iteration) = (self.fit.bound, self.fit.trace.len());
        if !bound.is_finite() {
            return Err(Error::BoundNotFinite { iteration });
        }
        self.fit.trace.push(Step { bound, reseeded });
        if let Some(report) = self.em.progress {
            report(Progress { restart: self.restart, iteration, bound });
        }
        Ok(())
    }
}
