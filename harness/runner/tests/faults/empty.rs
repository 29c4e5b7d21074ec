//! A scenario that agrees with the host by reporting nothing.

pub fn run<T: microbayes::Real>(_: &mut crate::Report) -> crate::Outcome {
    Ok(())
}
