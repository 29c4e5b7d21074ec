//! What every model must do.

use microbayes::conjugate::{Family, Likelihood, Model};
use microbayes::distribution::{Density, Draw};
use microbayes::{Error, Forgetting};

use crate::cases::{Case, Grid, Point};
use crate::support::{assert_near, assert_rate, assert_uniform, rng};

/// A family in `f64` whose posterior is a distribution of its parameters.
pub(crate) trait Tested<R: Copy>:
    Likelihood<R> + Family<Real = f64, Posterior: Draw<f64, Value = <Self as Family>::Parameters>>
{
}

impl<R: Copy, F> Tested<R> for F where
    F: Likelihood<R> + Family<Real = f64, Posterior: Draw<f64, Value = <F as Family>::Parameters>>
{
}

fn nodes(grid: &Grid) -> impl Iterator<Item = (Point, f64)> {
    let (count, step) = grid.nodes;
    (0..count.pow(grid.dimensions)).map(move |node| {
        let along = |axis| (node / count.pow(axis) % count) as f64 - 0.5 * (count - 1) as f64;
        (grid.map)(&(0..grid.dimensions).map(|axis| step * along(axis)).collect::<Vec<_>>())
    })
}

impl<R: Copy, F: Tested<R>> Case<F, R> {
    fn after(&self, readings: &[R]) -> Model<F> {
        let mut model = Model::new(self.space.prior).unwrap();
        model.observe_all(readings).unwrap();
        model
    }

    fn ln_joint(&self, point: &[f64]) -> f64 {
        (self.space.ln_prior)(point)
            + self.readings.iter().map(|&x| (self.ln_likelihood)(point, x)).sum::<f64>()
    }

    /// The marginals' means and sds, and the log predictives.
    fn answers(&self, model: &Model<F>) -> Vec<f64> {
        let marginals = (self.space.marginals)(model.posterior().unwrap());
        let moments = marginals.iter().flat_map(|marginal| marginal.mean_and_sd()).flatten();
        moments.chain(self.next.iter().map(|&x| model.ln_predictive(x).unwrap())).collect()
    }

    #[track_caller]
    fn assert_same(&self, first: &Model<F>, second: &Model<F>) {
        let (first, second) = (self.answers(first), self.answers(second));
        assert_eq!(first.len(), second.len());
        first.iter().zip(second).for_each(|(&first, second)| assert_near(first, second, 1e-11));
    }

    fn agrees_with_integration(&self) {
        let (model, grid) = (self.after(&self.readings), &self.space.grid);
        let posterior = model.posterior().unwrap();
        let marginals = (self.space.marginals)(model.posterior().unwrap());
        let peak = (self.space.point)(model.map().unwrap());
        let offset = posterior.ln_density(model.map().unwrap()) - self.ln_joint(&peak);

        let (mut prior, mut joint, mut density) = (0.0, 0.0, 0.0);
        let mut powers = vec![[0.0; 2]; marginals.len()];
        let mut predictives = vec![0.0; self.next.len()];
        for (index, (point, jacobian)) in nodes(grid).enumerate() {
            let ln_joint = self.ln_joint(&point);
            let mass = jacobian * ln_joint.exp();
            prior += jacobian * (self.space.ln_prior)(&point).exp();
            joint += mass;
            for (sums, x) in powers.iter_mut().zip(&point) {
                *sums = [sums[0] + mass * x, sums[1] + mass * x * x];
            }
            for (sum, &x) in predictives.iter_mut().zip(&self.next) {
                *sum += mass * (self.ln_likelihood)(&point, x).exp();
            }
            if index % 11 == 0 && ln_joint + offset > -12.0 {
                assert_near(
                    posterior.ln_density((self.space.parameters)(&point)),
                    ln_joint + offset,
                    1e-9,
                );
                density += 1.0;
            }
        }
        assert!(density >= 2.0, "too few nodes checked the density");
        assert_near(model.ln_evidence().unwrap(), (joint / prior).ln(), grid.tolerance);
        for (marginal, [first, second]) in marginals.iter().zip(powers) {
            let [mean, sd] = marginal.mean_and_sd().map(Option::unwrap);
            assert_near(mean, first / joint, grid.tolerance * sd);
            assert_near(sd, (second / joint - (first / joint).powi(2)).sqrt(), grid.tolerance * sd);
        }
        for (&x, sum) in self.next.iter().zip(predictives) {
            assert_near(model.ln_predictive(x).unwrap(), (sum / joint).ln(), grid.tolerance);
        }
        // The density has the joint's shape. This shows that it also has unit mass.
        assert_near(
            offset,
            -(joint * grid.nodes.1.powi(grid.dimensions.cast_signed())).ln(),
            grid.tolerance,
        );
    }

