//! The linear model of the residuals about one point, built a reading at a time by Givens rotations.
//!
//! The factor has the parameters last first. Its U⁻¹ is then, in their own order, the *lower*
//! triangle that a [`Whitening`](crate::map::whitening::Whitening) takes.

use core::array;

use microbayes_math::Compensated;
use microbayes_math::givens::{self, ANY, Pair};
use microbayes_math::packed::{Array, Augmented, Element, dot};

use super::{LeastSquares, Residual};
use crate::entries::{at, set};
use crate::map::objective::moved;
use crate::robust::long_run::{Score, ShortRun, add_scores};
use crate::robust::{Direction, Innovation};
use crate::{Error, Real, Result, Size, Supported, check};

/// A parameter is identified if what it alone explains is this many times the rounding of its slopes.
const ABOVE_ROUNDING: f64 = 3.0;
/// Slopes that are given are taken to be right to this many ε.
const SLOPE_ROUNDING: f64 = 8.0;
/// A difference of over this share of its parameter is central, since curvature would bias it.
const LONGEST_FORWARD: f64 = 0.002;

pub(super) type Factor<T, const D: usize> = Augmented<Pair<T>, D>;

pub(super) struct Linear<T: Real, const D: usize>
where
    Size<D>: Supported,
{
    pub(super) factor: Factor<T, D>,
    pub(super) readings: u32,
    /// The residuals' sum of squares, without the prior's.
    pub(super) squares: T,
    /// The length of each parameter's column of slopes, with its prior.
    pub(super) lengths: [T; D],
    /// The rounding error of one residual.
    pub(super) rounding: T,
    /// The passes over the readings that it took.
    pub(super) passes: u32,
    /// The length of the rounding errors in each column.
    column_errors: [T; D],
    /// How the residuals are correlated, along each of the factor's directions and over a few rows.
    pub(super) scores: [Score<T>; D],
    pub(super) short_run: ShortRun<T>,
}

