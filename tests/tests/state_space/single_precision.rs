//! `f32` against `f64` on the same readings, where the covariance form goes wrong.

use microbayes::state_space::{
    AnyPart, Coefficient, Correlated, Covariance, Cycle, Kalman, Level, Model, Part, Parts, Sensor,
    Transition, Trend,
};
use microbayes::{Pcg32, Real, Size, Supported};
use microbayes_math::variate;

/// The manual's bound, in posterior sds.
const ALLOWED: f64 = 0.1;

/// The worst error of a mean or an sd, in sds. No `f32` can be nearer than half its last place.
fn error<const N: usize>(
    single: &Kalman<f32, N, impl Part<f32>>,
    double: &Kalman<f64, N, impl Part<f64>>,
) -> f64
where
    Size<N>: Supported,
{
    assert_eq!(single.mean().is_ok(), double.mean().is_ok());
    let (Ok(ours), Ok(mean)) = (single.mean(), double.mean()) else { return 0.0 };
    let (our_sd, sd) = (single.sd().unwrap(), double.sd().unwrap());
    let errors = (0..N).map(|i| {
        let last_place = f64::from(ours[i].abs().next_up() - ours[i].abs());
        let off = (f64::from(ours[i]) - mean[i]).abs() - 0.5 * last_place;
        off.max((f64::from(our_sd[i]) - sd[i]).abs()) / sd[i]
    });
    errors.fold(0.0, f64::max)
}

/// The same part in both floats.
macro_rules! both {
    ($variant:ident, $make:path, $($value:expr),+) => {
        (AnyPart::$variant($make($($value as f32),+)), AnyPart::$variant($make($(f64::from($value as f32)),+)))
    };
}

#[derive(Clone, Copy, Debug)]
struct Run {
    offset: f64,
    start_sd: f32,
    noise_sd: f32,
    /// How far the truth wanders in a step.
    wander: f64,
    steps: u32,
}

const MILD: Run = Run { offset: 0.0, start_sd: 10.0, noise_sd: 0.1, wander: 0.01, steps: 300 };

fn worst<const N: usize>(parts: &[(AnyPart<f32>, AnyPart<f64>)], run: Run, seed: u64) -> f64
where
    Size<N>: Supported,
{
    fn start<T: Real, const N: usize>(parts: &[AnyPart<T>], run: Run) -> Kalman<T, N, Parts<T, N>>
    where
        Size<N>: Supported,
    {
        let [sd, noise_sd] = [run.start_sd, run.noise_sd].map(|sd| T::of(sd.into()));
        let model = Model::new(Parts::of(parts).unwrap(), noise_sd);
        Kalman::start(model.starting_at([T::ZERO; N], [sd; N]).without_evidence()).unwrap()
    }
    let (singles, doubles): (Vec<_>, Vec<_>) = parts.iter().copied().unzip();
    let (mut single, mut double) = (start::<f32, N>(&singles, run), start::<f64, N>(&doubles, run));
    let (mut rng, mut truth, mut worst) = (Pcg32::new(seed, 3), run.offset, 0.0_f64);
    let features = singles.features();
    for step in 0..run.steps {
        let [walk, noise, a, b] = [(); 4].map(|()| variate::normal::<f64, _>(&mut rng));
        truth += run.wander * walk;
        let x = [(2048.0 + 300.0 * a) as f32, b as f32];
        let (dt, y) =
            (0.5 + 0.25 * (step % 4) as f32, (truth + f64::from(run.noise_sd) * noise) as f32);
        single.advance(dt).and_then(|()| single.observe_at(&x[..features], y)).unwrap();
        let x = x.map(f64::from);
        double
            .advance(dt.into())
            .and_then(|()| double.observe_at(&x[..features], y.into()))
            .unwrap();
        if step < 300 || step % 1009 == 0 {
            worst = worst.max(error(&single, &double));
        }
    }
    worst
}

