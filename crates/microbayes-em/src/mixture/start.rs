//! Starts: greedy k-means++ seeds (Arthur and Vassilvitskii 2007), refined by Lloyd's iterations.

use microbayes_math::variate;
use nalgebra::{DMatrix, DVector};

use super::data::Data;
use super::density::{ComponentDensity, lower_triangle};
use super::pass::{Cluster, Entries, sufficient_statistics};
use crate::{Error, Pcg32, Result};

const LLOYD_ITERATIONS: usize = 30;

/// Lloyd's iterations end when no centre moves further than this, in sds of the columns.
const SETTLED: f64 = 1e-2;

/// Gaussians this narrow give each row wholly to the nearest, so the E step does k-means too.
const SHARPNESS: f64 = 1e8;

/// Splits the rows into `count` clusters.
///
/// Standardising shrinks the very columns that tell clusters apart. So restarts take turns at how
/// much they stretch multimodal columns back, and every other one begins again with each column in
/// units of its spread within the clusters first found. For variety, some seeds are left unrefined.
pub(super) fn partition(
    data: &Data,
    count: usize,
    entries: Entries,
    restart: usize,
    rng: &mut Pcg32,
) -> Result<Vec<Cluster>> {
    let mut stretch = data.each_column(|scale| scale.non_gaussianity.powi([1, 0, 2][restart % 3]));
    if restart % 2 == 1 {
        let first = k_means(data, count, Entries::Diagonal, &stretch, LLOYD_ITERATIONS, rng)?;
        stretch = variances_within(data, &first).map(|variance| variance.sqrt().recip());
    }
    let iterations = if restart % 4 == 2 { 0 } else { LLOYD_ITERATIONS };
    k_means(data, count, entries, &stretch, iterations, rng)
}

/// Each column's variance about the clusters' means, with its floor added.
pub(super) fn variances_within(data: &Data, clusters: &[Cluster]) -> DVector<f64> {
    let scatter: DVector<f64> = clusters.iter().map(|cluster| cluster.scatter.diagonal()).sum();
    scatter / data.total_weight() + data.each_column(|scale| scale.floor)
}

fn k_means(
    data: &Data,
    count: usize,
    entries: Entries,
    stretch: &DVector<f64>,
    iterations: usize,
    rng: &mut Pcg32,
) -> Result<Vec<Cluster>> {
    let whitening = lower_triangle(&DMatrix::from_diagonal(&(stretch * SHARPNESS)));
    let assign = |centres: &[DVector<f64>], entries| {
        let density = |mean: &DVector<f64>| ComponentDensity {
            ln_peak: 0.0,
            mean: mean.clone(),
            whitening: whitening.clone(),
        };
        sufficient_statistics(data, &centres.iter().map(density).collect::<Vec<_>>(), entries).each
    };

    let mut centres = seeds(data, stretch, count, rng)?;
    for _ in 0..iterations {
        let mut furthest = 0.0;
        for (cluster, centre) in assign(&centres, Entries::Diagonal).into_iter().zip(&mut centres) {
            furthest = (&cluster.mean - &*centre).amax().max(furthest);
            *centre = cluster.mean;
        }
        if furthest < SETTLED {
            break;
        }
    }
    Ok(assign(&centres, entries))
}

/// Rows drawn in proportion to their squared distance from those so far; each the best of a few.
fn seeds(
    data: &Data,
    stretch: &DVector<f64>,
    count: usize,
    rng: &mut Pcg32,
) -> Result<Vec<DVector<f64>>> {
    let row = |index| DVector::from_iterator(data.columns(), data.row(index).1);
    let first = row(draw(data.weights(), rng).unwrap_or(0));
    let mut costs = vec![f64::INFINITY; data.rows().next_multiple_of(data.batch_rows())];
    costs = costs_with(data, stretch, &first, &costs);

    let mut centres = vec![first];
    while centres.len() < count {
        let trials = 2 + (count as f64).ln() as usize;
        let candidates =
            (0..trials).filter_map(|_| draw(costs.iter().copied(), rng)).map(|index| {
                let centre = row(index);
                let costs = costs_with(data, stretch, &centre, &costs);
                (costs.iter().sum::<f64>(), centre, costs)
            });
        let too_few = Error::TooFewRows { found: centres.len(), needed: count };
        let (_, centre, lower) = candidates.min_by(|a, b| a.0.total_cmp(&b.0)).ok_or(too_few)?;
        centres.push(centre);
        costs = lower;
    }
    Ok(centres)
}

/// Each row's weight times its squared distance from the nearest centre, once `centre` is one.
pub(super) fn costs_with(
    data: &Data,
    stretch: &DVector<f64>,
    centre: &DVector<f64>,
    old: &[f64],
) -> Vec<f64> {
    let rows = data.batch_rows();
    let mut costs = vec![0.0; old.len()];
    let batches = data.batches().chunks_exact(rows * (data.columns() + 1));
    for ((costs, old), batch) in
        costs.chunks_exact_mut(rows).zip(old.chunks_exact(rows)).zip(batches)
    {
        let (weights, columns) = batch.split_at(rows);
        for ((column, &centre), &stretch) in columns.chunks_exact(rows).zip(centre).zip(stretch) {
            for (cost, x) in costs.iter_mut().zip(column) {
                *cost += ((x - centre) * stretch).powi(2);
            }
        }
        for ((cost, old), weight) in costs.iter_mut().zip(old).zip(weights) {
            *cost = old.min(*cost * weight);
        }
    }
    costs
}

/// An index drawn in proportion to `masses`, unless they are all zero.
pub(super) fn draw(masses: impl Iterator<Item = f64> + Clone, rng: &mut Pcg32) -> Option<usize> {
    masses.clone().any(|mass| mass > 0.0).then(|| variate::categorical(rng, masses))
}
