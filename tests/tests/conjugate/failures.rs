//! The ways in which online estimators fail in the field, each with the right answer.

use std::f64::consts::PI;

use microbayes::conjugate::{
    BernoulliPrior, CategoricalPrior, Censored, Events, ExponentialPrior, Family, Likelihood,
    Model, MultivariateMeanPrior, MultivariatePrior, NormalMeanPrior, NormalPrior,
    NormalVariancePrior, PoissonPrior, Trials,
};
use microbayes::distribution::{Beta, Dirichlet, Gamma};
use microbayes::prelude::*;
use microbayes::{Error, Forgetting, Real};
use microbayes_math::variate;
use microbayes_tests::assert_relative;

use crate::support::{assert_near, assert_rate, rng};

type Outcome = Result<(), Error>;

const IDENTITY: [[f32; 2]; 2] = [[1.0, 0.0], [0.0, 1.0]];

/// Each bad reading is refused, with and without forgetting.
#[track_caller]
fn refuses<R: Copy>(prior: impl Likelihood<R, Real = f32>, good: R, bad: &[R]) {
    refuses_under(&[Forgetting::None, Forgetting::window(10)], prior, good, bad);
}

/// Each bad reading is refused as the first reading and amid good ones, however it is given.
#[track_caller]
fn refuses_under<R: Copy>(
    forgettings: &[Forgetting<f32>],
    prior: impl Likelihood<R, Real = f32>,
    good: R,
    bad: &[R],
) {
    for &forgetting in forgettings {
        let mut model = Model::with_forgetting(prior, forgetting).unwrap();
        for _ in 0..4 {
            // The debug form shows every bit but those of a NaN.
            let before = format!("{model:?}");
            for &reading in bad {
                let errors = [
                    model.observe(reading),
                    model.observe_weighted(reading, 1e-30),
                    model.observe_all(&[good, reading]),
                    model.ln_predictive(reading).map(drop),
                ];
                assert!(errors.iter().all(Result::is_err), "{prior:?} gives {errors:?}");
                assert_eq!(format!("{model:?}"), before);
            }
            model.observe(good).unwrap();
        }
    }
}

#[test]
fn bad_readings_change_nothing() -> Outcome {
    let bad = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30, -1e30];
    let bad_pairs = [bad.map(|x| [1.0, x]), bad.map(|x| [x, 1.0])].concat();
    refuses(NormalPrior::about(0.0, 1.0, 1.0), 1.0, &bad);
    // A reference prior cannot forget.
    refuses_under(&[Forgetting::None], NormalPrior::reference(), 1.0, &bad);
    refuses(NormalMeanPrior::new(0.0, 1.0, 1.0), 1.0, &bad);
    refuses(NormalVariancePrior::about(0.0, 1.0, 1.0), 1.0, &bad);
    refuses(MultivariatePrior::about([0.0; 2], IDENTITY, 1.0), [1.0, 2.0], &bad_pairs);
    refuses(MultivariateMeanPrior::about([0.0; 2], IDENTITY, 1.0), [1.0, 2.0], &bad_pairs);
    let bad = [f32::NAN, f32::INFINITY, 1e30, -1.0];
    refuses(ExponentialPrior::new(1.0, 1.0), 1.0, &bad);
    refuses(ExponentialPrior::new(1.0, 1.0), Censored(1.0), &bad.map(Censored));
    let events = |exposure| Events { count: 1, exposure };
    refuses(
        PoissonPrior::new(1.0, 1.0),
        events(1.0),
        &[&bad.map(events)[..], &[events(0.0)]].concat(),
    );
    let batch = |successes| Trials { successes, trials: 3 };
    refuses(BernoulliPrior::uniform(), batch(3), &[batch(4)]);
    refuses(CategoricalPrior::<f32, 9>::from_slice(&[1.0; 2])?, 1, &[2, usize::MAX]);
    refuses(CategoricalPrior::<f32, 2>::uniform(), [1, 2].as_slice(), &[&[1], &[1, 2, 3]]);

    let mut model = Model::new(NormalPrior::<f32>::reference())?;
    assert_eq!(model.observe(f32::NAN), Err(Error::NotFinite { what: "the reading" }));
    assert_eq!(model.observe(1e30), Err(Error::Overflow));
    Ok(())
}

