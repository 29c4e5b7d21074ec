//! An example: on which day did a machine's fault rate change, and from what to what?
//!
//! The whole posterior has no closed form, but each unknown's does once the others are known.

use microbayes::conjugate::{Events, Model, PoissonPrior};
use microbayes::math::{exp, ln};
use microbayes::mcmc::{BurnIn, Chain, Exact, Summary};
use microbayes::prelude::*;
use microbayes::{Pcg32, Real, Result};
use microbayes_math::variate;

use crate::{Outcome, Report};

/// Simulated faults a day.
const FAULTS: [u32; 20] = [1, 0, 2, 1, 1, 0, 3, 1, 0, 2, 1, 2, 5, 3, 6, 4, 7, 3, 5, 4];

#[derive(Clone, Copy)]
struct Change<T> {
    /// The first day at the new rate. Days count from 0, and each rate has at least one.
    day: usize,
    rates: [T; 2],
}

/// Given the day, each rate has a conjugate posterior.
fn draw_rates<T: Real>(change: &mut Change<T>, rng: &mut Pcg32) -> Result<()> {
    for (rate, days) in change.rates.iter_mut().zip(<[_; 2]>::from(FAULTS.split_at(change.day))) {
        let mut model = Model::new(PoissonPrior::about(T::TWO, T::HALF))?;
        model.observe(Events {
            count: days.iter().sum(),
            exposure: T::from_u32(days.len() as u32),
        })?;
        *rate = model.posterior()?.draw(rng);
    }
    Ok(())
}

/// Given the rates, each day is as probable as it makes the counts.
fn draw_day<T: Real>(change: &mut Change<T>, rng: &mut Pcg32) {
    let [before, after] = change.rates;
    let (ln_ratio, mut sum) = (ln(before / after), T::ZERO);
    let ln_weights: [T; FAULTS.len() - 1] = core::array::from_fn(|day| {
        sum += T::from_u32(FAULTS[day]) * ln_ratio + after - before;
        sum
    });
    let highest = ln_weights.into_iter().fold(sum, T::greater);
    change.day =
        1 + variate::categorical(rng, ln_weights.map(|each| exp(each - highest)).into_iter());
}

/// Runs the example.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    let day = Exact(|change: &mut Change<T>, rng: &mut Pcg32| {
        draw_day(change, rng);
        Ok(())
    });
    let scan = BurnIn { steps: 50, kernel: (Exact(draw_rates), day) };
    // Exact conditionals need no density.
    let mut chain = Chain::new(|_| T::ZERO, Change { day: 1, rates: [T::ONE; 2] }, scan)?;
    let (mut rng, mut summary) = (Pcg32::new(1, 1), Summary::new());
    for _ in 0..2050 {
        chain.step(|_| T::ZERO, &mut rng);
        if let Some(&Change { day, rates: [before, after] }) = chain.draw()? {
            let draw = [T::from_u32(day as u32), before, after];
            report.draw(1, &["day", "before", "after"], &draw);
            summary.observe(&draw)?;
        }
    }
    let ([day, before, after], [day_sd, ..]) = (summary.mean()?, summary.sd()?);
    report.floats("means", &[day, before, after]);
    report.note(format_args!(
        "{before:.1} faults a day, then {after:.1} from day {day:.1} +- {day_sd:.1}"
    ));
    Ok(())
}
