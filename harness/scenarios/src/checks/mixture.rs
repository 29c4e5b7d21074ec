//! Scoring under a mixture: usual readings, far ones, impossible ones, and a snapshot.

use microbayes::math::exp_m1;
use microbayes::mixture::Mixture;
use microbayes::snapshot::{FromSnapshot, Snapshot};
use microbayes::{Pcg32, Real};

use crate::shared::states;
use crate::{Outcome, Report};

/// Runs once in each float.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    let mut buffer = [0; Mixture::<f64, 3, 4>::MAX_BYTES];
    let snapshot = states::mixture::<T, 3, 4>()?.save(&mut buffer)?;
    report.bytes("snapshot", snapshot);
    let mixture = Mixture::<T, 3, 4>::from_snapshot(snapshot)?;

    let mut rng = Pcg32::new(3, 3);
    for step in 0..200 {
        report.next_step();
        let mut reading = states::reading(&mut rng);
        // Ever further off, until the distance overflows and then the reading does.
        reading[0] += exp_m1(T::from_u32(step).squared() * T::from_u32(step) * T::of(1e-4));
        let score = mixture.score(&reading);
        report.integer("refused", score.is_err());
        if let Ok(score) = score {
            report.float("ln density", score.ln_density);
            report.floats("responsibilities", &score.responsibilities);
            report.integer("component", score.component);
            report.integer("anomalous", score.anomalous);
        }
    }
    Ok(())
}
