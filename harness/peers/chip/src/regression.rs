//! What the workloads need of a regression, and the count of its instructions.

use core::hint::black_box;

use microbayes::Real;
use scenarios::Operation;
use scenarios::shared::readings::{INPUTS, rows};

use crate::{Job, accuracy, meter, report};

/// The memory of those that forget, in readings.
pub const WINDOW: u32 = 1000;

/// In units of the noise variance. The covariance forms lose their way under a weaker prior.
const PRIOR_VARIANCE: f64 = 100.0;

/// Twice the sd of the readings' noise.
const WORST_ERROR: f64 = 0.23;

/// The features, and what was read.
pub type Reading<T, const D: usize> = ([T; D], T);

/// One update.
pub type Update<S, T, const D: usize, O> = fn(&mut S, &Reading<T, D>) -> O;

/// The factor of forgetting.
pub fn lambda<T: Real>(forgets: bool) -> T {
    T::of(if forgets { 1.0 - 1.0 / f64::from(WINDOW) } else { 1.0 })
}

/// One library's regression, whose state is `S`.
pub struct Learner<S, T, const D: usize, O> {
    /// Its name in the tables.
    pub name: &'static str,
    /// Takes each coefficient's prior variance over the noise's, and whether to forget.
    pub new: fn(T, bool) -> S,
    /// The update that does not forget.
    pub regression: Update<S, T, D, O>,
    /// The update that forgets, if the library has one.
    pub tracking: Option<Update<S, T, D, O>>,
    /// The coefficients as they stand.
    pub coefficients: fn(&S) -> [T; D],
    /// Whether its updates differ in cost, so that only a long run gives their mean.
    pub is_uneven: bool,
}

impl<S, T: Real, const D: usize, O> Learner<S, T, D, O> {
    /// Does the job if it can, and reports.
    #[inline(never)]
    pub fn enter(self, job: Job) {
        // Each update is then compiled once, as a function that knows nothing of its callers.
        let learner = black_box(self);
        match (job, learner.tracking) {
            (Job::Count { forgets: false }, _) => learner.count(learner.regression, false),
            (Job::Count { .. }, Some(update)) => learner.count(update, true),
            (Job::Fit(sensor), _) if const { accuracy::is_for::<T, D>() } => {
                report().float(learner.name, accuracy::of_fit(&learner, sensor));
            }
            (Job::Idle, Some(update)) if const { accuracy::is_for::<T, D>() } => {
                report().float(learner.name, accuracy::after_idling(&learner, update));
            }
            _ => (),
        }
    }

    /// Reports the cost on the dearest kind of input, and whether it is right on the kindest.
    fn count(&self, update: Update<S, T, D, O>, forgets: bool) {
        let (warm_up, runs) = if self.is_uneven { (200, 420) } else { (64, 64) };
        let operation = Operation { name: self.name, state_bytes: size_of::<S>(), warm_up, runs };
        let mut errors = [0.0; INPUTS.len()];
        _ = meter().hardest(|meter| {
            for (input, error) in INPUTS.into_iter().zip(&mut errors) {
                let mut state = (self.new)(T::of(PRIOR_VARIANCE), forgets);
                let mut next = rows::<T, D>(input);
                meter.measure(operation, &mut state, &mut next, update);
                let later = (0..64).map(next);
                *error = accuracy::rms(later.map(|(x, y)| self.predict(&state, &x) - y.to_f64()));
            }
            Ok(())
        });
        // An update that has diverged is no rival, and soft floats are quick on NaN.
        report().integer("is right", errors[0] < WORST_ERROR);
    }

    pub(crate) fn predict(&self, state: &S, x: &[T; D]) -> f64 {
        (self.coefficients)(state).iter().zip(x).map(|(b, x)| b.to_f64() * x.to_f64()).sum()
    }
}
