//! The readings on which regressions are measured, ours and the peers'.

use microbayes::{Pcg32, Real};
use microbayes_math::variate;

/// Readings of a 1 and of features within 1 of `offset`.
pub fn readings<const D: usize>(offset: f32) -> impl FnMut(u32) -> ([f32; D], f32) {
    let mut rng = Pcg32::new(1, 1);
    move |_| {
        let mut swing = || 2.0 * variate::uniform::<f32, _>(&mut rng) - 1.0;
        let mut x: [f32; D] = core::array::from_fn(|_| offset + swing());
        x[0] = 1.0;
        (x, 2.0 + x[1] - offset + 0.2 * swing())
    }
}

/// Turns a step, and a swing within 1 of 0, into a feature.
pub type Input = fn(u32, f32) -> f32;

/// Centred; on an offset; at a set point of 2,048 ± 3 counts; and idle at ± 1 count after a sweep.
pub const INPUTS: [Input; 4] = [
    |_, swing| swing,
    |_, swing| 1000.0 + swing,
    |_, swing| Real::round(2048.0 + 3.0 * swing),
    |step, swing| Real::round(1500.0 + swing * if step < 50 { 300.0 } else { 1.0 }),
];

/// Features and a reading.
pub type Row<T, const D: usize> = ([T; D], T);

/// Each step's row, with features of this kind.
pub fn rows<T: Real, const D: usize>(input: Input) -> impl FnMut(u32) -> Row<T, D> {
    let mut centred = readings::<D>(0.0);
    move |step| {
        let (swings, reading) = centred(step);
        let mut features = swings.map(|swing| input(step, swing));
        features[0] = 1.0;
        let reading = reading - swings[1] + features[1];
        (features.map(|x| T::of(x.into())), T::of(reading.into()))
    }
}
