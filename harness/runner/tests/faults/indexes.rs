//! A probe that keeps a bounds check.

pub fn probe<T: microbayes::Real>() {
    super::keep(super::any::<&[T]>()[3]);
}