#[test]
fn sums_that_would_overflow_are_refused_and_change_nothing() -> Outcome {
    for forgetting in [Forgetting::None, Forgetting::window(1000)] {
        let prior = MultivariatePrior::about([0.0; 2], IDENTITY, 1.0);
        let mut model = Model::with_forgetting(prior, forgetting)?;
        model.observe_all(&[[1e19, 0.0], [-1e19, 0.0]])?;
        let before = model;
        assert_eq!(model.observe([0.0, 1.8e19]), Err(Error::Overflow));
        assert_eq!(model.observe_weighted([0.0, 1.8e19], 50.0), Err(Error::Overflow));
        assert!(model.merge(&before).is_err());
        assert_eq!(model, before);
        model.observe([1.0, 1.0])?;
    }
    Ok(())
}

#[test]
fn bad_priors_are_refused_at_once_or_at_first_use() {
    #[track_caller]
    fn refused<R: Copy>(prior: impl Likelihood<R, Real = f32>, reading: R) {
        let error = Model::new(prior).err();
        let mut deferred = Model::deferred(prior, Forgetting::None);
        let errors = [
            deferred.observe(reading).err(),
            deferred.posterior().err(),
            deferred.ln_evidence().err(),
            deferred.forget(1).err(),
        ];
        assert!(error.is_some() && errors == [error; 4], "{prior:?} gives {errors:?}");
    }
    for bad in [f32::NAN, f32::INFINITY, -1.0] {
        refused(NormalPrior::about(0.0, bad, 1.0), 1.0);
        refused(NormalPrior::about(0.0, 1.0, bad), 1.0);
        refused(NormalMeanPrior::new(0.0, bad, 1.0), 1.0);
        refused(NormalMeanPrior::reference(bad), 1.0);
        refused(NormalVariancePrior::about(0.0, bad, 1.0), 1.0);
        refused(MultivariatePrior::about([0.0; 2], [[1.0, bad], [bad, 1.0]], 1.0), [1.0; 2]);
        refused(MultivariateMeanPrior::reference([[1.0, 0.0], [bad, 9.0]]), [1.0; 2]);
        refused(BernoulliPrior::about(bad, 1.0), true);
        refused(CategoricalPrior::new([1.0, bad]), 0);
        refused(PoissonPrior::about(bad, 1.0), 1);
        refused(PoissonPrior::about(bad, 0.0), 1);
        refused(ExponentialPrior::lifetime(bad, bad), 1.0);
    }
    refused(NormalPrior::about(0.0, 1e-30, 1.0), 1.0);
    refused(CategoricalPrior::about([0.5, 0.4], 1.0), 0);
    // A guess of zero would be a prior that is flat where its user meant it to be sure.
    refused(PoissonPrior::about(0.0, 5.0), 1);
    let forgetful = Model::with_forgetting(NormalPrior::<f32>::reference(), Forgetting::window(9));
    assert!(matches!(forgetful, Err(Error::ImproperPrior { .. })));
}

