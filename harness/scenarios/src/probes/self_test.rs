//! The self-test.

use microbayes::{Real, self_test};

use super::keep;

/// Calls each operation.
pub fn probe<T: Real>() {
    keep(self_test::run::<T>());
}
