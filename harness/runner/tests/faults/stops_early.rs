//! A board that ends cleanly before its last value.

pub fn run<T: microbayes::Real>(report: &mut crate::Report) -> crate::Outcome {
    report.floats("one", &[T::ONE; 2][usize::from(cfg!(target_os = "none"))..]);
    Ok(())
}
