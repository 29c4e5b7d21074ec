//! Simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman 2018).

use microbayes_math::special::GammaIntegral;
use rand_core::Rng;

use crate::Verdict;
use crate::undefined::{Undefined, require_draws};

/// Checks a whole inference, model and sampler together, for one parameter.
///
/// Draw a true value from the prior, simulate data from it, and draw from the posterior. If all is
/// right, the true value is just one more posterior draw, so its rank among them is uniform.
///
/// ```
/// use microbayes_diagnostics::SimulationRanks;
/// # use rand_core::Rng;
/// # let mut rng = rand_pcg::Pcg32::new(1, 1);
/// # fn simulate_and_fit(rng: &mut impl Rng) -> (f64, Vec<f64>) {
/// #     (f64::from(rng.next_u32()), (0..99).map(|_| f64::from(rng.next_u32())).collect())
/// # }
///
/// let mut ranks = SimulationRanks::new(99);
/// for _ in 0..500 {
///     let (truth, draws) = simulate_and_fit(&mut rng);
///     ranks.observe(truth, &draws, &mut rng)?;
/// }
/// assert!(ranks.uniformity()?.p_value > 0.001);
/// # Ok::<(), microbayes_diagnostics::Undefined>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "SBC", alias = "simulation-based calibration")]
pub struct SimulationRanks {
    counts: Vec<u64>,
}

/// The outcome of testing ranks for uniformity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Uniformity {
    /// A bound on the chance that a correct inference gives ranks this uneven.
    pub p_value: f64,
    /// How the posteriors are off, if the p-value is under 0.01.
    pub verdict: Verdict,
}

/// The simulations that a bin must expect for the chi-squared approximation to hold.
const PER_BIN: usize = 10;
const MAX_BINS: usize = 20;

impl SimulationRanks {
    /// Ranks each true value among `draws` posterior draws, or among 1 if that is 0.
    pub fn new(draws: usize) -> Self {
        Self { counts: vec![0; draws.max(1) + 1] }
    }

    /// Adds one simulation and returns its rank. Ties are broken with `rng`.
    ///
    /// A longer `chain` is thinned evenly. The draws that remain must be nearly independent, so
    /// run it for at least their number times its autocorrelation time.
    ///
    /// # Errors
    ///
    /// If the chain is too short, or it or `truth` holds a value that is not finite; `truth` counts
    /// as the draw after the last. Nothing is added.
    pub fn observe(
        &mut self,
        truth: f64,
        chain: &[f64],
        rng: &mut impl Rng,
    ) -> Result<usize, Undefined> {
        let draws = self.counts.len() - 1;
        require_draws(chain.len(), draws)?;
        if let Some(draw) = chain.iter().chain([&truth]).position(|x| !x.is_finite()) {
            return Err(Undefined::NotFinite { chain: 0, draw });
        }
        let thinned = chain.iter().rev().step_by(chain.len() / draws).take(draws);
        let below = thinned.clone().filter(|&&draw| draw < truth).count();
        let tied = thinned.filter(|&&draw| draw == truth).count();
        let rank = below + (rng.next_u64() % (tied as u64 + 1)) as usize;
        self.counts[rank] += 1;
        Ok(rank)
    }

    /// How many simulations had each rank, from 0 to the number of draws.
    pub fn counts(&self) -> &[u64] {
        &self.counts
    }

    /// Tests the ranks in three ways, and triples the smallest p-value (Bonferroni): their mean and
    /// their spread, which catch the usual faults soonest, and Pearson's chi-squared on up to 20
    /// bins, which catches the others.
    ///
    /// # Errors
    ///
    /// If there are fewer than 20 simulations.
    pub fn uniformity(&self) -> Result<Uniformity, Undefined> {
        let simulations = self.counts.iter().sum::<u64>() as usize;
        require_draws(simulations, 2 * PER_BIN)?;
        let middle = (self.counts.len() - 1) as f64 / 2.0;
        let z_test = |score: &dyn Fn(f64) -> f64, above, below| {
            let z = self.z_score(score, simulations as f64);
            (chi_squared_tail(z * z, 1.0), if z > 0.0 { above } else { below })
        };
        let place = z_test(&|rank| rank, Verdict::TooLow, Verdict::TooHigh);
        let width = z_test(&|rank| (rank - middle).powi(2), Verdict::TooNarrow, Verdict::TooWide);
        let shape = (self.pearson(simulations), Verdict::WrongShape);

        let p_value = (3.0 * place.0.min(width.0).min(shape.0)).min(1.0);
        let plainest = if width.0 < place.0 { width } else { place };
        let found = [plainest, shape].into_iter().find(|(p, _)| 3.0 * p < 0.01);
        Ok(Uniformity { p_value, verdict: found.map_or(Verdict::Calibrated, |test| test.1) })
    }

    /// The mean of `score(rank)`, in standard errors from what uniform ranks would give.
    fn z_score(&self, score: &dyn Fn(f64) -> f64, simulations: f64) -> f64 {
        let ranks = self.counts.len() as f64;
        let scores = (0..self.counts.len()).map(|rank| score(rank as f64));
        let due = scores.clone().sum::<f64>() / ranks;
        let variance = scores.clone().map(|score| (score - due).powi(2)).sum::<f64>() / ranks;
        let excess: f64 =
            scores.zip(&self.counts).map(|(score, &n)| (score - due) * n as f64).sum();
        if variance > 0.0 { excess / (variance * simulations).sqrt() } else { 0.0 }
    }

    fn pearson(&self, simulations: usize) -> f64 {
        let ranks = self.counts.len();
        let bins = (simulations / PER_BIN).min(MAX_BINS).min(ranks);
        let term = |bin: usize| {
            let counts = &self.counts[bin * ranks / bins..(bin + 1) * ranks / bins];
            let due = simulations as f64 * counts.len() as f64 / ranks as f64;
            (counts.iter().sum::<u64>() as f64 - due).powi(2) / due
        };
        chi_squared_tail((0..bins).map(term).sum(), (bins - 1) as f64)
    }
}

fn chi_squared_tail(statistic: f64, freedom: f64) -> f64 {
    GammaIntegral::new(freedom / 2.0).tails(statistic / 2.0).upper
}
