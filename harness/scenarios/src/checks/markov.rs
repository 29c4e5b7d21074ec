//! Markov filters: in readings and in uneven time, through a reboot and past impossible readings.

use microbayes::markov::{Filter, MarkovMixture, MixtureFilter, Transitions};
use microbayes::prelude::*;
use microbayes::{Pcg32, Real};
use microbayes_math::variate;

use crate::shared::states;
use crate::{Outcome, Report};

/// Runs once in each float.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    let mixture = states::mixture::<T, 2, 3>()?;
    let in_time = Transitions::dwell_times([T::of(40.0), T::of(0.7), T::from_u32(900)]);
    let transitions = Transitions::per_reading(in_time.over(T::ONE)?);
    let mut timed = Filter::new(in_time)?;
    let mut stepped = MixtureFilter::<T, _, 3>::start(MarkovMixture { mixture, transitions })?;
    let mut rng = Pcg32::new(3, 3);
    for step in 0..120 {
        report.next_step();
        let mut reading = states::reading(&mut rng);
        reading[0] += if step % 40 == 39 { T::from_u32(30) } else { T::ZERO };
        let elapsed = variate::normal::<T, _>(&mut rng).squared().squared();
        let ln_density = timed.observe_after(elapsed, mixture.ln_likelihoods(&reading)?)?;
        report.float("ln density", ln_density);
        report.floats("probabilities", &timed.probabilities()?);
        report.integer("refused", timed.observe([-T::INFINITY; 3]).is_err());

        let score = stepped.observe(&reading)?;
        report.floats("responsibilities", &score.responsibilities);
        report.integer("anomalous", score.anomalous);
        if step % 50 == 25 {
            stepped.advance(T::of(6.5))?;
            let mut page = [0; 512];
            let snapshot = stepped.save(&mut page)?;
            report.bytes("snapshot", snapshot);
            stepped = FromSnapshot::from_snapshot(snapshot)?;
        }
    }
    report.floats("ln evidence", &[timed.ln_evidence()?, stepped.ln_evidence()?]);
    Ok(())
}