#[test]
fn reference_priors_wait_until_they_know() -> Outcome {
    #[track_caller]
    fn knows_only_after<R: Copy, F: Likelihood<R, Real = f32>>(
        prior: F,
        readings: &[R],
    ) -> Result<F::Posterior, Error> {
        let mut model = Model::new(prior)?;
        for &reading in readings {
            assert!(matches!(model.posterior(), Err(Error::NotKnownYet { .. })), "{model:?}");
            assert!(model.predictive().is_err() && model.map().is_err());
            model.observe(reading)?;
        }
        assert!(matches!(model.ln_evidence(), Err(Error::ImproperPrior { .. })));
        model.posterior()
    }
    assert_eq!(
        knows_only_after(NormalPrior::reference(), &[4.0, 4.0, 7.0])?.mean().location(),
        5.0
    );
    assert_eq!(knows_only_after(NormalMeanPrior::reference(2.0), &[4.0])?.sd(), 2.0);
    assert_eq!(knows_only_after(NormalVariancePrior::reference(4.0), &[4.0, 6.0])?.scale(), 2.0);
    let corners = [[0.0, 0.0], [3.0, 0.0], [0.0, 6.0]];
    assert_eq!(
        knows_only_after(MultivariatePrior::reference(), &corners)?.mean().location(),
        nalgebra::Vector2::new(1.0, 2.0)
    );
    assert_eq!(
        knows_only_after(BernoulliPrior::reference(), &[false, false, false, true])?.mean(),
        0.25
    );
    assert_eq!(
        knows_only_after(CategoricalPrior::reference(), &[0, 0, 2, 1])?.mean(),
        [0.5, 0.25, 0.25]
    );
    assert_eq!(knows_only_after(PoissonPrior::reference(), &[0, 3])?.mean(), 1.5);
    assert_eq!(knows_only_after(ExponentialPrior::reference(), &[4.0])?.mean(), 0.25);
    Ok(())
}

/// Forgetting by its definition, on the posterior's own numbers in `f64`.
struct Forgetful {
    prior: NormalPrior<f64>,
    lambda: f64,
    mean: f64,
    weight: f64,
    squares: f64,
}

impl Forgetful {
    fn observe(&mut self, reading: f64) {
        let (weight, squares) = (self.lambda * self.weight, self.lambda * self.squares);
        let (kappa, deviation) = (self.prior.mean_readings + weight, reading - self.mean);
        self.mean += deviation / (kappa + 1.0);
        (self.weight, self.squares) =
            (weight + 1.0, squares + kappa / (kappa + 1.0) * deviation * deviation);
    }

    fn sd_of_mean(&self) -> f64 {
        let NormalPrior { mean_readings, sd, sd_readings, .. } = self.prior;
        let variance = (sd_readings * sd * sd + self.squares) / (sd_readings + self.weight - 2.0);
        (variance / (mean_readings + self.weight)).sqrt()
    }
}

#[test]
fn tracking_holds_at_large_offsets_and_through_a_long_idle() -> Outcome {
    for (level, window) in [(101_325.0, 100), (101_325.0, 10_000), (65_000.0, 1000), (2000.0, 1000)]
    {
        let forgetting = Forgetting::window(window);
        let mut scalar =
            Model::with_forgetting(NormalPrior::new(0.0_f32, 1e-3, 2.0, 3.0), forgetting)?;
        let mut vector = Model::with_forgetting(
            MultivariatePrior::new([0.0_f32; 2], 1e-3, [[4.0, 0.0], [0.0, 4.0]], 3.0),
            forgetting,
        )?;
        let prior = NormalPrior::new(0.0, 1e-3_f32.into(), 2.0, 3.0);
        let mut exact = Forgetful {
            prior,
            lambda: 1.0 - 1.0 / f64::from(window),
            mean: 0.0,
            weight: 0.0,
            squares: 0.0,
        };
        let idle = if window == 100 { 1_000_000 } else { 30_000 };
        let mut rng = rng(12);
        for (steps, shift, noise) in
            [(20 * window, 0.0, 1.0), (idle, 0.5, 0.0), (8 * window, 30.0, 1.0)]
        {
            for _ in 0..steps {
                let reading = level + shift + noise * variate::normal::<f32, _>(&mut rng);
                scalar.observe(reading)?;
                vector.observe([variate::normal(&mut rng), reading])?;
                exact.observe(reading.into());
            }
            for mean in [scalar.posterior()?.mean(), vector.posterior()?.mean().marginal(1)?] {
                assert_near(mean.location().into(), exact.mean, f64::from(level * f32::EPSILON));
                assert_relative(mean.sd().unwrap().into(), exact.sd_of_mean(), 1e-4);
                assert_near(mean.location().into(), (level + shift).into(), 0.4);
            }
        }
        let known = scalar.map()?.mean;
        scalar.forget(u32::MAX)?;
        assert_near(scalar.map()?.mean.into(), known.into(), f64::from(level * f32::EPSILON));
    }
    Ok(())
}

