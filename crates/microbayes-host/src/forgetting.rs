//! Choosing the forgetting factor under which a model's one-step forecasts score best.

use anyhow::Result;

use crate::input::{Column, Input, Row, Rows};
use crate::score::WARM_UP;
use crate::{Innovation, Learner, Literal, Model, Observer, Options, Precision, Step, fit};

/// Each factor is tried on this many rows at most.
const MOST_ROWS: u64 = 100_000;
/// The shortest memory that is tried, in rows.
const SHORTEST_WINDOW: f64 = 4.0;
/// An error counts as this many sds at most, so that a glitch does not choose the factor.
const CLIP_SDS: f64 = 6.0;
/// To forget at all must gain this many nats. It is one more parameter, and this is the likelihood
/// ratio test's limit at 5% for one that cannot be negative.
const LEAST_GAIN: f64 = 1.35;

/// The factor whose forecasts have the highest log score over the first 100,000 rows, after the warm-up.
/// It is 1 if forgetting does not clearly help. The input is read some twenty times.
///
/// # Errors
/// Those of [`fit`], if it fails under every factor.
pub fn best_forgetting(model: &dyn Model, options: &Options, input: &dyn Input) -> Result<Literal> {
    let try_out = |forget: Literal| {
        let options =
            Options { forget: Some(forget), precision: Some(Precision::F64), ..options.clone() };
        let mut score = Total::default();
        fit(model, &options, &Head(input), &mut [&mut score], &mut Vec::new()).map(|_| score)
    };
    let mean_score = |score: &Total| score.ln_density / score.rows.max(1.0);
    let remembering = try_out(1.0.into())?;
    let score_of =
        |window: f64| try_out(factor(window)).map_or(f64::NEG_INFINITY, |score| mean_score(&score));

    // Windows double up to the log's length, and then the search closes in on the best of those.
    let windows = std::iter::successors(Some(SHORTEST_WINDOW), |window| Some(2.0 * window));
    let windows = windows.take_while(|&window| window <= 2.0 * remembering.rows);
    let better = |best: (f64, f64), window: f64| {
        Some((window, score_of(window))).filter(|new| new.1 > best.1).unwrap_or(best)
    };
    let mut best = windows.fold((f64::INFINITY, f64::NEG_INFINITY), better);
    for ratio in [2.0_f64.sqrt(), 2.0_f64.powf(0.25)] {
        best = [best.0 / ratio, best.0 * ratio].into_iter().fold(best, better);
    }
    let gain = (best.1 - mean_score(&remembering)) * remembering.rows;
    Ok(if gain > LEAST_GAIN { factor(best.0) } else { 1.0.into() })
}

/// The factor for a window, short enough to be typed: what it forgets has two digits.
fn factor(window: f64) -> Literal {
    let decimals = window.log10().ceil() as usize + 1;
    format!("{:.*}", decimals.min(16), 1.0 - window.recip()).parse().unwrap_or(1.0.into())
}

/// The score of a run's forecasts.
#[derive(Default)]
struct Total {
    offered: u64,
    rows: f64,
    ln_density: f64,
}

impl Observer for Total {
    fn after(&mut self, _: &Row, step: Option<&Step>, _: &dyn Learner) -> Result<()> {
        self.offered += 1;
        if let Some(innovation) =
            step.and_then(|step| step.innovation).filter(|_| self.offered > WARM_UP)
        {
            let error = innovation.error.abs().min(CLIP_SDS * innovation.scale);
            self.ln_density += Innovation { error, ..innovation }.ln_density();
            self.rows += 1.0;
        }
        Ok(())
    }
}

/// The first rows of an input that will be read again.
struct Head<'a>(&'a dyn Input);

impl Input for Head<'_> {
    fn open(&self, columns: &[Column], _again: bool) -> Result<Box<dyn Rows + '_>> {
        Ok(Box::new(HeadRows { rows: self.0.open(columns, true)?, left: MOST_ROWS }))
    }
}

struct HeadRows<'a> {
    rows: Box<dyn Rows + 'a>,
    left: u64,
}

impl Rows for HeadRows<'_> {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(false) };
        self.left = left;
        self.rows.read(row)
    }

    fn source(&self) -> &str {
        self.rows.source()
    }

    fn name(&self, column: usize) -> String {
        self.rows.name(column)
    }

    fn position(&self, column: usize) -> usize {
        self.rows.position(column)
    }

    fn skipped(&self) -> u64 {
        self.rows.skipped()
    }
}
