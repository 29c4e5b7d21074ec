//! Keeps a summary's memory within 3 times the size of its draws, at some cost in time.
//!
//! A draw takes 8 bytes. For each draw, work on a parameter adds 13 bytes, the FFT's buffers up to
//! 7, and the table of normal scores, which all parameters share, 4. That fits if at most half of
//! the parameters are worked on at once. A single parameter needs the tight budget.

/// How much memory the work on one parameter may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemoryBudget {
    Ample,
    /// No table of scores, and smaller FFTs.
    Tight,
}

impl MemoryBudget {
    /// The size of the largest FFT on a series of this many values.
    pub(crate) fn largest_fft(self, values: usize) -> usize {
        let share = if self == Self::Ample { 8 } else { 32 };
        1 << (values / share).max(1).ilog2()
    }
}
