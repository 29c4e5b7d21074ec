//! The figure of `mixture --plot`.

use std::f64::consts::TAU;

use anyhow::Result;
use microbayes::distribution::{Density, Normal};
use microbayes_em::mixture::{Component, MixtureFit};
use microbayes_host::mixture::{Readings, Search, State};

use crate::plot::{self, Ink, Mark, Panel, Point, Series};

/// The most rows that are drawn as dots.
const DOTS: usize = 600;

/// With more components than this, colours repeat and a legend would not fit.
const LEGENDS: usize = 6;

/// The most columns that get a histogram, and pairs of columns that get a scatter plot.
const HISTOGRAMS: usize = 6;
const SCATTERS: usize = 3;

const BINS: usize = 50;
const CURVE_POINTS: u32 = 64;

pub(crate) fn svg(search: &Search, states: &[State]) -> Result<String> {
    let Search { readings: rows, fit, scorer, .. } = search;
    let mut workspace = vec![0.0; scorer.workspace_len()];
    let mut densities = Series::default();
    let mut dots = vec![Vec::new(); scorer.component_count()];
    let mut in_time = vec![Vec::new(); scorer.component_count()];
    let stride = rows.weights.len().div_ceil(DOTS);
    for (position, reading) in rows.rows().enumerate() {
        // A row with no weight took no part in the fit, and may be anywhere.
        if rows.weights[position] > 0.0 {
            let score = scorer.score(reading, &mut workspace)?;
            densities.push(rows.indices[position] as f64, score.ln_density);
            // One row from each stretch, at a place that moves so as not to beat with a cycle.
            if position % stride == (position / stride).pow(2) % stride {
                let hidden = states.get(rows.indices[position] as usize).map(|state| state.path);
                let state = usize::from(hidden.unwrap_or(score.component));
                dots[state].push(reading);
                in_time[state].push((rows.indices[position] as f64, reading[0]));
            }
        }
    }

    let size = rows.names.len();
    let pairs = (1..size).flat_map(|y| (0..y).map(move |x| (x, y))).take(SCATTERS);
    let mut panels: Vec<Panel> = pairs.map(|pair| scatter(rows, fit, &dots, pair)).collect();
    for column in 0..size.min(HISTOGRAMS) {
        panels.push(histogram(rows, fit, column)?);
    }
    panels.push(trace(fit));
    let mut grid: Vec<Vec<Panel>> = panels.chunks(2).map(<[Panel]>::to_vec).collect();
    if !states.is_empty() {
        grid.splice(..0, over_time(rows, fit, states, in_time).map(|panel| vec![panel]));
    }

    let ends = [rows.indices.first(), rows.indices.last()].into_iter().flatten();
    let threshold = Mark::Line(ends.map(|&row| (row as f64, scorer.threshold())).collect());
    grid.push(vec![
        Panel::new("How usual each reading is", "row", "ln density")
            .with(densities.dots(), Ink::Data, "")
            .with(threshold, Ink::Alert, "threshold for an anomaly"),
    ]);
    plot::svg(&plot::title("Operating states", &rows.source), &grid)
}

/// The first column's `dots` in each state, and the states themselves.
fn over_time(
    rows: &Readings,
    fit: &MixtureFit,
    states: &[State],
    dots: Vec<Vec<Point>>,
) -> [Panel; 2] {
    let mut readings = Panel::new("Readings, by their state", "row", &rows.names[0]);
    for (state, dots) in dots.into_iter().enumerate() {
        readings = readings.with(Mark::Dots(dots), Ink::Model(state), &legend(fit, state));
    }
    let (mut filtered, mut path) = (Series::default(), Series::default());
    for (row, state) in states.iter().enumerate() {
        filtered.push(row as f64, state.filtered.into());
        path.push(row as f64, state.path.into());
    }
    let states = Panel::new("States over time", "row", "state")
        .with(filtered.line(), Ink::Guide, "as a device has it")
        .with(path.line(), Ink::Data, "given the whole log");
    [readings, states]
}

