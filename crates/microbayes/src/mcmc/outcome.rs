//! How a run ended, and the doubts that keep it from being called precise.

use core::fmt;

/// Why a run ended. Whichever it is, the summary holds the estimates so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Outcome {
    /// The goal is met for the region that the chain explored, and no check objects.
    Precise,
    /// The steps ran out first. Another run with the same summary carries on.
    BudgetSpent,
    /// The errors are as small as the goal asks, but a check objects: the estimates may be further
    /// off than they say.
    Doubtful(Doubt),
}

/// What a check objects to. Its text says what to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Doubt {
    /// A few far draws decide a quantity's variance, and its mean may not exist. If it does, more
    /// steps clear this.
    HeavyTails {
        /// Which quantity, from 0.
        quantity: usize,
    },
    /// The chain takes so many steps to forget where it was that there may be parts which it has
    /// never entered. Many more steps clear this.
    SlowMixing {
        /// Which quantity, from 0.
        quantity: usize,
    },
    /// Warm-up found a second peak, which is at [`Chain::other_mode`](super::Chain::other_mode). The
    /// chain hops between the two, but there may be more. No number of steps clears this.
    AnotherMode,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::HeavyTails { quantity } => write!(
                f,
                "quantity {quantity} has heavy tails: report its quantiles or its logarithm, give \
                 it a tighter prior, or run for longer"
            ),
            Self::SlowMixing { quantity } => write!(
                f,
                "quantity {quantity} mixes slowly: choose parameters whose spreads do not depend \
                 on each other, or run for much longer"
            ),
            Self::AnotherMode => f.write_str(
                "the posterior has another mode: rule it out with a prior or a bound, or compare \
                 chains from scattered starts",
            ),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Precise => f.write_str("precise"),
            Self::BudgetSpent => f.write_str("the steps ran out: run again to carry on"),
            Self::Doubtful(doubt) => doubt.fmt(f),
        }
    }
}
