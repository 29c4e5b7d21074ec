//! The basis functions against the standard library's.

use std::f64::consts::TAU;

use microbayes::Real;
use microbayes::basis::{self, Phase};

#[test]
fn powers_and_bumps_have_their_values() {
    assert_eq!(basis::features(basis::polynomial(-2.0_f32)), Ok([1.0, -2.0, 4.0, -8.0]));
    let bumps: [f64; 2] = basis::features(basis::radial(1.0, &[1.0, 5.0], 2.0).unwrap()).unwrap();
    assert!(bumps[0] == 1.0 && (bumps[1] - (-2.0_f64).exp()).abs() < 1e-16);
    assert!(basis::radial(1.0, &[0.0], 0.0).is_err());
    assert!(basis::features::<f32, 2>([1.0]).is_err());
}

fn check_harmonics<T: Real>(phase: Phase<T>, turns: f64) {
    for (index, value) in phase.harmonics().take(8).enumerate() {
        let harmonic = (index / 2 + 1) as f64;
        let angle = TAU * (harmonic * turns).fract();
        let expected = if index % 2 == 0 { angle.sin() } else { angle.cos() };
        // The phase's own rounding is half an epsilon of a turn, in ours and in the expected value.
        let tolerance = 2.0 * TAU * harmonic * T::EPSILON.to_f64();
        assert!((value.to_f64() - expected).abs() < tolerance, "{turns} {index}");
    }
}

#[test]
fn harmonics_are_as_exact_after_years_as_at_the_start() {
    for tick in (0..1461).chain(u64::MAX - 1461..=u64::MAX) {
        let turns = (tick % 1461) as f64 / 1461.0;
        check_harmonics(Phase::<f32>::at_tick(tick, 1461).unwrap(), turns);
        check_harmonics(Phase::<f64>::at_tick(tick, 1461).unwrap(), turns);
    }
    for time in [-1e7_f32, -3.25, 0.0, 17.5, 1e6 + 1.0] {
        check_harmonics(Phase::at(time, 8.0).unwrap(), f64::from(time) % 8.0 / 8.0);
    }
    assert!(Phase::<f32>::at_tick(1, 0).is_err() && Phase::at(f32::NAN, 1.0).is_err());
}