/// Each model's worst error, with drifts in proportion to the truth's.
fn each_model(run: Run, seeds: u64) -> [f64; 4] {
    let q = run.wander;
    let (level, trend) = (both!(Level, Level::new, q), both!(Trend, Trend::new, q, q / 100.0));
    let cycles = [both!(Cycle, Cycle::new, 12.0, q), both!(Cycle, Cycle::new, 5.0, q / 10.0)];
    let slopes = [q / 1e3, q].map(|drift| both!(Coefficient, Coefficient::new, drift));
    let correlated = both!(Correlated, Correlated::new, run.noise_sd, 4.0);
    let over_seeds = |one: &dyn Fn(u64) -> f64| (0..seeds).map(one).fold(0.0, f64::max);
    [
        over_seeds(&|seed| worst::<1>(&[level], run, seed)),
        over_seeds(&|seed| worst::<2>(&[trend], run, seed)),
        over_seeds(&|seed| worst::<7>(&[trend, cycles[0], cycles[1], correlated], run, seed)),
        over_seeds(&|seed| worst::<3>(&[level, slopes[0], slopes[1]], run, seed)),
    ]
}

#[track_caller]
fn assert_holds(run: Run, seeds: u64) {
    let errors = each_model(run, seeds);
    println!("{run:?}: {errors:.4?}");
    assert!(errors.iter().all(|&error| error < ALLOWED), "{run:?}: {errors:?}");
}

#[test]
fn on_an_offset_from_vague_and_flat_starts() {
    for start_sd in [1e5, 1e8, 1e12, f32::INFINITY] {
        assert_holds(Run { start_sd, ..MILD }, 20);
        assert_holds(Run { offset: 101_325.0, start_sd, noise_sd: 1.0, ..MILD }, 20);
    }
}

#[test]
fn with_corrections_far_under_the_last_place() {
    let run = Run { offset: 101_325.0, start_sd: f32::INFINITY, wander: 1e-4, ..MILD };
    assert_holds(Run { steps: 50_000, ..run }, 1);
}

#[test]
fn with_readings_a_million_times_surer_than_the_state() {
    assert_holds(Run { start_sd: 1e3, noise_sd: 1e-3, wander: 1e-4, offset: 300.0, ..MILD }, 20);
    assert_holds(Run { start_sd: 1.0, noise_sd: 1e-6, wander: 1.0, ..MILD }, 20);
}

#[test]
fn with_two_sure_sensors_that_see_almost_the_same() {
    fn run<T: Real>(sure: f32) -> Kalman<T, 3> {
        let of = |value: f32| T::of(value.into());
        let mut filter = Kalman::starting_at([T::ZERO; 3], [T::ONE; 3]).unwrap();
        let mix = [[0.9, 0.1, 0.0], [-0.1, 0.9, 0.2], [0.05, 0.0, 0.95]].map(|row| row.map(of));
        let step = Transition::new(mix, Covariance::diagonal([of(1e-2); 3]).unwrap());
        for time in 0..100_u8 {
            filter.advance_by(&step).unwrap();
            for row in [[1.0, 1.0, 1.0], [1.0, 1.0, 1.001]] {
                let sensor = Sensor::new(row.map(of), of(sure)).unwrap();
                filter.observe_from(&sensor, of(f32::from(time % 5) * 0.1)).unwrap();
            }
        }
        filter
    }
    assert!(error(&run::<f32>(1e-6), &run::<f64>(1e-6)) < ALLOWED);
}

#[test]
#[ignore = "takes a minute; run by `cargo xtask soak`"]
fn soak_ten_million_steps() {
    let run = Run { offset: 101_325.0, start_sd: f32::INFINITY, noise_sd: 1.0, ..MILD };
    for wander in [1e-2, 1e-4] {
        assert_holds(Run { steps: 10_000_000, wander, ..run }, 1);
    }
    println!(
        "With no drift: {:.4?}",
        [1e5, 1e6, 1e7].map(|steps| each_model(Run { steps: steps as u32, wander: 0.0, ..run }, 1))
    );
}
