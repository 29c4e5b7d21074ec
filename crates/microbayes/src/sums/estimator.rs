//! The sums themselves: adding a reading, merging, and the methods that firmware calls.

use core::borrow::Borrow;
use core::sync::atomic::{Ordering, compiler_fence};

use microbayes_math::givens::stay_rolled;
use microbayes_math::packed::{Array, Augmented, Triangle, triangle_len};

use super::factor::Factor;
use super::sample::product;
use super::{Estimate, FULL, Fit, Number, Sample};
use crate::check::require;
use crate::entries::unrolled;
use crate::estimator::{Estimator, Learns, Merges, Online};
use crate::regression::{self, Block, Regression};
use crate::{Error, Real, Result, Size, Supported};

/// Exact sums for a regression with `D` coefficients: an offset, and a gain for each of `D` - 1
/// features. Features and readings are `i16`, an `i32` of 24 bits, or `f32` with a stated step.
///
/// They hold 2³² - 1 readings, which is 13 years at 10 Hz. Values of more than 16 bits fill them
/// sooner, once a column's squares add up to 2⁶²: after 65,536 readings at the very end of the range.
#[doc(alias = "sufficient statistics", alias = "fixed point", alias = "normal equations")]
pub type Sums<V, const D: usize> = Online<Config<V, D>>;

/// Exact sums for a level and its noise. It has no features.
pub type Level<V> = Sums<V, 1>;

/// No reading is added once a sum of squares has reached 2 to this power.
pub(super) const FULL_BITS: u32 = 62;

/// The fixed part of [`Sums`]: the step of each feature and of the reading, if they are floats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Config<V: Sample, const D: usize> {
    pub(super) steps: [V::Step; D],
}

impl<V: Sample<Step = ()>, const D: usize> Config<V, D> {
    /// Whole numbers have nothing to state.
    pub const WHOLE: Self = Self { steps: [(); D] };
}

impl<const D: usize> Config<f32, D> {
    /// The steps of the features, and last that of the reading. See [`Sums::with_steps`].
    pub const fn with_steps(steps: [f32; D]) -> Self {
        Self { steps }
    }
}

impl<V: Sample, const D: usize> Config<V, D> {
    /// The base-2 logarithm of each column's step, which is 0 for whole numbers.
    pub fn powers(&self) -> [i32; D] {
        self.steps.map(|step| V::power(step).unwrap_or(i32::MAX))
    }

    /// The features, and then the reading if there is one, as whole numbers of steps.
    #[inline(always)]
    pub(super) fn row(&self, features: &[V], reading: Option<V>) -> Result<[i32; D]> {
        require(
            features.len() + 1 == D,
            "the number of features",
            "one less than the coefficients",
        )?;
        let mut row = [0; D];
        unrolled!(column in D => {
            let value = features.get(column).copied().or(reading);
            if let (Some(whole), Some(&step), Some(value)) =
                (row.get_mut(column), self.steps.get(column), value)
            {
                *whole = value.whole(step).ok_or_else(|| value.refusal())?;
            }
        });
        Ok(row)
    }
}

/// What [`Sums`] have learned. The columns are the features, and last the reading.
#[derive(Clone, Copy, Debug, PartialEq)]
// The count comes first, where a Cortex-M0 reaches it in one instruction.
#[repr(C)]
pub struct State<const D: usize>
where
    Size<D>: Supported,
{
    pub(super) readings: u32,
    /// The sum of each column.
    pub(super) totals: [i64; D],
    /// The sum of each product of two columns: the upper triangle, row by row.
    pub(super) products: Triangle<i64, D>,
}

