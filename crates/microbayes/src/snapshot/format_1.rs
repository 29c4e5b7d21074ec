//! Reading format 1, which the first release wrote. All that differs from format 2 is here.

use super::fields::Take;
use super::{Error, Reader, Result, Working};
use crate::conjugate::{Conjugate, Memory, Saved};
use crate::estimator::Persistent;

/// Format 1 has the fields of each working part's first version, with no head to skip them by.
pub(super) fn working(expected: Working) -> Result<bool> {
    if expected.version == 1 { Ok(true) } else { Err(Error::UnknownVersion(1)) }
}

/// Format 1 left the sign to the carrier. In postcard the bytes are the same, but in JSON they are not.
pub(super) fn signed(input: &mut impl Take) -> Result<i64> {
    input.take()
}

/// A conjugate model's prior did not fade. It starts to at the next reading.
pub(crate) fn conjugate<F: Saved>(
    config: &Conjugate<F>,
    memory: &mut Memory<F>,
    input: &mut impl Reader,
) -> Result<u64> {
    let count = input.integer()?;
    config.prior.read(&mut memory.sums, count, input).map(|()| count)
}
