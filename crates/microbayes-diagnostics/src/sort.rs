//! The one sort that all rank statistics of a parameter share.

use std::hint::select_unpredictable;

use crate::split_chains::{DrawIndex, SplitChains};

/// An integer that orders as `draw` does, with both zeros alike.
#[inline(always)]
fn sort_key(draw: f64) -> u64 {
    let bits = (draw + 0.0).to_bits();
    bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | 1 << 63)
}

/// The indices of all draws from the smallest to the largest, and whether each equals the one
/// before.
///
/// A draw's leading bits and its index are packed in one word, which sorts much faster than a pair
/// and takes half the memory. The few draws whose leading bits agree are then sorted by full value.
pub(crate) fn argsort(halves: &SplitChains) -> (Vec<DrawIndex>, Vec<bool>) {
    let keys = halves.slices().iter().flat_map(|half| half.iter().map(|&draw| sort_key(draw)));
    let (least, most) = keys.fold((u64::MAX, 0), |(low, high), x| (low.min(x), high.max(x)));
    let index_bits = halves.index_bits();
    let dropped_bits = index_bits.saturating_sub(most.wrapping_sub(least).leading_zeros());

    let mut words = Vec::with_capacity(halves.total());
    for (half, draws) in halves.slices().iter().enumerate() {
        words.extend(draws.iter().enumerate().map(|(position, &draw)| {
            let leading = (sort_key(draw) - least) >> dropped_bits;
            leading << index_bits | u64::from(halves.draw_index(half, position))
        }));
    }
    words.sort_unstable();

    let draw_index = |word: &u64| (word & ((1 << index_bits) - 1)) as DrawIndex;
    let leading = |word: &u64| word >> index_bits;
    let mut repeats = Vec::with_capacity(words.len());
    // The sort key of the draw before if its leading bits are the same, and otherwise below any.
    let (mut before, mut like_before) = (0, false);
    // Cache misses are the cost here. A draw is loaded only if a neighbour has its leading bits,
    // and no branch depends on a tie, so that the processor can overlap many loads.
    while let Some(word) = words.get(repeats.len()) {
        let like_next =
            words.get(repeats.len() + 1).is_some_and(|next| leading(next) == leading(word));
        let draw = sort_key(halves.draw(select_unpredictable(
            like_before | like_next,
            draw_index(word),
            0,
        )));
        if draw >= before {
            repeats.push(draw == before);
            (before, like_before) = (select_unpredictable(like_next, draw, 0), like_next);
        } else {
            let start = words.partition_point(|other| leading(other) < leading(word));
            let end = words.partition_point(|other| leading(other) <= leading(word));
            words[start..end].sort_unstable_by_key(|word| sort_key(halves.draw(draw_index(word))));
            repeats.truncate(start);
            (before, like_before) = (0, false);
        }
    }
    (words.iter().map(draw_index).collect(), repeats)
}
