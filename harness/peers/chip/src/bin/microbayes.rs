//! Our regression and our default sampler.
#![no_std]
#![no_main]

use microbayes::mcmc::{Chain, Phase};
use microbayes::regression::{Noise, Prior, Regression};
use microbayes::{Forgetting, Pcg32, Real, Size, Supported};
use peers_chip::{Job, Learner, Reading, WINDOW, Workload, at_size, sampling};
use scenarios::shared::densities::Gaussian;

/// A device's loop: it learns, and gets the prediction error.
fn update<T: Real, const D: usize>(
    model: &mut Regression<T, D>,
    (x, y): &Reading<T, D>,
) -> Option<T>
where
    Size<D>: Supported,
{
    Some(model.observe(x, *y).ok()??.error)
}

fn regression<T: Real, const D: usize>(job: Job)
where
    Size<D>: Supported,
{
    let new = |variance: T, forgets| {
        let noise = T::of(0.1);
        let sds = [noise * variance.sqrt(); D];
        let prior = Prior::diagonal([T::ZERO; D], sds, Noise::learned(noise, T::ONE));
        let forgetting = if forgets { Forgetting::window(WINDOW) } else { Forgetting::None };
        Regression::with_forgetting(prior, forgetting).expect("a proper prior")
    };
    Learner {
        name: "microbayes",
        new,
        regression: update::<T, D>,
        tracking: Some(update),
        coefficients: |model| model.map().map_or([T::INFINITY; D], |map| map.data.0[0]),
        is_uneven: true,
    }
    .enter(job);
}

fn metropolis<const D: usize>()
where
    Size<D>: Supported,
{
    let target = Gaussian::<f32, D>::standard();
    let mut chain = Chain::adaptive(|x| target.ln_density(x), [1.0; D]).expect("a usable start");
    let mut rng = Pcg32::new(1, 1);
    while chain.kernel().phase() == Phase::WarmUp {
        chain.step(|x| target.ln_density(x), &mut rng);
    }
    sampling::enter(
        "microbayes",
        (chain, rng),
        |(chain, rng), target| _ = chain.step(|x| target.ln_density(x), rng),
        |(chain, _)| chain.state(),
        1,
    );
}

#[firmware::entry]
fn main() -> ! {
    match Workload::asked() {
        Workload::Regression { job, size, is_double } => at_size!(size, D => {
            if is_double { regression::<f64, D>(job) } else { regression::<f32, D>(job) }
        }),
        Workload::Metropolis(size) => at_size!(size in [2, 8], D => metropolis::<D>()),
    }
    firmware::exit()
}
