//! What a detector needs of each model of a segment: to be shown, and to be fed from a table.

use anyhow::Result;
use microbayes::changepoint::{Change, Detector, Segment, Signal};
use microbayes::distribution::Normal;
use microbayes::estimator::{Estimator, Loadable};
use microbayes::snapshot::Model as Id;
use microbayes::{Forgetting, Real};

use super::learner::Notes;
use crate::conjugate::{self, Parameters, Readings, firmware_source, rust_prior};
use crate::input::Row;
use crate::{Estimate, Forecast, Innovation, Noise};

/// A model whose detector can be opened and reported on.
pub(crate) trait Shown: Segment + Loadable + 'static {
    /// What is known of the current segment. The error bars are widened by the caller.
    fn estimates<const K: usize>(detector: &Detector<Self, K>, notes: &Notes) -> Vec<Estimate>;

    /// The Rust constant `PRIOR`.
    fn rust_prior(&self) -> String;

    /// The C constant `PRIOR`, if the C library has a detector of this model.
    fn c_prior(&self) -> Option<String> {
        None
    }

    fn noise(&self) -> Noise;

    /// The values that its parameters can take.
    fn bounds(&self) -> [f64; 2] {
        [f64::NEG_INFINITY, f64::INFINITY]
    }
}

/// What a detector made of a row.
pub(crate) struct Taken<T> {
    pub(crate) change: Option<Change<T>>,
    pub(crate) innovation: Option<Innovation>,
    /// What the reading adds to the top and to the bottom of its segment's mean.
    pub(crate) totals: [f64; 2],
}

/// A model whose detector can learn from the rows of a table.
pub(crate) trait Fed: Shown {
    fn take<const K: usize>(
        detector: &mut Detector<Self, K>,
        notes: &Notes,
        row: &Row,
    ) -> Result<Taken<Self::Scalar>>;

    /// What the `current` segment expects of the row.
    fn forecast(&self, current: &Self::State, notes: &Notes, row: &Row) -> Option<Forecast>;

    /// The sd of a level's noise, if the detector does not learn glitches.
    fn glitch_scale<const K: usize>(_detector: &Detector<Self, K>) -> Option<f64> {
        None
    }

    /// The [`Firmware::source`](crate::Firmware::source) of a detector that `new` makes from the
    /// `constants`.
    fn firmware(&self, constants: &str, new: &str) -> String;

    fn firmware_input(notes: &Notes, row: &Row) -> Result<Vec<u64>>;
}

/// The most probable segment, or an empty one.
pub(crate) fn current<S: Segment, const K: usize>(detector: &Detector<S, K>) -> S::State {
    let empty = || detector.prior().next(&microbayes::changepoint::Shared::NEW, None);
    detector.best().map_or_else(|_| empty(), |best| *best.state())
}

impl<F: Parameters> Shown for F {
    fn estimates<const K: usize>(detector: &Detector<F, K>, _: &Notes) -> Vec<Estimate> {
        let state = current(detector);
        let prior = Segment::reaching(detector.prior(), &state).unwrap_or(*detector.prior());
        conjugate::estimates(&prior, &conjugate::Segment(&prior, state), &[])
    }

    fn rust_prior(&self) -> String {
        rust_prior(self, Forgetting::None)
    }

    fn c_prior(&self) -> Option<String> {
        self.c()
    }

    fn noise(&self) -> Noise {
        self.noise_source()
    }

    fn bounds(&self) -> [f64; 2] {
        match <F as Loadable>::LAYOUT.model {
            Id::BERNOULLI => [0.0, 1.0],
            Id::POISSON => [0.0, f64::INFINITY],
            _ => [f64::NEG_INFINITY, f64::INFINITY],
        }
    }
}

