//! What follows from the order of the draws: order statistics, and rank-normalised series.

use crate::Undefined;
use crate::histogram::shares;
use crate::moments::variance;
use crate::scores::NormalScores;
use crate::series::{Series, rhat};
use crate::sort::argsort;
use crate::split_chains::{DrawIndex, SplitChains};

/// The draws of one parameter in ascending order.
#[derive(Clone, Debug)]
pub(crate) struct Ranking<'a> {
    halves: SplitChains<'a>,
    order: Vec<DrawIndex>,
    /// Whether each draw in that order equals the one before.
    repeats: Vec<bool>,
    /// The middle draws of odd chains, each with its index among all sorted draws. They count
    /// towards quantiles, but have no rank among the halves.
    middles: Vec<(usize, f64)>,
}

impl<'a> Ranking<'a> {
    pub(crate) fn of(chains: &[&'a [f64]]) -> Self {
        let halves = SplitChains::of(chains);
        let (order, repeats) = argsort(&halves);
        let odd = chains.iter().filter(|chain| chain.len() % 2 == 1);
        let mut middles: Vec<_> = odd.map(|chain| (0, chain[chain.len() / 2])).collect();
        middles.sort_by(|a, b| a.1.total_cmp(&b.1));
        for (earlier, (index, draw)) in middles.iter_mut().enumerate() {
            *index = earlier + order.partition_point(|&draw_index| halves.draw(draw_index) < *draw);
        }
        Self { halves, order, repeats, middles }
    }

    /// The draw at `index` when all are sorted.
    pub(crate) fn sorted(&self, index: usize) -> f64 {
        match self.middles.binary_search_by_key(&index, |middle| middle.0) {
            Ok(middle) => self.middles[middle].1,
            Err(earlier) => self.halves.draw(self.order[index - earlier]),
        }
    }

    /// Calls `visit` on each run of equal draws, with the number of smaller draws.
    #[inline(always)]
    fn for_each_run(&self, mut visit: impl FnMut(usize, &[DrawIndex])) {
        let mut below = 0;
        for run in self.repeats.chunk_by(|_, &repeats| repeats) {
            visit(below, &self.order[below..below + run.len()]);
            below += run.len();
        }
    }

    /// The halves with each draw replaced by its normal score.
    pub(crate) fn normalised(&self, scores: &NormalScores) -> Series {
        let halves = &self.halves;
        Series::scattered(halves.count(), halves.length(), |values, stride| {
            self.for_each_run(|below, run| {
                let score = scores.of_run(below, run.len());
                for &draw_index in run {
                    values[halves.half(draw_index) * stride + halves.position(draw_index)] = score;
                }
            });
        })
    }

    /// R-hat of the normal scores of the distances from `median`.
    ///
    /// Walking outwards from the median meets those distances in order, so there is no second sort.
    pub(crate) fn folded_rhat(&self, median: f64, scores: &NormalScores) -> Result<f64, Undefined> {
        let (halves, order) = (&self.halves, &self.order[..]);
        let centre = order.partition_point(|&draw_index| halves.draw(draw_index) < median);
        // An infinite distance at each end turns the walk back, so a real one must stay finite.
        let distance =
            |&draw_index: &DrawIndex| (halves.draw(draw_index) - median).abs().min(f64::MAX);
        let end = || std::iter::once(f64::INFINITY);
        let distances: Vec<f64> = end().chain(order.iter().map(distance)).chain(end()).collect();

        let mut sums = ScoreSums::new(halves.count());
        // The walk has passed `order[low..high]`.
        let (mut low, mut high) = (centre, centre);
        let (mut downward, mut upward) = (distances[low], distances[high + 1]);
        while high - low < order.len() {
            let (run_low, run_high) = (low, high);
            let down = downward < upward;
            let (nearest, first) = if down { (downward, low - 1) } else { (upward, high) };
            low -= usize::from(down);
            high += usize::from(!down);
            (downward, upward) = (distances[low], distances[high + 1]);
            if downward != nearest && upward != nearest {
                sums.add(halves.half(order[first]), scores.of_run(run_high - run_low, 1));
                continue;
            }
            low -= distances[..=low].iter().rev().take_while(|&&d| d == nearest).count();
            high += distances[high + 1..].iter().take_while(|&&d| d == nearest).count();
            (downward, upward) = (distances[low], distances[high + 1]);
            let score = scores.of_run(run_high - run_low, (run_low - low) + (high - run_high));
            for &draw_index in order[low..run_low].iter().chain(&order[run_high..high]) {
                sums.add(halves.half(draw_index), score);
            }
        }
        sums.rhat(halves.length())
    }

    /// For each chain, how many of its draws have a rank in each of `bins` equal ranges.
    pub(crate) fn histogram(&self, bins: usize) -> Vec<Vec<f64>> {
        let mut counts = vec![vec![0.0; bins]; self.halves.count() / 2];
        let bins_per_rank = bins as f64 / self.order.len() as f64;
        self.for_each_run(|below, run| {
            let (from, to) = (below as f64, (below + run.len()) as f64);
            for (bin, share) in shares(from * bins_per_rank, to * bins_per_rank, bins) {
                for &draw_index in run {
                    counts[self.halves.half(draw_index) / 2][bin] += share;
                }
            }
        });
        counts
    }
}

/// The sum and the sum of squares of each half's scores. Scores are near 0, so these are safe.
struct ScoreSums(Vec<[f64; 2]>);

impl ScoreSums {
    fn new(halves: usize) -> Self {
        Self(vec![[0.0; 2]; halves])
    }

    #[inline(always)]
    fn add(&mut self, half: usize, score: f64) {
        let [sum, squares] = &mut self.0[half];
        *sum += score;
        *squares += score * score;
    }

    fn rhat(&self, length: usize) -> Result<f64, Undefined> {
        let length = length as f64;
        let means: Vec<f64> = self.0.iter().map(|[sum, _]| sum / length).collect();
        let spread = |&[sum, squares]: &[f64; 2]| {
            let spread = squares - sum * sum / length;
            // What rounding leaves of a half that never moves is not a spread.
            if spread > squares * length * f64::EPSILON { spread } else { 0.0 }
        };
        let within = self.0.iter().map(spread).sum::<f64>() / (means.len() as f64 * length);
        rhat(within, variance(&means), length)
    }
}
