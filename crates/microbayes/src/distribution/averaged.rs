//! A prediction that allows for several models.

use microbayes_math::special::ln_sum_exp;
use microbayes_math::variate;
use rand_core::Rng;

use super::search::{Secant, find};
use super::{Density, Draw, Interval, Moments, Ordinal, Quantiles, Tails};
use super::{central_tails, quantile_tails, total};
use crate::{Real, Result};

/// A prediction averaged over models: a mixture of their own predictions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[doc(alias = "Bayesian model averaging")]
pub struct Averaged<T, D, const N: usize> {
    ln_probabilities: [T; N],
    probabilities: [T; N],
    parts: [D; N],
}

impl<T: Real, D, const N: usize> Averaged<T, D, N> {
    /// The mixture of `parts` with these probabilities, which sum to 1.
    pub(crate) fn new(ln_probabilities: [T; N], parts: [D; N]) -> Self {
        Self { ln_probabilities, probabilities: ln_probabilities.map(T::exp), parts }
    }

    fn weighted(&self) -> impl Iterator<Item = (T, &D)> + Clone {
        self.probabilities.iter().copied().zip(&self.parts)
    }

    /// The parts that have any probability in this float.
    fn possible(&self) -> impl Iterator<Item = (T, &D)> {
        self.weighted().filter(|&(probability, _)| probability > T::ZERO)
    }

    fn likeliest(&self) -> &D {
        let best = self.weighted().reduce(|best, next| if next.0 > best.0 { next } else { best });
        best.map_or(&self.parts[0], |(_, part)| part)
    }

    /// Σ probability × `moment`, if every model has that moment.
    fn expect(&self, moment: impl Fn(&D) -> Option<T>) -> Option<T> {
        self.weighted().try_fold(T::ZERO, |sum, (weight, part)| Some(sum + weight * moment(part)?))
    }
}

impl<T: Real, D: Density<T>, const N: usize> Density<T> for Averaged<T, D, N> {
    type Value = D::Value;

    fn ln_density(&self, value: D::Value) -> T {
        let mut terms = self.ln_probabilities;
        terms.iter_mut().zip(&self.parts).for_each(|(term, part)| *term += part.ln_density(value));
        terms
            .into_iter()
            .find(|term| term.is_nan())
            .unwrap_or_else(|| ln_sum_exp(terms.into_iter()))
    }
}

impl<T: Real, D: Draw<T>, const N: usize> Draw<T> for Averaged<T, D, N> {
    fn draw<R: Rng + ?Sized>(&self, rng: &mut R) -> D::Value {
        let chosen = variate::categorical(rng, self.weighted().map(|(weight, _)| weight));
        self.parts.get(chosen).unwrap_or(&self.parts[0]).draw(rng)
    }
}

impl<T: Real, D: Moments<T>, const N: usize> Moments<T> for Averaged<T, D, N> {
    type Moment = Option<T>;

    fn mean(&self) -> Option<T> {
        // The weights sum to 1 only to within rounding, which a large offset would magnify.
        let origin = self.likeliest().mean().into()?;
        Some(origin + self.expect(|part| Some(part.mean().into()? - origin))?)
    }

    fn sd(&self) -> Option<T> {
        self.variance().map(T::sqrt)
    }

    fn variance(&self) -> Option<T> {
        let mean = self.mean()?;
        self.expect(|part| Some(part.variance().into()? + (part.mean().into()? - mean).squared()))
    }
}

impl<T: Real, D: Quantiles<T, Value: Ordinal>, const N: usize> Averaged<T, D, N> {
    /// The ranks that span `ends` of every part. The mixture's own lie within them.
    fn span(&self, ends: impl Fn(&D) -> Result<[D::Value; 2]>) -> Result<(u64, u64)> {
        self.possible().try_fold((u64::MAX, 0), |(low, high), (_, part)| {
            let [lower, upper] = ends(part)?;
            Ok((low.min(lower.rank()), high.max(upper.rank())))
        })
    }

    /// The ranks within `span` that have these tails, sought from where the likeliest part is.
    fn ranks<const K: usize>(&self, tails: [Tails<T>; K], span: (u64, u64)) -> Result<[u64; K]> {
        const WITHIN_ONE_SD: f64 = 0.6827;
        let Interval { lower, upper } = self.likeliest().interval(T::of(WITHIN_ONE_SD))?;
        let [lower, upper] = [lower, upper].map(|end| T::HALF * end.to_real());
        let secant = Secant::normal(upper + lower, upper - lower);
        Ok(tails.map(|target| find(&|value| self.tails(value), target, span, secant)))
    }
}

impl<T: Real, D: Quantiles<T, Value: Ordinal>, const N: usize> Quantiles<T> for Averaged<T, D, N> {
    fn tails(&self, value: D::Value) -> Tails<T> {
        let (lower, upper) = self.possible().fold((T::ZERO, T::ZERO), |sums, (weight, part)| {
            let tails = part.tails(value);
            (sums.0 + weight * tails.lower, sums.1 + weight * tails.upper)
        });
        let whole = total([lower, upper]);
        Tails { lower: lower / whole, upper: upper / whole }
    }

    fn quantile(&self, probability: T) -> Result<D::Value> {
        let span = self.span(|part| Ok([part.quantile(probability)?; 2]))?;
        let [rank] = self.ranks([quantile_tails(probability)?], span)?;
        Ok(Ordinal::from_rank(rank))
    }

    fn interval(&self, probability: T) -> Result<Interval<D::Value>> {
        let span = self.span(|part| part.interval(probability).map(|it| [it.lower, it.upper]))?;
        let [lower, upper] = self.ranks(central_tails(probability)?, span)?;
        // Either float may be a step or two inside the exact quantile.
        let outward = if D::Value::IS_ROUNDED { 2 } else { 0 };
        Ok(Interval {
            lower: Ordinal::from_rank(lower.saturating_sub(outward).max(span.0)),
            upper: Ordinal::from_rank(upper.saturating_add(outward).min(span.1)),
        })
    }
}
