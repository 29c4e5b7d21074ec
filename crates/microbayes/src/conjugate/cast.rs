//! The models of one value in the other float, so that a fit on the host can start one for a chip.

use microbayes_math::Compensated;

use super::rate::{Rate, RatePrior};
use super::{
    BernoulliPrior, CategoricalPrior, Counts, EventSums, ExponentialPrior, Family, NormalMeanPrior,
    NormalPrior, NormalVariancePrior, PoissonPrior, Scatter, Statistics, Sums,
};
use crate::Real;
use crate::entries::first;

/// A family that exists in the float `U` too. Each number is rounded to that float, so one that it
/// cannot hold makes a prior that fails its check.
pub trait Cast<U: Real>: Family {
    /// The same family in `U`.
    type Output: Family<Real = U>;

    /// The same prior.
    fn cast(&self) -> Self::Output;

    /// The same sums.
    fn cast_state(state: &Self::State) -> <Self::Output as Family>::State;
}

fn float<T: Real, U: Real>(value: T) -> U {
    U::of(value.to_f64())
}

/// What the narrower float drops from the total goes into the correction.
fn sum<T: Real, U: Real>(sum: Compensated<T>) -> Compensated<U> {
    let mut cast = Compensated::new(float::<T, U>(sum.high));
    cast.add(U::of(sum.high.to_f64() - cast.high.to_f64() + sum.low.to_f64()));
    cast
}

fn sums<T: Real, U: Real, const N: usize>(sums: &Sums<T, N>) -> Sums<U, N> {
    let mut cast = Sums::EMPTY;
    sums.iter().enumerate().for_each(|(index, each)| cast.set(index, sum(each)));
    cast
}

fn counts<T: Real, U: Real, const K: usize>(counts: &Counts<T, K>) -> Counts<U, K> {
    Counts { seen: sums(&counts.seen), ln_orders: sum(counts.ln_orders) }
}

fn events<T: Real, U: Real>(events: &EventSums<T>) -> EventSums<U> {
    let (ln_likelihood, rate): (_, U) = (sum(events.ln_likelihood), float(events.rate));
    EventSums { seen: sums(&events.seen), ln_likelihood, rate, ln_rate: rate.ln() }
}

fn scatter<T: Real, U: Real>(scatter: &Scatter<T, 1>) -> Scatter<U, 1> {
    let parts = |[[high], [low]]: [[T; 1]; 2]| {
        let Compensated { high, low } = sum(Compensated { high, low });
        [[high], [low]]
    };
    let [mean, rest] = parts([scatter.mean, scatter.mean_rest[0]]);
    Scatter {
        weight: sum(scatter.weight),
        mean,
        mean_rest: [rest, [U::ZERO]],
        squares: parts(scatter.squares),
        drift: parts(scatter.drift),
    }
}

fn rate<T: Real, U: Real>(prior: RatePrior<T>) -> RatePrior<U> {
    let RatePrior { unit: Rate { events, exposure }, worth } = prior;
    RatePrior::new(float(events), float(exposure), float(worth))
}

macro_rules! cast {
    ($($family:ident $(<$size:ident>)? by $state:ident: |$prior:ident| $cast:expr;)+) => {$(
        impl<T: Real, U: Real $(, const $size: usize)?> Cast<U> for $family<T $(, $size)?> {
            type Output = $family<U $(, $size)?>;

            fn cast(&self) -> Self::Output {
                let $prior = self;
                $cast
            }

            fn cast_state(state: &Self::State) -> <Self::Output as Family>::State {
                $state(state)
            }
        }
    )+};
}

cast! {
    NormalPrior by scatter: |p| {
        NormalPrior::new(float(p.mean), float(p.mean_readings), float(p.sd), float(p.sd_readings))
    };
    NormalMeanPrior by scatter: |p| {
        let [mean, sd, readings, noise_sd] = [p.mean, p.sd, p.readings, p.noise_sd].map(float);
        NormalMeanPrior { mean, sd, readings, noise_sd }
    };
    NormalVariancePrior by sums: |p| {
        NormalVariancePrior::about(float(p.mean), float(p.sd), float(p.readings))
    };
    BernoulliPrior by counts: |p| {
        let [successes, failures] = p.shapes().map(float);
        BernoulliPrior::new(successes, failures)
    };
    CategoricalPrior<K> by counts: |p| {
        let mut shapes = [U::ZERO; K];
        shapes.iter_mut().zip(p.shapes()).for_each(|(place, shape)| *place = float(shape));
        CategoricalPrior::from_slice(first(&shapes, p.categories()))
            .unwrap_or(CategoricalPrior::new(shapes))
    };
    PoissonPrior by events: |p| PoissonPrior(rate(p.0));
    ExponentialPrior by sums: |p| ExponentialPrior(rate(p.0));
}
