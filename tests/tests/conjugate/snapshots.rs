//! Every model through the shared snapshot suite, and the states that each must refuse.

use microbayes::conjugate::{
    BernoulliPrior, CategoricalModel, CategoricalPrior, Comparison, ExponentialPrior, Likelihood,
    Model, MultivariateMeanPrior, MultivariatePrior, NormalMeanPrior, NormalPrior,
    NormalVariancePrior, PoissonPrior, Saved, Trials,
};
use microbayes::snapshot::{Error, FromSnapshot, Snapshot};
use microbayes::{Forgetting, Real};
use microbayes_tests::seeded;
use microbayes_tests::snapshot_suite::{check_owned, refusal, saved, with_field};
use proptest::collection::vec;
use proptest::proptest;

const IDENTITY: [[f32; 2]; 2] = [[1.0, 0.0], [0.0, 1.0]];

fn level(step: u32) -> f32 {
    100.0 + 0.37 * (step * 7 % 11) as f32
}

fn pair(step: u32) -> [f32; 2] {
    [level(step), level(step / 2)]
}

#[track_caller]
fn check<R: Copy, F: Saved + Likelihood<R>>(
    prior: F,
    window: Option<u32>,
    reading: impl Fn(u32) -> R,
    pinned: (usize, u32),
) {
    let new = || {
        Model::with_forgetting(prior, window.map_or(Forgetting::None, Forgetting::window)).unwrap()
    };
    let step = |model: &mut Model<F>, step| {
        model.observe(reading(step)).unwrap();
        model.ln_evidence().or_else(|_| model.ln_predictive(reading(step + 1))).unwrap().to_f64()
    };
    check_owned(new, step, pinned);
}

#[test]
fn normal() {
    check(NormalPrior::about(99.0, 1.0, 2.0), Some(50), level, (82, 0x9b08_315f));
}

#[test]
fn normal_mean() {
    check(
        NormalMeanPrior::new(99.0, 5.0, 1.0),
        None,
        |step| f64::from(level(step)),
        (125, 0xa67d_8741),
    );
}

#[test]
fn normal_variance() {
    check(NormalVariancePrior::about(102.0, 1.0, 2.0), Some(50), level, (58, 0x7730_a63d));
}

#[test]
fn multivariate() {
    check(MultivariatePrior::about([99.0; 2], IDENTITY, 2.0), Some(50), pair, (134, 0xc9a0_3aff));
}

#[test]
fn multivariate_mean() {
    check(
        MultivariateMeanPrior::about([99.0; 2], IDENTITY, 2.0),
        Some(50),
        pair,
        (146, 0xbdaf_2da9),
    );
}

#[test]
fn bernoulli() {
    check(
        BernoulliPrior::about(0.1_f32, 5.0),
        None,
        |step| Trials { successes: step % 4, trials: 9 },
        (53, 0xcbb2_1526),
    );
}

#[test]
fn categorical() {
    check(
        CategoricalPrior::<f32, 3>::uniform(),
        Some(50),
        |step| step as usize % 3,
        (74, 0x7bac_15c9),
    );
}

#[test]
fn poisson() {
    check(PoissonPrior::about(40.0_f32, 0.5), None, |step| step * 13 % 70, (61, 0xd8e4_2d40));
}

#[test]
fn exponential() {
    check(ExponentialPrior::lifetime(90.0, 2.0), None, level, (49, 0x659a_2b73));
}

#[test]
fn comparison() {
    let step = |comparison: &mut Comparison<f32, 2>, step| {
        comparison.observe(pair(step)).unwrap();
        comparison.ln_probabilities()[0].into()
    };
    check_owned(|| Comparison::EVEN, step, (35, 0x5c78_9bcd));
}

