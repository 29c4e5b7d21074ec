//! The robust form of a vector whose length is known only at run time.

use microbayes_math::packed::Element;

use super::{Spreads, Watched};
use crate::conjugate::{Conjugate, Family, Likelihood, Memory, Padded, Vectors};
use crate::estimator::Learns;
use crate::robust::{Kind, NoiseLevel, Row};
use crate::{Real, Result};

/// A reading with zeros for padding, which change no sum.
#[derive(Clone, Copy)]
struct PaddedReading<R>(R);

impl<R: Copy, P: Vectors + Likelihood<R>> Likelihood<PaddedReading<R>> for Padded<P> {
    fn update_weighted(
        &self,
        sums: &mut P::State,
        row: PaddedReading<R>,
        by: P::Real,
    ) -> Result<()> {
        self.prior.update_weighted(sums, row.0, by)
    }

    fn update(&self, sums: &mut P::State, row: PaddedReading<R>) -> Result<()> {
        Likelihood::update(&self.prior, sums, row.0)
    }

    fn ln_predictive(&self, _: &P::State, _: PaddedReading<R>) -> Result<P::Real> {
        Err(crate::Error::NotKnownYet { what: "the density of a padded reading" })
    }
}

impl<P: Vectors + Watched + Likelihood<<P as Watched>::PerEntry<<P as Family>::Real>>> Padded<P> {
    /// The posterior as a prior, changed by one of the unpadded family's methods.
    fn respread(
        &self,
        sums: &P::State,
        spread: Spreads<'_, Self>,
        method: fn(&P, &P::State, Spreads<'_, P>) -> Result<P>,
    ) -> Result<Self> {
        // The padding has no spread of its own, so it takes that of an entry in use.
        let unpadded = |entry: usize| spread(if entry < self.size { entry } else { 0 });
        let next = self.prior.next_prior_of(sums, self.size)?;
        Ok(Self { prior: method(&next, &P::EMPTY, &unpadded)?, size: self.size })
    }
}

impl<T: Real, P> Watched for Padded<P>
where
    P: Vectors + Watched<Real = T> + Likelihood<<P as Watched>::PerEntry<T>>,
{
    type PerEntry<X: Element> = P::PerEntry<X>;
    type Audited<X: Element> = P::Audited<X>;
    const KIND: Kind = P::KIND;

    fn entries(&self) -> usize {
        self.size
    }

    fn error(&self, sums: &P::State, row: &Row<Conjugate<Self>>, entry: usize) -> [T; 3] {
        self.prior.error(sums, &Row { features: row.features, entries: row.entries }, entry)
    }

    fn noise(&self, sums: &P::State, entry: usize) -> NoiseLevel<T> {
        self.prior.noise(sums, entry)
    }

    fn learn(
        model: &Conjugate<Self>,
        memory: &mut Memory<Self>,
        row: &Row<Conjugate<Self>>,
    ) -> Result<()> {
        model.update(memory, &(), PaddedReading(row.entries))
    }

    fn widened(&self, sums: &P::State, spread: Spreads<'_, Self>) -> Result<Self> {
        self.respread(sums, spread, P::widened)
    }

    fn forecaster(&self, sums: &P::State, spread: Spreads<'_, Self>) -> Result<Self> {
        self.respread(sums, spread, P::forecaster)
    }
}