#[test]
fn known_noise_forgets_with_its_mean_left_in_place() -> Outcome {
    let (spread, noise) = ([[4.0, -1.0], [-1.0, 2.0]], [[1.0, 0.6], [0.6, 3.0]]);
    let forgetting = Forgetting::factor(0.9);
    let mut vector =
        Model::with_forgetting(MultivariateMeanPrior::new([1.0, 2.0], spread, noise), forgetting)?;
    let mut scalar = Model::with_forgetting(NormalMeanPrior::new(1.0, 2.0, 3.0), forgetting)?;
    let [prior, per_reading] =
        [spread, noise].map(|c| nalgebra::Matrix2::<f64>::from(c).try_inverse().unwrap());
    let (mut precision, mut mean) = (prior, nalgebra::Vector2::new(1.0, 2.0));
    let (mut own_precision, mut own_mean) = (0.25, 1.0);
    for step in 0..50 {
        let reading = [10.0 + f64::from(step).sin(), f64::from(step % 7)];
        vector.observe(reading)?;
        scalar.observe(reading[0])?;
        precision = 0.9 * precision + 0.1 * prior + per_reading;
        mean += precision.try_inverse().unwrap()
            * per_reading
            * (nalgebra::Vector2::from(reading) - mean);
        own_precision = 0.9 * own_precision + 0.1 * 0.25 + 1.0 / 9.0;
        own_mean += (reading[0] - own_mean) / 9.0 / own_precision;
        assert!((vector.posterior()?.mean() - mean).amax() < 1e-12);
        assert!(
            (vector.posterior()?.covariance() - precision.try_inverse().unwrap()).amax() < 1e-12
        );
        assert_relative(scalar.map()?, own_mean, 1e-13);
        assert_relative(scalar.posterior()?.variance(), 1.0 / own_precision, 1e-13);
    }
    Ok(())
}

#[test]
fn a_quiet_spell_never_rules_an_event_out() -> Outcome {
    let forgetting = Forgetting::window(100);
    let mut faults = Model::with_forgetting(BernoulliPrior::new(1.0_f32, 9.0), forgetting)?;
    let mut clicks = Model::with_forgetting(PoissonPrior::new(1.0_f32, 10.0), forgetting)?;
    for step in 0..1_000_000 {
        faults.observe(step < 50)?;
        clicks.observe(if step < 50 { 900 } else { 0 })?;
    }
    // What lasts of each prior is half an event, in a 32nd of the window.
    let lasting = 100.0 / 32.0;
    assert_relative(faults.posterior()?.mean().into(), 0.5 / (100.5 + 0.9 * lasting), 1e-6);
    assert_relative(clicks.posterior()?.mean().into(), 0.5 / (100.0 + lasting), 1e-6);
    Ok(())
}

#[test]
fn a_stuck_sensor_is_said_and_then_outgrown() -> Outcome {
    let mut flat = Model::new(NormalPrior::<f32>::reference())?;
    let mut pair = Model::new(MultivariatePrior::<f32, 2>::reference())?;
    let mut twins = pair;
    for step in 0..1000_u16 {
        let moving = 0.1 * f32::from(step % 10);
        flat.observe(0.1)?;
        pair.observe([moving, 0.1])?;
        twins.observe([moving; 2])?;
    }
    assert_eq!(flat.posterior().err(), Some(Error::NotKnownYet { what: "the noise level" }));
    assert_eq!(
        [pair.posterior().err(), twins.posterior().err()],
        [Some(Error::NotIdentified { column: 1 }); 2]
    );
    flat.observe(1.1)?;
    pair.observe([0.5, 1.1])?;
    for variance in [flat.posterior()?.variance(), pair.posterior()?.covariance().marginal(1)?] {
        assert_relative(variance.scale().into(), 0.5 * 1000.0 / 1001.0, 1e-6);
    }
    Ok(())
}