impl<F: Readings> Fed for F {
    fn take<const K: usize>(
        detector: &mut Detector<F, K>,
        _: &Notes,
        row: &Row,
    ) -> Result<Taken<F::Real>> {
        let (reading, state) = (F::reading(row, 0)?, current(detector));
        let prior = Segment::reaching(detector.prior(), &state).unwrap_or(*detector.prior());
        let innovation = F::innovation(&conjugate::Segment(&prior, state), reading);
        Ok(Taken { change: detector.observe(reading)?, innovation, totals: F::totals(reading) })
    }

    fn forecast(
        &self,
        current: &<F as Estimator>::State,
        _: &Notes,
        row: &Row,
    ) -> Option<Forecast> {
        let prior = Segment::reaching(self, current).unwrap_or(*self);
        <F as Readings>::forecast(&conjugate::Segment(&prior, *current), F::reading(row, 0).ok()?)
    }

    fn glitch_scale<const K: usize>(detector: &Detector<F, K>) -> Option<f64> {
        let prior = detector.settings().glitch_every.map(|_| detector.prior())?;
        prior.known_noise_sd().or(prior.guessed_noise_sd()).map(Real::to_f64)
    }

    fn firmware(&self, constants: &str, new: &str) -> String {
        firmware_source::<F>(constants, &format!("Detector<{}, K>", self.rust().0), new)
    }

    fn firmware_input(_: &Notes, row: &Row) -> Result<Vec<u64>> {
        Ok(F::words(F::reading(row, 0)?).to_vec())
    }
}

impl<T: Real> Shown for Signal<T> {
    fn estimates<const K: usize>(detector: &Detector<Self, K>, _: &Notes) -> Vec<Estimate> {
        let trend = detector.trend().ok();
        let level = trend.and_then(|trend| Normal::new(trend.level, trend.level_sd).ok());
        let plain =
            |value: Option<T>| Estimate { mean: value.map(T::to_f64), ..Estimate::default() };
        let each = [
            ("level", level.map(|level| Estimate::of(&level)).unwrap_or_default()),
            ("slope", plain(trend.map(|trend| trend.slope))),
            ("noise sd", plain(trend.map(|trend| trend.noise_sd))),
        ];
        each.map(|(name, known)| Estimate { name: name.to_owned(), ..known }).into()
    }

    fn rust_prior(&self) -> String {
        format!("const PRIOR: Signal<f{}> = Signal::new();\n", T::BITS)
    }

    fn c_prior(&self) -> Option<String> {
        Some("/* An mbayes_signal_detector needs no prior. */\n".to_owned())
    }

    fn noise(&self) -> Noise {
        Noise::Learned
    }
}

impl<T: Real> Fed for Signal<T> {
    fn take<const K: usize>(
        detector: &mut Detector<Self, K>,
        _: &Notes,
        row: &Row,
    ) -> Result<Taken<T>> {
        let reading: T = row.number(0);
        let predictive = detector.prior().predictive(&current(detector), &()).ok();
        let innovation =
            predictive.map(|t| Innovation::student(reading - t.location(), t.scale(), t.dof()));
        Ok(Taken {
            change: detector.observe(reading)?,
            innovation,
            totals: [reading.to_f64(), 1.0],
        })
    }

    fn forecast(&self, current: &Self::State, _: &Notes, _: &Row) -> Option<Forecast> {
        Forecast::of_student(&self.predictive(current, &()).ok()?)
    }

    fn glitch_scale<const K: usize>(detector: &Detector<Self, K>) -> Option<f64> {
        Some(detector.trend().ok()?.noise_sd.to_f64())
    }

    fn firmware(&self, constants: &str, new: &str) -> String {
        // It takes its readings as a normal model does.
        let estimator = format!("Detector<Signal<f{}>, K>", T::BITS);
        firmware_source::<microbayes::conjugate::NormalPrior<T>>(constants, &estimator, new)
    }

    fn firmware_input(_: &Notes, row: &Row) -> Result<Vec<u64>> {
        Ok(vec![row.number::<T>(0).to_bits(), 0])
    }
}
