//! Readings of a 12-bit converter, for the integer sums.

use microbayes::Pcg32;
use microbayes::rand_core::Rng;

/// Gives `N` features, and a reading that follows them within a few counts.
pub fn counts<const N: usize>() -> impl FnMut(u32) -> ([i16; N], i16) {
    let mut rng = Pcg32::new(1, 1);
    move |_| {
        let mut draw = |bits: u32| (rng.next_u32() >> (32 - bits)) as i16;
        let features = [(); N].map(|()| draw(12));
        (features, features.iter().fold(draw(3) - 900, |sum, &x| sum + x / 8))
    }
}
