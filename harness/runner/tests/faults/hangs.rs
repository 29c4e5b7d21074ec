//! A board that gives all of the host's values, and then never ends.

pub fn run<T: microbayes::Real>(report: &mut crate::Report) -> crate::Outcome {
    report.float("one", T::ONE);
    while core::hint::black_box(cfg!(target_os = "none")) {}
    Ok(())
}