#[test]
fn units_change_nothing_until_the_float_runs_out() -> Outcome {
    let sd_in = |unit: f32| {
        let mut model = Model::new(NormalPrior::reference())?;
        model.observe_all(&[3.0, 4.0, 6.0, 7.5].map(|x| x * unit))?;
        Ok(model.predictive()?.scale() / unit)
    };
    for unit in [1e-18, 1e-6, 1e18] {
        assert_relative(sd_in(unit)?.into(), sd_in(1.0)?.into(), 1e-6);
    }
    assert_eq!(
        [1e-21, 1e-30, 1e20].map(sd_in),
        [Error::Underflow, Error::Underflow, Error::Overflow].map(Err)
    );
    Ok(())
}

#[test]
fn a_glitch_as_the_first_reading_costs_no_digits() -> Outcome {
    let mut model =
        Model::with_forgetting(NormalPrior::about(2000.0_f32, 1.0, 1.0), Forgetting::window(100))?;
    model.observe(65_535.0)?;
    (0..5000_u16).try_for_each(|step| model.observe(2000.0 + f32::from(step % 2)))?;
    assert_relative(model.next_prior()?.sd.into(), (26.0_f64 / 101.0).sqrt(), 0.01);
    Ok(())
}

#[test]
fn single_precision_lasts_for_2_to_the_26_readings() -> Outcome {
    const COUNT: u32 = 1 << 26;
    let mut model = Model::new(NormalPrior::<f32>::reference())?;
    let mut rng = rng(13);
    // A prime length, so that the rounding errors do not repeat with the readings.
    let pool: Vec<f32> =
        (0..100_003).map(|_| 1e5 + 0.1 * variate::normal::<f32, _>(&mut rng)).collect();
    let (mut sum, mut squares) = (0.0, 0.0);
    for &reading in pool.iter().cycle().take(COUNT as usize) {
        model.observe(reading)?;
        let deviation = f64::from(reading) - 1e5;
        (sum, squares) = (sum + deviation, squares + deviation * deviation);
    }
    let (count, known) = (f64::from(COUNT), model.posterior()?);
    assert_eq!(model.count(), u64::from(COUNT));
    assert_relative(
        known.variance().mean().unwrap().into(),
        (squares - sum * sum / count) / (count - 3.0),
        1e-6,
    );
    let interval = known.mean().interval(0.95)?;
    let (mean, error) = (1e5 + sum / count, 0.1 / count.sqrt());
    assert!(
        f64::from(interval.lower) < mean - 2.0 * error
            && mean + 2.0 * error < f64::from(interval.upper)
    );
    assert!(interval.width() <= 2.0 * 1e5 * f32::EPSILON);
    Ok(())
}

#[test]
fn the_mean_still_moves_after_2_to_the_32_readings() -> Outcome {
    let mut model = Model::new(NormalMeanPrior::reference(0.1_f32))?;
    model.observe_weighted(1e5, 2_f32.powi(32))?;
    model.observe_weighted(1e5 + 1.0, 2_f32.powi(24))?;
    // The mean is 3e-5 short of rounding up, and each reading adds 1e-10.
    assert_eq!(model.map()?, 1e5);
    (0..300_000).try_for_each(|_| model.observe(1e5 + 0.375))?;
    assert_eq!(model.map()?, 1e5_f32.next_up());
    Ok(())
}

/// The log evidence, and a log predictive, after 2²⁴ readings: 2¹⁴ and then ten doublings.
fn after_many<R: Copy, F: Likelihood<R>>(prior: F, reading: impl Fn(u32) -> R) -> [f64; 2] {
    let mut model = Model::new(prior).unwrap();
    (0..1 << 14).for_each(|step| model.observe(reading(step)).unwrap());
    for _ in 0..10 {
        model.merge(&{ model }).unwrap();
    }
    [model.ln_evidence(), model.ln_predictive(reading(5))].map(|answer| answer.unwrap().to_f64())
}

