//! Split-and-merge EM (Ueda and others 2000): merging two clusters, and splitting a third.
//!
//! With many components, even the best start tends to put two components on one true cluster, and
//! one across two. That is a local maximum, which ordinary iterations cannot leave.

use nalgebra::{DMatrix, DVector};

use super::covariance::outer_square;
use super::data::Data;
use super::density::ComponentDensity;
use super::pass::Cluster;
use super::start::variances_within;

/// The halves of a split cluster start this many sds either side of its mean.
const SPLIT_SDS: f64 = 0.8;

/// The same number of clusters, with the two most alike merged and each other one split in turn,
/// the widest first.
pub(super) fn split_merge_moves(
    data: &Data,
    clusters: &[Cluster],
) -> impl Iterator<Item = Vec<Cluster>> {
    let within = variances_within(data, clusters);
    let floor = DMatrix::from_diagonal(&data.each_column(|scale| scale.floor));
    let ln_volume = |cluster: &Cluster| {
        let density = ComponentDensity::new(
            1.0,
            cluster.mean.clone(),
            &(&cluster.scatter / cluster.count + &floor),
        );
        density.map_or(0.0, |density| 0.5 * density.ln_determinant())
    };
    // A cluster's complete-data log likelihood, without the terms that merging does not change.
    let score = |cluster: &Cluster| cluster.count * (cluster.count.ln() - ln_volume(cluster));
    let scores: Vec<f64> = clusters.iter().map(score).collect();
    let pairs = (0..clusters.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
    let losses = pairs
        .map(|(a, b)| (scores[a] + scores[b] - score(&merged(&clusters[a], &clusters[b])), a, b));

    let mut moves = Vec::new();
    if let Some((_, a, b)) = losses.min_by(|x, y| x.0.total_cmp(&y.0)) {
        let others = (0..clusters.len()).filter(|&donor| donor != a && donor != b);
        moves.extend(others.map(|donor| (ln_volume(&clusters[donor]), a, b, donor)));
    }
    moves.sort_by(|x, y| y.0.total_cmp(&x.0));
    moves.into_iter().map(move |(_, a, b, donor)| {
        let mut after_split_merge = clusters.to_vec();
        after_split_merge[a] = merged(&clusters[a], &clusters[b]);
        [after_split_merge[b], after_split_merge[donor]] = split(&clusters[donor], &within);
        after_split_merge
    })
}

fn merged(a: &Cluster, b: &Cluster) -> Cluster {
    let (count, shift) = (a.count + b.count, &b.mean - &a.mean);
    let between = outer_square(&shift) * (a.count * (b.count / count));
    Cluster {
        count,
        mean: &a.mean + shift * (b.count / count),
        scatter: between + &a.scatter + &b.scatter,
    }
}

/// A cluster split along its principal axis, with columns scaled by the `within`-cluster variances.
pub(super) fn split(cluster: &Cluster, within: &DVector<f64>) -> [Cluster; 2] {
    let unit = within.map(f64::sqrt);
    let eigen = cluster.scatter.component_div(&outer_square(&unit)).symmetric_eigen();
    let (longest, scatter) = eigen.eigenvalues.argmax();
    let length = SPLIT_SDS * (scatter.max(0.0) / cluster.count).sqrt();
    let step = eigen.eigenvectors.column(longest).component_mul(&unit) * length;
    let count = 0.5 * cluster.count;
    let scatter = &cluster.scatter * 0.5 - outer_square(&step) * count;
    [1.0, -1.0].map(|side| Cluster {
        count,
        mean: &cluster.mean + &step * side,
        scatter: scatter.clone(),
    })
}
