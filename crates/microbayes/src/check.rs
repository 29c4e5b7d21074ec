//! Checks on parameters and readings. Each gives the value back, or an error that names it.

use crate::error::message;
use crate::{Error, Real, Result};

#[inline]
pub(crate) fn require(holds: bool, what: &'static str, must_be: &'static str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::OutOfRange { what: message(what), must_be: message(must_be) })
    }
}

#[inline]
pub(crate) fn finite<T: Real>(value: T, what: &'static str) -> Result<T> {
    if value.is_finite() { Ok(value) } else { Err(Error::NotFinite { what: message(what) }) }
}

#[inline]
pub(crate) fn all_finite<T: Real, V: AsRef<[T]>>(values: V, what: &'static str) -> Result<V> {
    values.as_ref().iter().try_for_each(|&value| finite(value, what).map(drop)).map(|()| values)
}

#[inline]
pub(crate) fn positive<T: Real>(value: T, what: &'static str) -> Result<T> {
    require(finite(value, what)? > T::ZERO, what, "above zero").map(|()| value)
}

#[inline]
pub(crate) fn non_negative<T: Real>(value: T, what: &'static str) -> Result<T> {
    require(finite(value, what)? >= T::ZERO, what, "zero or more").map(|()| value)
}

/// A value whose square the float can hold, so that sums and products of a few cannot overflow.
#[inline]
pub(crate) fn moderate<T: Real>(value: T, what: &'static str) -> Result<T> {
    if value.squared() <= T::MAX {
        Ok(value)
    } else {
        finite(value, what).and(Err(Error::Overflow))
    }
}

/// A count, weight or duration: [`moderate`], and zero or more.
#[inline]
pub(crate) fn amount<T: Real>(value: T, what: &'static str) -> Result<T> {
    require(moderate(value, what)? >= T::ZERO, what, "zero or more").map(|()| value)
}

/// The readings that a prior is worth: none, or an [`amount`] that has not underflowed.
#[inline]
pub(crate) fn worth<T: Real>(value: T, what: &'static str) -> Result<T> {
    if amount(value, what)? == T::ZERO { Ok(value) } else { normal(value) }
}

/// A standard deviation whose variance the float can hold.
#[inline]
pub(crate) fn spread<T: Real>(value: T, what: &'static str) -> Result<T> {
    normal(positive(value, what)?.squared()).map(|_| value)
}

/// A shape, with room to add others to it.
#[inline]
pub(crate) fn shape<T: Real>(value: T, what: &'static str) -> Result<T> {
    if value >= T::MIN_POSITIVE && value <= T::MAX * T::EPSILON {
        return Ok(value);
    }
    Err(if positive(value, what)? < T::ONE { Error::Underflow } else { Error::Overflow })
}

/// A computed value that did not overflow.
#[inline]
pub(crate) fn representable<T: Real>(value: T) -> Result<T> {
    if value.is_finite() { Ok(value) } else { Err(Error::Overflow) }
}

/// A computed positive value that neither overflowed nor lost digits to underflow.
#[inline]
pub(crate) fn normal<T: Real>(value: T) -> Result<T> {
    if value >= T::MIN_POSITIVE && value <= T::MAX {
        return Ok(value);
    }
    Err(if value < T::ONE { Error::Underflow } else { Error::Overflow })
}

/// An amount that the prior or the readings must have made positive.
#[inline]
pub(crate) fn known<T: Real>(value: T, what: &'static str) -> Result<T> {
    if value > T::ZERO { Ok(value) } else { Err(Error::NotKnownYet { what: message(what) }) }
}

#[inline]
pub(crate) fn probability<T: Real>(value: T) -> Result<T> {
    let is_inside = value > T::ZERO && value < T::ONE;
    require(is_inside, "the probability", "above 0 and below 1").map(|()| value)
}

#[inline]
pub(crate) fn categories(count: usize, capacity: usize) -> Result<usize> {
    let fits = (2..=capacity.min(u16::MAX.into())).contains(&count);
    require(fits, "the number of categories", "from 2 to the model's capacity").map(|()| count)
}

#[inline]
pub(crate) fn category(index: usize, count: usize) -> Result<usize> {
    require(index < count, "the category", "below the number of categories").map(|()| index)
}

#[inline]
pub(crate) fn dimension(index: usize, count: usize) -> Result<usize> {
    require(index < count, "the index", "below the number of dimensions").map(|()| index)
}
