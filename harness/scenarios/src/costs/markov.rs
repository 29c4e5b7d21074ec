//! What a Markov filter costs: alone for a number of states, or for columns x states of a mixture.

use microbayes::markov::{Filter, MarkovMixture, MixtureFilter, Transitions};
use microbayes::mixture::Mixture;
use microbayes::{Pcg32, Real, Result, Size, Supported};
use microbayes_math::variate;

use crate::shared::states;
use crate::{Meter, Operation, Outcome};

/// Measures each operation.
pub fn measure(meter: &mut Meter) -> Outcome {
    filter::<f32, 2>(meter, ["markov/2", "markov/2/timed"])?;
    filter::<f32, 4>(meter, ["markov/4", "markov/4/timed"])?;
    filter::<f32, 8>(meter, ["markov/8", "markov/8/timed"])?;
    over_mixture::<f32, 1, 2>(meter, "markov/1x2")?;
    over_mixture::<f32, 3, 4>(meter, "markov/3x4")?;
    over_mixture::<f64, 3, 4>(meter, "markov/3x4")?;
    over_mixture::<f32, 8, 8>(meter, "markov/8x8")
}

fn in_time<T: Real, const K: usize>() -> Transitions<T, K> {
    Transitions::dwell_times([T::of(200.0); K])
}

fn per_reading<T: Real, const K: usize>() -> Result<Transitions<T, K>> {
    Ok(Transitions::per_reading(in_time().over(T::ONE)?))
}

#[inline(never)]
fn filter<T: Real, const K: usize>(meter: &mut Meter, names: [&'static str; 2]) -> Outcome {
    let mut rng = Pcg32::new(1, 1);
    let mut ln_likelihoods = |_| [(); K].map(|()| -variate::normal::<T, _>(&mut rng).squared());
    let (per_reading, in_time) = (per_reading()?, in_time());
    let mut filter = Filter::<T, K, _>::start(&per_reading)?;
    let state_bytes = size_of_val(&filter);
    let [plain, timed] = names.map(|name| Operation { name, state_bytes, warm_up: 1, runs: 64 });
    meter.measure(plain, &mut filter, &mut ln_likelihoods, |filter, x| filter.observe(*x));
    let mut filter = Filter::<T, K, _>::start(&in_time)?;
    let input = |step| (T::of(0.9), ln_likelihoods(step));
    meter.measure(timed, &mut filter, input, |filter, &(time, x)| filter.observe_after(time, x));
    Ok(())
}

#[inline(never)]
fn over_mixture<T: Real, const D: usize, const K: usize>(
    meter: &mut Meter,
    name: &'static str,
) -> Outcome
where
    Size<D>: Supported,
{
    let mut rng = Pcg32::new(1, 1);
    let model =
        MarkovMixture { mixture: states::mixture::<T, D, K>()?, transitions: per_reading()? };
    let mut filter = MixtureFilter::<T, Mixture<T, D, K>, K, _>::start(&model)?;
    let operation = Operation { name, state_bytes: size_of_val(&filter), warm_up: 1, runs: 64 };
    let reading = |_| states::reading(&mut rng);
    #[expect(
        clippy::redundant_closure_for_method_calls,
        reason = "`Online` has several of that name"
    )]
    meter.of::<T>().measure(operation, &mut filter, reading, |filter, x| filter.observe(x));
    Ok(())
}
