//! The readings on which regressions are measured, ours and the peers'.

use microbayes::Pcg32;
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