fn every_model_after_many<T: Real>() -> Vec<[f64; 2]> {
    let level = |step: u32| T::of(1e4 + f64::from(step % 13) / 8.0);
    let pair = |step: u32| [level(step), level(step / 3)];
    let (one, guess, identity) =
        (T::ONE, T::of(1e4), IDENTITY.map(|row| row.map(|x| T::of(x.into()))));
    vec![
        after_many(NormalPrior::about(guess, one, one), level),
        after_many(NormalMeanPrior::about(guess, one, one), level),
        after_many(NormalVariancePrior::about(guess, one, one), level),
        after_many(MultivariatePrior::about([guess; 2], identity, one), pair),
        after_many(MultivariateMeanPrior::about([guess; 2], identity, one), pair),
        after_many(BernoulliPrior::<T>::jeffreys(), |step| step == 7),
        after_many(BernoulliPrior::<T>::jeffreys(), |step| Trials {
            successes: step % 9,
            trials: 20,
        }),
        after_many(CategoricalPrior::<T, 3>::uniform(), |step| (step % 5 % 3) as usize),
        after_many(PoissonPrior::new(one, one), |step| step % 7),
        after_many(PoissonPrior::about(T::of(1e6), one), |step| 1_000_000 + 300 * (step % 11)),
        after_many(PoissonPrior::new(one, one), |step| u32::from(step == 7)),
        after_many(ExponentialPrior::new(one, one), level),
    ]
}

#[test]
fn evidence_and_predictives_do_not_cancel_after_2_to_the_24_readings() {
    for (model, (single, double)) in
        every_model_after_many::<f32>().into_iter().zip(every_model_after_many::<f64>()).enumerate()
    {
        // One ε of a rate near 10⁶ is already 10⁻⁴ of the counts' sd.
        let tolerance = if model == 9 { 1e-4 } else { 3e-6 };
        for (single, double) in single.into_iter().zip(double) {
            assert!(
                (single / double - 1.0).abs() < tolerance,
                "model {model}: {single} is not {double}"
            );
        }
    }
    // In `f64` the textbook formula still has digits to spare.
    let [evidence, _] = after_many(NormalVariancePrior::about(0.0, 1.0, 1.0), |_| 2.0);
    let (n, ln_gamma) = (2_f64.powi(24), <f64 as Real>::ln_gamma);
    assert_relative(
        evidence,
        ln_gamma(0.5 + n / 2.0)
            - ln_gamma(0.5)
            - (0.5 + n / 2.0) * (1.0 + 4.0 * n).ln()
            - n / 2.0 * PI.ln(),
        1e-13,
    );
}

#[test]
fn draws_at_a_tiny_shape_stay_inside_the_support() -> Outcome {
    const DRAWS: usize = 20_000;
    let (beta, gamma, dirichlet) =
        (Beta::new(1e-3_f32, 3e-3)?, Gamma::new(1e-3_f32, 1.0)?, Dirichlet::new(&[1e-3_f32; 3])?);
    let (mut rng, mut hits) = (rng(14), [0; 3]);
    for _ in 0..DRAWS {
        let draws: (_, _, [f32; 3]) =
            (beta.draw(&mut rng), gamma.draw(&mut rng), dirichlet.draw(&mut rng));
        let densities =
            [beta.ln_density(draws.0), gamma.ln_density(draws.1), dirichlet.ln_density(draws.2)];
        assert!(densities.iter().all(|density| density.is_finite()), "{draws:?} has {densities:?}");
        for (hits, is_hit) in
            hits.iter_mut().zip([draws.0 > 0.5, draws.1 > 1e-30, draws.2[0] > 0.5])
        {
            *hits += usize::from(is_hit);
        }
    }
    let rates = [0.25, gamma.survival(1e-30).into(), 1.0 / 3.0];
    hits.into_iter().zip(rates).for_each(|(hits, rate)| assert_rate(hits, DRAWS, rate));
    Ok(())
}

#[test]
fn a_static_model_needs_no_start_up() -> Outcome {
    static MODEL: std::sync::Mutex<Model<PoissonPrior<f32>>> =
        std::sync::Mutex::new(Model::deferred(PoissonPrior::about(2.0, 1.0), Forgetting::None));
    let mut model = MODEL.lock().unwrap();
    model.observe(4)?;
    assert_eq!(model.posterior()?.mean(), 3.0);
    model.reset();
    assert_eq!((model.count(), model.state()), (0, &PoissonPrior::EMPTY));
    Ok(())
}
