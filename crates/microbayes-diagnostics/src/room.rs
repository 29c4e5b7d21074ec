//! The trade of memory for time that keeps a summary within 3 times the size of its draws.
//!
//! A draw takes 8 bytes. Work on a parameter adds 13 for each of its draws, the FFT's buffers up to
//! 7, and the table of normal scores, which all parameters share, 4. So there is ample room if at
//! most every second parameter is in progress, but not for a parameter that is alone.

/// How much memory the work on one parameter may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Room {
    Ample,
    /// No table of scores, and smaller FFTs.
    Tight,
}

impl Room {
    /// The size of the largest FFT on a series of this many values.
    pub(crate) fn largest_fft(self, values: usize) -> usize {
        let share = if self == Self::Ample { 8 } else { 32 };
        1 << (values / share).max(1).ilog2()
    }
}
