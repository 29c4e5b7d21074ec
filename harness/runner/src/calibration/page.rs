//! The tables of coverage, for a terminal and for `docs/calibration.md`.

use std::fs;

use anyhow::{Result, bail};
use microbayes_host::text::significant;

use super::{Case, OURS, Tally, quantile};
use crate::markdown::{Grid, distinct, renew_tables};
use crate::root;

/// An interval that holds the truth less often than this has failed. It is over four standard
/// errors short of 95%.
const LEAST_COVERAGE: f64 = 0.9;

/// Every case, and then the summary.
pub fn tables(cases: &[Case]) -> String {
    format!("{}\n{}", every_case(cases), summary(cases))
}

/// Renews the tables of `docs/calibration.md`, and leaves all else.
pub fn write(cases: &[Case]) -> Result<()> {
    let path = root().join("docs/calibration.md");
    let table = |words: &str, _: &str| match words.trim() {
        "summary" => Ok(summary(cases)),
        "cases" => Ok(every_case(cases)),
        other => bail!("`{other}` is no table: give summary or cases"),
    };
    let text = renew_tables(&fs::read_to_string(&path)?, "calibration", table)?;
    Ok(fs::write(path, text)?)
}

fn every_case(cases: &[Case]) -> Grid {
    let mut grid = Grid::new("Estimator: noise");
    for case in cases {
        for Tally { method, coverage, width, .. } in &case.methods {
            let mark = if *coverage < LEAST_COVERAGE { " ✗" } else { "" };
            let cell = format!("{:.1}%{mark} ({})", 100.0 * coverage, significant(*width, 2));
            grid.set(&format!("{}: {}", case.estimator, case.noise), method, cell);
        }
    }
    grid
}

/// For each estimator and method, on how many kinds of noise it held, and its median width there.
fn summary(cases: &[Case]) -> Grid {
    let mut grid = Grid::new("Estimator");
    let methods = distinct(cases.iter().flat_map(|case| &case.methods).map(|tally| &tally.method));
    for estimator in distinct(cases.iter().map(|case| case.estimator)) {
        for method in &methods {
            let own = cases.iter().filter(|case| case.estimator == estimator);
            grid.set(estimator, method, held(own, method));
        }
    }
    for method in methods {
        let entered = cases.iter().filter(|case| case.tally(method).is_some());
        grid.set("**All**", method, held(entered.clone(), method));
        if method != OURS {
            grid.set("**Ours, on those cases**", method, held(entered, OURS));
        }
    }
    grid
}

/// In how many of the cases that it entered a method held, and its median width in those.
fn held<'a>(cases: impl Iterator<Item = &'a Case>, method: &str) -> String {
    let entered: Vec<_> = cases.filter_map(|case| case.tally(method)).collect();
    let widths = entered.iter().filter(|it| it.coverage >= LEAST_COVERAGE).map(|it| it.width);
    match (widths.clone().count(), entered.len()) {
        (_, 0) => String::new(),
        (0, all) => format!("0 of {all}"),
        (held, all) => format!("{held} of {all} ({})", significant(quantile(widths, 0.5), 2)),
    }
}
