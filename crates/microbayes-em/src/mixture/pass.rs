//! One pass over the rows: the E step, fused with the sufficient statistics of the M step.
//!
//! Responsibilities are kept for only one batch of rows. Sums are about each component's own mean,
//! so a narrow component far from the others loses nothing to cancellation.

use std::slice::ChunksExact;

use microbayes_math::packed::{self, triangle_len};
use nalgebra::{DMatrix, DVector};
use pulp::{Arch, Simd, WithSimd};

use super::data::Data;
use super::density::ComponentDensity;
use crate::simd::{self, Batch, Vectors};

/// Rows are summed in runs of at most this many, and the runs pairwise in a fixed order, so that
/// the number of threads changes no bits.
const ROWS_IN_RUN: usize = 8192;

/// Smaller log responsibilities are raised to this. They stay negligible, and avoid slow
/// subnormals.
const LN_NEGLIGIBLE: f64 = -200.0;

/// Which entries of the whitening are read, and of the scatter are summed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entries {
    All,
    Diagonal,
}

/// One component's sufficient statistics: sums over the rows, weighted by its responsibility r.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Cluster {
    pub(crate) count: f64,
    pub(crate) mean: DVector<f64>,
    /// Σ r (x - mean)(x - mean)ᵀ.
    pub(crate) scatter: DMatrix<f64>,
}

/// What an E step over a mixture finds.
#[derive(Clone, Debug, PartialEq)]
pub struct Clusters {
    /// Σ ln Σₖ ρₖ(x) over the rows, in the log's own units.
    pub(crate) ln_normaliser: f64,
    pub(crate) each: Vec<Cluster>,
}

impl Clusters {
    /// See [`LatentModel::extrapolate`](crate::LatentModel::extrapolate). Counts move by a factor,
    /// so that they stay above zero.
    pub(crate) fn extrapolated(&self, earlier: &Self, share: f64) -> Self {
        let extrapolated = |(later, earlier): (&Cluster, &Cluster)| {
            let count = later.count * (later.count / earlier.count).powf(share);
            let mean = &later.mean + (&later.mean - &earlier.mean) * share;
            let scatter = &later.scatter * ((1.0 + share) * count / later.count)
                - &earlier.scatter * (share * count / earlier.count);
            Cluster { count, mean, scatter }
        };
        Self { each: self.each.iter().zip(&earlier.each).map(extrapolated).collect(), ..*self }
    }
}

/// Each component's sufficient statistics, under these `densities`.
pub(crate) fn sufficient_statistics(
    data: &Data,
    densities: &[ComponentDensity],
    entries: Entries,
) -> Clusters {
    let origins = whitened_origins(densities);
    let pass = Pass::new(data, densities, &origins, entries);
    pass.clusters(data, &pass.run())
}

/// Each component's -Wμ, so that W (x - μ) takes no subtraction for each row.
pub(crate) fn whitened_origins(densities: &[ComponentDensity]) -> Vec<f64> {
    let origin = |density: &ComponentDensity| {
        let mut origin: Vec<f64> = density.mean.iter().map(|mean| -mean).collect();
        packed::multiply(&density.whitening, &mut origin);
        origin
    };
    densities.iter().flat_map(origin).collect()
}

/// The share by which a scatter's diagonal is rounded up, so that it is never indefinite.
pub(crate) fn scatter_rounding(size: usize) -> f64 {
    8.0 * size as f64 * f64::EPSILON
}

impl Cluster {
    /// From the packed triangle of Σ r vvᵀ, where v is 1 followed by x - `origin`.
    fn about(origin: &DVector<f64>, moments: &[f64], entries: Entries) -> Self {
        let (size, count) = (origin.len(), moments[0]);
        let moment = |i: usize, j: usize| packed::row(moments, i.max(j))[i.min(j)];
        let shift = DVector::from_fn(size, |i, _| moment(i + 1, 0) / count);
        let scatter = DMatrix::from_fn(size, size, |i, j| {
            let rounded_up = if i == j { 1.0 + scatter_rounding(size) } else { 1.0 };
            let is_summed = i == j || entries == Entries::All;
            if is_summed {
                moment(i + 1, j + 1) * rounded_up - shift[i] * shift[j] * count
            } else {
                0.0
            }
        });
        Self { count, mean: origin + shift, scatter }
    }
}

/// The components, and the rows to weigh under them.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    /// Whole batches, each with the rows' weights and then their columns.
    values: &'a [f64],
    size: usize,
    densities: &'a [ComponentDensity],
    origins: &'a [f64],
    entries: Entries,
}

impl<'a> Pass<'a> {
    /// Over all of `data`, with the [`whitened_origins`] of these `densities`.
    pub(crate) fn new(
        data: &'a Data,
        densities: &'a [ComponentDensity],
        origins: &'a [f64],
        entries: Entries,
    ) -> Self {
        Self { values: data.batches(), size: data.columns(), densities, origins, entries }
    }

    /// The number of sums: the log normaliser, and then each component's moments.
    pub(crate) fn sums_len(&self) -> usize {
        1 + self.densities.len() * triangle_len(self.size + 1)
    }

    /// What those `sums` over `data` stand for.
    pub(crate) fn clusters(&self, data: &Data, sums: &[f64]) -> Clusters {
        let each = self.densities.iter().zip(sums[1..].chunks_exact(triangle_len(self.size + 1)));
        Clusters {
            ln_normaliser: sums[0] - data.total_weight() * data.ln_volume(),
            each: each
                .map(|(density, moments)| Cluster::about(&density.mean, moments, self.entries))
                .collect(),
        }
    }

