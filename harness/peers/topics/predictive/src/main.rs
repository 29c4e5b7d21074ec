//! The log predictive density of each reading in a stream, and the update with it, beside rv.
//!
//! Both sides run in `f64` from the same prior, and their totals must agree.

use std::hint::black_box;

use anyhow::{Result, ensure};
use microbayes::conjugate::{
    Family, Likelihood, Model, MultivariatePrior, NormalPrior, PoissonPrior,
};
use microbayes::{Pcg32, Size, Supported};
use microbayes_math::variate;
use peers_frame::{Run, Unit, workload};
use rv::data::DataOrSuffStat;
use rv::dist::{
    Gamma, Gaussian, MvGaussian, NormalGamma, NormalInvChiSquared, NormalInvGamma,
    NormalInvWishart, Poisson,
};
use rv::nalgebra::{DMatrix, DVector};
use rv::traits::{ConjugatePrior, HasDensity, HasSuffStat, Rv, SuffStat};

const READINGS: usize = 5000;

fn main() -> Result<()> {
    let unit = Unit::Nanoseconds;
    workload("predictive/normal", unit, |run| normal(run, READINGS))?;
    workload("predictive/normal-short", unit, |run| normal(run, 25))?;
    workload("predictive/poisson", unit, |run| poisson(run, 4.0))?;
    workload("predictive/poisson-large", unit, |run| poisson(run, 500.0))?;
    workload("predictive/multivariate4", unit, multivariate::<4>)?;
    workload("predictive/multivariate9", unit, multivariate::<9>)
}

fn stream<R>(mut reading: impl FnMut(&mut Pcg32) -> R) -> Vec<R> {
    let mut rng = Pcg32::new(1, 1);
    (0..READINGS).map(|_| reading(&mut rng)).collect()
}

/// The model starts anew after every `length` readings.
fn normal(run: &Run, length: usize) -> Result<()> {
    let readings = stream(|rng| 20.0 + 0.5 * variate::normal::<f64, _>(rng));
    let race = Comparison::ours(run, NormalPrior::about(19.0, 1.0, 2.0), &readings, length)?;
    race.peer::<_, Gaussian>("rv NormalGamma", NormalGamma::new(19.0, 2.0, 2.0, 2.0)?, &readings)?;
    race.peer::<_, Gaussian>(
        "rv NormalInvGamma",
        NormalInvGamma::new(19.0, 0.5, 1.0, 1.0)?,
        &readings,
    )?;
    race.peer::<_, Gaussian>(
        "rv NormalInvChiSquared",
        NormalInvChiSquared::new(19.0, 2.0, 2.0, 1.0)?,
        &readings,
    )
}

fn poisson(run: &Run, rate: f64) -> Result<()> {
    let readings = stream(|rng| variate::poisson(rng, rate) as u32);
    Comparison::ours(run, PoissonPrior::new(rate, 1.0), &readings, READINGS)?.peer::<_, Poisson>(
        "rv",
        Gamma::new(rate, 1.0)?,
        &readings,
    )
}

fn multivariate<const D: usize>(run: &Run) -> Result<()>
where
    Size<D>: Supported,
{
    let readings = stream(|rng| {
        let shared: f64 = variate::normal(rng);
        [(); D].map(|()| 1.0 + shared + variate::normal::<f64, _>(rng))
    });
    let identity = std::array::from_fn(|i| std::array::from_fn(|j| f64::from(i == j)));
    let theirs =
        NormalInvWishart::new(DVector::zeros(D), 3.0, D + 2, DMatrix::identity(D, D) * 3.0)?;
    let vectors: Vec<_> = readings.iter().map(|x| DVector::from_column_slice(x)).collect();
    Comparison::ours(run, MultivariatePrior::about([0.0; D], identity, 3.0), &readings, READINGS)?
        .peer::<_, MvGaussian>("rv", theirs, &vectors)
}

struct Comparison<'a> {
    run: &'a Run<'a>,
    length: usize,
    total: f64,
}

impl<'a> Comparison<'a> {
    fn ours<R: Copy, F: Family<Real = f64> + Likelihood<R>>(
        run: &'a Run<'a>,
        prior: F,
        readings: &[R],
        length: usize,
    ) -> Result<Self> {
        let fresh = Model::new(prior)?;
        let work = || {
            let mut total = 0.0;
            for segment in black_box(readings).chunks(length) {
                let mut model = black_box(fresh);
                for &reading in segment {
                    total += model.ln_predictive(reading)?;
                    model.observe(reading)?;
                }
            }
            microbayes::Result::<f64>::Ok(total)
        };
        run.ours(run.time("microbayes", work) / READINGS as f64);
        Ok(Self { run, length, total: work()? })
    }

    fn peer<X, Fx: Rv<X> + HasDensity<X> + HasSuffStat<X>>(
        &self,
        name: &str,
        prior: impl ConjugatePrior<X, Fx>,
        readings: &[X],
    ) -> Result<()> {
        let work = || {
            let mut total = 0.0;
            for segment in black_box(readings).chunks(self.length) {
                let (prior, mut seen) = black_box((&prior, prior.empty_stat()));
                for reading in segment {
                    total += prior.ln_pp(reading, DataOrSuffStat::SuffStat(&seen));
                    seen.observe(reading);
                }
            }
            total
        };
        let (ours, theirs) = (self.total, work());
        ensure!((theirs / ours - 1.0).abs() < 1e-6, "{name} has {theirs} where we have {ours}");
        self.run.peer(name, self.run.time(name, work) / READINGS as f64);
        Ok(())
    }
}
