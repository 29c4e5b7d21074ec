//! Least squares in each way that firmware might do it. D counts the constant, and N = D - 1.

use core::array::from_fn;

use microbayes::sums::{Buffered, Fit, Sample, Sums};
use microbayes::{Real, Size, Supported};
use nalgebra::{RealField, SMatrix, SVector};
use peers_chip::rls::Rls;

/// The features and the reading, in counts.
pub type Counts<const N: usize> = ([i16; N], i16);

/// One way to learn readings, and to get the coefficients from them.
pub trait Solver<const D: usize, const N: usize> {
    const NAME: &str;
    /// Whether it has the coefficients after every reading, with no solve.
    const IS_RECURSIVE: bool = false;
    /// A row in its own kind of number. The conversion is not counted.
    type Row;
    type Answer;

    fn new() -> Self;
    fn row(counts: Counts<N>) -> Self::Row;
    fn observe(&mut self, row: &Self::Row);
    fn solve(&mut self) -> Option<Self::Answer>;
    /// In counts.
    fn coefficients(answer: Self::Answer) -> [f64; D];
}

/// Implements [`Solver`] for one of our types, which gives its `Sums` by these calls.
macro_rules! ours {
    ($type:ty, $sample:ty, $new:expr $(, $calls:ident)?) => {
        impl<const D: usize, const N: usize> Solver<D, N> for $type
        where
            Size<D>: Supported,
        {
            const NAME: &str = "microbayes";
            type Row = ([$sample; N], $sample);
            type Answer = Fit<$sample, D>;

            fn new() -> Self {
                $new
            }

            fn row((x, y): Counts<N>) -> Self::Row {
                (x.map(Into::into), y.into())
            }

            #[inline(always)]
            fn observe(&mut self, (x, y): &Self::Row) {
                _ = <$type>::observe(self, x, *y);
            }

            fn solve(&mut self) -> Option<Self::Answer> {
                Sums::<$sample, D>::solve(self$(.$calls())?).ok()
            }

            fn coefficients(fit: Self::Answer) -> [f64; D] {
                in_floats(&fit)
            }
        }
    };
}

ours!(Sums<i16, D>, i16, Self::new());
ours!(Sums<i32, D>, i32, Self::new());
ours!(Sums<f32, D>, f32, Self::with_steps([1.0; D]).expect("a power of two"));
ours!(Buffered<D>, i16, Self::new(), flush);

fn in_floats<V: Sample, const D: usize>(fit: &Fit<V, D>) -> [f64; D]
where
    Size<D>: Supported,
{
    fit.coefficients().map(|coefficient| coefficient.to_float())
}

/// The row with its constant, in units of this many counts.
pub fn with_constant<T: Real, const D: usize, const N: usize>(
    (x, y): Counts<N>,
    unit: f64,
) -> ([T; D], T) {
    let scaled = |counts: i16| T::of(f64::from(counts) / unit);
    (from_fn(|i| if i == 0 { T::ONE } else { scaled(x[i - 1]) }), scaled(y))
}

/// The normal equations, of which one triangle is summed, and nalgebra's Cholesky.
pub struct FloatSums<T, const D: usize> {
    pub products: SMatrix<T, D, D>,
    moments: SVector<T, D>,
}

impl<T: Real + RealField, const D: usize, const N: usize> Solver<D, N> for FloatSums<T, D> {
    const NAME: &str = if T::BITS == 32 { "f32 sums" } else { "f64 sums" };
    type Row = ([T; D], T);
    type Answer = SVector<T, D>;

    fn new() -> Self {
        Self { products: SMatrix::zeros(), moments: SVector::zeros() }
    }

    fn row(counts: Counts<N>) -> Self::Row {
        with_constant(counts, 1.0)
    }

    #[inline(always)]
    fn observe(&mut self, (x, y): &Self::Row) {
        for j in 0..D {
            // The constant takes no multiplication.
            let times = |value: T| if j == 0 { value } else { value * x[j] };
            (j..D).for_each(|i| self.products[(i, j)] += times(x[i]));
            self.moments[j] += times(*y);
        }
    }

    fn solve(&mut self) -> Option<Self::Answer> {
        Some(self.products.cholesky()?.solve(&self.moments))
    }

    fn coefficients(answer: Self::Answer) -> [f64; D] {
        answer.data.0[0].map(T::to_f64)
    }
}

/// The covariance form needs features of about 1, so it gets them in units of this many counts.
const UNIT: f64 = 1024.0;

impl<const D: usize, const N: usize> Solver<D, N> for Rls<f32, D> {
    const NAME: &str = "nalgebra, symmetric";
    const IS_RECURSIVE: bool = true;
    type Row = ([f32; D], f32);
    type Answer = [f32; D];

    fn new() -> Self {
        Self::new(1e4, false)
    }

    fn row(counts: Counts<N>) -> Self::Row {
        with_constant(counts, UNIT)
    }

    #[inline(always)]
    fn observe(&mut self, row: &Self::Row) {
        self.symmetric::<false>(row);
    }

    fn solve(&mut self) -> Option<Self::Answer> {
        Some(self.coefficients.into())
    }

    fn coefficients(answer: Self::Answer) -> [f64; D] {
        from_fn(|i| f64::from(answer[i]) * if i == 0 { UNIT } else { 1.0 })
    }
}
