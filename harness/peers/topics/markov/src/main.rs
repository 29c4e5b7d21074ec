//! One iteration of Baum-Welch, for columns x states with full covariances.

use anyhow::{Result, ensure};
use microbayes_em::markov::{Chain, HiddenMarkov, Sequence};
use microbayes_em::mixture::{Component, Covariance};
use microbayes_em::nalgebra::{DMatrix, DVector};
use microbayes_em::{Em, Pcg32};
use microbayes_math::variate::{normal, uniform};
use peers_frame::{Run, Unit, workload};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/hmmlearn_peer.py");
const ROWS: usize = 200_000;
const ITERATIONS: usize = 10;

fn main() -> Result<()> {
    for (columns, states) in [(1, 2), (3, 4), (8, 8)] {
        let name = format!("markov/{columns}x{states}");
        workload(&name, Unit::Milliseconds, |run| compare(run, columns, states))?;
    }
    Ok(())
}

/// Both start from the first rows as means, unit covariances and even transitions. The E step at
/// our start is charged to the iterations; the peer's start is taken off its time.
fn compare(run: &Run, columns: usize, states: usize) -> Result<()> {
    let values = simulate(columns, states);
    let sequence = Sequence::new(&values, columns)?;
    let model = HiddenMarkov::new(&sequence, states, Covariance::Full)?;
    let state = |mean: &[f64]| Component {
        weight: 1.0,
        mean: DVector::from_column_slice(mean),
        covariance: DMatrix::identity(columns, columns),
    };
    let start: Vec<_> = values.chunks(columns).take(states).map(state).collect();
    let even = (states as f64).recip();
    let transitions = DMatrix::repeat(states, states, even);
    let chain = Chain { initial: DVector::repeat(states, even), transitions };
    let em = Em { tolerance: 0.0, momentum: false, max_iterations: ITERATIONS, ..Em::default() };
    let fit = || model.fit_from(&em, &start, &chain);
    run.ours(run.time("microbayes", fit) / ITERATIONS as f64);

    let (file, ours) = (run.share(&values)?, fit()?.states.ln_likelihood);
    let mut theirs = ours;
    run.try_peer("hmmlearn", || {
        let [columns, states, iterations] = [columns, states, ITERATIONS].map(|n| n.to_string());
        let answer = run.python(SCRIPT, &[&file, &columns, &states, &iterations])?;
        theirs = answer.number("ln_likelihood")?;
        answer.number("seconds")
    });
    ensure!((ours / theirs - 1.0).abs() < 1e-9, "our likelihood is {ours}, theirs {theirs}");
    Ok(())
}

/// Overlapping states that last for about 50 rows. The first rows have one of each.
fn simulate(columns: usize, states: usize) -> Vec<f64> {
    let mut rng = Pcg32::new(1, 1);
    let centres: Vec<f64> =
        (0..states * columns).map(|_| 2.0 * normal::<f64, _>(&mut rng)).collect();
    let (mut values, mut state) = (Vec::new(), 0);
    for row in 0..ROWS {
        let draw = uniform::<f64, _>(&mut rng) * 50.0;
        if row < states {
            state = row;
        } else if draw < 1.0 {
            state = (draw * states as f64) as usize;
        }
        let centre = &centres[state * columns..][..columns];
        values.extend(centre.iter().map(|mean| mean + normal::<f64, _>(&mut rng)));
    }
    values
}
