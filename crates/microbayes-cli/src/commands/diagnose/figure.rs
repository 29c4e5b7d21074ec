//! The four plots of one parameter. Their size does not grow with the number of draws.

use anyhow::Result;
use microbayes_diagnostics::{Chains, Summary, autocorrelation};
use microbayes_io::draws::Parameter;

use crate::plot::{self, Ink, Mark, Panel, Point};

/// As many as the palette has colours.
pub(super) const MAX_CHAINS: usize = 6;
/// A trace shows the least and greatest draw of each of this many stretches.
const TRACE_STRETCHES: usize = 150;
const RANK_BINS: usize = 20;
/// The most points of a curve.
const CURVE_POINTS: usize = 100;

/// The figure of the parameter at `index` as SVG, or `None` if a draw is not finite.
pub(super) fn svg(all: &Summary, parameters: &[Parameter], index: usize) -> Result<Option<String>> {
    let summary = &all.parameters[index];
    let chains: Vec<_> =
        parameters[index].chains.iter().map(|chain| &chain[..all.draws_per_chain]).collect();
    let Ok(pooled) = Chains::new(&chains) else { return Ok(None) };
    let shown = &chains[..chains.len().min(MAX_CHAINS)];
    let (length, total) = (chains[0].len(), (chains.len() * chains[0].len()) as f64);

    let traces = shown.iter().map(|chain| trace(chain));
    let traces = lines(Panel::new("Trace", "draw", ""), traces, true);

    // The outermost draws of a heavy tail would squeeze all the others into one bin.
    let (low, high) = (pooled.quantile(0.005)?, pooled.quantile(0.995)?);
    let bins = (2.0 * (length as f64).cbrt()).clamp(5.0, CURVE_POINTS as f64 / 2.0) as usize;
    let densities = shown.iter().map(|chain| density(chain, low, high, bins));
    let densities = lines(Panel::new("Density", "value", ""), densities, false);

    let histograms = pooled.rank_histogram(RANK_BINS);
    // Its ranks are as large as what the autocorrelations are about to take.
    drop(pooled);
    let even = (length / 2 * 2) as f64 / RANK_BINS as f64;
    let ranks =
        histograms.iter().take(MAX_CHAINS).map(|counts| steps(counts, 0.0, 1.0, even.recip()));
    let panel = Panel::new("Ranks: level if the chains agree", "rank among all draws", "");
    let ranks = lines(guided(panel, 1.0, 1.0), ranks, false);

    let time = total / summary.ess_bulk.unwrap_or(total);
    let max_lag = ((3.0 * time) as usize).max(20).min(length / 2);
    let correlations = shown.iter().map(|chain| correlations(chain, max_lag));
    let panel = guided(Panel::new("Autocorrelation", "lag", ""), max_lag as f64, 0.0);
    let correlations = lines(panel, correlations, false);

    plot::svg(&summary.name, &[vec![traces], vec![densities, ranks, correlations]]).map(Some)
}

/// Adds a line for each chain.
fn lines(panel: Panel, curves: impl Iterator<Item = Vec<Point>>, with_legend: bool) -> Panel {
    curves.enumerate().fold(panel, |panel, (chain, points)| {
        let legend = if with_legend { format!("chain {}", chain + 1) } else { String::new() };
        panel.with(Mark::Line(points), Ink::Model(chain), &legend)
    })
}

/// Adds the level at which an ideal sampler's curves would lie.
fn guided(panel: Panel, right: f64, level: f64) -> Panel {
    // The guide starts from zero so that the axis does, and noise does not look like a slope.
    panel.with(Mark::Line(vec![(0.0, 0.0), (0.0, level), (right, level)]), Ink::Guide, "")
}

/// The extremes of each stretch in the order drawn, so that no excursion is thinned away.
fn trace(chain: &[f64]) -> Vec<Point> {
    let stretch = chain.len().div_ceil(TRACE_STRETCHES);
    let mut points = Vec::new();
    for (draws, start) in chain.chunks(stretch).zip((1..).step_by(stretch)) {
        let numbered = draws.iter().zip(start..).map(|(&draw, number)| (f64::from(number), draw));
        let by_draw = |a: &Point, b: &Point| a.1.total_cmp(&b.1);
        points.extend(numbered.clone().min_by(by_draw).into_iter().chain(numbered.max_by(by_draw)));
    }
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    points.dedup();
    points
}

/// A histogram over `low..=high`. Unlike a smoothed curve, it invents nothing beyond a bound.
fn density(chain: &[f64], low: f64, high: f64, bins: usize) -> Vec<Point> {
    if low == high {
        return vec![(low, 0.0), (low, 1.0)];
    }
    let width = (high - low) / bins as f64;
    let mut counts = vec![0.0; bins];
    for draw in chain.iter().filter(|&draw| (low..=high).contains(draw)) {
        counts[(((draw - low) / width) as usize).min(bins - 1)] += 1.0;
    }
    let outline = steps(&counts, low, high, 1.0 / (width * chain.len() as f64));
    [vec![(low, 0.0)], outline, vec![(high, 0.0)]].concat()
}

/// The tops of a histogram's bars, which span `from..to`.
fn steps(counts: &[f64], from: f64, to: f64, scale: f64) -> Vec<Point> {
    let edge = |bin: usize| from + (to - from) * bin as f64 / counts.len() as f64;
    let top =
        |(bin, count): (usize, &f64)| [(edge(bin), count * scale), (edge(bin + 1), count * scale)];
    counts.iter().enumerate().flat_map(top).collect()
}

/// Nothing, for a chain that never moves.
fn correlations(chain: &[f64], max_lag: usize) -> Vec<Point> {
    let values = autocorrelation(chain, max_lag).unwrap_or_default();
    let points = values.into_iter().enumerate().map(|(lag, value)| (lag as f64, value));
    points.step_by(max_lag.div_ceil(CURVE_POINTS).max(1)).collect()
}
