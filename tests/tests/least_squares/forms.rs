//! The other forms of NIST's nonlinear regressions, from their two starts, on simulated readings.
//!
//! The noise is made orthogonal to the curve's slopes at the truth. So the truth is the least squares
//! answer, and its sds follow from those slopes.

use std::array::from_fn;
use std::f64::consts::TAU;

use microbayes::map::LeastSquares;
use microbayes::regression::Noise;
use microbayes::{Pcg32, Size, Supported};
use microbayes_math::variate::normal;
use nalgebra::{DMatrix, DVector};

use crate::Residuals;

const SEEDS: u64 = 5;

/// A curve, the range and the number of its readings, and their noise.
struct Form<const D: usize>(&'static str, fn([f64; D], f64) -> f64, (f64, f64, u32), f64);

impl<const D: usize> Form<D>
where
    Size<D>: Supported,
{
    /// The rows, and each parameter's sd.
    fn simulate(&self, truth: [f64; D], rng: &mut Pcg32) -> (Vec<(f64, f64)>, [f64; D]) {
        let &Self(_, curve, (from, to, count), sd) = self;
        let xs: Vec<f64> =
            (0..count).map(|i| from + (to - from) * f64::from(i) / f64::from(count - 1)).collect();
        // Slopes by each parameter's logarithm, so that the columns are of one size.
        let slopes = DMatrix::from_fn(xs.len(), D, |row, column| {
            let scaled = |by: f64| from_fn(|i| truth[i] * if i == column { by } else { 1.0 });
            (curve(scaled(1.0 + 1e-6), xs[row]) - curve(scaled(1.0 - 1e-6), xs[row])) / 2e-6
        });
        let (q, r) = slopes.qr().unpack();
        let noise = DVector::from_fn(xs.len(), |_, _| normal::<f64, _>(rng));
        let noise = (&noise - &q * q.tr_mul(&noise)).normalize() * ((xs.len() - D) as f64).sqrt();
        let rows = xs.iter().zip(&noise).map(|(&x, noise)| (x, curve(truth, x) + sd * noise));
        let inverse = r.try_inverse().unwrap();
        (rows.collect(), from_fn(|i| sd * truth[i].abs() * inverse.row(i).norm()))
    }

    /// The passes of each run, or `u32::MAX` if it did not reach the truth with its sds.
    fn passes(&self, [first, second, truth]: [[f64; D]; 3]) -> Vec<u32> {
        let run = |start, seed| {
            let (rows, sds) = self.simulate(truth, &mut Pcg32::new(seed, 1));
            let residuals: Residuals<f64, D> =
                &|b| Box::new(rows.iter().map(move |&(x, y)| y - self.1(b, x)));
            let search = LeastSquares::new(start, Noise::Unknown).unwrap();
            let mut search = search.assuming_independence();
            let is_right = search.run(residuals, 1000).is_ok_and(|fit| {
                (0..D).all(|i| {
                    (fit.map()[i] - truth[i]).abs() < (0.01 * sds[i]).max(1e-9 * truth[i].abs())
                        && (fit.sd()[i] / sds[i] - 1.0).abs() < 0.01
                })
            });
            if !is_right {
                println!("{}: {:?} at {:?}", self.0, search.progress(), search.point());
            }
            if is_right { search.passes() } else { u32::MAX }
        };
        let passes = [first, second].map(|start| (0..SEEDS).map(|seed| run(start, seed)).collect());
        let passes = <[Vec<u32>]>::concat(&passes);
        println!("{}: {passes:?}", self.0);
        passes
    }
}

fn decays([a, b, c, d, e, f]: [f64; 6], x: f64) -> f64 {
    a * (-b * x).exp() + c * (-d * x).exp() + e * (-f * x).exp()
}

fn peaks([a, b, c, d, e, f, g, h]: [f64; 8], x: f64) -> f64 {
    a * (-b * x).exp() + c * (-((x - d) / e).powi(2)).exp() + f * (-((x - g) / h).powi(2)).exp()
}

fn cubics([a, b, c, d, e, f, g]: [f64; 7], x: f64) -> f64 {
    (a + x * (b + x * (c + x * d))) / (1.0 + x * (e + x * (f + x * g)))
}

fn cycles([level, a, b, p, c, d, q, e, f]: [f64; 9], x: f64) -> f64 {
    let wave =
        |period: f64, cos, sin| cos * (TAU * x / period).cos() + sin * (TAU * x / period).sin();
    level + wave(12.0, a, b) + wave(p, c, d) + wave(q, e, f)
}

/// The passes of all runs.
fn passes() -> Vec<u32> {
    let lanczos = [
        [1.2, 0.3, 5.6, 5.5, 6.5, 7.6],
        [0.5, 0.7, 3.6, 4.2, 4.0, 6.3],
        [0.0951, 1.0, 0.8607, 3.0, 1.5576, 5.0],
    ];
    let pressures = (77.0, 760.0, 14);
    [
        Form("BoxBOD", |[a, b], x| a * (1.0 - (-b * x).exp()), (1.0, 10.0, 6), 17.0).passes([
            [1.0, 1.0],
            [100.0, 0.75],
            [213.8, 0.547],
        ]),
        Form("Chwirut", |[a, b, c], x| (-a * x).exp() / (b + c * x), (0.5, 6.0, 214), 3.4)
            .passes([[0.1, 0.01, 0.02], [0.15, 0.008, 0.01], [0.19, 6.13e-3, 1.05e-2]]),
        Form(
            "Eckerle4",
            |[a, b, c], x| a / b * (-0.5 * ((x - c) / b).powi(2)).exp(),
            (400.0, 500.0, 35),
            6.8e-3,
        )
        .passes([[1.0, 10.0, 500.0], [1.5, 5.0, 450.0], [1.554, 4.089, 451.54]]),
        Form("ENSO", cycles, (1.0, 168.0, 168), 2.2).passes([
            [11.0, 3.0, 0.5, 40.0, -0.7, -1.3, 25.0, -0.3, 1.4],
            [10.0, 3.0, 0.5, 44.0, -1.5, 0.5, 26.0, -0.1, 1.5],
            [10.51, 3.076, 0.533, 44.31, -1.623, 0.526, 26.89, 0.212, 1.497],
        ]),
        Form("Gauss3", peaks, (1.0, 250.0, 250), 2.3).passes([
            [94.9, 0.009, 90.1, 113.0, 20.0, 73.8, 140.0, 20.0],
            [96.0, 0.0096, 80.0, 110.0, 25.0, 74.0, 139.0, 25.0],
            [98.94, 0.01095, 100.7, 111.6, 23.3, 73.7, 147.8, 19.67],
        ]),
        Form("Hahn1", cubics, (14.0, 852.0, 236), 0.082).passes([
            [10.0, -1.0, 0.05, -1e-5, -0.05, 1e-3, -1e-6],
            [1.0, -0.1, 0.005, -1e-6, -0.005, 1e-4, -1e-7],
            [1.078, -0.1227, 4.086e-3, -1.426e-6, -5.761e-3, 2.405e-4, -1.231e-7],
        ]),
        Form("Lanczos1", decays, (0.0, 1.15, 24), 9e-14).passes(lanczos),
        Form("Lanczos2", decays, (0.0, 1.15, 24), 1.1e-6).passes(lanczos),
        Form(
            "MGH09",
            |[a, b, c, d], x| {
                let x = x.exp2();
                a * x * (x + b) / (x * (x + c) + d)
            },
            (-4.0, 2.0, 11),
            6.6e-3,
        )
        .passes([
            [25.0, 39.0, 41.5, 39.0],
            [0.25, 0.39, 0.415, 0.39],
            [0.193, 0.191, 0.123, 0.136],
        ]),
        Form("MGH10", |[a, b, c], x| a * (b / (x + c)).exp(), (50.0, 125.0, 16), 2.6).passes([
            [2.0, 4e5, 2.5e4],
            [0.02, 4000.0, 250.0],
            [5.61e-3, 6181.0, 345.2],
        ]),
        Form(
            "MGH17",
            |[a, b, c, d, e], x| decays([a, 0.0, b, d, c, e], x),
            (0.0, 320.0, 33),
            1.4e-3,
        )
        .passes([
            [50.0, 150.0, -100.0, 1.0, 2.0],
            [0.5, 1.5, -1.0, 0.01, 0.02],
            [0.375, 1.936, -1.465, 0.01287, 0.02212],
        ]),
        Form("Misra1b", |[a, b], x| a * (1.0 - (1.0 + 0.5 * b * x).powi(-2)), pressures, 0.079)
            .passes([[500.0, 1e-4], [300.0, 2e-4], [338.0, 3.9e-4]]),
        Form("Misra1c", |[a, b], x| a * (1.0 - (1.0 + 2.0 * b * x).powf(-0.5)), pressures, 0.058)
            .passes([[500.0, 1e-4], [600.0, 2e-4], [636.4, 2.08e-4]]),
        Form("Misra1d", |[a, b], x| a * b * x / (1.0 + b * x), pressures, 0.069).passes([
            [500.0, 1e-4],
            [450.0, 3e-4],
            [437.4, 3.02e-4],
        ]),
        Form("Rat42", |[a, b, c], x| a / (1.0 + (b - c * x).exp()), (9.0, 79.0, 9), 1.16).passes([
            [100.0, 1.0, 0.1],
            [75.0, 2.5, 0.07],
            [72.46, 2.618, 0.0674],
        ]),
        Form(
            "Rat43",
            |[a, b, c, d], x| a / (1.0 + (b - c * x).exp()).powf(1.0 / d),
            (1.0, 15.0, 15),
            28.0,
        )
        .passes([
            [100.0, 10.0, 1.0, 1.0],
            [700.0, 5.0, 0.75, 1.3],
            [699.6, 5.277, 0.76, 1.279],
        ]),
        Form("Thurber", cubics, (-3.07, 2.2, 37), 13.7).passes([
            [1000.0, 1000.0, 400.0, 40.0, 0.7, 0.3, 0.03],
            [1300.0, 1500.0, 500.0, 75.0, 1.0, 0.4, 0.05],
            [1288.1, 1491.1, 583.2, 75.42, 0.9663, 0.398, 0.0497],
        ]),
    ]
    .concat()
}

#[test]
fn hard_forms_are_solved_in_few_passes() {
    let mut passes = passes();
    passes.sort_unstable();
    let (missed, median) =
        (passes.iter().filter(|&&it| it == u32::MAX).count(), passes[passes.len() / 2]);
    println!("{missed} of {} missed; the median is {median}", passes.len());
    // The same share as on the certified sets: all but 2 of 26.
    assert!(missed * 13 <= passes.len() && median <= 80);
}
