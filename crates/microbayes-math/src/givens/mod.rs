//! Least squares, one row at a time, by square-root-free Givens rotations.
//!
//! W. M. Gentleman (1973), "Least squares computations by Givens transformations without square
//! roots". Rows of D features x and a reading y, with weights w, are summed up in a *factor*:
//!
//! ```text
//! Σ w (y - xᵀθ)²  =  (z - Uθ)ᵀ Δ (z - Uθ)  +  scatter          for every θ
//! ```
//!
//! U is unit upper triangular, and Δ is diagonal, with the *pivots* δ. So UᵀΔU is the precision
//! matrix, and Uθ = z gives the best coefficients. A factor is a slice of [`len`]`(D)` entries: for
//! each i, δᵢ, the entries of U to the right of the diagonal, and zᵢ; and last the scatter.
//!
//! Each entry is a [`Pair`]. Its `hi` takes a feature's offset out exactly, and steps far below the
//! last digit of `hi` add up in `lo`. So raw counts and long memories need no centring, in any order
//! of the columns, as long as each entry is [folded](Pair::fold) now and then: one entry after each
//! row, in rotation, is enough.
//!
//! ```
//! use microbayes_math::givens::{self, Pair};
//!
//! let mut factor = [Pair::new(0.0); givens::len(2)];
//! for (x, y) in [(1.0, 3.0), (2.0, 5.0), (3.0, 7.0)] {
//!     givens::sweep::<f64, 2>(&mut factor, &mut [1.0, x], y, 1.0, |_, _, _| true);
//! }
//! let mut line = [0.0; 2];
//! givens::coefficients::<_, 2>(&factor, 0.0, &mut line);
//! assert_eq!(line, [1.0, 2.0]);
//! ```

pub(crate) mod loops;
mod pair;
mod solve;
mod sweep;

pub use loops::{ANY, stay_rolled};
pub use pair::Pair;
pub use solve::{add_explained, back_substitute, coefficients, eliminate, shift_coefficients};
pub use sweep::{Innovation, largest_row, largest_sum, smallest_pivot, sweep};

use crate::packed::triangle_len;

/// The number of entries in the factor of `size` features.
pub const fn len(size: usize) -> usize {
    triangle_len(size + 1)
}

/// Each feature's row: its pivot, and then its entries of U and its z.
#[inline(always)]
pub fn rows<E>(mut factor: &[E], size: usize) -> impl Iterator<Item = (&E, &[E])> {
    (0..size).rev().map_while(move |later| factor.split_off(..later + 2)?.split_first())
}

/// [`rows`], to change.
#[inline(always)]
pub fn rows_mut<E>(mut factor: &mut [E], size: usize) -> impl Iterator<Item = (&mut E, &mut [E])> {
    (0..size).rev().map_while(move |later| factor.split_off_mut(..later + 2)?.split_first_mut())
}

/// Row `index` of [`rows`].
#[inline(always)]
pub fn row<E>(factor: &[E], size: usize, index: usize) -> Option<(&E, &[E])> {
    factor.get(span(size, index)?)?.split_first()
}

/// [`row`], to change.
#[inline(always)]
pub fn row_mut<E>(factor: &mut [E], size: usize, index: usize) -> Option<(&mut E, &mut [E])> {
    factor.get_mut(span(size, index)?)?.split_first_mut()
}

#[inline(always)]
fn span(size: usize, index: usize) -> Option<core::ops::Range<usize>> {
    let later = size.checked_sub(index + 1)?;
    Some(len(size) - len(later + 1)..len(size) - len(later))
}
