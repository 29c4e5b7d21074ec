//! The robust form of the models of a level or a vector.

use microbayes_math::packed::Element;

use super::{Entries, Spreads, Watched, inflation};
use crate::conjugate::{
    Conjugate, Family, Memory, MultivariateMeanPrior, MultivariatePrior, NormalMeanPrior,
    NormalPrior, Scatter,
};
use crate::entries::{at, build, entry, symmetric};
use crate::estimator::Learns;
use crate::robust::{Kind, NoiseLevel, NoiseSpread, Row};
use crate::{Real, Result, Size, Supported, check};

/// Implements what all of these share, for readings of `$size` entries, and then the `$rest`.
macro_rules! level {
    ($family:ty, $size:tt $(const $generic:ident)?, $reading:ty, $entries:tt = $reading_name:ident, $($rest:item)+) => {
        impl<T: Real $(, const $generic: usize)?> Entries<$reading> for $family where Size<$size>: Supported {
            #[inline(always)]
            fn unpack(&self, $reading_name: $reading) -> Result<Row<Conjugate<Self>>> {
                Ok(Row { features: [T::ONE], entries: $entries })
            }
        }

        impl<T: Real $(, const $generic: usize)?> Watched for $family where Size<$size>: Supported {
            type PerEntry<X: Element> = [X; $size];
            type Audited<X: Element> = [X; 1];
            const KIND: Kind = Kind::Measurement;

            #[inline(always)]
            fn error(&self, sums: &Self::State, row: &Row<Conjugate<Self>>, entry: usize) -> [T; 3] {
                [at(&sums.deviation(row.entries), entry), T::ONE, sums.weight()]
            }

            #[inline(always)]
            fn learn(model: &Conjugate<Self>, memory: &mut Memory<Self>, row: &Row<Conjugate<Self>>) -> Result<()> {
                let $entries = row.entries;
                model.update(memory, &(), $reading_name)
            }

            $($rest)+
        }
    };
}

const fn given<T: Real>(variance: T) -> NoiseLevel<T> {
    NoiseLevel { variance, dof: T::INFINITY, events: T::INFINITY }
}

/// A guess at an entry's variance that is worth this many `readings`, pooled with the scatter.
fn learned<T: Real, const D: usize>(
    guess: T,
    readings: T,
    sums: &Scatter<T, D>,
    entry: usize,
) -> NoiseLevel<T>
where
    Size<D>: Supported,
{
    let dof = readings + (sums.weight() - T::ONE).greater(T::ZERO);
    let variance = (readings * guess + sums.square(entry, entry)) / dof.greater(T::MIN_POSITIVE);
    NoiseLevel { variance, dof, events: T::INFINITY }
}

impl<T: Real> NormalPrior<T> {
    /// The posterior as a prior, with the noise raised to the spread's. For the level's own error bar, the
    /// readings also count for less. A sensor that has only repeated itself has no exact posterior to
    /// start from.
    fn respread(
        &self,
        sums: &Scatter<T, 1>,
        spread: Spreads<'_, Self>,
        is_for_level: bool,
    ) -> Result<Self> {
        let (own, spread) = (self.noise(sums, 0), spread(0));
        let mut next = self.next_prior(sums);
        if spread.variance > own.variance {
            let pooled = sums.pooled([self.mean], self.mean_readings, [T::ZERO])?;
            let sd = next.map_or(T::ZERO, |next| next.sd).greater(spread.variance.sqrt());
            next = Ok(Self::new(
                pooled.mean[0],
                pooled.weight,
                sd,
                check::known(spread.dof, "the noise level")?,
            ));
        }
        let mut next = next?;
        if is_for_level {
            next.mean_readings /= spread.factors[0];
            if spread.long_run_dof < spread.dof {
                next.sd_readings = spread.long_run_dof;
            }
        }
        Ok(next)
    }
}

level! { NormalPrior<T>, 1, T, [reading] = reading,
    fn noise(&self, sums: &Self::State, _: usize) -> NoiseLevel<T> {
        learned(self.sd.squared(), self.sd_readings, sums, 0)
    }

    fn widened(&self, sums: &Self::State, spread: Spreads<'_, Self>) -> Result<Self> {
        self.respread(sums, spread, true)
    }

    fn forecaster(&self, sums: &Self::State, spread: Spreads<'_, Self>) -> Result<Self> {
        self.respread(sums, spread, false)
    }
}

level! { NormalMeanPrior<T>, 1, T, [reading] = reading,
    fn noise(&self, _: &Self::State, _: usize) -> NoiseLevel<T> {
        given(self.noise_sd.squared())
    }

    fn widened(&self, sums: &Self::State, spread: Spreads<'_, Self>) -> Result<Self> {
        let next = self.next_prior(sums)?;
        Ok(Self { readings: next.readings / inflation(self, spread), ..next })
    }

    fn forecaster(&self, sums: &Self::State, spread: Spreads<'_, Self>) -> Result<Self> {
        let next = self.next_prior(sums)?;
        Ok(Self::about(next.mean, self.noise_sd * spread(0).dispersion.sqrt(), next.readings))
    }
}

/// A covariance with each entry's variance raised by its dispersion, and its correlations kept.
fn dispersed<T: Real, const D: usize>(
    covariance: &[[T; D]; D],
    spread: &dyn Fn(usize) -> NoiseSpread<T, [T; 1]>,
) -> [[T; D]; D] {
    let scales: [T; D] = build(|i| spread(i).dispersion.sqrt());
    symmetric(|i, j| entry(covariance, i, j) * at(&scales, i) * at(&scales, j))
}

level! { MultivariatePrior<T, D>, D const D, [T; D], reading = reading,
    fn noise(&self, sums: &Self::State, index: usize) -> NoiseLevel<T> {
        learned(entry(&self.covariance, index, index), self.covariance_readings, sums, index)
    }

    /// The mean's covariance has one scale, so the entry that needs most sets it.
    fn widened(&self, sums: &Self::State, spread: Spreads<'_, Self>) -> Result<Self> {
        let mut next = self.forecaster(sums, spread)?;
        let mut factor = T::ONE;
        for spread in (0..D).map(spread) {
            factor = factor.greater(spread.factors[0]);
            if spread.long_run_dof < spread.dof {
                next.covariance_readings = next.covariance_readings.lesser(spread.long_run_dof);
            }
        }
        Ok(Self { mean_readings: next.mean_readings / factor, ..next })
    }

    fn forecaster(&self, sums: &Self::State, spread: Spreads<'_, Self>) -> Result<Self> {
        let next = self.next_prior(sums)?;
        Ok(Self { covariance: dispersed(&next.covariance, spread), ..next })
    }
}

level! { MultivariateMeanPrior<T, D>, D const D, [T; D], reading = reading,
    fn noise(&self, _: &Self::State, index: usize) -> NoiseLevel<T> {
        given(entry(&self.noise_covariance, index, index))
    }

    fn widened(&self, sums: &Self::State, spread: Spreads<'_, Self>) -> Result<Self> {
        let next = self.next_prior(sums)?;
        Ok(Self { readings: next.readings / inflation(self, spread), ..next })
    }

    fn forecaster(&self, sums: &Self::State, spread: Spreads<'_, Self>) -> Result<Self> {
        let next = self.next_prior(sums)?;
        Ok(Self { noise_covariance: dispersed(&next.noise_covariance, spread), ..next })
    }
}
