//! Markov chain Monte Carlo, for models with no closed form.
//!
//! Write the log of prior times likelihood as a closure, and give a start. A [`Chain`] then wanders
//! so that it visits each value of the parameters in proportion to its posterior probability, and a
//! [`Summary`] turns those visits into estimates. There is no gradient and nothing to tune.
//!
//! ```
//! use microbayes::Pcg32;
//! use microbayes::math::{exp, squared};
//! use microbayes::mcmc::{Chain, Goal, Outcome, Summary};
//!
//! // A capacitor's discharge, read with noise of 0.05 V. What are its voltage and time constant?
//! let readings = [(0.0, 4.98), (1.0, 3.07), (2.0, 1.80), (3.0, 1.15), (4.0, 0.66)];
//! let ln_density = |&[volts, tau]: &[f32; 2]| {
//!     let misfit = |&(t, v): &(f32, f32)| squared((v - volts * exp(-t / tau)) / 0.05);
//!     -0.5 * readings.iter().map(misfit).sum::<f32>()
//! };
//!
//! let mut chain = Chain::adaptive(ln_density, [1.0, 1.0])?;
//! let (mut rng, mut summary) = (Pcg32::new(1, 1), Summary::new());
//! let outcome = chain.run(ln_density, &mut rng, &mut summary, Goal::ess(400.0, 20_000))?;
//! assert_eq!(outcome, Outcome::Precise);
//! let [_, tau] = summary.estimates()?;
//! assert!((tau.mean - 2.0).abs() < 2.0 * tau.sd);
//! # Ok::<(), microbayes::Error>(())
//! ```
//!
//! | [`Kernel`] | For |
//! |---|---|
//! | [`Adaptive`] | continuous parameters: the default |
//! | [`Bounded`] | positive and interval parameters, around any other kernel |
//! | [`Metropolis`] | your own proposal, on any state |
//! | [`Slice`] | one parameter, or with [`Coordinates`] each in turn |
//! | [`Exact`], [`Block`] | one part of the state; in a tuple or a [`RandomScan`], Gibbs sampling |

mod accept;
pub(crate) mod adaptive;
mod bounded;
pub(crate) mod chain;
mod gibbs;
mod kernel;
mod metropolis;
mod outcome;
mod run;
mod series;
mod slice;
#[cfg(feature = "serde")]
mod snapshot;
mod summary;
mod trace;

pub use adaptive::Adaptive;
pub use bounded::{Bounded, BoundedChain, Support};
pub use chain::{AdaptiveChain, Chain, Health};
pub use gibbs::{Block, BurnIn, Coordinates, Exact, RandomScan};
pub use kernel::{Kernel, Phase, Position, Step};
pub use metropolis::{Metropolis, Proposal};
pub use outcome::{Doubt, Outcome};
pub use run::Goal;
pub use slice::Slice;
#[cfg(feature = "serde")]
pub use snapshot::{Checkpoint, Stored};
pub use summary::{Estimate, Summary, split_rhat};
pub use trace::Trace;
