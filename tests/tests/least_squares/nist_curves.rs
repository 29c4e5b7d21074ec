//! NIST's nonlinear regressions, which the benchmark beside scipy shares.

/// What one of NIST's files holds.
pub(crate) struct Problem<const D: usize> {
    pub(crate) starts: [[f64; D]; 2],
    pub(crate) certified: [f64; D],
    pub(crate) sds: [f64; D],
    /// Each reading, and its inputs.
    pub(crate) rows: Vec<(f64, Vec<f64>)>,
}

impl<const D: usize> Problem<D> {
    pub(crate) fn read(name: &str, text: &str) -> Self {
        let numbers =
            |line: &str| line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        let lines: Vec<Vec<f64>> = text.lines().map(numbers).collect();
        // Each parameter's row has two starts, the certified value and its sd.
        let [first, second, certified, sds] =
            [0, 1, 2, 3].map(|column| std::array::from_fn(|i| lines[40 + i][column]));
        let reading = if name == "Nelson" { f64::ln } else { f64::from };
        let rows = lines[60..].iter().map(|row| (reading(row[0]), row[1..].to_vec())).collect();
        Self { starts: [first, second], certified, sds, rows }
    }
}

/// An array of what `$solve` gives for each name and curve, followed by any further arguments.
macro_rules! each_curve {
    ($solve:ident $(, $more:expr)*) => {{
        fn bell(x: f64, centre: f64, width: f64) -> f64 {
            (-((x - centre) / width).powi(2)).exp()
        }
        [
            $solve("Bennett5", |[a, b, c], x| a * (b + x[0]).powf(-1.0 / c) $(, $more)*),
            $solve("BoxBOD", |[a, b], x| a * (1.0 - (-b * x[0]).exp()) $(, $more)*),
            $solve("Chwirut2", |[a, b, c], x| (-a * x[0]).exp() / (b + c * x[0]) $(, $more)*),
            $solve("DanWood", |[a, b], x| a * x[0].powf(b) $(, $more)*),
            $solve("Gauss1", |[a, b, c, d, e, f, g, h], x| {
                a * (-b * x[0]).exp() + c * bell(x[0], d, e) + f * bell(x[0], g, h)
            } $(, $more)*),
            $solve("Kirby2", |[a, b, c, d, e], x| {
                (a + x[0] * (b + c * x[0])) / (1.0 + x[0] * (d + e * x[0]))
            } $(, $more)*),
            $solve("Lanczos3", |[a, b, c, d, e, f], x| {
                a * (-b * x[0]).exp() + c * (-d * x[0]).exp() + e * (-f * x[0]).exp()
            } $(, $more)*),
            $solve("MGH09", |[a, b, c, d], x| a * x[0] * (x[0] + b) / (x[0] * (x[0] + c) + d) $(, $more)*),
            $solve("MGH17", |[a, b, c, d, e], x| a + b * (-d * x[0]).exp() + c * (-e * x[0]).exp() $(, $more)*),
            $solve("Misra1a", |[a, b], x| a * (1.0 - (-b * x[0]).exp()) $(, $more)*),
            $solve("Nelson", |[a, b, c], x| a - b * x[0] * (-c * x[1]).exp() $(, $more)*),
            $solve("Rat43", |[a, b, c, d], x| a / (1.0 + (b - c * x[0]).exp()).powf(1.0 / d) $(, $more)*),
            $solve("Roszman1", |[a, b, c, d], x| a - b * x[0] - (c / (x[0] - d)).atan() / std::f64::consts::PI $(, $more)*),
        ]
    }};
}

pub(crate) use each_curve;