fn scatter(
    rows: &Readings,
    fit: &MixtureFit,
    dots: &[Vec<&[f64]>],
    (x, y): (usize, usize),
) -> Panel {
    let mut panel = Panel::new("States, with 95% ellipses", &rows.names[x], &rows.names[y]);
    for (index, readings) in dots.iter().enumerate() {
        let points = readings.iter().map(|reading| (reading[x], reading[y])).collect();
        panel = panel.with(Mark::Dots(points), Ink::Model(index), "");
    }
    for (index, component) in fit.components.iter().enumerate() {
        panel = panel.with(
            Mark::Line(ellipse(component, x, y)),
            Ink::Model(index),
            &legend(fit, index),
        );
    }
    panel
}

fn legend(fit: &MixtureFit, index: usize) -> String {
    if fit.components.len() <= LEGENDS { index.to_string() } else { String::new() }
}

fn ellipse(component: &Component, x: usize, y: usize) -> Vec<Point> {
    let Component { mean, covariance, .. } = component;
    let radius = (-2.0 * 0.05_f64.ln()).sqrt();
    let (x_sd, y_sd) = (covariance[(x, x)].sqrt(), covariance[(y, y)].sqrt());
    let lag = (covariance[(x, y)] / (x_sd * y_sd)).clamp(-1.0, 1.0).acos();
    let point = |angle: f64| {
        (mean[x] + radius * x_sd * angle.cos(), mean[y] + radius * y_sd * (angle + lag).cos())
    };
    (0..=64).map(|step| point(TAU * f64::from(step) / 64.0)).collect()
}

fn histogram(rows: &Readings, fit: &MixtureFit, column: usize) -> Result<Panel> {
    let cells = rows.rows().map(|reading| reading[column]).zip(&rows.weights);
    let cells = cells.filter(|&(_, &weight)| weight > 0.0);
    let (low, high) =
        (cells.clone()).fold((f64::MAX, f64::MIN), |(low, high), (x, _)| (low.min(x), high.max(x)));
    let bins = (2 * rows.weights.len().isqrt()).min(BINS);
    let width = (high - low) / bins as f64;
    let area = width * rows.weights.iter().sum::<f64>();
    let edge = |bin: usize| low + width * bin as f64;
    let mut bars: Vec<_> = (0..bins).map(|bin| (edge(bin), edge(bin + 1), 0.0)).collect();
    for (x, weight) in cells {
        bars[(((x - low) / width) as usize).min(bins - 1)].2 += weight / area;
    }

    // A state far narrower than a bar would flatten everything else.
    let top = 1.5 * bars.iter().fold(0.0, |top, bar| bar.2.max(top));
    let mut panel =
        Panel::new("Readings, the mixture and its states", &rows.names[column], "density")
            .with(Mark::Bars(bars), Ink::Guide, "")
            .y_range(0.0, top);
    let mut total: Vec<Point> =
        (0..=4 * bins).map(|step| (low + width * step as f64 / 4.0, 0.0)).collect();
    for (index, Component { weight, mean, covariance }) in fit.components.iter().enumerate() {
        let sd = covariance[(column, column)].sqrt();
        let normal = Normal::new(mean[column], sd)?;
        for (x, density) in &mut total {
            *density = (*density + weight * normal.ln_density(*x).exp()).min(top);
        }
        let places = (0..=CURVE_POINTS).map(|step| {
            mean[column] + sd * 8.0 * (f64::from(step) / f64::from(CURVE_POINTS) - 0.5)
        });
        let curve = places.map(|x| (x, (weight * normal.ln_density(x).exp()).min(top))).collect();
        let label = if rows.names.len() == 1 { legend(fit, index) } else { String::new() };
        panel = panel.with(Mark::Line(curve), Ink::Model(index), &label);
    }
    Ok(panel.with(Mark::Line(total), Ink::Data, ""))
}

fn trace(fit: &MixtureFit) -> Panel {
    let mut bounds = Series::default();
    let mut jumps = Vec::new();
    for (iteration, step) in fit.trace.iter().enumerate() {
        bounds.push(iteration as f64, step.bound - fit.bound);
        jumps.extend(step.reseeded.then_some(iteration as f64));
    }
    let legend = if jumps.is_empty() { "" } else { "reseeded or pruned" };
    Panel::new("The bound, against its last value", "iteration", "nats")
        .with(Mark::Rules(jumps), Ink::Guide, legend)
        .with(bounds.line(), Ink::Data, "")
}
