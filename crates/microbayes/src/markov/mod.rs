//! Which state is the machine in now, given all that came before?
//!
//! A hidden Markov model has `K` states, which follow each other by known [`Transitions`]. The
//! forward filter (Rabiner 1989) keeps each state's probability. For a reading x:
//!
//! ```text
//! P(j | the earlier readings) = Σᵢ P(i) P(i → j)
//! P(j | x too)                ∝ P(j | the earlier readings) p(x | j)
//! ```
//!
//! A [`Filter`] takes each ln p(x | j) from any source: a mixture's
//! [components](crate::mixture::Mixture::ln_likelihoods), other estimators' predictions, or a
//! density of your own. A [`MixtureFilter`] has a Gaussian for each state built in, and is what
//! `microbayes mixture --markov` fits.
//!
//! ```
//! use microbayes::distribution::Normal;
//! use microbayes::markov::{Filter, Transitions};
//! use microbayes::prelude::*;
//!
//! // A gyro is still for about 500 readings at a time, and moves for about 200.
//! let states = [Normal::new(0.0_f32, 0.1)?, Normal::new(0.0, 30.0)?];
//! let mut filter = Filter::new(Transitions::dwell_times([500.0, 200.0]))?;
//! let mut path = Vec::new();
//! for rate in [0.1, -0.1, 12.0, 0.2, -25.0, 0.1, 0.0, -0.1] {
//!     filter.observe(states.map(|state| state.ln_density(rate)))?;
//!     path.push(filter.likeliest()?);
//! }
//! // One slow reading in the middle of a turn is not a stop.
//! assert_eq!(path, [0, 0, 1, 1, 1, 1, 0, 0]);
//! # Ok::<(), microbayes::Error>(())
//! ```

mod filter;
mod mixture;
#[cfg(feature = "serde")]
mod snapshot;
mod transitions;

pub use filter::{Filter, Forward};
pub use mixture::{Emissions, MarkovMixture, MixtureFilter};
pub use transitions::{MAX_STATES, Transitions};
