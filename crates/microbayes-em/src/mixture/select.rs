//! Choosing the number of components by the variational bound.

use microbayes::Real;

use super::{MixtureFit, VariationalMixture};
use crate::driver::FitOf;
use crate::{Em, Result};

/// The search ends when this many larger mixtures in a row have all done worse.
const PATIENCE: usize = 3;

type Candidate<'a> = FitOf<VariationalMixture<'a>>;

impl<'a> VariationalMixture<'a> {
    /// Starts with every component, and prunes those that the bound is higher without.
    ///
    /// # Errors
    /// As [`Em::fit`].
    pub fn fit(&self, em: &Em<'_>) -> Result<MixtureFit> {
        self.finish(em, em.screening().fit(self)?)
    }

    /// Tries one component, then two and so on while the bound keeps rising, and prunes the best.
    /// When few are needed this is much quicker than [`fit`](Self::fit) with room to spare.
    ///
    /// # Errors
    /// As [`Em::fit`].
    pub fn choose(&self, em: &Em<'_>) -> Result<MixtureFit> {
        let search = Em { restarts: em.restarts.div_ceil(2), ..em.screening() };
        let mut model = self.clone();
        model.components = 1;
        let mut best = Em { restarts: 1, ..search }.fit(&model)?;
        while model.components < self.components.min(best.expectations.each.len() + PATIENCE) {
            model.components += 1;
            let fit = search.fit(&model)?;
            if Self::score(&fit) > Self::score(&best) {
                best = fit;
            }
        }
        self.finish(em, best)
    }

    /// The bound covers one labelling of the components. The evidence has all K! of them.
    fn score(fit: &Candidate<'a>) -> f64 {
        let is_used = |count: f64| count >= 0.5;
        let used = fit.expectations.each.iter().filter(|cluster| is_used(cluster.count)).count();
        fit.bound + Real::ln_gamma(used as f64 + 1.0)
    }

    fn finish(&self, em: &Em<'_>, mut fit: Candidate<'a>) -> Result<MixtureFit> {
        while let Some(smaller) = self.prune_one(&em.screening(), &fit)? {
            fit = smaller;
        }
        self.report(em.polish(self, fit)?)
    }

    /// The fit without the lightest component that it is better without, if there is one.
    fn prune_one(&self, em: &Em<'_>, fit: &Candidate<'a>) -> Result<Option<Candidate<'a>>> {
        let clusters = &fit.expectations.each;
        if clusters.len() == 1 {
            return Ok(None);
        }
        let mut order: Vec<usize> = (0..clusters.len()).collect();
        order.sort_by(|&a, &b| clusters[a].count.total_cmp(&clusters[b].count));
        for unwanted in order {
            let mut posteriors = fit.parameters.posteriors.clone();
            posteriors.remove(unwanted);
            let start = self.beliefs(fit.parameters.prior.clone(), posteriors)?;
            let smaller = em.fit_from(self, start)?;
            if Self::score(&smaller) > Self::score(fit) {
                return Ok(Some(smaller.after_jump_from(fit)));
            }
        }
        Ok(None)
    }
}
