//! The one sort that all rank statistics of a parameter share.

use std::hint::select_unpredictable;

use crate::halves::{Halves, Place};

/// An integer that orders as `draw` does, with both zeros alike.
#[inline(always)]
fn ordinal(draw: f64) -> u64 {
    let bits = (draw + 0.0).to_bits();
    bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | 1 << 63)
}

/// The places of all draws from the smallest to the largest, and whether each equals the one before.
///
/// A draw's leading bits and its place share one word, which sorts much faster than a pair and
/// takes half the room. The few draws whose leading bits agree are put right afterwards.
pub(crate) fn ascending_places(halves: &Halves) -> (Vec<Place>, Vec<bool>) {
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
    let leading = |word: &u64| word >> place_bits;
    let mut repeats = Vec::with_capacity(words.len());
    // The ordinal of the draw before if its leading bits are the same, and otherwise below any.
    let (mut before, mut like_before) = (0, false);
    // Fetching scattered draws is the cost here. Only those with a look-alike are fetched, and no
    // branch depends on a tie, so that many fetches are under way at once.
    while let Some(word) = words.get(repeats.len()) {
        let like_next =
            words.get(repeats.len() + 1).is_some_and(|next| leading(next) == leading(word));
        let draw =
            ordinal(halves.draw(select_unpredictable(like_before | like_next, place(word), 0)));
        if draw >= before {
            repeats.push(draw == before);
            (before, like_before) = (select_unpredictable(like_next, draw, 0), like_next);
        } else {
            let start = words.partition_point(|other| leading(other) < leading(word));
            let end = words.partition_point(|other| leading(other) <= leading(word));
            words[start..end].sort_unstable_by_key(|word| ordinal(halves.draw(place(word))));
            repeats.truncate(start);
            (before, like_before) = (0, false);
        }
    }
    (words.iter().map(place).collect(), repeats)
}
