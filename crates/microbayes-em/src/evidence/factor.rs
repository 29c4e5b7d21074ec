//! One pass over the rows, which leaves the triangle R with RᵀR = [X y]ᵀ[X y].

use aligned_vec::AVec;
use microbayes::Real;
use microbayes::regression::DynamicRegression;
use microbayes_math::packed::MAX_SIZE;
use nalgebra::DMatrix;
use pulp::{Arch, Simd, WithSimd};

use crate::error::require;
use crate::simd::{self, Batch, Vectors};
use crate::{ColumnFault, Result};

/// Rows are gathered in blocks that stay in the nearest cache. It is a whole number of any
/// processor's batches, and not a power of two, at which columns would evict each other.
const BLOCK_ROWS: usize = 192;

/// Whether a regression has an intercept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intercept {
    /// The first feature is always 1.
    First,
    /// There is none, and the columns are not centred.
    None,
}

/// All that a regression needs to know of its rows.
///
/// It is the factor that the core's estimator keeps, and can be [taken from one](Self::of). With no
/// forecast to give after each row, it is quicker to build [here](Self::observe), block by block.
#[derive(Clone, Debug)]
pub struct Factor {
    intercept: Intercept,
    rows: u64,
    /// Taken off every row, so that an offset costs no digits: the first row, given an intercept.
    origin: Vec<f64>,
    /// Column after column, with the readings last: the triangle so far, then the newer rows.
    block: AVec<f64>,
    filled: usize,
}

/// A [`Factor`] with every row folded in.
pub(super) struct Triangle {
    pub(super) intercept: Intercept,
    pub(super) rows: u64,
    pub(super) upper: DMatrix<f64>,
}

impl Factor {
    /// No rows yet. An intercept counts as one of the `features`.
    ///
    /// # Errors
    /// Unless there are 1 to 32 features.
    pub fn new(features: usize, intercept: Intercept) -> Result<Self> {
        let sizes = format!("from 1 to {MAX_SIZE}");
        require((1..=MAX_SIZE).contains(&features), "the number of features", sizes)?;
        let block = simd::aligned_zeros((features + 1) * BLOCK_ROWS);
        Ok(Self { intercept, rows: 0, origin: vec![0.0; features + 1], block, filled: 0 })
    }

    /// The rows that an estimator has seen, such as one restored from a device's snapshot.
    ///
    /// # Errors
    /// Unless its prior is flat and its coefficients are identified.
    pub fn of<T: Real>(estimator: &DynamicRegression<T>, intercept: Intercept) -> Result<Self> {
        let is_flat = estimator.view().config().sd.iter().all(|sd| !sd.is_finite());
        require(is_flat, "the prior of the estimator to tune from", "flat")?;
        let posterior = estimator.view().posterior()?;
        let size = posterior.features();
        let mut factor = Self::new(size, intercept)?;
        let mut row = vec![T::ZERO; size];
        for index in 0..size {
            let (reading, weight) = posterior.factor_row(index, &mut row)?;
            let places = factor.block[index..].iter_mut().step_by(BLOCK_ROWS);
            for (place, value) in places.zip(row.iter().chain([&reading])) {
                *place = weight.to_f64().sqrt() * value.to_f64();
            }
        }
        factor.block[size * BLOCK_ROWS + size] = posterior.scatter().to_f64().sqrt();
        Ok(Self { rows: estimator.count(), filled: size + 1, ..factor })
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.origin.len() - 1
    }

    /// The number of rows so far.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// Adds one row.
    ///
    /// # Errors
    /// For the wrong number of features, a value that is not finite, or an intercept that is not
    /// 1. Nothing is added then.
    #[inline]
    pub fn observe(&mut self, features: &[f64], reading: f64) -> Result<()> {
        let is_usual = self.rows > 0
            && features.len() == self.features()
            && (self.intercept == Intercept::None || features.first() == Some(&1.0));
        if !(is_usual && self.place(features, reading)) {
            self.admit(features, reading)?;
        }
        self.rows += 1;
        self.filled += 1;
        if self.filled == BLOCK_ROWS {
            self.fold();
        }
        Ok(())
    }

