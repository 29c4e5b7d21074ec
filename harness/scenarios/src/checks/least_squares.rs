//! An example: a battery's two RC pairs from one pulse, an iteration at a time.

use microbayes::Real;
use microbayes::distribution::Joint;
use microbayes::map::{LeastSquares, Progress};
use microbayes::regression::Noise;

use crate::shared::battery::{START, residuals, simulate};
use crate::{Outcome, Report};

/// Runs the example.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    let readings = simulate::<T>();
    let mut search = LeastSquares::new(START.map(T::of), Noise::Unknown)?;
    while search.step(|parameters| residuals(&readings, parameters))? == Progress::Searching {
        report.next_step();
        report.floats("point", &search.point());
    }
    let fit = search.fit()?;
    report.floats("map", &fit.map());
    report.floats("sd", &fit.sd());
    let milliohms = fit.derived(|&[_, _, r0, r1, r2, ..]| T::of(1e3) * (r0 + r1 + r2))?;
    report.note(format_args!(
        "the resistance is {:.2} +- {:.2} mOhm, after {} passes",
        milliohms.location(),
        milliohms.scale(),
        search.passes()
    ));
    Ok(())
}
