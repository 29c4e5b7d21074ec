//! NIST's nonlinear regressions, from both of their starts, and a battery's measured pulse.

use microbayes::map::LeastSquares;
use microbayes::regression::Noise;
use microbayes::{Size, Supported};
use microbayes_tests::{assert_relative, reference_text};

use crate::Residuals;
use crate::nist_curves::{Problem, each_curve};

/// The passes from each start, or `None` if it did not reach the certified answer.
fn solve<const D: usize>(name: &str, curve: fn([f64; D], &[f64]) -> f64) -> [Option<u32>; 2]
where
    Size<D>: Supported,
{
    let Problem { starts, certified, sds, rows } =
        Problem::read(name, &reference_text(&format!("nist/nonlinear/{name}.dat")));
    let residuals: Residuals<f64, D> =
        &|b| Box::new(rows.iter().map(move |(y, x)| y - curve(b, x)));
    starts.map(|start| {
        let mut search = LeastSquares::new(start, Noise::Unknown).unwrap().assuming_independence();
        let fit = search.run(residuals, 1000);
        println!("{name}: {:?} after {} passes", search.progress(), search.passes());
        let fit = fit.ok()?;
        for i in 0..D {
            assert_relative(fit.map()[i], certified[i], 1e-4);
            assert_relative(fit.sd()[i], sds[i], 0.01);
        }
        Some(search.passes())
    })
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn the_certified_values_in_few_passes() {
    let runs = each_curve!(solve);
    let mut passes: Vec<_> =
        runs.as_flattened().iter().map(|run| run.unwrap_or(u32::MAX)).collect();
    passes.sort_unstable();
    println!("{passes:?}");
    assert!(passes[passes.len() - 3] < u32::MAX && passes[passes.len() / 2] <= 80);
}

/// Two RC pairs, in `f32`, against scipy's `least_squares` in `f64`.
#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn a_battery() {
    let text = reference_text("sensors/battery/sample_hppc_pulse.csv");
    let mut table = csv::Reader::from_reader(text.as_bytes());
    let rows: Vec<[f32; 3]> = table.deserialize().map(Result::unwrap).collect();
    let residuals: Residuals<f32, 7> = &|[ocv, k, r0, r1, r2, tau1, tau2]| {
        Box::new(rows.iter().scan(
            [0.0_f32; 4],
            move |[last, charge, u1, u2], &[t, amps, volts]| {
                let dt = t - std::mem::replace(last, t);
                *charge += amps * dt;
                *u1 += (r1 * amps - *u1) * (1.0 - (-dt / tau1).exp());
                *u2 += (r2 * amps - *u2) * (1.0 - (-dt / tau2).exp());
                Some(volts - (ocv - k * *charge - r0 * amps - *u1 - *u2))
            },
        ))
    };
    let expected = [4.186_424, 0.487_87e-3, 2.222e-3, 9.540e-3, 5.181e-3, 0.1563, 5.935];
    for start in [[4.2, 1e-3, 5e-3, 5e-3, 5e-3, 0.5, 10.0], [4.0, 0.0, 0.01, 0.01, 0.01, 1.0, 30.0]]
    {
        let mut search = LeastSquares::new(start, Noise::Unknown).unwrap().assuming_independence();
        let fit = search.run(residuals, 100).unwrap();
        println!("{} passes: {:?} +- {:?}", search.passes(), fit.map(), fit.sd());
        for ((found, sd), expected) in fit.map().into_iter().zip(fit.sd()).zip(expected) {
            assert!((found - expected).abs() < 0.25 * sd, "{found} is not {expected}");
        }
        assert_relative(fit.noise_sd().into(), 0.250e-3 * (403.0_f64 / 396.0).sqrt(), 0.005);
    }
}
