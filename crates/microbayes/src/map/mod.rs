//! The most probable parameters of any model, and error bars from the curvature there.
//!
//! [`maximize`] finds the maximum a posteriori (MAP) estimate with no gradient and a bounded number
//! of density calls. It takes far fewer than a sampler, and gives a [`Laplace`] approximation too.
//! For a curve with Gaussian noise, [`LeastSquares`] takes about a tenth as many again.
//!
//! ```
//! use microbayes::math::{exp, squared};
//!
//! // A thermistor's resistance, R = R₂₅ exp(B (1/T - 1/298.15)), read to 1%.
//! let readings = [(273.15, 27_280.0), (298.15, 9_950.0), (323.15, 4_170.0), (348.15, 1_950.0)];
//! let ln_density = |&[r25, b]: &[f64; 2]| {
//!     let law = |kelvin: f64| r25 * exp(b * (1.0 / kelvin - 1.0 / 298.15));
//!     let misfit = |&(kelvin, ohms): &(f64, f64)| squared((law(kelvin) / ohms - 1.0) / 0.01);
//!     -0.5 * readings.iter().map(misfit).sum::<f64>()
//! };
//!
//! let laplace = microbayes::map::maximize(ln_density, [5000.0, 2000.0], 2000)?.laplace()?;
//! let ([_, b], [_, b_sd]) = (laplace.map(), laplace.sd());
//! assert!((b - 3340.0).abs() < b_sd && b_sd < 20.0);
//! # Ok::<(), microbayes::Error>(())
//! ```

mod laplace;
mod least_squares;
mod newton;
mod objective;
mod simplex;
pub(crate) mod whitening;

pub use self::laplace::Laplace;
pub use self::least_squares::{Fit, LeastSquares, Progress, Residual};
use self::objective::{BudgetExhausted, Evaluation, Objective};
use crate::mcmc::adaptive::check_start;
use crate::mcmc::chain::{resolved, usable_start};
use crate::{Error, Real, Result, Size, Supported};

/// The highest point that a search found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Maximum<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    /// The parameters there.
    pub point: [T; D],
    /// The log density there.
    pub ln_density: T,
    /// The budget that the search used.
    pub calls: u32,
    /// False if the budget ran out first, or the density has no peak to find.
    pub converged: bool,
    laplace: Option<Laplace<T, D>>,
}

impl<T: Real, const D: usize> Maximum<T, D>
where
    Size<D>: Supported,
{
    /// The MAP estimate, in the density's own parameters with no Jacobian.
    ///
    /// # Errors
    /// If the search did not converge.
    pub fn map(&self) -> Result<[T; D]> {
        self.converged.then_some(self.point).ok_or(Error::OutOfRange {
            what: "the density's peak",
            must_be: "within reach: raise the budget, start nearer, or give a proper prior",
        })
    }

    /// The normal distribution with this peak and curvature.
    ///
    /// # Errors
    /// If the search did not converge, or the peak is a kink, a ridge or an edge of the support.
    pub fn laplace(&self) -> Result<Laplace<T, D>> {
        self.map()?;
        self.laplace.ok_or(Error::OutOfRange {
            what: "the density's peak",
            must_be: "smooth, inside the support, and curved in every direction",
        })
    }
}

/// Climbs from `start` to a peak of `ln_density`, with at most `max_calls` calls to it.
///
/// A simplex search gets near, and Newton's method on differences finishes. A smooth density takes
/// a few hundred calls a parameter. NaN and +∞ count as zero density. The peak is a local one.
///
/// # Errors
/// If the start is not finite, the density there is zero, NaN or infinite, the budget is zero, or
/// the log density at the peak is so large that its rounding hides the peak.
#[doc(
    alias = "maximum a posteriori",
    alias = "Nelder-Mead",
    alias = "optimize",
    alias = "maximise"
)]
pub fn maximize<T: Real, const D: usize>(
    mut ln_density: impl FnMut(&[T; D]) -> T,
    start: [T; D],
    max_calls: u32,
) -> Result<Maximum<T, D>>
where
    Size<D>: Supported,
{
    check_start(&start)?;
    let calls_left = max_calls
        .checked_sub(1)
        .ok_or(Error::OutOfRange { what: "the budget", must_be: "at least one call" })?;
    let best = Evaluation { point: start, value: usable_start(ln_density(&start))? };
    let mut objective = Objective { ln_density, calls_left, best };

    let (converged, laplace) = search(&mut objective).unwrap_or((false, None));
    let Evaluation { point, value } = objective.best;
    let (point, ln_density) = laplace.map_or((point, value), |peak| (peak.map(), peak.ln_peak));
    // A density that rises without end stops only where the floats do.
    let converged = converged && whitening::in_range(&point.map(|x| x * T::of(1024.0)));
    if converged {
        resolved(ln_density)?;
    }
    let calls = max_calls.saturating_sub(objective.calls_left);
    Ok(Maximum { point, ln_density, calls, converged, laplace })
}

/// Whether a peak was found, and its approximation if it is smooth. Every round uses budget.
fn search<T: Real, F: FnMut(&[T; D]) -> T, const D: usize>(
    objective: &mut Objective<T, F, D>,
) -> Result<(bool, Option<Laplace<T, D>>), BudgetExhausted>
where
    Size<D>: Supported,
{
    loop {
        let before = objective.best;
        let size = before.value.abs();
        let tolerance = T::EPSILON.sqrt().greater(T::of(4.0) * T::EPSILON * size);
        let (scales, all_found) = objective.scales(before, T::ONE.greater(size / T::of(256.0)))?;
        let collapsed = simplex::nelder_mead(objective, &scales, tolerance)?;
        if let Some((whitening, ln_peak)) = newton::maximize(objective, collapsed)? {
            return Ok((true, Some(Laplace { whitening, ln_peak })));
        }
        // A simplex can stall on a slope, so a peak that is not smooth must survive a fresh one.
        if collapsed && objective.best.value - before.value <= tolerance {
            return Ok((all_found, None));
        }
    }
}
