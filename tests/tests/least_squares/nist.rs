//! NIST's nonlinear regressions, from both of their starts, and a battery's measured pulse.

use std::f64::consts::PI;

use microbayes::map::LeastSquares;
use microbayes::regression::Noise;
use microbayes::{Size, Supported};
use microbayes_tests::{assert_relative, reference_text};

use crate::Residuals;

/// The passes from each start, or `None` if it did not reach the certified answer.
fn solve<const D: usize>(name: &str, curve: fn([f64; D], &[f64]) -> f64) -> [Option<u32>; 2]
where
    Size<D>: Supported,
{
    let text = reference_text(&format!("nist/nonlinear/{name}.dat"));
    let numbers =
        |line: &str| line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    let lines: Vec<Vec<f64>> = text.lines().map(numbers).collect();
    // Each parameter's row has two starts, the certified value and its sd.
    let (parameters, rows) = (&lines[40..40 + D], &lines[60..]);
    let reading = if name == "Nelson" { f64::ln } else { f64::from };
    let residuals: Residuals<f64, D> =
        &|b| Box::new(rows.iter().map(move |row| reading(row[0]) - curve(b, &row[1..])));
    [0, 1].map(|start| {
        let start = std::array::from_fn(|i| parameters[i][start]);
        let mut search = LeastSquares::new(start, Noise::Unknown).unwrap().assuming_independence();
        let fit = search.run(residuals, 1000);
        println!("{name}: {:?} after {} passes", search.progress(), search.passes());
        let fit = fit.ok()?;
        for ((found, sd), row) in fit.map().into_iter().zip(fit.sd()).zip(parameters) {
            assert_relative(found, row[2], 1e-4);
            assert_relative(sd, row[3], 0.01);
        }
        Some(search.passes())
    })
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn the_certified_values_in_few_passes() {
    fn bell(x: f64, centre: f64, width: f64) -> f64 {
        (-((x - centre) / width).powi(2)).exp()
    }
    let runs = [
        solve("Bennett5", |[a, b, c], x| a * (b + x[0]).powf(-1.0 / c)),
        solve("BoxBOD", |[a, b], x| a * (1.0 - (-b * x[0]).exp())),
        solve("Chwirut2", |[a, b, c], x| (-a * x[0]).exp() / (b + c * x[0])),
        solve("DanWood", |[a, b], x| a * x[0].powf(b)),
        solve("Gauss1", |[a, b, c, d, e, f, g, h], x| {
            a * (-b * x[0]).exp() + c * bell(x[0], d, e) + f * bell(x[0], g, h)
        }),
        solve("Kirby2", |[a, b, c, d, e], x| {
            (a + x[0] * (b + c * x[0])) / (1.0 + x[0] * (d + e * x[0]))
        }),
        solve("Lanczos3", |[a, b, c, d, e, f], x| {
            a * (-b * x[0]).exp() + c * (-d * x[0]).exp() + e * (-f * x[0]).exp()
        }),
        solve("MGH09", |[a, b, c, d], x| a * x[0] * (x[0] + b) / (x[0] * (x[0] + c) + d)),
        solve("MGH17", |[a, b, c, d, e], x| a + b * (-d * x[0]).exp() + c * (-e * x[0]).exp()),
        solve("Misra1a", |[a, b], x| a * (1.0 - (-b * x[0]).exp())),
        solve("Nelson", |[a, b, c], x| a - b * x[0] * (-c * x[1]).exp()),
        solve("Rat43", |[a, b, c, d], x| a / (1.0 + (b - c * x[0]).exp()).powf(1.0 / d)),
        solve("Roszman1", |[a, b, c, d], x| a - b * x[0] - (c / (x[0] - d)).atan() / PI),
    ];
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
