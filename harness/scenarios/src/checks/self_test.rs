//! The self-test, which every board must pass.

use microbayes::{Real, self_test};

use crate::{Outcome, Report};

/// Runs the scenario.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    report.integer("fault", self_test::run::<T>().map_or_else(|fault| fault as u8 + 1, |()| 0));
    Ok(())
}
