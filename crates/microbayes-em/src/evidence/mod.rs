//! The noise level and the prior for a regression, chosen by maximising the evidence.
//!
//! The coefficients are the hidden variables, with the prior N(0, τ²) on standardised columns, and
//! τ and the noise sd σ are the parameters (MacKay 1992). An intercept is not shrunk. All that is
//! needed from the rows is their triangular [`Factor`], so one pass in constant memory serves
//! every iteration and every degree.
//!
//! ```
//! use microbayes::Forgetting;
//! use microbayes::math::sin;
//! use microbayes_em::evidence::{Factor, Intercept, Variances, best_degree};
//!
//! let mut factor = Factor::new(4, Intercept::First)?;
//! for step in 0..200 {
//!     let x = f64::from(step);
//!     let noise = sin(1.7 * x * x);
//!     factor.observe(&[1.0, x, x * x, x * x * x], 3.0 + 0.5 * x + 0.01 * x * x + noise)?;
//! }
//! let tuned = best_degree(&factor, &[0, 1, 2, 3], Variances::Shared)?;
//! assert_eq!(tuned.degree, 2);
//! let estimator = tuned.estimator::<f32>(Forgetting::window(500))?;
//! # Ok::<(), microbayes_em::Error>(())
//! ```

mod design;
mod factor;
mod model;
mod tuned;

pub use factor::{Factor, Intercept};
pub use model::Variances;
pub use tuned::Tuned;

use crate::error::require;
use crate::{Error, Result};
use design::Design;
use model::Evidence;

/// A higher degree must gain more than this, so that rounding does not decide a tie.
const TIE: f64 = 1e-6;

/// The noise level and prior with the highest evidence, using every feature.
///
/// # Errors
/// For a constant feature or reading, or fewer than two rows more than features. The reading
/// counts as the column after the last feature.
#[doc(
    alias = "empirical Bayes",
    alias = "marginal likelihood",
    alias = "BayesianRidge",
    alias = "ARD"
)]
pub fn tune(factor: &Factor, variances: Variances) -> Result<Tuned> {
    best_degree(factor, &vec![1; factor.features()], variances)
}

/// [`tune`], keeping only the features up to the polynomial degree with the highest evidence.
///
/// `degrees` has one entry for each feature: its power, or 0 or 1 if it is always to be kept. A
/// power's prior is on the part of it that the earlier, lower powers leave unexplained, so the
/// choice does not depend on where x has its zero. Degrees are compared under a shared variance:
/// with one for each feature a useless power would cost nothing.
///
/// # Errors
/// As [`tune`].
pub fn best_degree(factor: &Factor, degrees: &[usize], variances: Variances) -> Result<Tuned> {
    require(degrees.len() == factor.features(), "the degrees", "one for each feature")?;
    let triangle = factor.triangle();
    let fit = |degree, variances| {
        let design = Design::new(&triangle, degrees, degree)?;
        let fit = Evidence { design: &design, variances }.fit()?;
        Ok(Tuned::new(&design, degree, fit))
    };

    let mut higher: Vec<usize> = degrees.iter().copied().filter(|&degree| degree > 1).collect();
    higher.sort_unstable();
    higher.dedup();
    let mut best = fit(1, Variances::Shared)?;
    for degree in higher {
        match fit(degree, Variances::Shared) {
            Ok(tuned) if tuned.ln_evidence > best.ln_evidence + TIE => best = tuned,
            Ok(_) => {}
            Err(Error::TooFewRows { .. }) => break,
            Err(other) => return Err(other),
        }
    }
    if variances == Variances::Shared { Ok(best) } else { fit(best.degree, variances) }
}