impl<const D: usize> State<D>
where
    Size<D>: Supported,
{
    /// The place of a product of columns `i` ≤ `j`.
    #[inline(always)]
    pub(super) const fn place(i: usize, j: usize) -> usize {
        triangle_len(D) - triangle_len(D - i) + (j - i)
    }

    /// The sum of the squares of a column.
    #[inline(always)]
    pub(super) fn squares(&self, column: usize) -> i64 {
        self.products.as_ref().get(Self::place(column, column)).copied().unwrap_or(0)
    }

    /// Replaces each total by `total(i, sum)`, and each sum of products by `product(i, j, sum)`.
    ///
    /// The fences are no instructions. They have each sum stored before the next is loaded, where the
    /// compiler would load many at once and run out of registers.
    #[inline(always)]
    pub(super) fn add(
        &mut self,
        total: impl Fn(usize, i64) -> i64,
        product: impl Fn(usize, usize, i64) -> i64,
    ) {
        unrolled!(i in D => {
            if let Some(sum) = self.totals.get_mut(i) {
                *sum = total(i, *sum);
                compiler_fence(Ordering::SeqCst);
            }
            unrolled!(later in D - i => {
                if let Some(sum) = self.products.as_mut().get_mut(Self::place(i, i + later)) {
                    *sum = product(i, i + later, *sum);
                    compiler_fence(Ordering::SeqCst);
                }
            });
        });
    }

    /// Every sum but the count, in the order of a snapshot.
    pub(super) fn sums(&self) -> impl Iterator<Item = &i64> {
        self.totals.iter().chain(self.products.as_ref())
    }

    pub(super) fn sums_mut(&mut self) -> impl Iterator<Item = &mut i64> {
        self.totals.iter_mut().chain(self.products.as_mut())
    }
}

impl<V: Sample, const D: usize> Estimator for Config<V, D>
where
    Size<D>: Supported,
{
    type Scalar = V;
    type State = State<D>;
    type Input = [V];
    type Predictive = Estimate;
    const BLANK: State<D> = State { readings: 0, totals: [0; D], products: Array::ZEROS };

    fn check(&self) -> Result<()> {
        // With these steps, no sum is too large or too small to be drained into an `f32`.
        let are_sound = self.powers().iter().all(|power| (-32..=16).contains(power));
        require(are_sound, "a step", "a power of two from 2^-32 to 2^16")
    }

    fn predictive(&self, state: &State<D>, features: &[V]) -> Result<Estimate> {
        Fit::of(self, state)?.predictive(features)
    }
}

impl<V: Sample, const D: usize> Learns<V> for Config<V, D>
where
    Size<D>: Supported,
{
    type Outcome = ();

    #[inline(always)]
    fn update(&self, state: &mut State<D>, features: &[V], reading: V) -> Result<()> {
        let row = self.row(features, Some(reading))?;
        // No product's sum is larger than the largest sum of squares. Those of `i16` never fill.
        let mut squares = 0;
        if 2 * V::BITS + u32::BITS > FULL_BITS {
            unrolled!(column in D => { squares |= state.squares(column); });
        }
        state.readings =
            state.readings.checked_add(1).filter(|_| squares >> FULL_BITS == 0).ok_or(FULL)?;
        let z = |column: usize| row.get(column).copied().unwrap_or(0);
        state.add(
            #[inline(always)]
            |i, sum| sum.wrapping_add(z(i).into()),
            #[inline(always)]
            |i, j, sum| sum.wrapping_add(product::<V>(z(i), z(j))),
        );
        Ok(())
    }
}

impl<V: Sample, const D: usize> Merges for Config<V, D>
where
    Size<D>: Supported,
{
    fn merge(&self, state: &mut State<D>, other: &Self, theirs: &State<D>) -> Result<()> {
        if self.powers() != other.powers() {
            return Err(Error::PriorsDiffer);
        }
        let fits = |i| state.squares(i).wrapping_add(theirs.squares(i)) >> FULL_BITS == 0;
        let readings = state.readings.checked_add(theirs.readings);
        state.readings = readings.filter(|_| (0..D).all(fits)).ok_or(FULL)?;
        state.sums_mut().zip(theirs.sums()).for_each(|(sum, &more)| *sum = sum.wrapping_add(more));
        Ok(())
    }
}

impl<V: Sample<Step = ()>, const D: usize> Sums<V, D>
where
    Size<D>: Supported,
{
    /// Sums of no readings. They can be a `static`.
    pub const fn new() -> Self {
        Self::blank(Config::WHOLE)
    }
}

