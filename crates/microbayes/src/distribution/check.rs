//! Checks on parameters and readings. Each gives the value back, or an error that names it.

use crate::{Error, Real, Result};

#[inline]
pub(crate) fn finite<T: Real>(value: T, what: &'static str) -> Result<T> {
    if value.is_finite() { Ok(value) } else { Err(Error::NotFinite { what }) }
}

#[inline]
pub(crate) fn positive<T: Real>(value: T, what: &'static str) -> Result<T> {
    require(finite(value, what)? > T::ZERO, what, "above zero").map(|()| value)
}

#[inline]
pub(crate) fn probability<T: Real>(value: T) -> Result<T> {
    let is_inside = value > T::ZERO && value < T::ONE;
    require(is_inside, "the probability", "above 0 and below 1").map(|()| value)
}

#[inline]
pub(crate) fn require(holds: bool, what: &'static str, must_be: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::OutOfRange { what, must_be }) }
}
