//! Split chains: each is cut in two, so that R-hat and the ESS also detect drift within a chain.

/// Where a draw is: its half-chain in the high bits, and its position there in the low ones.
pub(crate) type DrawIndex = u32;

/// The first and second half of every chain. The middle draw of an odd chain is in neither.
#[derive(Clone, Debug)]
pub(crate) struct SplitChains<'a> {
    halves: Vec<&'a [f64]>,
    position_bits: u32,
}

impl<'a> SplitChains<'a> {
    /// Takes one or more chains of one length.
    pub(crate) fn of(chains: &[&'a [f64]]) -> Self {
        let length = chains[0].len() / 2;
        let split = |chain: &&'a [f64]| [&chain[..length], &chain[chain.len() - length..]];
        Self {
            halves: chains.iter().flat_map(split).collect(),
            position_bits: length.next_power_of_two().ilog2(),
        }
    }

    pub(crate) fn slices(&self) -> &[&'a [f64]] {
        &self.halves
    }

    pub(crate) fn count(&self) -> usize {
        self.halves.len()
    }

    /// Draws in one half.
    pub(crate) fn length(&self) -> usize {
        self.halves[0].len()
    }

    /// Draws in all halves.
    pub(crate) fn total(&self) -> usize {
        self.count() * self.length()
    }

    /// The number of bits that a [`DrawIndex`] can occupy.
    pub(crate) fn index_bits(&self) -> u32 {
        self.position_bits + self.count().next_power_of_two().ilog2()
    }

    #[inline(always)]
    pub(crate) fn draw_index(&self, half: usize, position: usize) -> DrawIndex {
        (half << self.position_bits | position) as DrawIndex
    }

    #[inline(always)]
    pub(crate) fn half(&self, draw_index: DrawIndex) -> usize {
        draw_index as usize >> self.position_bits
    }

    #[inline(always)]
    pub(crate) fn position(&self, draw_index: DrawIndex) -> usize {
        draw_index as usize & ((1 << self.position_bits) - 1)
    }

    #[inline(always)]
    pub(crate) fn draw(&self, draw_index: DrawIndex) -> f64 {
        self.halves[self.half(draw_index)][self.position(draw_index)]
    }
}
