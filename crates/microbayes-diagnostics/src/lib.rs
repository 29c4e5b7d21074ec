//! Can these draws be trusted? Diagnostics for the output of any sampler.
//!
//! | Question | Ask |
//! |---|---|
//! | Has one parameter converged, and how precise are its estimates? | [`Chains`] |
//! | Which of many parameters are in trouble, and what should I try? | [`Summary`] |
//! | What is one chain doing? | [`autocorrelation`], [`geweke`], [`e_bfmi`] |
//! | Does my whole inference recover what it should? | [`SimulationRanks`] |
//! | Did my one-step predictions hold? | [`Calibration`] |
//!
//! R-hat, effective sample size (ESS) and Monte Carlo standard error (MCSE) are those of Vehtari,
//! Gelman, Simpson, Carpenter and Bürkner (2021), "Rank-normalization, folding, and localization:
//! an improved R-hat for assessing convergence of MCMC", Bayesian Analysis 16(2).
//!
//! ```
//! use microbayes_diagnostics::Chains;
//! # use rand_core::Rng;
//! # let mut rng = rand_pcg::Pcg32::new(1, 1);
//! # let mut run_sampler = || (0..1000).map(|_| f64::from(rng.next_u32())).collect::<Vec<_>>();
//!
//! let draws: [Vec<f64>; 2] = [run_sampler(), run_sampler()];
//! let gain = Chains::new(&draws)?;
//! assert!(gain.rhat()? < 1.01 && gain.ess_bulk()? > 400.0);
//! println!("{} +- {}", gain.mean(), gain.mcse_mean()?);
//! # Ok::<(), microbayes_diagnostics::Undefined>(())
//! ```

mod autocovariance;
mod calibration;
mod chains;
mod concern;
mod histogram;
mod memory_budget;
mod moments;
mod ranking;
mod scores;
mod series;
mod simulation;
mod sort;
mod split_chains;
mod summary;
mod trace;
mod undefined;
mod verdict;

pub use calibration::Calibration;
pub use chains::Chains;
pub use concern::Concern;
pub use simulation::{SimulationRanks, Uniformity};
pub use summary::{ParameterSummary, Summary, Warning, short_list};
pub use trace::{autocorrelation, e_bfmi, geweke};
pub use undefined::Undefined;
pub use verdict::Verdict;
