//! A user's own matrices, and the extended form, against the textbook's equations.

use microbayes::Pcg32;
use microbayes::state_space::{Covariance, Jacobian, Kalman, Sensor, Transition, Trend};
use microbayes_math::variate;
use microbayes_tests::{assert_relative, reference_text};
use nalgebra::{Matrix3, SMatrix, Vector3};

/// The covariance form, which is sound for these mild cases in `f64`.
struct Textbook {
    x: Vector3<f64>,
    p: Matrix3<f64>,
}

impl Textbook {
    fn observe(&mut self, h: Vector3<f64>, variance: f64, error: f64) {
        let gain = self.p * h / (h.dot(&(self.p * h)) + variance);
        self.x += gain * error;
        self.p -= gain * h.transpose() * self.p;
    }

    fn assert_is(&self, filter: &Kalman<f64, 3>, tolerance: f64) {
        let (x, p) = (filter.mean().unwrap(), filter.covariance().unwrap());
        let error = (Vector3::from(x) - self.x).amax() + (Matrix3::from(p) - self.p).amax();
        assert!(error < tolerance, "{error:e}");
    }
}

fn both() -> (Kalman<f64, 3>, Textbook) {
    let (x, sd) = ([0.5, -0.2, 1.0], [0.3, 0.0, 0.2]);
    let p = Matrix3::from_diagonal(&Vector3::from(sd).map(|sd| sd * sd));
    (Kalman::starting_at(x, sd).unwrap(), Textbook { x: x.into(), p })
}

fn rows(matrix: &Matrix3<f64>) -> [[f64; 3]; 3] {
    matrix.transpose().into()
}

#[test]
fn dense_and_singular_matrices_with_a_control_and_missing_entries() {
    let (mut rng, (mut filter, mut textbook)) = (Pcg32::new(2, 1), both());
    let mut normal = || variate::normal::<f64, _>(&mut rng);
    for step in 0..300 {
        let mut f = Matrix3::from_fn(|_, _| 0.5 * normal());
        if step % 5 == 0 {
            f.row_mut(step % 3).fill(0.0);
        }
        let g = SMatrix::<f64, 3, 2>::from_fn(|_, _| normal());
        let (q, b, u) = (g * g.transpose(), [[1.0], [0.0], [-0.5]], normal());
        let transition = Transition::new(rows(&f), Covariance::new(&rows(&q)).unwrap());
        filter.advance_by(&transition.with_control(&b, &[u])).unwrap();
        textbook.x = f * textbook.x + Vector3::from(b.map(|[b]| b * u));
        textbook.p = f * textbook.p * f.transpose() + q;

        let h = [(); 3].map(|()| Vector3::from_fn(|_, _| normal()));
        let readings = [0, 1, 2].map(|i| (step >> i & 1 == 1).then(&mut normal));
        let sensors = h.map(|h| Sensor::new(h.into(), 0.5).unwrap());
        let innovations = filter.observe_all(&sensors, &readings).unwrap();
        for ((h, reading), innovation) in h.into_iter().zip(readings).zip(innovations) {
            assert_eq!(innovation.is_some(), reading.is_some());
            if let Some(error) = reading.map(|reading| reading - h.dot(&textbook.x)) {
                assert!((innovation.unwrap().error - error).abs() < 1e-10);
                textbook.observe(h, 0.25, error);
            }
        }
        textbook.assert_is(&filter, 1e-10);
    }
}

#[test]
fn the_extended_form_with_derivatives_or_differences() {
    let next = |&[a, w, g]: &[f64; 3]| [a + 0.1 * w, w - 0.1 * g * a.sin(), g];
    let tangent = |&[a, _, g]: &[f64; 3]| {
        [[1.0, 0.1, 0.0], [-0.1 * g * a.cos(), 1.0, -0.1 * a.sin()], [0.0, 0.0, 1.0]]
    };
    let (seen, slope) = (|x: &[f64; 3]| x[0].sin(), |x: &[f64; 3]| [x[0].cos(), 0.0, 0.0]);
    // A difference over a thousandth of an sd is off by the square of that.
    for (of_step, of_reading, tolerance) in [
        (Jacobian::Given(&tangent), Jacobian::Given(&slope), 1e-12),
        (Jacobian::Differences, Jacobian::Differences, 1e-6),
    ] {
        let (mut filter, mut textbook) = both();
        let q = [0.0, 1e-4, 0.0];
        for step in 0..100 {
            filter.advance_extended(next, of_step, &Covariance::diagonal(q).unwrap()).unwrap();
            let f = Matrix3::from(tangent(&textbook.x.into())).transpose();
            textbook.x = next(&textbook.x.into()).into();
            textbook.p = f * textbook.p * f.transpose() + Matrix3::from_diagonal(&q.into());

            let (reading, x) = (0.6 * (0.11 * f64::from(step)).cos(), textbook.x.into());
            filter.observe_extended(seen, of_reading, 0.1, reading).unwrap();
            textbook.observe(slope(&x).into(), 0.01, reading - seen(&x));
            textbook.assert_is(&filter, tolerance);
        }
    }
}

#[test]
fn a_push_moves_ready_made_parts() {
    let mut filter = Kalman::<f64, 2, _>::new(Trend::new(0.0, 0.0), 0.1).unwrap();
    for time in 1..10 {
        // Free fall from rest.
        filter.advance_pushed(1.0, &[-4.9, -9.8]).unwrap();
        filter.observe(100.0 - 4.9 * f64::from(time * time)).unwrap();
    }
    assert_relative(filter.mean().unwrap()[1], -9.8 * 9.0, 1e-12);
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn roll_on_the_imu_log_is_filterpys_in_single_precision() {
    let mut filter = Kalman::starting_at([-1.2_f32, 0.0], [1.0, 0.1]).unwrap();
    let (accelerometer, mut before) = (Sensor::of_state(0, 3.0).unwrap(), None);
    for line in reference_text("sensors/imu/sensor_data.csv").lines().skip(1) {
        let cells: Vec<f64> = line.split(',').map(|cell| cell.trim().parse().unwrap()).collect();
        let dt = before.replace(cells[0]).map_or(0.01, |before| cells[0] - before) as f32;
        let noise = Covariance::diagonal([0.01 * dt, 1e-6 * dt]).unwrap();
        let step = Transition::new([[1.0, -dt], [0.0, 1.0]], noise);
        filter.advance_by(&step.pushed([cells[1] as f32 * dt, 0.0])).unwrap();
        filter.observe_from(&accelerometer, cells[5].atan2(cells[6]).to_degrees() as f32).unwrap();
    }
    let found = [filter.mean().unwrap(), filter.sd().unwrap()];
    for (&found, expected) in
        found.as_flattened().iter().zip([-0.86433, -0.11635, 0.17597, 0.01090])
    {
        // That is a three-hundredth of the smaller sd.
        assert!((f64::from(found) - expected).abs() < 3e-5, "{found} against {expected}");
    }
}
