//! Posteriors on which a sampler is easily wrong, and must not then say `Precise`.
//!
//! `MICROBAYES_SEEDS=100` runs each on that many seeds in each float, and `--nocapture` prints the counts.

use std::array::from_fn;

use microbayes::mcmc::{Chain, Doubt, Goal, Outcome, Summary, Support};
use microbayes::{Pcg32, Real, Size, Supported};

use crate::{Density, assert_mean, sample};

const FREE: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);
const POSITIVE: (f64, f64) = (0.0, f64::INFINITY);
const MOST_STEPS: u64 = 200_000;

pub(crate) fn seeds(usual: u64) -> impl Iterator<Item = Pcg32> {
    let count = std::env::var("MICROBAYES_SEEDS").map_or(usual, |count| count.parse().unwrap());
    (0..count).map(move |seed| Pcg32::new(seed, count))
}

/// Shares of runs. One is wrong if it is `Precise` with a mean over 4 errors off, or that does not exist.
#[derive(Debug, Default)]
struct Shares {
    precise: f64,
    wrong: f64,
    heavy_tails: f64,
    another_mode: f64,
}

struct Case<'a, const D: usize> {
    ln_density: Density<'a, f64, D>,
    ends: [(f64, f64); D],
    /// The exact means, with NaN where there is none.
    means: [f64; D],
}

impl<const D: usize> Case<'_, D>
where
    Size<D>: Supported,
{
    fn shares<T: Real>(&self, quantities: fn(&[f64; D]) -> [f64; D]) -> Shares {
        let ln_density: Density<T, D> = &|x| T::of((self.ln_density)(&x.map(T::to_f64)));
        let supports = self.ends.map(|(lower, upper)| Support::Between(T::of(lower), T::of(upper)));
        let (mut shares, runs) = (Shares::default(), seeds(4).count() as f64);
        for mut rng in seeds(4) {
            let mut chain = Chain::bounded(ln_density, [T::HALF; D], supports).unwrap();
            let (mut summary, goal) = (Summary::new(), Goal::ess(T::of(400.0), MOST_STEPS));
            let quantities = |draw: &[T; D]| Ok(quantities(&draw.map(T::to_f64)).map(T::of));
            match chain.run_with(ln_density, &mut rng, &mut summary, goal, quantities) {
                Ok(Outcome::Precise) => {
                    let mut estimates = summary.estimates().unwrap().into_iter().zip(self.means);
                    let is_right = estimates.all(|(found, exact)| {
                        (found.mean.to_f64() - exact).abs() < 4.0 * found.mcse.unwrap().to_f64()
                    });
                    shares.precise += 1.0;
                    shares.wrong += f64::from(!is_right);
                }
                Ok(Outcome::Doubtful(Doubt::HeavyTails { .. })) => shares.heavy_tails += 1.0,
                Ok(Outcome::Doubtful(Doubt::AnotherMode)) => shares.another_mode += 1.0,
                _ => {}
            }
        }
        let Shares { precise, wrong, heavy_tails, another_mode } = &mut shares;
        for count in [precise, wrong, heavy_tails, another_mode] {
            *count /= runs;
        }
        let test = std::thread::current();
        println!("{} in {D}-D and f{}: {shares:?}", test.name().unwrap_or_default(), T::BITS);
        shares
    }

    /// The shares in both floats, of which at most `most_wrong` may be wrong.
    #[track_caller]
    fn check(&self, most_wrong: f64, quantities: fn(&[f64; D]) -> [f64; D]) -> [Shares; 2] {
        let both = [self.shares::<f32>(quantities), self.shares::<f64>(quantities)];
        assert!(both.iter().all(|shares| shares.wrong <= most_wrong), "{both:?}");
        both
    }
}

fn squares(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum()
}

fn ln_sum(a: f64, b: f64) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