    fn map_is_the_peak(&self) {
        let peak = (self.space.point)(self.after(&self.readings).map().unwrap());
        for axis in 0..peak.len() {
            for step in [-1e-5, 1e-5] {
                let mut nearby = peak.clone();
                nearby[axis] += step;
                assert!(
                    self.ln_joint(&nearby) < self.ln_joint(&peak),
                    "along {axis} from {peak:?}"
                );
            }
        }
    }

    fn evidence_is_the_product_of_predictives(&self) {
        let (mut model, mut sum) = (self.after(&[]), 0.0);
        for &reading in self.readings.iter().cycle().take(200) {
            assert_near(model.ln_evidence().unwrap(), sum, 1e-12 * (1.0 - sum).abs());
            sum += model.ln_predictive(reading).unwrap();
            model.observe(reading).unwrap();
        }
    }

    fn merged_is_sequential(&self) {
        let whole = self.after(&self.readings);
        for split in 0..=self.readings.len() {
            let (early, late) = self.readings.split_at(split);
            let mut merged = self.after(early);
            merged.merge(&self.after(late)).unwrap();
            self.assert_same(&merged, &whole);
            assert_near(merged.ln_evidence().unwrap(), whole.ln_evidence().unwrap(), 1e-11);
            assert_eq!(merged.count(), self.readings.len() as u64);

            let mut heir = Model::new(self.after(early).next_prior().unwrap()).unwrap();
            heir.observe_all(late).unwrap();
            self.assert_same(&heir, &whole);
            let both = self.after(early).ln_evidence().unwrap() + heir.ln_evidence().unwrap();
            assert_near(both, whole.ln_evidence().unwrap(), 1e-11);
        }
        let mut other = Model::new(whole.next_prior().unwrap()).unwrap();
        assert_eq!(other.merge(&whole), Err(Error::PriorsDiffer));
        assert_eq!(other.count(), 0);
    }

    fn weights_are_repeats(&self) {
        let (mut weighted, mut repeated) = (self.after(&[]), self.after(&[]));
        for (times, &reading) in self.readings.iter().enumerate() {
            for share in [0.25, 0.75] {
                weighted.observe_weighted(reading, share * times as f64).unwrap();
            }
            (0..times).for_each(|_| repeated.observe(reading).unwrap());
        }
        self.assert_same(&weighted, &repeated);
        assert_near(weighted.ln_evidence().unwrap(), repeated.ln_evidence().unwrap(), 1e-11);
        let before = weighted;
        for weight in [-1.0, f64::NAN, f64::INFINITY, 1e200] {
            assert!(weighted.observe_weighted(self.readings[0], weight).is_err());
            assert_eq!(weighted, before);
        }
    }

    fn forgetting_composes(&self) {
        let mut model = Model::with_forgetting(self.space.prior, Forgetting::window(4)).unwrap();
        model.observe_all(&self.readings).unwrap();
        let (mut slept, mut stepped) = (model, model);
        slept.forget(7).unwrap();
        (0..7).for_each(|_| stepped.observe_weighted(self.readings[0], 0.0).unwrap());
        self.assert_same(&slept, &stepped);
        assert!(self.answers(&slept) != self.answers(&model));
        assert!(matches!(model.ln_evidence(), Err(Error::Forgets { .. })));
        assert!(matches!(self.after(&[]).merge(&model), Err(Error::Forgets { .. })));

        // Left for good, it is as unsure as what lasts of its prior: three readings.
        slept.forget(u32::MAX).unwrap();
        let (prior, last) = (self.space.prior, self.readings[self.readings.len() - 1]);
        let lasting = Model::new(prior.at_most(3.0 * F::extent(last)).unwrap_or(prior)).unwrap();
        let sds = |model: &Model<F>| {
            (self.space.marginals)(model.posterior().unwrap())
                .into_iter()
                .map(|it| it.mean_and_sd()[1])
        };
        for (slept, prior) in sds(&slept).zip(sds(&lasting)) {
            assert_near(slept.unwrap_or(-1.0), prior.unwrap_or(-1.0), 1e-12);
        }

        let mut deferred = Model::deferred(self.space.prior, Forgetting::window(4));
        self.assert_same(&deferred, &self.after(&[]));
        self.readings.iter().for_each(|&reading| deferred.observe(reading).unwrap());
        assert_eq!(deferred, model);
    }

