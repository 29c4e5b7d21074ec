//! A machine with any number of states and sensors, for the mixture's checks and costs.

use microbayes::mixture::{Component, Mixture};
use microbayes::{Pcg32, Real, Result, Size, Supported};
use microbayes_math::variate;

/// The readings' offset: that of a barometer, in pascals.
const OFFSET: f64 = 101_325.0;

/// `K` overlapping states, with correlated columns.
pub fn mixture<T: Real, const D: usize, const K: usize>() -> Result<Mixture<T, D, K>>
where
    Size<D>: Supported,
{
    let mut rng = Pcg32::new(2, 2);
    let weight = T::ONE / T::from_u32(K as u32);
    let mut component = |correlation: T| {
        let entry = |row, column| if row == column { T::ONE } else { correlation };
        let covariance =
            core::array::from_fn(|row| core::array::from_fn(|column| entry(row, column)));
        Component::new(weight, reading(&mut rng), &covariance)
    };
    let mut components = [component(T::ZERO)?; K];
    for (place, index) in components.iter_mut().zip(1..) {
        *place = component(T::HALF * weight * T::from_u32(index))?;
    }
    Ok(Mixture::new(components, T::of(-2.5) * T::from_u32(D as u32)))
}

/// A reading among the states.
pub fn reading<T: Real, const D: usize>(rng: &mut Pcg32) -> [T; D] {
    core::array::from_fn(|_| T::of(OFFSET) + variate::normal(rng))
}