    /// Each batch's weights and columns.
    #[inline(always)]
    pub(crate) fn batches<S: Simd>(&self) -> ChunksExact<'a, Vectors<S>> {
        simd::batches::<S>(self.values).chunks_exact(self.size + 1)
    }

    /// Fills `shares` with each component's ρ(x) over the largest, and gives the log of that.
    #[inline(always)]
    pub(crate) fn relative_densities<S: Simd>(
        &self,
        simd: S,
        columns: &[Vectors<S>],
        shares: &mut [Vectors<S>],
    ) -> Batch<S> {
        let mut largest = Batch::splat(simd, f64::MIN);
        for (k, (density, share)) in self.densities.iter().zip(&mut *shares).enumerate() {
            let origin = &self.origins[k * self.size..][..self.size];
            let ln_share = self
                .squared_distance(simd, columns, &density.whitening, origin)
                .mul_add(Batch::splat(simd, -0.5), Batch::splat(simd, density.ln_peak));
            largest = largest.max(ln_share);
            *share = ln_share.vectors;
        }
        for share in shares {
            let ln_relative = Batch::load(simd, share) - largest;
            *share = ln_relative.max(Batch::splat(simd, LN_NEGLIGIBLE)).exp().vectors;
        }
        largest
    }

    /// Adds a batch to each component's `moments`, with its share times `scale` as responsibility.
    #[inline(always)]
    pub(crate) fn add_batch<S: Simd>(
        &self,
        simd: S,
        columns: &[Vectors<S>],
        (shares, scale): (&[Vectors<S>], Batch<S>),
        deviations: &mut [Vectors<S>],
        moments: &mut [S::f64s],
    ) {
        let moments_len = triangle_len(self.size + 1);
        for (k, (density, share)) in self.densities.iter().zip(shares).enumerate() {
            let responsibility = Batch::load(simd, share) * scale;
            let moments = &mut moments[k * moments_len..][..moments_len];
            let mean = density.mean.as_slice();
            self.add_moments(responsibility, simd, columns, mean, deviations, moments);
        }
    }

    fn run(self) -> Vec<f64> {
        let run_len = ROWS_IN_RUN * (self.size + 1);
        if self.values.len() <= run_len {
            return Arch::new().dispatch(self);
        }
        let (left, right) = self.values.split_at(self.values.len().div_ceil(run_len) / 2 * run_len);
        let (mut sums, more) = rayon::join(
            || Self { values: left, ..self }.run(),
            || Self { values: right, ..self }.run(),
        );
        sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        sums
    }

    /// The first column that pairs with column `index`.
    #[inline(always)]
    fn first_partner(&self, index: usize) -> usize {
        if self.entries == Entries::All { 0 } else { index }
    }

    /// |W (x - μ)|².
    #[inline(always)]
    fn squared_distance<S: Simd>(
        &self,
        simd: S,
        columns: &[Vectors<S>],
        whitening: &[f64],
        origin: &[f64],
    ) -> Batch<S> {
        let mut sum = Batch::splat(simd, 0.0);
        for (index, &origin) in origin.iter().enumerate() {
            let first = self.first_partner(index);
            let mut whitened = Batch::splat(simd, origin);
            for (&factor, x) in packed::row(whitening, index)[first..].iter().zip(&columns[first..])
            {
                whitened = Batch::splat(simd, factor).mul_add(Batch::load(simd, x), whitened);
            }
            sum = whitened.mul_add(whitened, sum);
        }
        sum
    }

    /// Adds r vvᵀ to the packed triangle `moments`, where v is 1 followed by x - `mean`.
    #[inline(always)]
    fn add_moments<S: Simd>(
        &self,
        responsibility: Batch<S>,
        simd: S,
        columns: &[Vectors<S>],
        mean: &[f64],
        deviations: &mut [Vectors<S>],
        moments: &mut [S::f64s],
    ) {
        responsibility.add_to(&mut moments[0]);
        for (index, (x, &mean)) in columns.iter().zip(mean).enumerate() {
            let deviation = Batch::load(simd, x) - Batch::splat(simd, mean);
            deviations[index] = deviation.vectors;
            let weighted = responsibility * deviation;
            let [sum, products @ .., square] = packed::row_mut(moments, index + 1) else { return };
            weighted.add_to(sum);
            weighted.add_products_to(deviation, square);
            if self.entries == Entries::All {
                for (product, earlier) in products.iter_mut().zip(&*deviations) {
                    weighted.add_products_to(Batch::load(simd, earlier), product);
                }
            }
        }
    }
}

impl WithSimd for Pass<'_> {
    /// The log normaliser, and then each component's moments.
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
        let mut scratch = simd::scratch::<S>(self.size + self.densities.len());
        let (deviations, shares) = simd::batches_mut::<S>(&mut scratch).split_at_mut(self.size);
        let mut lanes = simd::aligned_zeros(self.sums_len() * S::F64_LANES);
        let sums = S::as_mut_simd_f64s(&mut lanes).0;
        let (ln_normaliser, moments) =
            sums.split_first_mut().expect("there is a sum for the bound");

        for rows in self.batches::<S>() {
            let (weight, columns) = (Batch::load(simd, &rows[0]), &rows[1..]);
            let largest = self.relative_densities(simd, columns, shares);
            let mut total = Batch::splat(simd, 0.0);
            for share in &*shares {
                total = total + Batch::load(simd, share);
            }
            (largest + total.ln()).add_products_to(weight, ln_normaliser);
            self.add_batch(simd, columns, (shares, weight / total), deviations, moments);
        }
        sums.iter().map(simd::total::<S>).collect()
    }
}
