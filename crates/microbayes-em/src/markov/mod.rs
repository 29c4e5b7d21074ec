//! Hidden Markov models with Gaussian emissions: a machine's states, and how they follow each other.
//!
//! ```
//! use microbayes_em::Em;
//! use microbayes_em::markov::{HiddenMarkov, Sequence};
//! use microbayes_em::mixture::Covariance;
//!
//! // A pump's current. NaN is a row that was lost.
//! let amps = [0.41, 0.39, 0.40, 0.43, 3.12, 3.05, f64::NAN, 3.18, 3.09, 0.38, 0.42, 0.44];
//! let sequence = Sequence::new(&amps, 1)?;
//! let fit = HiddenMarkov::new(&sequence, 2, Covariance::Full)?.fit(&Em::default())?;
//! assert_eq!(fit.path(&sequence)?, [0, 0, 0, 0, 1, 1, 1, 1, 1, 0, 0, 0]);
//!
//! let mut filter = fit.filter::<f32>(fit.states.threshold(sequence.data(), 0.01)?.ln_density)?;
//! assert_eq!(filter.observe(&[3.1])?.component, 1);
//! # Ok::<(), microbayes_em::Error>(())
//! ```

mod baum_welch;
mod fit;
mod forward_backward;
mod sequence;
mod viterbi;

pub use baum_welch::{Chain, Counts, HiddenMarkov, MOST_CHOSEN, MarkovParameters};
pub use fit::{Filter, MarkovFit, Model};
pub use microbayes::markov::MAX_STATES;
pub use sequence::Sequence;
