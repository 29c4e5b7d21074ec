//! A probe that needs a heap.

extern crate alloc;

pub fn probe<T: microbayes::Real>() {
    super::keep(alloc::boxed::Box::new(T::ONE));
}
