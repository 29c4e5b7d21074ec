//! How each model reads a row, forecasts it, and gets its prior.

use anyhow::bail;
use microbayes::conjugate::{
    BernoulliPrior, Cast, Censored, Conjugate, Entries, Events, ExponentialPrior, Likelihood,
    NormalMeanPrior, NormalPrior, NormalVariancePrior, PoissonPrior, Trials,
};
use microbayes::distribution::{BetaBinomial, Density, Moments, NegativeBinomial, Quantiles};
use microbayes::{Error, Real, Result};

use super::parameters::Belief;
use super::weak_prior::FirstRows;
use super::{Categories, Guess, Parameters};
use crate::input::Row;
use crate::learner::Law;
use crate::{Forecast, Innovation};

/// A family that can learn from the rows of a table.
pub(crate) trait Readings:
    Parameters + Likelihood<Self::Reading> + Entries<Self::Reading>
{
    type Reading: Copy;
    /// The same family in another float.
    type In<U: Real>: Parameters<Real = U> + Cast<Self::Real, Output = Self>;

    /// Rust that has `model` observe the reading whose [`words`](Self::words) are `a` and `b`.
    const OBSERVE: &str;

    /// The reading in a row. A model of labels gets the label's `category`.
    fn reading(row: &Row, category: usize) -> Result<Self::Reading>;

    /// The bits of a reading, for a board.
    fn words(reading: Self::Reading) -> [u64; 2];

    /// What a reading adds to the top and to the bottom of its segment's mean.
    fn totals(reading: Self::Reading) -> [f64; 2];

    /// What is expected of a row with the trials or the exposure of `like`.
    fn forecast(belief: &impl Belief<Self>, like: Self::Reading) -> Option<Forecast>;

    /// How a reading that has not been learned compares with its forecast.
    fn innovation(belief: &impl Belief<Self>, reading: Self::Reading) -> Option<Innovation>;

    /// The prior for this guess. It must be proper if the `first` rows are given.
    fn prior(guess: &Guess<Self::Real>, first: Option<FirstRows>) -> anyhow::Result<Self>;

    /// The readings that the prior's guess is worth, if it is of a level whose noise is learned.
    fn readings_worth(&self) -> Option<Self::Real> {
        None
    }
}

/// The [`Firmware::source`](crate::Firmware::source) of an `estimator` that `new` makes.
pub(crate) fn firmware_source<F: Readings>(constants: &str, estimator: &str, new: &str) -> String {
    format!(
        "use microbayes::{{changepoint::*, conjugate::*}};
        {constants}
        type Float = f{bits};
        pub type Estimator = {estimator};
        pub type Input = [u64; WORDS];
        pub const WORDS: usize = 2;
        pub fn new() -> Estimator {{ {new} }}
        pub fn saved(model: &mut Estimator) -> &mut impl Snapshot {{ model }}
        pub fn input(words: [u64; WORDS]) -> Input {{ words }}
        pub fn observe(model: &mut Estimator, &[a, b]: &Input) -> Result<impl Returned + use<>> {{
            let float = <Float as Real>::from_bits;
            {observe}
        }}",
        bits = F::Real::BITS,
        observe = F::OBSERVE,
    )
}

fn centre<T: Real, V: Copy>(
    predictive: &(impl Quantiles<T, Value = V> + Moments<T>),
    number: impl Fn(V) -> f64,
) -> Option<f64> {
    predictive
        .mean()
        .into()
        .map(T::to_f64)
        .or_else(|| predictive.quantile(T::HALF).ok().map(number))
}

fn forecast_of<T: Real, V: Copy>(
    predictive: &(impl Quantiles<T, Value = V> + Moments<T>),
    number: impl Fn(V) -> f64,
) -> Option<Forecast> {
    let interval = predictive.interval(T::of(0.95)).ok()?;
    Some(Forecast {
        mean: centre(predictive, &number)?,
        sd: predictive.sd().into().map(T::to_f64),
        lower95: number(interval.lower),
        upper95: number(interval.upper),
    })
}

