//! The sampler, `maximize` and least squares on a Python function.
//!
//! They run on the caller's thread, where the interpreter itself takes turns with other threads. The
//! number of parameters is a constant in the core, and each costs compile time. So beyond 8 a problem
//! is padded with standard normal parameters that are independent of the user's.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use anyhow::{Result, anyhow};
use microbayes::distribution::{Quantiles, StudentT};
use microbayes::map::{self, LeastSquares};
use microbayes::mcmc::Support;
use microbayes::nalgebra::Matrix;
use microbayes::regression::Noise;
use microbayes::{Size, Supported};
use microbayes_host::sampling::{Parameter, Plan, run_chains_in_turn};
use microbayes_io::draws::Draws;
use microbayes_math::special::LN_SQRT_TAU;
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::priors::noise;
use crate::values::{Numbers, OrRaise, padded};

/// Calls a function that is generic in the room for a number of parameters.
macro_rules! with_room {
    ($size:expr, $function:ident $arguments:tt) => {
        with_room!(@each $size, $function $arguments, 1 2 3 4 5 6 7 8 12 20 32)
    };
    (@each $size:expr, $function:ident $arguments:tt, $($room:literal)*) => {
        match $size {
            $(size if (1..=$room).contains(&size) => $function::<$room> $arguments,)*
            size => Err(anyhow!("give from 1 to 32 parameters, not {size}")),
        }
    };
}

/// A Python function of an array of `size` parameters.
struct Function<'py> {
    function: Bound<'py, PyAny>,
    size: usize,
}

impl<'py> Function<'py> {
    /// A density cannot fail in the core, so an exception unwinds to [`catching`].
    fn call<V: for<'a> FromPyObject<'a, 'py, Error = PyErr>>(&self, point: &[f64]) -> V {
        let py = self.function.py();
        let point = PyArray1::from_slice(py, &point[..self.size]);
        let value = py.check_signals().and_then(|()| self.function.call1((point,))?.extract());
        value.unwrap_or_else(|exception| resume_unwind(Box::new(exception)))
    }

    fn ln_density(&self, point: &[f64]) -> f64 {
        let padding = point[self.size..].iter().map(|x| 0.5 * x * x);
        self.call::<f64>(point) - padding.sum::<f64>()
    }

    /// Each parameter of the padding has a reading of its own, which leaves the degrees of freedom.
    fn residuals(&self, point: &[f64]) -> Vec<f64> {
        let Numbers(mut residuals) = self.call(point);
        residuals.extend(&point[self.size..]);
        residuals
    }
}

/// Gives what `work` does, or the exception that a [`Function`] raised in it.
fn catching<V>(work: impl FnOnce() -> Result<V>) -> PyResult<V> {
    match catch_unwind(AssertUnwindSafe(work)).map_err(<Box<dyn std::any::Any + Send>>::downcast) {
        Ok(outcome) => outcome.or_raise(),
        Err(Ok(exception)) => Err(*exception),
        Err(Err(panic)) => resume_unwind(panic),
    }
}

/// A parameter's name, the range of its starts, and the ends of its support.
type Given = (String, [f64; 2], [f64; 2]);

/// Each parameter's chains, and the chains' own doubts. What is left open is the library's default.
#[pyfunction]
pub(crate) fn sample(
    function: Bound<'_, PyAny>,
    parameters: Vec<Given>,
    chains: Option<usize>,
    draws: Option<usize>,
    seed: Option<u64>,
) -> PyResult<(Vec<Vec<Numbers>>, Vec<String>)> {
    let (function, usual) = (Function { function, size: parameters.len() }, Plan::default());
    let plan = Plan {
        chains: chains.unwrap_or(usual.chains),
        draws: draws.unwrap_or(usual.draws),
        seed: seed.unwrap_or(usual.seed),
    };
    let draws = catching(|| with_room!(function.size, run(&function, &parameters, plan)))?;
    let own = draws.parameters.into_iter().take(function.size);
    Ok((own.map(|it| it.chains.into_iter().map(Numbers).collect()).collect(), draws.warnings))
}

fn run<const D: usize>(function: &Function, given: &[Given], plan: Plan) -> Result<Draws>
where
    Size<D>: Supported,
{
    let parameters: [_; D] = std::array::from_fn(|index| match given.get(index) {
        None => Parameter { name: "", support: Support::Free, starts: -1.0..1.0 },
        Some((name, [from, to], ends)) => {
            Parameter { name, support: support(*ends), starts: *from..*to }
        }
    });
    run_chains_in_turn(|point| function.ln_density(point), &parameters, plan)
}

