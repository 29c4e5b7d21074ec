//! An estimator of each kind that format 1 could hold, but for the regression, whose tests have
//! their own. The release compiles this file too, to write the snapshots.

use microbayes::changepoint::{Detector, Settings, level_prior};
use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, Comparison, ExponentialPrior, Likelihood, Model,
    MultivariateMeanPrior, MultivariatePrior, NormalMeanPrior, NormalPrior, NormalVariancePrior,
    PoissonPrior, Saved,
};
use microbayes::mcmc::{
    Block, Bounded, BurnIn, Chain, Checkpoint, Metropolis, Proposal, RandomScan, Slice, Stored,
    Summary, Support, Trace,
};
use microbayes::mixture::{Component, Mixture};
use microbayes::rand_core::Rng;
use microbayes::snapshot::Snapshot;
use microbayes::{Forgetting, Pcg32, Real};

/// What to do with each case.
pub(crate) trait Visitor {
    /// `step(estimator, i)` takes step number `i`, and returns a number that depends on all that
    /// the estimator had learned. A snapshot is taken after each count of `steps`.
    fn visit<E: Snapshot>(
        &mut self,
        name: &str,
        steps: &[u32],
        new: impl Fn() -> E,
        step: impl Fn(&mut E, u32) -> f64,
    );
}

fn level<T: Real>(step: u32) -> T {
    T::from_u32(step * step % 17 + 30 * (step / 40)) / T::of(8.0)
}

pub(crate) fn visit_all<T: Real + Stored>(visitor: &mut impl Visitor) {
    let (one, two) = (T::ONE, T::TWO);
    let (pair, unit) =
        (|step| [level::<T>(step), level(3 * step)], [[one, T::HALF], [T::HALF, two]]);
    conjugate(visitor, "normal", NormalPrior::about(one, two, two), level);
    conjugate(visitor, "normal-mean", NormalMeanPrior::about(one, two, two), level);
    conjugate(visitor, "normal-variance", NormalVariancePrior::about(one, two, two), level);
    conjugate(visitor, "multivariate", MultivariatePrior::about([one; 2], unit, two), pair);
    conjugate(
        visitor,
        "multivariate-mean",
        MultivariateMeanPrior::about([one; 2], unit, two),
        pair,
    );
    conjugate(visitor, "bernoulli", BernoulliPrior::new(one, two), |step| step % 3 == 0);
    conjugate(visitor, "sure", BernoulliPrior::new(T::of(7.0), T::of(3e3)), |step| step % 3 == 0);
    conjugate(visitor, "categorical", CategoricalPrior::new([one; 3]), |step| step as usize % 3);
    conjugate(visitor, "poisson", PoissonPrior::about(two, one), |step| step * step % 7);
    conjugate(visitor, "exponential", ExponentialPrior::lifetime(two, one), level::<T>);
    samplers::<T>(visitor);

    let settings = Settings {
        glitch_every: Some(50),
        forgetting: Forgetting::window(99),
        ..Settings::DEFAULT
    };
    let new = || Detector::<_, 4>::with_settings(level_prior(one, T::HALF), settings).unwrap();
    // After 42 readings, a change is suspected but not confirmed.
    visitor.visit("detector", &[0, 42, 60], new, |detector, step| {
        detector.observe(level::<T>(step)).unwrap();
        detector.ln_predictive(two).unwrap().to_f64()
    });
    visitor.visit(
        "comparison",
        &[9],
        || Comparison::<T, 2>::EVEN,
        |comparison, step| {
            comparison.observe(pair(step)).unwrap();
            comparison.ln_probabilities()[0].to_f64()
        },
    );
    let mixture = |mean| Mixture::<T, 2, 1>::new([Component::new(one, mean, &unit).unwrap()], -two);
    visitor.visit(
        "mixture",
        &[3],
        || mixture([one; 2]),
        |fitted, step| {
            let score = fitted.score(&[one, two]).unwrap();
            *fitted = mixture(pair(step));
            score.ln_density.to_f64()
        },
    );
    visitor.visit("summary", &[0, 99], Summary::<T, 2>::new, |summary, step| {
        summary.observe(&pair(step)).unwrap();
        summary.estimates().map_or(0.0, |[x, _]| x.mcse.unwrap_or(x.sd).to_f64())
    });
    visitor.visit("trace", &[20], Trace::<T, 2, 6>::new, |trace, step| {
        trace.observe(&pair(step)).unwrap();
        trace.quantile(T::HALF).map_or(0.0, |[x, _]| x.to_f64())
    });
}

fn conjugate<F: Saved + Likelihood<R>, R: Copy>(
    visitor: &mut impl Visitor,
    name: &str,
    prior: F,
    reading: impl Fn(u32) -> R,
) {
    for (suffix, forgetting) in [("", Forgetting::None), ("/forgetting", Forgetting::window(50))] {
        let new = || Model::deferred(prior, forgetting);
        visitor.visit(&format!("{name}{suffix}"), &[0, 60], new, |model, step| {
            let ln_density = model.ln_predictive(reading(step)).unwrap();
            model.observe(reading(step)).unwrap();
            ln_density.to_f64() + model.count() as f64
        });
    }
}

fn samplers<T: Real + Stored>(visitor: &mut impl Visitor) {
    // It is NaN in part, so that the last invalid state is saved too.
    let curved = |&[x, y]: &[T; 2]| {
        if x > T::TWO { T::of(f64::NAN) } else { -x.squared() - (y - x.squared()).squared() }
    };
    let rng = || Pcg32::new(1, 2);
    let new = || Checkpoint { chain: Chain::adaptive(curved, [T::ONE; 2]).unwrap(), rng: rng() };
    // Before warm-up, early and late in it, and after it.
    visitor.visit("adaptive", &[0, 50, 400, 20_000], new, |Checkpoint { chain, rng }, _| {
        chain.step(curved, rng);
        let health = chain.health();
        chain.state()[1].to_f64()
            + chain.kernel().covariance()[(1, 0)].to_f64()
            + health.accepted as f64
    });

    let ln_density =
        |&(pair, x, n): &([T; 2], T, i8)| curved(&pair) - x * x - T::from_i32(n.into());
    let new = || {
        let bounded = Bounded::adaptive(&[T::ONE; 2], [Support::Positive, Support::Free]).unwrap();
        let any =
            |_: &i8, rng: &mut Pcg32| Proposal::symmetric(-i8::from(rng.next_u32() << 30 > 0));
        let kernel = RandomScan::new((
            Block::new(|state: &mut ([T; 2], T, i8)| &mut state.0, bounded),
            Block::new(
                |state: &mut ([T; 2], T, i8)| &mut state.1,
                Slice::doubling(T::ONE).unwrap(),
            ),
            Block::new(|state: &mut ([T; 2], T, i8)| &mut state.2, Metropolis(any)),
        ));
        let chain =
            Chain::new(ln_density, ([T::ONE; 2], T::ZERO, -1), BurnIn { steps: 30, kernel });
        Checkpoint { chain: chain.unwrap(), rng: rng() }
    };
    visitor.visit("gibbs", &[20, 300], new, |Checkpoint { chain, rng }, _| {
        chain.step(ln_density, rng);
        chain.ln_density().to_f64()
    });
}