fn innovation_of_count<T: Real, V: Copy + Into<f64>>(
    predictive: &(impl Quantiles<T, Value = V> + Moments<T>),
    count: V,
) -> Option<Innovation> {
    let (at_most, ln_density) =
        (predictive.cdf(count).to_f64(), predictive.ln_density(count).to_f64());
    Some(Innovation {
        error: count.into() - centre(predictive, V::into)?,
        scale: predictive.sd().into().map_or(f64::NAN, T::to_f64),
        law: Law::Evaluated { below: (at_most - ln_density.exp()).max(0.0), at_most, ln_density },
    })
}

fn whole(value: f64, most: u32, what: &'static str, must_be: &'static str) -> Result<u32> {
    let whole = Some(value as u32).filter(|&whole| f64::from(whole) == value && whole <= most);
    whole.ok_or(Error::OutOfRange { what, must_be })
}

fn count(value: f64, what: &'static str) -> Result<u32> {
    whole(value, u32::MAX, what, "a whole number from 0 to 4294967295")
}

/// The items that the models of a measurement share.
macro_rules! reads_a_measurement {
    ($family:ident) => {
        type Reading = T;
        type In<U: Real> = $family<U>;

        const OBSERVE: &str = "model.observe(float(a))";

        fn reading(row: &Row, _: usize) -> Result<T> {
            Ok(row.number(0))
        }

        fn words(reading: T) -> [u64; 2] {
            [reading.to_bits(), 0]
        }

        fn totals(reading: T) -> [f64; 2] {
            [reading.to_f64(), 1.0]
        }

        fn forecast(belief: &impl Belief<Self>, _: T) -> Option<Forecast> {
            forecast_of(&belief.predictive().ok()?, T::to_f64)
        }
    };
}

impl<T: Real> Readings for NormalPrior<T> {
    reads_a_measurement!(NormalPrior);

    fn innovation(belief: &impl Belief<Self>, reading: T) -> Option<Innovation> {
        Some(Innovation::of_student(&belief.predictive().ok()?, reading))
    }

    fn prior(guess: &Guess<T>, first: Option<FirstRows>) -> anyhow::Result<Self> {
        match (first, guess.about) {
            (Some(first), _) => guess.level(first),
            (None, Some(mean)) => {
                Ok(Self::new(mean, guess.worth.unwrap_or(T::ONE), T::ZERO, T::ZERO))
            }
            (None, None) => Ok(Self::reference()),
        }
    }

    fn readings_worth(&self) -> Option<T> {
        Some(self.mean_readings)
    }
}

impl<T: Real> Readings for NormalMeanPrior<T> {
    reads_a_measurement!(NormalMeanPrior);

    fn innovation(belief: &impl Belief<Self>, reading: T) -> Option<Innovation> {
        let predictive = belief.predictive().ok()?;
        Some(Innovation::student(reading - predictive.mean(), predictive.sd(), T::INFINITY))
    }

    fn prior(guess: &Guess<T>, first: Option<FirstRows>) -> anyhow::Result<Self> {
        let Some(noise_sd) = guess.noise_sd else { bail!("this model needs --noise-sd") };
        let level = NormalPrior::prior(guess, first)?;
        Ok(Self::about(level.mean, noise_sd, level.mean_readings))
    }
}

impl<T: Real> Readings for NormalVariancePrior<T> {
    reads_a_measurement!(NormalVariancePrior);

    fn innovation(belief: &impl Belief<Self>, reading: T) -> Option<Innovation> {
        Some(Innovation::of_student(&belief.predictive().ok()?, reading))
    }

    fn prior(_: &Guess<T>, _: Option<FirstRows>) -> anyhow::Result<Self> {
        bail!("the prior of a variance about a known mean can only come from a device's snapshot")
    }
}

impl<T: Real> Readings for BernoulliPrior<T> {
    type Reading = Trials;
    type In<U: Real> = BernoulliPrior<U>;

    const OBSERVE: &str = "model.observe(Trials { successes: a as u32, trials: b as u32 })";

    fn reading(row: &Row, _: usize) -> Result<Trials> {
        Ok(match *row.cells {
            [successes, trials] => Trials {
                successes: count(successes.double, "the successes")?,
                trials: count(trials.double, "the trials")?,
            },
            _ => Trials { successes: whole(row.number(0), 1, "an outcome", "0 or 1")?, trials: 1 },
        })
    }

