//! The reasons not to trust a parameter, in plain words.

use std::fmt;

use crate::Undefined;

/// A reason not to trust the estimates of a parameter. The gravest kinds come first.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Concern {
    /// The draws cannot be judged, for a reason other than being all equal.
    Undefined(Undefined),
    /// A chain repeats one value throughout, and the others do not all repeat it too.
    Stuck {
        /// The first such chain, counted from 0.
        chain: usize,
    },
    /// R-hat is above [`Concern::MAX_RHAT`].
    NotMixed {
        /// Its value.
        rhat: f64,
    },
    /// The bulk or tail ESS is under [`Concern::MIN_ESS_PER_CHAIN`] times the number of chains.
    LowEss {
        /// The smaller of the two.
        ess: f64,
        /// What it should be.
        needed: f64,
        /// About how many more draws each chain needs to get there.
        more_draws: u64,
    },
    /// The bulk ESS came out above N log10 N for N draws, and was cut to that.
    CappedEss {
        /// The cap.
        ess: f64,
    },
    /// All draws are equal.
    Constant,
}

impl Concern {
    /// The largest R-hat that passes.
    pub const MAX_RHAT: f64 = 1.01;
    /// With less than this, R-hat and the ESS are themselves too noisy to rely on.
    pub const MIN_ESS_PER_CHAIN: f64 = 100.0;

    /// What to try.
    pub fn advice(&self) -> &'static str {
        match self {
            Self::Undefined(Undefined::NotFinite { .. }) => {
                "Look for an overflow or a division by zero where it is computed."
            }
            Self::Undefined(Undefined::TooManyDraws) => "Keep fewer draws.",
            Self::Undefined(_) => "Run the chains for longer.",
            Self::Stuck { .. } => {
                "Check that chain's start, and try smaller steps or a longer warm-up."
            }
            Self::NotMixed { .. } => {
                "Warm up and run for longer. If that does not help, look for several modes or \
                 reparameterise."
            }
            Self::LowEss { .. } => {
                "Run for longer, or reparameterise so that the chains move more freely."
            }
            Self::CappedEss { .. } => {
                "Check that the chains do not just flip between two places, and judge the spread \
                 by the tail ESS."
            }
            Self::Constant => {
                "That is fine for a fixed quantity. Otherwise no move was ever accepted."
            }
        }
    }

    /// A key that sorts the gravest kind first, and within a kind the worst case.
    pub(crate) fn gravity(&self) -> (u8, f64) {
        match *self {
            Self::Undefined(_) => (0, 0.0),
            Self::Stuck { .. } => (1, 0.0),
            Self::NotMixed { rhat } => (2, -rhat),
            Self::LowEss { ess, .. } => (3, ess),
            Self::CappedEss { .. } => (4, 0.0),
            Self::Constant => (5, 0.0),
        }
    }
}

impl fmt::Display for Concern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Undefined(reason) => write!(f, "R-hat or ESS is undefined, because {reason}"),
            Self::Stuck { chain } => write!(f, "chain {} is stuck at one value", chain + 1),
            Self::NotMixed { rhat } => {
                // A value just past its limit must not print as the limit, here or below.
                let (rhat, limit) = (rhat.max(Self::MAX_RHAT + 0.001), Self::MAX_RHAT);
                write!(
                    f,
                    "R-hat is {rhat:.3}, above {limit}, so the chains or their halves disagree"
                )
            }
            Self::LowEss { ess, needed, more_draws } => write!(
                f,
                "the effective sample size is {:.0}, under {needed}, which would take about \
                 {more_draws} more draws a chain",
                ess.min(needed - 1.0)
            ),
            Self::CappedEss { ess } => {
                write!(
                    f,
                    "the draws are antithetic, so the effective sample size is capped at {ess:.0}"
                )
            }
            Self::Constant => write!(f, "all draws are equal, so R-hat and ESS are undefined"),
        }
    }
}