impl<T: Real, const D: usize> Linear<T, D>
where
    Size<D>: Supported,
{
    /// Goes through the readings. For differences, more iterators keep in step with the first.
    pub(super) fn new<I>(
        search: &LeastSquares<T, D>,
        residuals: &mut impl FnMut([T; D]) -> I,
    ) -> Result<Self>
    where
        I: IntoIterator<Item: Residual<T, D>>,
    {
        let point = search.point;
        let ends: [_; D] = array::from_fn(|i| difference_ends(point[i], search.differences[i]));
        let spans = ends.map(|[from, to]| to - from);
        let (mut linear, mut squares) = (Self::of_prior(search), Compensated::ZERO);
        let mut shifted: Option<[[Option<I::IntoIter>; 2]; D]> = None;
        for residual in residuals(point) {
            let (value, slopes) = residual.split();
            let slopes = slopes.unwrap_or_else(|| {
                let mut pass_at = |i: usize, end: T| {
                    let mut there = point;
                    set(&mut there, i, end);
                    (there != point).then(|| residuals(there).into_iter())
                };
                let shifted = shifted
                    .get_or_insert_with(|| array::from_fn(|i| ends[i].map(|end| pass_at(i, end))));
                let next =
                    |pass: &mut I::IntoIter| pass.next().map_or(T::INFINITY, |r| r.split().0);
                array::from_fn(|i| {
                    let [from, to] =
                        shifted[i].each_mut().map(|pass| pass.as_mut().map_or(value, next));
                    (to - from) / spans[i]
                })
            });
            linear.add_reading(value, slopes)?;
            squares.add(value.squared());
        }
        let passes = shifted.iter().flat_map(|passes| passes.as_flattened()).flatten();
        linear.passes = passes.fold(1, |count: u32, _| count.saturating_add(1));
        linear.finish(search, squares.value(), shifted.is_some().then_some(&spans))?;
        Ok(linear)
    }

    #[inline(never)]
    fn of_prior(search: &LeastSquares<T, D>) -> Self {
        let mut factor = Factor::<T, D>::ZEROS;
        for (i, &weight) in search.prior_weights.iter().enumerate() {
            add_penalty::<T, D>(
                &mut factor,
                i,
                at(&search.prior_mean, i) - at(&search.point, i),
                weight,
            );
        }
        Self {
            factor,
            readings: 0,
            squares: T::ZERO,
            lengths: [T::ZERO; D],
            rounding: T::ZERO,
            passes: 0,
            column_errors: [T::ZERO; D],
            scores: [Score::ZERO; D],
            short_run: ShortRun::NONE,
        }
    }

    /// Until [`finish`](Self::finish), `lengths` holds the sums of the slopes' squares.
    #[inline(never)]
    fn add_reading(&mut self, residual: T, mut slopes: [T; D]) -> Result<()> {
        check::finite(residual, "a residual")?;
        check::all_finite(&slopes, "a residual's slope")?;
        if !(dot(&slopes, &slopes) + residual.squared() <= givens::largest_row()) {
            return Err(Error::Overflow);
        }
        self.lengths = array::from_fn(|i| self.lengths[i] + slopes[i].squared());

        slopes.reverse();
        let mut pivots = [T::ZERO; D];
        pivots.iter_mut().zip(self.pivots()).for_each(|(place, pivot)| *place = pivot);
        if let Some(row) = sweep(self.factor.as_mut(), &mut slopes, -residual, T::ONE) {
            let leverage = T::ONE / row.weight - T::ONE;
            let seen = Innovation { reading: residual, error: row.error, leverage, drifts: false };
            if seen.is_telling() {
                let directions: [_; D] = array::from_fn(|i| Direction {
                    residual: slopes[i],
                    per_pivot: if pivots[i] > T::ZERO { T::ONE / pivots[i] } else { T::ZERO },
                });
                add_scores(&mut self.scores, &directions, &seen, false);
                self.short_run.add(&seen, T::ZERO);
            }
        }
        if let Some(entry) = self.factor.as_mut().get_mut(self.readings as usize % givens::len(D)) {
            entry.fold();
        }
        self.readings = self.readings.saturating_add(1);
        Ok(())
    }

    #[inline(never)]
    fn finish(
        &mut self,
        search: &LeastSquares<T, D>,
        squares: T,
        spans: Option<&[T; D]>,
    ) -> Result<()> {
        check::require(self.readings > 0, "the number of readings", "at least 1")?;
        if !self.lengths.iter().chain([&squares]).all(|&sum| sum <= givens::largest_sum()) {
            return Err(Error::Overflow);
        }
        // A prediction is rounded at the size of its largest term, which is parameter × slope.
        let (lengths, root_count) = (self.lengths.map(T::sqrt), T::from_u32(self.readings).sqrt());
        let terms = lengths.iter().zip(search.point).map(|(&length, x)| length * x.abs());
        let errors = T::EPSILON * terms.fold(squares.sqrt(), T::greater);
        self.column_errors = match spans {
            Some(spans) => spans.map(|span| errors / span.abs()),
            None => lengths.map(|length| T::of(SLOPE_ROUNDING) * T::EPSILON * length),
        };
        self.lengths = array::from_fn(|i| (self.lengths[i] + search.prior_weights[i]).sqrt());
        (self.squares, self.rounding) = (squares, errors / root_count);
        Ok(())
    }

    pub(super) fn pivots(&self) -> impl Iterator<Item = T> {
        givens::rows(self.factor.as_ref(), D).map(|(pivot, _)| pivot.value())
    }

    /// The fall in the sum of squares that the best step promises.
    pub(super) fn explained(&self) -> T {
        explained(self.factor.as_ref(), D)
    }

    /// The columns of L, where LLᵀ = (JᵀJ)⁻¹, in the parameters' own order.
    pub(super) fn spreads(&self) -> [[T; D]; D] {
        let mut columns = [[T::ZERO; D]; D];
        for (index, (column, pivot)) in columns.iter_mut().rev().zip(self.pivots()).enumerate() {
            set(column, index, T::ONE / pivot.sqrt());
            givens::back_substitute(self.factor.as_ref(), column);
            column.reverse();
        }
        columns
    }

    /// The last parameter whose own effect is lost in the rounding of its slopes, if there is one.
    pub(super) fn unidentified(&self) -> Option<usize> {
        let mut pivots = (0..D).rev().zip(self.pivots());
        if let Some((parameter, _)) = pivots.find(|&(_, pivot)| !(pivot > T::ZERO)) {
            return Some(parameter);
        }
        let spreads = self.spreads();
        (0..D).rev().find(|&i| {
            let noise = T::of(ABOVE_ROUNDING) * at(&self.column_errors, i);
            let row = spreads.map(|column| at(&column, i) * noise);
            !(dot(&row, &row) < T::ONE)
        })
    }
}

/// The two values of a parameter between which its slopes are taken. They never cross zero.
fn difference_ends<T: Real>(value: T, step: T) -> [T; 2] {
    let is_central = step > T::of(LONGEST_FORWARD) * value.abs() && step < T::HALF * value.abs();
    let outward = if value < T::ZERO { -step } else { step };
    [if is_central { value - outward } else { value }, value + outward]
}

/// The part of a factor's sum of squares that its best coefficients explain: Σ δz².
pub(super) fn explained<T: Real>(factor: &[Pair<T>], size: usize) -> T {
    givens::rows(factor, size).fold(T::ZERO, |sum, (pivot, entries)| {
        let z = entries.last().map_or(T::ZERO, |z| z.value());
        sum + pivot.value() * z * z
    })
}

/// Adds the belief, of this `weight`, that the step in one `parameter` is `target`.
pub(super) fn add_penalty<T: Real, const D: usize>(
    factor: &mut Factor<T, D>,
    parameter: usize,
    target: T,
    weight: T,
) where
    Size<D>: Supported,
{
    let mut row = moved([T::ZERO; D], parameter, T::ONE);
    row.reverse();
    sweep(factor.as_mut(), &mut row, target, weight);
}

/// One copy for all sizes: the curve itself costs more than a loop's overhead.
#[inline(never)]
fn sweep<T: Real>(
    factor: &mut [Pair<T>],
    row: &mut [T],
    reading: T,
    weight: T,
) -> Option<givens::Innovation<T>> {
    givens::sweep::<T, ANY>(factor, row, reading, weight, |_, _, _| true)
}
