//! Seven posteriors from posteriordb (Magnusson and others), whose reference draws are Stan's.

use microbayes::mcmc::{BoundedChain, Chain, Goal, Outcome, Summary, Support};
use microbayes::{Pcg32, Real, Size, Supported};
use microbayes_diagnostics::Chains;
use microbayes_math::variate::uniform;
use microbayes_tests::{reference_file, reference_text};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::doubts::seeds;
use crate::{Density, sample};

#[derive(Deserialize)]
struct Reference {
    parameter: String,
    mean: f64,
    sd: f64,
    q05: f64,
    q95: f64,
    mcse_mean: f64,
    mcse_sd: f64,
    mcse_q05: f64,
    mcse_q95: f64,
}

struct Posterior(&'static str);

impl Posterior {
    fn field<V: DeserializeOwned>(&self, field: &str) -> V {
        let text = reference_text(&format!("posteriordb/{}.data.json", self.0));
        V::deserialize(&serde_json::from_str::<serde_json::Value>(&text).unwrap()[field]).unwrap()
    }

    fn column(&self, field: &str) -> Vec<f64> {
        self.field(field)
    }

    /// A model whose last parameter is a spread, and whose others are free.
    fn check_with_spread<const D: usize>(&self, ln_density: Density<f64, D>)
    where
        Size<D>: Supported,
    {
        let mut ends = [(f64::NEG_INFINITY, f64::INFINITY); D];
        ends[D - 1].0 = 0.0;
        self.check(ln_density, ends, 5000, |draw| draw);
    }

    fn check<const D: usize>(
        &self,
        ln_density: Density<f64, D>,
        ends: [(f64, f64); D],
        draws: usize,
        reported: fn([f64; D]) -> [f64; D],
    ) where
        Size<D>: Supported,
    {
        assert_precise::<f64, D>(ln_density, ends);
        assert_precise::<f32, D>(ln_density, ends);
        for chains in [
            four_chains::<f64, D>(ln_density, ends, draws),
            four_chains::<f32, D>(ln_density, ends, draws),
        ] {
            let mut table = csv::Reader::from_path(reference_file(&format!(
                "posteriordb/{}.reference.csv",
                self.0
            )))
            .unwrap();
            let references: Vec<Reference> = table.deserialize().map(Result::unwrap).collect();
            assert_eq!(references.len(), D);
            for (index, reference) in references.iter().enumerate() {
                let value = |chain: &[Vec<f64>; D], step: usize| {
                    reported(chain.each_ref().map(|column| column[step]))[index]
                };
                let column = |chain| (0..draws).map(|step| value(chain, step)).collect();
                compare(&chains.iter().map(column).collect::<Vec<_>>(), reference);
            }
        }
    }
}

/// From a scattered start that knows nothing of the data: within (-2, 2), or (0, 1) if bounded.
fn scattered<T: Real, const D: usize>(
    ln_density: Density<T, D>,
    ends: [(f64, f64); D],
    rng: &mut Pcg32,
) -> BoundedChain<T, D>
where
    Size<D>: Supported,
{
    let supports = ends.map(|(lower, upper)| Support::Between(T::of(lower), T::of(upper)));
    let scatter = |lower: f64, u: f64| T::of(if lower.is_finite() { u } else { 4.0 * u - 2.0 });
    let starts = std::iter::repeat_with(|| ends.map(|(lower, _)| scatter(lower, uniform(rng))));
    starts.take(100).find_map(|start| Chain::bounded(ln_density, start, supports).ok()).unwrap()
}

/// The checks raise a false alarm in at most 3% of runs.
fn assert_precise<T: Real, const D: usize>(ln_density: Density<f64, D>, ends: [(f64, f64); D])
where
    Size<D>: Supported,
{
    let calls = std::cell::Cell::new(0);
    let rounded: Density<T, D> = &|x| {
        calls.set(calls.get() + 1);
        T::of(ln_density(&x.map(T::to_f64)))
    };
    let outcomes = seeds(2).map(|mut rng| {
        let goal = Goal::ess(T::of(400.0), 200_000);
        scattered(rounded, ends, &mut rng).run(rounded, &mut rng, &mut Summary::new(), goal)
    });
    let alarms: Vec<_> = outcomes.filter(|outcome| *outcome != Ok(Outcome::Precise)).collect();
    let runs = seeds(2).count();
    println!("{D} parameters in f{}: {} calls a run, {alarms:?}", T::BITS, calls.get() / runs);
    assert!(alarms.len() <= 3 * runs / 100);
}

fn four_chains<T: Real, const D: usize>(
    ln_density: Density<f64, D>,
    ends: [(f64, f64); D],
    draws: usize,
) -> [[Vec<f64>; D]; 4]
where
    Size<D>: Supported,
{
    let rounded: Density<T, D> = &|x| T::of(ln_density(&x.map(T::to_f64)));
    [1, 2, 3, 4].map(|seed| {
        let mut rng = Pcg32::new(seed, seed);
        sample(&mut scattered(rounded, ends, &mut rng), rounded, draws, &mut rng)
    })
}

fn compare(chains: &[Vec<f64>], reference: &Reference) {
    let (ours, name) = (Chains::new(chains).unwrap(), &reference.parameter);
    assert!(ours.rhat().unwrap() < 1.01, "{name}: R-hat is {:?}", ours.rhat());
    assert!(ours.ess_bulk().unwrap() > 2000.0, "{name}: the ESS is {:?}", ours.ess_bulk());
    for (what, value, mcse, expected, its_mcse) in [
        ("mean", Ok(ours.mean()), ours.mcse_mean(), reference.mean, reference.mcse_mean),
        ("sd", ours.sd(), ours.mcse_sd(), reference.sd, reference.mcse_sd),
        ("q5", ours.quantile(0.05), ours.mcse_quantile(0.05), reference.q05, reference.mcse_q05),
        ("q95", ours.quantile(0.95), ours.mcse_quantile(0.95), reference.q95, reference.mcse_q95),
    ] {
        let errors = (value.unwrap() - expected) / mcse.unwrap().hypot(its_mcse);
        assert!(errors.abs() < 4.0, "{name}: the {what} is {errors:.1} combined MCSE off");
    }
}

/// The log density of independent N(0, sd²) values, less its constant.
fn normal(deviations: impl IntoIterator<Item = f64>, sd: f64) -> f64 {
    let (count, squares) =
        deviations.into_iter().fold((0.0, 0.0), |(n, sum), x| (n + 1.0, sum + x * x));
    -0.5 * squares / (sd * sd) - count * sd.ln()
}

fn cauchy(x: f64, scale: f64) -> f64 {
    -(x / scale).powi(2).ln_1p()
}

fn line(x: &[f64], y: &[f64], &[intercept, slope, sigma]: &[f64; 3]) -> f64 {
    normal(x.iter().zip(y).map(|(x, y)| y - intercept - slope * x), sigma)
}

fn dot<'a>(a: impl IntoIterator<Item = &'a f64>, b: &[f64]) -> f64 {
    a.into_iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn eight_schools() {
    fn effects(mut draw: [f64; 10]) -> [f64; 10] {
        let [effects @ .., mu, tau] = &mut draw;
        *effects = effects.map(|z| *mu + *tau * z);
        draw
    }
    let posterior = Posterior("eight_schools-eight_schools_noncentered");
    let (y, sigma) = (posterior.column("y"), posterior.column("sigma"));
    let ln_density = |draw @ &[ref z @ .., mu, tau]: &[f64; 10]| {
        let theta = effects(*draw);
        let misfits = (0..8).map(|school| (y[school] - theta[school]) / sigma[school]);
        normal(misfits, 1.0) + normal(*z, 1.0) + normal([mu], 5.0) + cauchy(tau, 5.0)
    };
    let mut ends = [(f64::NEG_INFINITY, f64::INFINITY); 10];
    ends[9].0 = 0.0;
    posterior.check(&ln_density, ends, 20_000, effects);
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn kidiq() {
    let posterior = Posterior("kidiq-kidscore_momiq");
    let (x, y) = (posterior.column("mom_iq"), posterior.column("kid_score"));
    posterior.check_with_spread(&|draw| line(&x, &y, draw) + cauchy(draw[2], 2.5));
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn mesquite() {
    let posterior = Posterior("mesquite-logmesquite_logvolume");
    let [a, b, height, weight] =
        ["diam1", "diam2", "canopy_height", "weight"].map(|name| posterior.column(name));
    let x: Vec<f64> = (0..a.len()).map(|i| (a[i] * b[i] * height[i]).ln()).collect();
    let y: Vec<f64> = weight.into_iter().map(f64::ln).collect();
    posterior.check_with_spread(&|draw| line(&x, &y, draw));
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn kilpisjarvi() {
    let posterior = Posterior("kilpisjarvi_mod-kilpisjarvi");
    let (x, y) = (posterior.column("x"), posterior.column("y"));
    let prior: [f64; 4] =
        ["pmualpha", "psalpha", "pmubeta", "psbeta"].map(|name| posterior.field(name));
    posterior.check_with_spread(&|draw| {
        line(&x, &y, draw)
            + normal([draw[0] - prior[0]], prior[1])
            + normal([draw[1] - prior[2]], prior[3])
    });
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn correlated_regression() {
    let posterior = Posterior("sblrc-blr");
    let (rows, y): (Vec<Vec<f64>>, _) = (posterior.field("X"), posterior.column("y"));
    posterior.check_with_spread(&|draw: &[f64; 6]| {
        normal(rows.iter().zip(&y).map(|(row, y)| y - dot(row, draw)), draw[5])
            + normal(*draw, 10.0)
    });
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn autoregression() {
    let posterior = Posterior("arK-arK");
    let y = posterior.column("y");
    posterior.check_with_spread(&|&[alpha, ref beta @ .., sigma]: &[f64; 7]| {
        let misfits = y.windows(6).map(|run| run[5] - alpha - dot(run[..5].iter().rev(), beta));
        normal(misfits, sigma) + normal(*beta, 10.0) + normal([alpha], 10.0) + cauchy(sigma, 2.5)
    });
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn gaussian_mixture() {
    let posterior = Posterior("low_dim_gauss_mix-low_dim_gauss_mix");
    let y = posterior.column("y");
    let ln_density = |&[mu1, mu2, sigma1, sigma2, theta]: &[f64; 5]| {
        if mu1 >= mu2 {
            return f64::NEG_INFINITY;
        }
        let weights = [(theta / sigma1).ln(), ((1.0 - theta) / sigma2).ln()];
        let reading = |y: &f64| {
            let first = weights[0] - 0.5 * ((y - mu1) / sigma1).powi(2);
            let second = weights[1] - 0.5 * ((y - mu2) / sigma2).powi(2);
            first.max(second) + (1.0 + (-(first - second).abs()).exp()).ln()
        };
        let prior = normal([mu1, mu2, sigma1, sigma2], 2.0) + 4.0 * (theta * (1.0 - theta)).ln();
        prior + y.iter().map(reading).sum::<f64>()
    };
    let (free, positive) = ((f64::NEG_INFINITY, f64::INFINITY), (0.0, f64::INFINITY));
    posterior.check(&ln_density, [free, free, positive, positive, (0.0, 1.0)], 2500, |draw| draw);
}