#[test]
fn an_improper_ridge_is_never_precise() {
    let ridges: [Density<f64, 2>; 2] =
        [&|&[a, b]| -0.5 * ((a + b - 1.0) / 0.1).powi(2), &|&[a, b]| -(a - 3.0 * b).powi(2)];
    for ln_density in ridges {
        Case { ln_density, ends: [FREE; 2], means: [f64::NAN; 2] }.check(0.0, |x| *x);
    }
}

#[test]
fn no_check_objects_to_a_long_proper_ridge() {
    for length in [1e3, 1e6] {
        let ln_density: Density<f64, 2> = &|&[a, b]| -0.25 * squares(&[a + b, (a - b) / length]);
        let both = Case { ln_density, ends: [FREE; 2], means: [0.0; 2] }.check(0.02, |x| *x);
        assert!(both.iter().all(|shares| shares.precise >= 0.98));
    }
}

#[test]
fn a_window_that_looks_close_by_chance_does_not_hold_warm_up_back() {
    let ln_density: Density<f64, 2> = &|&[a, b]| -0.25 * squares(&[a + b, (a - b) / 1e6]);
    // With this seed the second window does, when the fit is a millionth of the ridge's length.
    let (mut chain, mut rng) = (Chain::adaptive(ln_density, [0.5; 2]).unwrap(), Pcg32::new(37, 77));
    let outcome = chain.run(ln_density, &mut rng, &mut Summary::new(), Goal::ess(400.0, 20_000));
    assert_eq!(outcome, Ok(Outcome::Precise));
}

#[test]
fn a_cauchy_has_heavy_tails() {
    let ln_density: Density<f64, 2> = &|x| -1.5 * squares(x).ln_1p();
    let both = Case { ln_density, ends: [FREE; 2], means: [f64::NAN; 2] }.check(0.02, |x| *x);
    assert!(both.iter().all(|shares| shares.heavy_tails >= 0.5));
}

#[test]
fn an_inverse_gamma_with_no_variance() {
    let ln_density: Density<f64, 1> = &|&[x]| -2.5 * x.ln() - 1.0 / x;
    Case { ln_density, ends: [POSITIVE], means: [2.0] }.check(0.02, |x| *x);
}

fn spike_and_slab(x: &[f64; 10]) -> f64 {
    ln_sum(-0.5 * squares(x), -0.005 * squares(x) - 10.0 * 10.0_f64.ln())
}

#[test]
fn a_spike_and_a_slab() {
    let case = Case { ln_density: &spike_and_slab, ends: [FREE; 10], means: [50.5; 10] };
    case.check(0.02, |x| x.map(|x| x * x));
}

#[test]
fn a_banana_in_ten_dimensions() {
    let ln_density: Density<f64, 10> =
        &|x| -8.0 * (x[0] - x[1] * x[1]).powi(2) - 0.5 * squares(&x[1..]);
    Case { ln_density, ends: [FREE; 10], means: from_fn(|i| f64::from(i == 0)) }
        .check(0.05, |x| *x);
}

#[test]
fn eight_schools_in_the_centred_form() {
    // Rubin (1981): each school's effect and its standard error.
    const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
    const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
    let ln_prior = |mu: f64, tau: f64| -0.02 * mu * mu - (0.04 * tau * tau).ln_1p();
    let ln_density: Density<f64, 10> = &|&[ref theta @ .., mu, tau]| {
        let school =
            |i: usize| squares(&[(EFFECTS[i] - theta[i]) / ERRORS[i], (theta[i] - mu) / tau]);
        ln_prior(mu, tau) - 8.0 * tau.ln() - 0.5 * (0..8).map(school).sum::<f64>()
    };
    // The exact means, on a grid of mu and tau with the effects integrated out.
    let (mut sums, mut total) = ([0.0; 10], 0.0);
    for point in 0..100 * 600 {
        let (mu, tau) = (f64::from(point % 100) * 0.5 - 20.0, (f64::from(point / 100) + 0.5) * 0.1);
        let variances = ERRORS.map(|error| error * error + tau * tau);
        let misfit = |i: usize| (EFFECTS[i] - mu).powi(2) / variances[i] + variances[i].ln();
        let weight = (ln_prior(mu, tau) - 0.5 * (0..8).map(misfit).sum::<f64>()).exp();
        let effects = (0..8).map(|i| mu + (EFFECTS[i] - mu) * tau * tau / variances[i]);
        sums.iter_mut().zip(effects.chain([mu, tau])).for_each(|(sum, x)| *sum += weight * x);
        total += weight;
    }
    let ends = from_fn(|i| if i == 9 { POSITIVE } else { FREE });
    Case { ln_density, ends, means: sums.map(|sum| sum / total) }.check(0.03, |x| *x);
}

