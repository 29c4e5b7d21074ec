//! An example: a sensor that reads only a field's strength leaves its sign in doubt.

use microbayes::mcmc::{Chain, Slice, Summary, Trace};
use microbayes::{Pcg32, Real};

use crate::{Outcome, Report};

/// The field is thought to be 0.5 ± 2, and its square reads as 4 ± 1: modes near -2 and 2.
fn ln_density<T: Real>(&field: &T) -> T {
    let (prior, misfit) = ((field - T::HALF) / T::TWO, field.squared() - T::of(4.0));
    -T::HALF * (prior.squared() + misfit.squared())
}

/// Runs the example.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    // A width that spans both modes lets a step cross from one to the other.
    let mut chain = Chain::new(ln_density, T::TWO, Slice::doubling(T::of(10.0))?)?;
    let mut rng = Pcg32::new(1, 1);
    let (mut positive, mut trace) = (Summary::new(), Trace::<T, 1, 256>::new());
    for _ in 0..4000 {
        chain.step(ln_density, &mut rng);
        if let Some(&field) = chain.draw()? {
            report.draw(1, &["field"], &[field]);
            positive.observe(&[if field > T::ZERO { T::ONE } else { T::ZERO }])?;
            trace.observe(&[field])?;
        }
    }
    let ([chance], [range]) = (positive.mean()?, trace.interval(T::of(0.9))?);
    report.floats("answers", &[chance, range.lower, range.upper]);
    report.note(format_args!(
        "positive with probability {chance:.2}; 90% within {:.2} to {:.2}",
        range.lower, range.upper
    ));
    Ok(())
}