    fn posterior_draws_fit(&self) {
        let (model, mut rng) = (self.after(&self.readings), rng(1));
        let posterior = model.posterior().unwrap();
        let draws: Vec<_> =
            (0..20_000).map(|_| (self.space.point)(posterior.draw(&mut rng))).collect();
        for (axis, marginal) in (self.space.marginals)(posterior).iter().enumerate() {
            assert_uniform(draws.iter().map(|point| marginal.cdf(point[axis])).collect());
        }
        // The likelihood, averaged over draws, is the predictive. That tests them jointly.
        for &reading in &self.next {
            let expected = model.ln_predictive(reading).unwrap().exp();
            let errors =
                draws.iter().map(|point| (self.ln_likelihood)(point, reading).exp() - expected);
            let (sum, squares) = errors.fold((0.0, 0.0), |sums, e| (sums.0 + e, sums.1 + e * e));
            assert_near(sum, 0.0, 4.5 * f64::sqrt(squares));
        }
    }

    fn intervals_cover(&self) {
        const WORLDS: usize = 4000;
        let (prior, mut rng) = (self.after(&[]).posterior().unwrap(), rng(2));
        let worlds: Vec<_> = (0..WORLDS)
            .map(|_| {
                let truth = (self.space.point)(prior.draw(&mut rng));
                let readings = [(); 6].map(|()| (self.simulate)(&truth, &mut rng));
                (truth, (self.space.marginals)(self.after(&readings).posterior().unwrap()))
            })
            .collect();
        for axis in 0..worlds[0].1.len() {
            for rate in [0.5, 0.95] {
                let covered = worlds.iter().filter(|(truth, known)| {
                    known[axis].interval(rate).unwrap().contains(truth[axis])
                });
                assert_rate(covered.count(), WORLDS, rate);
            }
        }
    }

    /// For the kind of reading that the predictive and the plug-in are distributions of.
    fn predictions_are_distributions(&self)
    where
        F::Predictive: Draw<f64, Value = R>,
        F::PlugIn: Draw<f64, Value = R>,
    {
        let (model, mut rng) = (self.after(&self.readings), rng(3));
        let (predictive, plug_in) = (model.predictive().unwrap(), model.plug_in().unwrap());
        let peak = (self.space.point)(model.map().unwrap());
        for &x in &self.next {
            assert_near(predictive.ln_density(x), model.ln_predictive(x).unwrap(), 1e-12);
            assert_near(plug_in.ln_density(x), (self.ln_likelihood)(&peak, x), 1e-12);
        }
        // Each draw's density ranks evenly against that of a reading simulated from the definition.
        let posterior = model.posterior().unwrap();
        let mut is_higher = [0, 0];
        let mut differ = [0, 0];
        for _ in 0..40_000 {
            let point = (self.space.point)(posterior.draw(&mut rng));
            let pairs = [
                [predictive.draw(&mut rng), (self.simulate)(&point, &mut rng)],
                [plug_in.draw(&mut rng), (self.simulate)(&peak, &mut rng)],
            ];
            for (which, pair) in pairs.into_iter().enumerate() {
                let [drawn, simulated] = pair.map(|x| predictive.ln_density(x));
                is_higher[which] += usize::from(drawn > simulated);
                differ[which] += usize::from(drawn != simulated);
            }
        }
        is_higher
            .into_iter()
            .zip(differ)
            .for_each(|(higher, differ)| assert_rate(higher, differ, 0.5));
    }
}

macro_rules! suite {
    ($($case:ident [$($also:ident),*])+) => {$(
        mod $case {
            suite!(@tests $case: agrees_with_integration, map_is_the_peak,
                evidence_is_the_product_of_predictives, merged_is_sequential, weights_are_repeats,
                forgetting_composes, posterior_draws_fit $(, $also)*);
        }
    )+};
    (@tests $case:ident: $($test:ident),+) => {$(
        #[test]
        fn $test() {
            crate::cases::$case().$test();
        }
    )+};
}

suite! {
    normal_mean [intervals_cover, predictions_are_distributions]
    normal_variance [intervals_cover, predictions_are_distributions]
    normal_both [intervals_cover, predictions_are_distributions]
    multivariate_mean [intervals_cover, predictions_are_distributions]
    multivariate [intervals_cover, predictions_are_distributions]
    bernoulli [intervals_cover, predictions_are_distributions]
    binomial [intervals_cover]
    categorical [intervals_cover, predictions_are_distributions]
    multinomial [intervals_cover]
    poisson [intervals_cover, predictions_are_distributions]
    poisson_exposure [intervals_cover]
    exponential [intervals_cover, predictions_are_distributions]
    censored []
}
