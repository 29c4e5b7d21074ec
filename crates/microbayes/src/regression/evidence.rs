//! The evidence: the density of all the readings, with the coefficients and the noise integrated out.

use microbayes_math::special;

use super::{Noise, View};
use crate::check::representable;
use crate::{Error, Real, Result};

impl<T: Real> View<'_, T> {
    /// The log marginal likelihood of the `count` readings that this state has learned.
    pub(super) fn ln_evidence(self, count: u64) -> Result<T> {
        if self.tally.forgets() {
            return Err(Error::Forgets { operation: "the evidence" });
        }
        let improper = Error::ImproperPrior { needed_for: "the evidence" };
        let (count, scatter) = (T::from_u64(count), self.scatter());
        let fit = match self.config.noise {
            _ if !self.config.is_proper() => return Err(improper),
            Noise::Unknown => return Err(improper),
            Noise::Known { sd } => {
                -T::HALF * (count * (T::TWO * T::PI * sd * sd).ln() + scatter / sd / sd)
            }
            Noise::Learned { sd, readings } => {
                let guessed = readings * sd * sd;
                let spread = count * (T::PI * (guessed + scatter)).ln()
                    + readings * (scatter / guessed).ln_1p();
                special::ln_gamma_ratio(T::HALF * readings, T::HALF * count) - T::HALF * spread
            }
        };
        let pivots = self.posterior().map(|_| self.pivots().zip(self.config.rows()))?;
        let narrowing =
            pivots.fold(T::ZERO, |sum, (now, (prior, _))| sum + (now.value.ln() - prior.ln()));
        representable(fit + T::HALF * (self.tally.ln_weights.value() - narrowing))
    }
}