    fn words(reading: Trials) -> [u64; 2] {
        [reading.successes, reading.trials].map(u64::from)
    }

    fn totals(reading: Trials) -> [f64; 2] {
        [reading.successes, reading.trials].map(f64::from)
    }

    fn forecast(belief: &impl Belief<Self>, like: Trials) -> Option<Forecast> {
        match like.trials {
            1 => forecast_of(&belief.predictive().ok()?, f64::from),
            trials => forecast_of(
                &BetaBinomial::new(belief.posterior_to_predict_by().ok()?, trials),
                f64::from,
            ),
        }
    }

    fn innovation(belief: &impl Belief<Self>, reading: Trials) -> Option<Innovation> {
        match reading {
            Trials { trials: 0, .. } => None,
            Trials { successes, trials: 1 } => {
                innovation_of_count(&belief.predictive().ok()?, successes == 1)
            }
            Trials { successes, trials } => innovation_of_count(
                &BetaBinomial::new(belief.posterior_to_predict_by().ok()?, trials),
                successes,
            ),
        }
    }

    fn prior(guess: &Guess<T>, first: Option<FirstRows>) -> anyhow::Result<Self> {
        if first.is_none() && !guess.is_given() {
            return Ok(Self::reference());
        }
        // With no guess, this is Jeffreys's prior.
        Ok(Self::about(guess.about.unwrap_or(T::HALF), guess.worth.unwrap_or(T::ONE)))
    }
}

impl<T: Real> Readings for PoissonPrior<T> {
    type Reading = Events<T>;
    type In<U: Real> = PoissonPrior<U>;

    const OBSERVE: &str = "model.observe(Events { count: a as u32, exposure: float(b) })";

    fn reading(row: &Row, _: usize) -> Result<Events<T>> {
        let exposure = row.cells.get(1).map_or(T::ONE, |cell| cell.get());
        Ok(Events { count: count(row.number(0), "a count")?, exposure })
    }

    fn words(reading: Events<T>) -> [u64; 2] {
        [reading.count.into(), reading.exposure.to_bits()]
    }

    fn totals(reading: Events<T>) -> [f64; 2] {
        [reading.count.into(), reading.exposure.to_f64()]
    }

    fn forecast(belief: &impl Belief<Self>, like: Events<T>) -> Option<Forecast> {
        let predictive =
            NegativeBinomial::new(belief.posterior_to_predict_by().ok()?, like.exposure);
        forecast_of(&predictive.ok()?, f64::from)
    }

    fn innovation(belief: &impl Belief<Self>, reading: Events<T>) -> Option<Innovation> {
        let predictive =
            NegativeBinomial::new(belief.posterior_to_predict_by().ok()?, reading.exposure);
        innovation_of_count(&predictive.ok()?, reading.count)
    }

    fn prior(guess: &Guess<T>, first: Option<FirstRows>) -> anyhow::Result<Self> {
        if first.is_none() && !guess.is_given() {
            return Ok(Self::reference());
        }
        let [events, exposure] = guess.rate(first.into_iter().flat_map(|first| first.totals));
        Ok(Self::new(events, exposure))
    }
}

/// A row of lifetimes, which may or may not have ended.
#[derive(Clone, Copy)]
pub(crate) struct Lifetime<T> {
    time: T,
    is_censored: bool,
}

impl<T: Real> Likelihood<Lifetime<T>> for ExponentialPrior<T> {
    fn update_weighted(&self, state: &mut Self::State, life: Lifetime<T>, by: T) -> Result<()> {
        if life.is_censored {
            self.update_weighted(state, Censored(life.time), by)
        } else {
            self.update_weighted(state, life.time, by)
        }
    }

    fn ln_predictive(&self, state: &Self::State, life: Lifetime<T>) -> Result<T> {
        if life.is_censored {
            self.ln_predictive(state, Censored(life.time))
        } else {
            self.ln_predictive(state, life.time)
        }
    }
}

