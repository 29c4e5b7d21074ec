//! The one sort that all rank statistics of a parameter share.

use crate::halves::{Halves, Place};

/// An integer that orders as `draw` does, with both zeros alike.
#[inline(always)]
fn ordinal(draw: f64) -> u64 {
    let bits = (draw + 0.0).to_bits();
    bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | 1 << 63)
}

/// The places of all draws, from the smallest draw to the largest.
///
/// A draw's leading bits and its place share one word, which sorts much faster than a pair and
/// takes half the room. The few draws whose leading bits agree are put right afterwards.
pub(crate) fn ascending_places(halves: &Halves) -> Vec<Place> {
    let ordinals = halves.slices().iter().flat_map(|half| half.iter().map(|&draw| ordinal(draw)));
    let (least, most) = ordinals.fold((u64::MAX, 0), |(low, high), x| (low.min(x), high.max(x)));
    let place_bits = halves.place_bits();
    let dropped_bits = place_bits.saturating_sub(most.wrapping_sub(least).leading_zeros());

    let mut words = Vec::with_capacity(halves.total());
    for (half, draws) in halves.slices().iter().enumerate() {
        words.extend(draws.iter().enumerate().map(|(position, &draw)| {
            let leading = (ordinal(draw) - least) >> dropped_bits;
            leading << place_bits | u64::from(halves.place(half, position))
        }));
    }
    words.sort_unstable();

    let place = |word: &u64| (word & ((1 << place_bits) - 1)) as Place;
    for alike in words.chunk_by_mut(|a, b| a >> place_bits == b >> place_bits) {
        if alike.len() > 1 {
            alike.sort_unstable_by_key(|word| ordinal(halves.draw(place(word))));
        }
    }
    words.iter().map(place).collect()
}
