//! Draining against learning the same readings one by one.

use microbayes::Pcg32;
use microbayes::prelude::*;
use microbayes::regression::{Noise, Prior, Regression};
use microbayes::sums::Sums;

use crate::noise;

/// A regression that is drained into, and one that learns each reading.
struct Both {
    sums: Sums<i16, 2>,
    drained: Regression<f32, 2>,
    direct: Regression<f32, 2>,
    rng: Pcg32,
    /// The readings in a block.
    block: u32,
}

const LOOSE: Prior<f32, 2> = Prior::diagonal([0.0; 2], [1000.0, 10.0], Noise::learned(3.0, 1.0));

impl Both {
    fn new(prior: Prior<f32, 2>, forgetting: Forgetting<f32>, seed: u64) -> Self {
        let direct = Regression::with_forgetting(prior, forgetting).unwrap();
        Self { sums: Sums::new(), drained: direct, direct, rng: Pcg32::new(seed, 1), block: 30 }
    }

    /// Blocks of readings whose feature moves by one sd and is measured with another.
    fn learn(&mut self, blocks: u32, [offset, gain]: [f64; 2], [motion, own_noise]: [f64; 2]) {
        for _ in 0..blocks {
            for _ in 0..self.block {
                let truth = (1500.0 + noise(&mut self.rng, motion)).round();
                let x = (truth + noise(&mut self.rng, own_noise)).round() as i16;
                let y = (offset + gain * truth + noise(&mut self.rng, 3.0)).round() as i16;
                self.sums.observe(&[x], y).unwrap();
                self.direct.observe(&[1.0, x.into()], y.into()).unwrap();
            }
            self.sums.drain_into(&mut self.drained).unwrap();
            assert_eq!(self.sums, Sums::new());
        }
    }

    /// The drained gain and its sd.
    fn gain(&self) -> (f32, f32) {
        let gain = self.drained.posterior().unwrap().coefficient(1).unwrap();
        (gain.location(), gain.sd().unwrap())
    }

    /// The sd is no more than three times that of a window of 500: 3/(100 √500).
    #[track_caller]
    fn assert_has_learned(&self, truth: f32) {
        let (gain, sd) = self.gain();
        assert!((gain - truth).abs() < 4.0 * sd && sd < 0.004, "{gain} ± {sd}, by {}", self.block);
    }

    /// The gains and their sds agree to this share of an sd.
    #[track_caller]
    fn assert_alike(&self, share: f32) {
        let ((gain, sd), direct) = (self.gain(), self.direct.posterior().unwrap());
        let (gap, ratio) = (gain - direct.mean().unwrap()[1], sd / direct.sd().unwrap()[1]);
        assert!(gap.abs() < share * sd && (ratio - 1.0).abs() < share, "{gap} of {sd}, {ratio}");
    }
}

#[test]
fn without_forgetting_the_posterior_and_the_evidence_are_the_same() {
    for prior in [LOOSE, Prior::flat(Noise::Unknown), Prior::isotropic(0.1, Noise::known(3.0))] {
        let mut both = Both::new(prior, Forgetting::None, 1);
        // The first blocks do not identify the gain.
        both.learn(2, [40.0, 0.5], [0.0, 0.0]);
        both.learn(5, [40.0, 0.5], [100.0, 0.0]);
        both.sums.drain_into(&mut both.drained).unwrap();
        both.assert_alike(0.01);
        let models = [both.drained, both.direct];
        let [ours, theirs] = models.map(|it| (it.count(), it.posterior().unwrap().dof()));
        assert_eq!(ours, theirs);
        let [ours, theirs] = models.map(|it| it.ln_evidence().unwrap_or(1.0));
        assert!((ours / theirs - 1.0).abs() < 1e-4, "{ours} against {theirs}");
    }
}

/// A reading's weight is off by at most 3%: half of a block's share of the window.
#[test]
fn forgetting_follows_a_change_as_it_does_reading_by_reading() {
    let mut both = Both::new(LOOSE, Forgetting::window(500), 2);
    for gain in [0.5, 0.51, 0.48] {
        for _ in 0..5 {
            both.learn(10, [40.0, gain], [100.0, 0.0]);
            both.assert_alike(0.15);
        }
    }
}

#[test]
fn a_gain_is_kept_while_its_feature_rests_with_noise() {
    for seed in 0..4 {
        let mut both = Both::new(LOOSE, Forgetting::window(500), seed);
        both.learn(50, [40.0, 0.5], [100.0, 0.0]);
        let (gain, sd) = both.gain();
        both.learn(700, [40.0, 0.5], [0.0, 5.0]);
        assert!((both.gain().0 - gain).abs() < sd && both.gain().1 > 3.0 * sd);
    }
}

#[test]
fn stated_noise_keeps_a_prior_gain_from_birth() {
    let prior = Prior::diagonal([40.0, 0.5], [1000.0, 0.1], Noise::learned(3.0, 1.0));
    let mut both = Both::new(prior.with_feature_noise([0.0, 5.0]), Forgetting::window(500), 1);
    both.learn(200, [40.0, 0.5], [0.0, 5.0]);
    let (gain, sd) = both.gain();
    assert!((gain - 0.5).abs() < 0.01, "{gain} ± {sd}");
}

#[test]
fn glitches_in_a_feature_do_not_lock_a_wrong_gain_in() {
    for seed in 0..4 {
        let mut both = Both::new(LOOSE, Forgetting::window(500), seed);
        both.learn(20, [40.0, 0.5], [100.0, 0.0]);
        both.learn(1, [40.0, 0.5], [100.0, 8000.0]);
        both.learn(400, [40.0, 0.5], [100.0, 0.0]);
        both.assert_has_learned(0.5);
    }
}

#[test]
fn a_sure_prior_gives_way_whether_its_gain_is_too_large_too_small_or_of_the_wrong_sign() {
    for (seed, guess) in (0..).zip([0.4, 0.48, 0.52, 0.6, 5.0, -0.5]) {
        for (block, window) in [(2, 500), (30, 500), (300, 5000)] {
            let sure = Prior::diagonal([0.0, guess], [1e-3, 1e-6], Noise::learned(3.0, 1.0));
            let mut both = Both { block, ..Both::new(sure, Forgetting::window(window), seed) };
            both.learn(24 * window / block, [40.0, 0.5], [100.0, 0.0]);
            both.assert_has_learned(0.5);
        }
    }
}

/// Such noise in the feature and in the reading makes them seem related for a while.
#[test]
fn slow_noise_does_not_wake_a_resting_gain() {
    for (seed, memory) in (0..).zip([0.5_f64, 0.9, 0.99, 0.999]) {
        let mut both = Both::new(LOOSE, Forgetting::window(500), seed);
        both.learn(50, [40.0, 0.5], [100.0, 0.0]);
        let ((gain, sd), mut noises) = (both.gain(), [0.0; 2]);
        for _ in 0..700 {
            for _ in 0..30 {
                let fresh = 4.0 * (1.0 - memory * memory).sqrt();
                noises = noises.map(|last| memory * last + noise(&mut both.rng, fresh));
                let [x, y] = [1500.0 + noises[0], 790.0 + noises[1]].map(|it| it.round() as i16);
                both.sums.observe(&[x], y).unwrap();
            }
            both.sums.drain_into(&mut both.drained).unwrap();
        }
        assert!((both.gain().0 - gain).abs() < 4.0 * sd, "{memory}: {:?}", both.gain());
    }
}