#[test]
fn impossible_states_are_refused() {
    let mut pairs = Model::new(MultivariatePrior::about([99.0; 2], IDENTITY, 2.0)).unwrap();
    pairs.observe_all(&[pair(1), pair(2), pair(4)]).unwrap();
    // After nine settings and the count: the weight at 10, the mean at 12, the squares at 18.
    for (field, value, what) in [
        (10, -1.0, "the weight"),
        (11, 9.0, "the weight"),
        (12, 1e30, "the mean"),
        (18, -1.0, "the sum of squares"),
        (19, 1e3, "the sum of squares"),
        (21, 1e3, "the sum of squares"),
    ] {
        let bytes = with_field(&pairs, field, value);
        assert_eq!(refusal(&mut pairs, &bytes), Error::Impossible { what }, "field {field}");
    }
    let mut coin = Model::new(BernoulliPrior::<f32>::uniform()).unwrap();
    let (negative_prior, negative_count) = (with_field(&coin, 0, -1.0), with_field(&coin, 4, -1.0));
    assert_eq!(refusal(&mut coin, &negative_count), Error::Impossible { what: "a count" });
    assert!(Model::<BernoulliPrior<f32>>::from_snapshot(&negative_prior).is_err());
}

#[test]
fn categories_chosen_at_run_time_give_the_same_bits() -> Result<(), microbayes::Error> {
    let counts = [0.5, 2.0, 1.0];
    let mut exact = Model::new(CategoricalPrior::new(counts))?;
    let mut roomy = CategoricalModel::<f32, 40>::new(CategoricalPrior::from_slice(&counts)?)?;
    for step in 0..100_u32 {
        let (batch, weight) = ([step, 3, step % 7], level(step) / 77.0);
        exact.observe_weighted(batch.as_slice(), weight)?;
        roomy.observe_weighted(batch.as_slice(), weight)?;
        assert_eq!(exact.ln_evidence()?, roomy.ln_evidence()?);
        assert_eq!(exact.map()?, roomy.map()?[..3]);
        assert_eq!(exact.predictive()?.probabilities(), &roomy.predictive()?.probabilities()[..3]);
    }
    assert_eq!(saved(&exact), saved(&roomy));
    Ok(())
}

#[test]
fn rearranged_categories_keep_what_was_learned() -> Result<(), microbayes::Error> {
    let mut model = CategoricalModel::<f32, 4>::new(CategoricalPrior::from_slice(&[1.0, 2.0])?)?;
    let mut expected = Model::new(CategoricalPrior::new([2.0_f32, 0.5, 1.0]))?;
    model.observe([5, 3].as_slice())?;
    expected.observe([3, 0, 5].as_slice())?;
    assert_eq!(saved(&model.rearranged(&[Some(1), None, Some(0)], 0.5)?), saved(&expected));
    for sources in [[Some(0), None], [Some(1), Some(1)], [Some(0), Some(2)]] {
        assert!(model.rearranged(&sources, 0.5).is_err());
    }
    Ok(())
}

/// Whatever a model has accepted, its snapshot must open.
fn restores_after<R: Copy, F: Saved + Likelihood<R, Real = f32>>(
    prior: F,
    window: u32,
    steps: &[Step],
    reading: impl Fn(f32, f32) -> R,
) {
    let mut model = Model::with_forgetting(prior, Forgetting::window(window)).unwrap();
    for &(action, first, second, amount) in steps {
        let reading = reading(first, second);
        // A refusal is as good an outcome as any.
        let _ = match action {
            0 => model.forget(amount as u32),
            1 => model.observe_weighted(reading, amount),
            _ => (0..action).try_for_each(|_| model.observe(reading)),
        };
        let bytes = saved(&model);
        assert_eq!({ model }.restore(&bytes), Ok(()), "{model:?}");
    }
}

type Step = (u8, f32, f32, f32);

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn every_reachable_state_restores(
        powers in vec((0..6_u8, -30.0..20.0_f32, -30.0..20.0_f32, -9.0..9.0_f32), 1..30),
        window in 2..50_u32,
    ) {
        let size = |power: f32| 10_f32.powf(power);
        let steps: Vec<Step> =
            powers.iter().map(|&(action, a, b, c)| (action, size(a), size(b), size(c))).collect();
        let pairs = MultivariatePrior::about([0.0; 2], IDENTITY, 2.0);
        restores_after(pairs, window, &steps, |first, second| [first, -second]);
        restores_after(NormalPrior::about(0.0, 1.0, 1e-3), window, &steps, |first, _| first);
        restores_after(ExponentialPrior::new(1.0, 1.0), window, &steps, |first, _| first);
        restores_after(PoissonPrior::new(1.0, 1.0), window, &steps, |first, _| first as u32);
    }
}