/// Unit normals about zero and about `other`.
fn two_modes<const D: usize>(other: [f64; D]) -> impl Fn(&[f64; D]) -> f64 {
    move |x| ln_sum(-0.5 * squares(x), -0.5 * squares(&from_fn::<_, D, _>(|i| x[i] - other[i])))
}

#[test]
fn two_equal_modes() {
    fn check<const D: usize>(other: [f64; D])
    where
        Size<D>: Supported,
    {
        let case =
            Case { ln_density: &two_modes(other), ends: [FREE; D], means: other.map(|x| x / 2.0) };
        case.check(0.06, |x| *x);
    }
    for apart in [8.0, 30.0] {
        check([apart, 0.0]);
        check([apart / 10.0_f64.sqrt(); 10]);
    }
}

#[test]
fn another_mode_is_named_and_placed_and_a_main_loop_weighs_it() {
    // The far mode is half as wide, with a quarter of the mass.
    let ln_density: Density<f64, 2> = &|&[x, y]| {
        ln_sum(-0.5 * squares(&[x, y]), (4.0_f64 / 3.0).ln() - 2.0 * squares(&[x - 40.0, y]))
    };
    let (mut chain, mut rng) = (Chain::adaptive(ln_density, [0.5; 2]).unwrap(), Pcg32::new(1, 1));
    let goal = Goal::ess(400.0, MOST_STEPS);
    let outcome = chain.run(ln_density, &mut rng, &mut Summary::new(), goal);
    assert_eq!(outcome, Ok(Outcome::Doubtful(Doubt::AnotherMode)));
    let [x, y] = chain.other_mode().unwrap();
    assert!((x - 40.0).hypot(y) < 0.25);
    let [x, _] = sample(&mut chain, ln_density, 50_000, &mut rng);
    assert_mean(x, 10.0);
}

#[test]
fn mass_that_the_float_cannot_tell_from_a_bound() {
    let beta = |shape: f64| move |&[p]: &[f64; 1]| (shape - 1.0) * (p * (1.0 - p)).ln();
    Case { ln_density: &beta(0.1), ends: [(0.0, 1.0)], means: [0.5] }.check(0.02, |x| *x);
    let both =
        Case { ln_density: &beta(0.5), ends: [(0.0, 1.0)], means: [0.5] }.check(0.02, |x| *x);
    assert!(both.iter().all(|shares| shares.precise >= 0.98));
}

#[test]
fn a_goal_is_not_met_by_draws_with_heavy_tails_but_is_by_a_rare_event() {
    let (mut rng, goal) = (Pcg32::new(1, 1), Goal::ess(400.0, 0));
    let (mut cauchy, mut rare) = (Summary::new(), Summary::new());
    for _ in 0..10_000 {
        let u: f32 = microbayes_math::variate::uniform(&mut rng);
        cauchy.observe(&[1e12 * (std::f32::consts::PI * (u - 0.5)).tan()]).unwrap();
        rare.observe(&[f32::from(u < 0.005)]).unwrap();
        assert!(!goal.is_met(&cauchy));
    }
    assert_eq!(cauchy.doubt(), Some(Doubt::HeavyTails { quantity: 0 }));
    assert!(goal.is_met(&rare));
}
