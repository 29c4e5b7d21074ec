//! Every function of `microbayes::math`, on seeded arguments.

use microbayes::{Pcg32, Real, math};
use microbayes_math::variate::uniform;

use crate::{Outcome, Report};

/// Runs once in each float.
pub fn run<T: Real>(report: &mut Report) -> Outcome {
    let on_positives: [fn(T) -> T; 6] =
        [math::ln, math::ln_1p, math::log2, math::log10, math::sqrt, math::ln_gamma];
    let on_fractions: [fn(T) -> T; 4] = [math::asin, math::acos, math::erf, math::erfc];
    let on_any: [fn(T) -> T; 8] = [
        math::exp,
        math::exp_m1,
        math::sin,
        math::cos,
        math::tan,
        math::atan,
        math::tanh,
        math::cbrt,
    ];
    let mut rng = Pcg32::new(1, 1);
    for _ in 0..200 {
        report.next_step();
        let fraction = T::TWO * uniform(&mut rng) - T::ONE;
        let x = T::of(20.0) * fraction * uniform(&mut rng);
        let positive = math::exp(x);
        report.floats("of a positive", &on_positives.map(|function| function(positive)));
        report.floats("of a fraction", &on_fractions.map(|function| function(fraction)));
        report.floats("of any", &on_any.map(|function| function(x)));
        report.floats("of two", &[math::powf(positive, fraction), math::atan2(x, fraction)]);
        report.floats("whole", &[math::floor(x), math::round(x)]);
    }
    Ok(())
}