impl<V: Sample<Step = ()>, const D: usize> Default for Sums<V, D>
where
    Size<D>: Supported,
{
    fn default() -> Self {
        Self::new()
    }
}

impl<const D: usize> Sums<f32, D>
where
    Size<D>: Supported,
{
    /// Sums of floats, each rounded to the nearest multiple of its column's step. The steps are
    /// those of the features, and last that of the reading. For a `static`, give
    /// [`Config::with_steps`] to [`unchecked`](Online::unchecked).
    ///
    /// Rounding adds a variance of step²/12, so choose under a quarter of a column's noise.
    ///
    /// # Errors
    /// [`Error::OutOfRange`] unless each step is a power of two from 2⁻³² to 2¹⁶.
    pub fn with_steps(steps: [f32; D]) -> Result<Self> {
        Self::start(Config::with_steps(steps))
    }
}

impl<V: Sample, const D: usize> Sums<V, D>
where
    Size<D>: Supported,
{
    /// Adds one reading. There are `D` - 1 features, since the offset needs none:
    ///
    /// ```compile_fail,E0080
    /// _ = microbayes::sums::Sums::<i16, 2>::new().observe(&[1, 1210], 2040);
    /// ```
    ///
    /// # Errors
    /// [`Error::OutOfRange`] for a value beyond 24 bits or 2²³ steps, or once the sums are full;
    /// [`Error::NotFinite`]. The sums are then as they were.
    #[inline(always)]
    pub fn observe<const N: usize>(&mut self, features: &[V; N], reading: V) -> Result<()> {
        const { assert!(N + 1 == D, "sums of D coefficients take D - 1 features") };
        self.change(
            #[inline(always)]
            |config, state| config.update(state, features, reading),
        )?;
        // The state has counted the reading, and a copy is cheaper than counting again in 64 bits.
        self.count = self.state.readings.into();
        Ok(())
    }

    /// Finds the least-squares coefficients, in integers alone.
    ///
    /// # Errors
    /// [`Error::NotIdentified`], with the coefficient that the readings so far leave open.
    pub fn solve(&self) -> Result<Fit<V, D>> {
        Fit::of(self.checked()?, &self.state)
    }

    /// Moves the readings out, and leaves these sums empty. It is only a copy, so it is all that a
    /// main loop need do with the interrupt held off.
    #[must_use = "the readings are in the result"]
    pub fn take(&mut self) -> Self {
        let taken = *self;
        (self.state, self.count) = (Config::<V, D>::BLANK, 0);
        taken
    }

    /// Teaches all the readings to `regression`, whose first feature is the constant 1, and leaves
    /// these sums empty. They need not identify every coefficient.
    ///
    /// A regression that forgets takes them to be equally old, so drain at least 16 times a window.
    ///
    /// # Errors
    /// [`Error::Overflow`] if the regression has no room. Neither is then changed.
    pub fn drain_into<T: Real, C>(&mut self, regression: &mut Regression<T, D, C>) -> Result<()>
    where
        C: Borrow<regression::Config<T, D>>,
    {
        let mut exact = Factor::EMPTY;
        exact.factorise(&self.state, self.checked()?.powers());
        let mut factor: Augmented<T, D> = Array::ZEROS;
        for (entry, exact) in factor.as_mut().iter_mut().zip(exact.entries.as_ref()) {
            stay_rolled();
            *entry = exact.to_float();
        }
        let centre = exact.centre.map(Number::to_float);
        let block =
            Block { readings: self.state.readings, centre: &centre, factor: factor.as_ref() };
        regression.change(|config, state| state.view_mut(D).learn_block(config.view(), &block))?;
        regression.count = regression.count.saturating_add(self.take().count);
        Ok(())
    }
}

#[cfg(feature = "defmt")]
impl<V: Sample, const D: usize> defmt::Format for Config<V, D> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "sums in steps of 2^{}", self.powers());
    }
}