impl<T: Real> Entries<Lifetime<T>> for ExponentialPrior<T> {
    fn unpack(&self, life: Lifetime<T>) -> Result<microbayes::robust::Row<Conjugate<Self>>> {
        if life.is_censored { self.unpack(Censored(life.time)) } else { self.unpack(life.time) }
    }
}

impl<T: Real> Readings for ExponentialPrior<T> {
    type Reading = Lifetime<T>;
    type In<U: Real> = ExponentialPrior<U>;

    const OBSERVE: &str =
        "if b == 1 { model.observe(Censored(float(a))) } else { model.observe(float(a)) }";

    fn reading(row: &Row, _: usize) -> Result<Lifetime<T>> {
        let flag = row.cells.get(1).map_or(0.0, |cell| cell.double);
        let is_censored = whole(flag, 1, "the column of --censored", "0 or 1")? == 1;
        Ok(Lifetime { time: row.number(0), is_censored })
    }

    fn words(life: Lifetime<T>) -> [u64; 2] {
        [life.time.to_bits(), life.is_censored.into()]
    }

    fn totals(life: Lifetime<T>) -> [f64; 2] {
        [life.time.to_f64(), (!life.is_censored).into()]
    }

    fn forecast(belief: &impl Belief<Self>, _: Lifetime<T>) -> Option<Forecast> {
        forecast_of(&belief.predictive().ok()?, T::to_f64)
    }

    fn innovation(belief: &impl Belief<Self>, life: Lifetime<T>) -> Option<Innovation> {
        let predictive = belief.predictive().ok()?;
        let tails = predictive.tails(life.time);
        let below = tails.lower.to_f64();
        // All that is known of a censored lifetime is that it lies somewhere in the upper tail.
        let (error, at_most, ln_density) = if life.is_censored {
            (f64::NAN, 1.0, tails.upper.to_f64().ln())
        } else {
            let error = life.time.to_f64() - centre(&predictive, T::to_f64)?;
            (error, below, predictive.ln_density(life.time).to_f64())
        };
        let scale = predictive.sd().map_or(f64::NAN, T::to_f64);
        Some(Innovation { error, scale, law: Law::Evaluated { below, at_most, ln_density } })
    }

    fn prior(guess: &Guess<T>, first: Option<FirstRows>) -> anyhow::Result<Self> {
        if first.is_none() && !guess.is_given() {
            return Ok(Self::reference());
        }
        let totals = first.into_iter().flat_map(|first| first.totals);
        let [failures, time] = guess.rate(totals.map(|[time, failures]| [failures, time]));
        Ok(Self::new(failures, time))
    }
}

impl<T: Real> Readings for Categories<T> {
    type Reading = usize;
    type In<U: Real> = Categories<U>;

    const OBSERVE: &str = "model.observe(a as usize)";

    fn reading(_: &Row, category: usize) -> Result<usize> {
        Ok(category)
    }

    fn words(category: usize) -> [u64; 2] {
        [category as u64, 0]
    }

    fn totals(_: usize) -> [f64; 2] {
        [f64::NAN; 2]
    }

    fn forecast(_: &impl Belief<Self>, _: usize) -> Option<Forecast> {
        None
    }

    fn innovation(belief: &impl Belief<Self>, category: usize) -> Option<Innovation> {
        // The predictive would have a probability for each of the categories that there is room for.
        let posterior = belief.next_prior().ok()?;
        let shapes = || posterior.shapes().map(T::to_f64);
        let (earlier, all): (f64, f64) = (shapes().take(category).sum(), shapes().sum());
        let (below, own) = (earlier / all, shapes().nth(category)? / all);
        let [below, at_most] = [below, below + own].map(|probability| probability.min(1.0));
        let law = Law::Evaluated { below, at_most, ln_density: own.ln() };
        Some(Innovation { error: f64::NAN, scale: f64::NAN, law })
    }

    /// The fewest categories that a model can have. More are added as their labels turn up.
    fn prior(guess: &Guess<T>, first: Option<FirstRows>) -> anyhow::Result<Self> {
        let shape = guess.worth.unwrap_or(if first.is_some() { T::HALF } else { T::ZERO });
        Ok(Self::from_slice(&[shape; 2])?)
    }
}
