//! Each conjugate family: by itself, with forgetting, and as a detector's segment.

use microbayes::changepoint::{Detector, Settings};
use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, Conjugate, Events, ExponentialPrior, Likelihood,
    MultivariateMeanPrior, MultivariatePrior, NormalMeanPrior, NormalPrior, NormalVariancePrior,
    PoissonPrior, Saved, Trials,
};
use microbayes::{Forgetting, Real};
use microbayes_tests::conformance::Suite;

use crate::level;

/// `about(x)` is a prior that is sound for x of 1 and 2, and impossible for -1.
fn family<T: Real, F: Saved<Real = T> + Likelihood<R>, R: Copy>(
    about: impl Fn(T) -> F,
    reading: impl Fn(u32) -> R,
    bad: &[R],
) {
    let (row, bad) = (&|row| ((), reading(row)), bad.iter().map(|&bad| ((), bad)));
    let bad: &Vec<_> = &bad.collect();
    let model = |x, forgetting| Conjugate { prior: about(x), forgetting };
    Suite { config: model(T::ONE, Forgetting::None), row }
        .counts()
        .refuses(bad, model(-T::ONE, Forgetting::None))
        .has_evidence()
        .merges(model(T::TWO, Forgetting::None))
        .repeats();
    Suite { config: model(T::ONE, Forgetting::window(10)), row }
        .counts()
        .refuses(bad, model(T::ONE, Forgetting::window(1)))
        .advances(5, 10);
    let detector = |x| *Detector::<_, 4>::deferred(about(x), Settings::DEFAULT).config();
    Suite { config: detector(T::ONE), row }.counts().refuses(bad, detector(-T::ONE));
}

fn families<T: Real>() {
    let (one, bad) = (T::ONE, [T::of(f64::NAN), T::INFINITY, T::MAX]);
    family(|x| NormalPrior::about(one, one, x), level::<T>, &bad);
    family(|x| NormalMeanPrior::about(one, one, x), level::<T>, &bad);
    family(|x| NormalVariancePrior::about(one, one, x), level::<T>, &bad);
    family(|x| ExponentialPrior::lifetime(one, x), level::<T>, &[bad[0], -one]);

    let (pair, unit) = (|row| [level(row), level(3 * row + 1)], [[one, T::ZERO], [T::ZERO, one]]);
    let pairs = bad.map(|bad| [one, bad]);
    family(|x| MultivariatePrior::about([one; 2], unit, x), pair, &pairs);
    family(|x| MultivariateMeanPrior::about([one; 2], unit, x), pair, &pairs);

    let trials = |successes| Trials { successes, trials: 4 };
    family(|x| BernoulliPrior::new(x, one), |row| trials(row % 3), &[trials(5)]);
    family(|x: T| CategoricalPrior::new([x; 3]), |row| (row * row % 7 % 3) as usize, &[3]);
    let over = |count, exposure| Events { count, exposure };
    family(|x| PoissonPrior::about(one, x), |row| over(row % 5, T::TWO), &[over(1, -one)]);
}

#[test]
fn in_f32() {
    families::<f32>();
}

#[test]
fn in_f64() {
    families::<f64>();
}