fn support([lower, upper]: [f64; 2]) -> Support<f64> {
    match (lower.is_finite(), upper.is_finite()) {
        (false, false) => Support::Free,
        (true, false) if lower == 0.0 => Support::Positive,
        (true, false) => Support::Above(lower),
        (false, true) => Support::Below(upper),
        (true, true) => Support::Between(lower, upper),
    }
}

/// The Laplace posterior at a peak. Python gets it as a dict.
#[derive(IntoPyObject)]
pub(crate) struct Peak {
    /// Each parameter's value, sd and interval.
    estimates: Vec<[Option<f64>; 4]>,
    covariance: Option<Numbers>,
    figures: Vec<(&'static str, f64)>,
    /// Why there are no error bars, if there are none.
    doubt: Option<String>,
}

impl Peak {
    /// The peak at the first `size` entries of `point`, whose whole covariance is by rows.
    fn new(point: &[f64], size: usize, covariance: Option<&[f64]>, dof: f64) -> Self {
        let estimate = |index: usize| {
            let sd = covariance.map(|entries| entries[index * (point.len() + 1)].sqrt());
            let marginal = sd.and_then(|sd| StudentT::new(point[index], sd, dof).ok());
            let interval = marginal.and_then(|marginal| marginal.interval(0.95).ok());
            [Some(point[index]), sd, interval.map(|it| it.lower), interval.map(|it| it.upper)]
        };
        let corner = |entries: &[f64]| {
            entries.chunks(point.len()).take(size).flat_map(|row| &row[..size]).copied().collect()
        };
        let estimates = (0..size).map(estimate).collect();
        Self { estimates, covariance: covariance.map(corner), figures: Vec::new(), doubt: None }
    }
}

/// Climbs to a peak of a log density.
#[pyfunction]
pub(crate) fn maximize(
    function: Bound<'_, PyAny>,
    start: Numbers,
    max_calls: u32,
) -> PyResult<Peak> {
    let (Numbers(start), size) = (&start, start.0.len());
    catching(|| with_room!(size, climb(&Function { function, size }, start, max_calls)))
}

fn climb<const D: usize>(function: &Function, start: &[f64], max_calls: u32) -> Result<Peak>
where
    Size<D>: Supported,
{
    let found = map::maximize::<f64, D>(|x| function.ln_density(x), padded(start), max_calls)?;
    let (point, laplace) = (found.map()?, found.laplace());
    let covariance = laplace.ok().map(|it| it.covariance());
    let mut peak =
        Peak::new(&point, function.size, covariance.as_ref().map(Matrix::as_slice), f64::INFINITY);
    peak.figures = vec![("ln_density", found.ln_density), ("calls", found.calls.into())];
    let of_padding = (D - function.size) as f64 * LN_SQRT_TAU;
    peak.figures.extend(laplace.map(|it| ("ln_evidence", it.ln_evidence() - of_padding)));
    Ok(Peak {
        doubt: laplace.err().map(|cause| format!("there are no error bars: {cause}")),
        ..peak
    })
}

/// The start; the prior's means and sds; the noise's sd and what that is worth; whether the noise is
/// taken as independent; and the most iterations.
#[derive(FromPyObject)]
pub(crate) struct Search(Numbers, [Numbers; 2], [Option<f64>; 2], bool, u32);

/// Fits a curve to its residuals.
#[pyfunction]
pub(crate) fn least_squares(function: Bound<'_, PyAny>, search: Search) -> PyResult<Peak> {
    let size = search.0.0.len();
    catching(|| with_room!(size, fit(&Function { function, size }, search)))
}

fn fit<const D: usize>(function: &Function, search: Search) -> Result<Peak>
where
    Size<D>: Supported,
{
    let Search(start, [mean, sd], [noise_sd, worth], is_independent, max_iterations) = search;
    let noise: Noise<f64> = noise(noise_sd, worth);
    let sd = std::array::from_fn(|index| sd.0.get(index).copied().unwrap_or(f64::INFINITY));
    let mut search =
        LeastSquares::<f64, D>::new(padded(&start.0), noise)?.with_prior(padded(&mean.0), sd)?;
    if is_independent {
        search = search.assuming_independence();
    }
    let fit = search.run(|point| function.residuals(&point), max_iterations)?;
    let mut peak =
        Peak::new(&fit.map(), function.size, Some(fit.covariance().as_slice()), fit.dof());
    peak.figures = vec![
        ("noise_sd", fit.noise_sd()),
        ("dof", fit.dof()),
        ("effective_rows", (fit.effective_readings() - (D - function.size) as f64).max(1.0)),
        ("calls", search.passes().into()),
    ];
    Ok(peak)
}
