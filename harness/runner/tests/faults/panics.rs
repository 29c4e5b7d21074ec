//! A board that gives all of the host's values, and then panics.

pub fn run<T: microbayes::Real>(report: &mut crate::Report) -> crate::Outcome {
    report.float("one", T::ONE);
    assert!(cfg!(not(target_os = "none")), "on purpose");
    Ok(())
}
