//! The answers that the sums give in integers.

use core::slice;

use microbayes_math::givens::{self, stay_rolled};
use microbayes_math::packed::Element;

use super::factor::Factor;
use super::{Config, Number, Sample, State};
use crate::entries::set;
use crate::{Error, Result, Size, Supported};

/// A mean with its standard deviation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Estimate {
    /// The mean.
    pub mean: Number,
    /// The standard deviation.
    pub sd: Number,
}

/// The least-squares answer of [`Sums`](super::Sums), in the units of the values that were given.
///
/// It is the posterior of a [`Regression`](crate::regression::Regression) with a flat prior and
/// [unknown noise](crate::regression::Noise::Unknown), and takes the readings to be independent.
/// The noise is [`NotKnownYet`](Error::NotKnownYet) until there are more readings than coefficients,
/// and an sd until there are three more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit<V: Sample, const D: usize>
where
    Size<D>: Supported,
{
    config: Config<V, D>,
    readings: u32,
    factor: Factor<D>,
    coefficients: [Number; D],
}

#[expect(clippy::missing_errors_doc, reason = "stated once, on the type")]
impl<V: Sample, const D: usize> Fit<V, D>
where
    Size<D>: Supported,
{
    #[inline(always)]
    pub(super) fn of(config: &Config<V, D>, state: &State<D>) -> Result<Self> {
        let (factor, coefficients) = (Factor::EMPTY, [Number::ZERO; D]);
        let mut fit = Self { config: *config, readings: state.readings, factor, coefficients };
        fit.factor.factorise(state, config.powers());
        if let Some(column) = fit.factor.inverses.iter().position(|inverse| inverse.is_zero()) {
            return Err(Error::NotIdentified { column: column as u8 });
        }
        back_substitute(fit.factor.entries.as_ref(), &fit.factor.centre, &mut fit.coefficients);
        Ok(fit)
    }

    /// The offset, and then each feature's gain.
    pub fn coefficients(&self) -> [Number; D] {
        self.coefficients
    }

    /// The degrees of freedom of the noise: the readings less the coefficients.
    pub fn dof(&self) -> u32 {
        self.readings.saturating_sub(D as u32)
    }

    /// The noise's standard deviation: the root of the residuals' mean square.
    pub fn noise_sd(&self) -> Result<Number> {
        self.scatter_over(self.dof()).map(Number::sqrt)
    }

    /// The coefficients' standard deviations.
    pub fn sd(&self) -> Result<[Number; D]> {
        let (variance, mut sds) = (self.mean_variance()?, [Number::ZERO; D]);
        for (index, sd) in sds.iter_mut().enumerate() {
            stay_rolled();
            let mut weights = [Number::ZERO; D];
            set(&mut weights, index, Number::ONE);
            *sd = (variance * self.leverage(&mut weights)).sqrt();
        }
        Ok(sds)
    }

    /// What is expected of the next reading, with the noise in its sd. It also fails for features
    /// that the sums would refuse.
    pub fn predictive(&self, features: &[V]) -> Result<Estimate> {
        let (row, mut weights) = (self.config.row(features, None)?, [Number::ONE; D]);
        for ((weight, whole), power) in
            weights.iter_mut().skip(1).zip(row).zip(self.config.powers())
        {
            stay_rolled();
            *weight = Number::new(whole.into(), power);
        }
        let mean = -Number::ZERO.less_products(&weights, &self.coefficients);
        let variance = self.mean_variance()?;
        Ok(Estimate { mean, sd: (variance * (Number::ONE + self.leverage(&mut weights))).sqrt() })
    }

    /// The posterior mean of the noise's variance.
    fn mean_variance(&self) -> Result<Number> {
        self.scatter_over(self.dof().saturating_sub(2))
    }

    fn scatter_over(&self, readings: u32) -> Result<Number> {
        let scatter = self.factor.entries.as_ref().last().filter(|_| readings > 0);
        let scatter = scatter.ok_or(Error::NotKnownYet { what: "the noise level" })?;
        Ok(*scatter * Number::from(readings).recip())
    }

    fn leverage(&self, weights: &mut [Number; D]) -> Number {
        let Factor { centre, entries, inverses } = &self.factor;
        leverage(entries.as_ref(), centre, inverses, weights).unwrap_or(Number::ZERO)
    }
}

/// Solves Uθ = z, and moves the offset from the centre to the origin.
#[inline(never)]
fn back_substitute(
    factor: &[Number],
    centre: &[Number],
    coefficients: &mut [Number],
) -> Option<()> {
    let size = coefficients.len();
    for index in (0..size).rev() {
        let (&z, entries) = givens::row(factor, size, index)?.1.split_last()?;
        let (coefficient, later) = coefficients.get_mut(index..)?.split_first_mut()?;
        *coefficient = z.less_products(entries, later);
    }
    let (offset, gains) = coefficients.split_first_mut()?;
    *offset = (*offset + *centre.last()?).less_products(centre, gains);
    Some(())
}

/// The variance of a weighted sum of the coefficients over that of the noise: Σ uᵢ²/δᵢ, where Uᵀu
/// is the centred weights.
#[inline(never)]
fn leverage(
    factor: &[Number],
    centre: &[Number],
    inverses: &[Number],
    mut weights: &mut [Number],
) -> Option<Number> {
    let (constant, features) = weights.split_first_mut()?;
    take_out(features, constant, centre);
    let mut leverage = Number::ZERO;
    for ((_, entries), inverse) in givens::rows(factor, inverses.len()).zip(inverses) {
        let u = &*weights.split_off_first_mut()?;
        if !u.is_zero() {
            take_out(weights, u, entries);
            leverage = leverage + *u * *u * *inverse;
        }
    }
    Some(leverage)
}

/// Takes `times` × `row` from `weights`.
#[inline(never)]
fn take_out(weights: &mut [Number], times: &Number, row: &[Number]) {
    for (weight, entry) in weights.iter_mut().zip(row) {
        stay_rolled();
        *weight = weight.less_products(slice::from_ref(times), slice::from_ref(entry));
    }
}