    /// Writes a row after the last that counts, and tells whether its sum is finite.
    #[inline(always)]
    fn place(&mut self, features: &[f64], reading: f64) -> bool {
        let (columns, _) = self.block.as_chunks_mut::<BLOCK_ROWS>();
        let (filled, last) = (self.filled, features.len());
        let mut sum = reading - self.origin[last];
        columns[last][filled] = sum;
        for ((column, origin), x) in columns.iter_mut().zip(&self.origin).zip(features) {
            column[filled] = x - origin;
            sum += column[filled];
        }
        sum.is_finite()
    }

    /// Names what is wrong with a row, or else places it. The first row sets the origin.
    #[cold]
    fn admit(&mut self, features: &[f64], reading: f64) -> Result<()> {
        require(features.len() == self.features(), "each row", "as long as there are features")?;
        let row = [features, &[reading]].concat();
        if let Some(column) = row.iter().position(|value| !value.is_finite()) {
            return Err(ColumnFault::NotFinite { row: self.rows as usize }.at(column));
        }
        if self.intercept == Intercept::First {
            require(row[0] == 1.0, "the intercept's feature", "1")?;
            if self.rows == 0 {
                self.origin[1..].copy_from_slice(&row[1..]);
            }
        }
        self.place(features, reading);
        Ok(())
    }

    fn fold(&mut self) {
        Arch::new().dispatch(Fold(&mut self.block));
        self.filled = self.origin.len();
    }

    pub(super) fn triangle(&self) -> Triangle {
        let mut folded = self.clone();
        for column in folded.block.chunks_exact_mut(BLOCK_ROWS) {
            column[self.filled..].fill(0.0);
        }
        folded.fold();
        let size = self.origin.len();
        let upper = DMatrix::from_fn(size, size, |i, j| {
            folded.block[j * BLOCK_ROWS + i] + self.origin[j] * folded.block[i]
        });
        Triangle { intercept: self.intercept, rows: self.rows, upper }
    }
}

/// Replaces the top of a block by its triangle, by modified Gram-Schmidt, whose triangle is as
/// accurate as that of rotations (Björck and Paige 1992).
struct Fold<'a>(&'a mut [f64]);

impl WithSimd for Fold<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let size = self.0.len() / BLOCK_ROWS;
        let mut upper = DMatrix::zeros(size, size);
        let mut products = [0.0; MAX_SIZE + 1];
        for index in 0..size {
            let (own, later) = self.0[index * BLOCK_ROWS..].split_at_mut(BLOCK_ROWS);
            let own = simd::batches::<S>(own);
            let square = dot(simd, own, own);
            if square == 0.0 {
                continue;
            }
            for (product, column) in products.iter_mut().zip(later.chunks_exact(BLOCK_ROWS)) {
                *product = dot(simd, own, simd::batches::<S>(column));
            }
            let length = square.sqrt();
            upper[(index, index)] = length;
            for (j, column) in later.chunks_exact_mut(BLOCK_ROWS).enumerate() {
                upper[(index, index + 1 + j)] = products[j] / length;
                let slope = Batch::splat(simd, -products[j] / square);
                for (rest, own) in simd::batches_mut::<S>(column).iter_mut().zip(own) {
                    *rest = slope.mul_add(Batch::load(simd, own), Batch::load(simd, rest)).vectors;
                }
            }
        }
        for (column, top) in self.0.chunks_exact_mut(BLOCK_ROWS).zip(upper.as_slice().chunks(size))
        {
            column[..size].copy_from_slice(top);
        }
    }
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[Vectors<S>], b: &[Vectors<S>]) -> f64 {
    let mut products = Batch::splat(simd, 0.0);
    for (a, b) in a.iter().zip(b) {
        products = Batch::load(simd, a).mul_add(Batch::load(simd, b), products);
    }
    let mut sums = simd.splat_f64s(0.0);
    products.add_to(&mut sums);
    simd.reduce_sum_f64s(sums)
}
