//! Histograms of things that cover a range, such as tied ranks.

/// The bins of width 1 that the range `from..to` touches, each with its share of the range.
/// A range without width falls wholly in one bin.
pub(crate) fn shares(from: f64, to: f64, bins: usize) -> impl Iterator<Item = (usize, f64)> {
    let first = (from as usize).min(bins.saturating_sub(1));
    let end = (to.ceil() as usize).max(first + 1).min(bins);
    (first..end).map(move |bin| {
        let covered = to.min(bin as f64 + 1.0) - from.max(bin as f64);
        (bin, if end - first == 1 { 1.0 } else { covered / (to - from) })
    })
}

/// How much of a histogram with bins of width 1 lies in `from..to`.
pub(crate) fn mass_between(counts: &[f64], from: f64, to: f64) -> f64 {
    shares(from, to, counts.len()).map(|(bin, share)| counts[bin] * share * (to - from)).sum()
}
