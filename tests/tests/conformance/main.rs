//! Every estimator, through the one suite that says what their shared methods mean.

mod conjugate;
mod markov;
mod regression;
mod robust;
mod state_space;
mod sums;

/// Readings from 0.125 to about 2 that do not repeat soon.
fn level<T: microbayes::Real>(row: u32) -> T {
    T::from_u32(1 + row * row % 17) / T::of(8.0)
}
