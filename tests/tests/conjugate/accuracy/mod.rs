//! The special functions against mpmath. The table in the manual must be what is measured here.

use std::collections::BTreeMap;

use microbayes_math::Real;
use microbayes_math::special::{self, BetaIntegral, GammaIntegral, Tails};

#[derive(Debug, serde::Deserialize)]
struct Row {
    function: String,
    a: f32,
    b: f32,
    x: f32,
    /// For a distribution function, the lower tail, or the upper tail negated.
    value: f64,
    /// The tail's derivative over ln x, or over the log odds.
    slope: f64,
}

/// The errors on one row, in ε and under the names that the table gives them.
fn errors<T: Real>(row: &Row) -> Vec<(String, f64)> {
    let [a, b, x] = [row.a, row.b, row.x].map(|argument| T::of(argument.into()));
    let name = row.function.as_str();
    let in_epsilons = |actual: T, exact: f64, scale: f64| {
        (actual.to_f64() - exact).abs() / scale / T::EPSILON.to_f64()
    };
    let logarithm = |actual: T| {
        vec![(format!("`{name}`"), in_epsilons(actual, row.value, row.value.abs().max(1.0)))]
    };

    let (tail, is_lower) = (row.value.abs(), row.value > 0.0);
    let target = Tails::from_lower(T::of(tail));
    let target = if is_lower { target } else { target.swapped() };
    let side = |tails: Tails<T>| if is_lower { tails.lower } else { tails.upper };
    let distribution = |name: &str, cdf: T, quantile: T, exact: f64| {
        let sensitivity = row.slope / tail;
        vec![
            (format!("{name} tails"), in_epsilons(cdf, tail, tail * sensitivity.max(1.0))),
            (
                format!("{name} quantile"),
                in_epsilons(quantile, exact, exact.abs() / sensitivity.min(1.0)),
            ),
        ]
    };
    let point = f64::from(row.x);
    match name {
        "digamma" => logarithm(special::digamma(a)),
        "ln_gamma_ratio" => logarithm(special::ln_gamma_ratio(a, b)),
        "poisson_ln_probability" => logarithm(special::poisson_ln_probability(a, x)),
        "student_ln_density" => logarithm(special::student_ln_density(x, T::ONE, a)),
        "normal" => distribution(
            name,
            special::normal_cdf(x),
            special::normal_quantile(target.lower),
            point,
        ),
        "student" => distribution(
            name,
            special::student_cdf(x, a),
            special::student_quantile(target.lower, a),
            point,
        ),
        "gamma" => {
            let gamma = GammaIntegral::new(a);
            distribution(name, side(gamma.tails(x)), gamma.quantile(target), point)
        }
        "beta" => {
            let beta = BetaIntegral::new(a, b);
            distribution(
                name,
                side(beta.tails(x, T::ONE - x)),
                beta.quantile_odds(target),
                point / (1.0 - point),
            )
        }
        _ => panic!("{name} is not a function"),
    }
}

#[test]
fn the_manual_states_the_measured_errors() {
    let mut worst = BTreeMap::<String, (usize, [f64; 2])>::new();
    for row in csv::Reader::from_reader(include_str!("reference.csv").as_bytes()).deserialize() {
        let row: Row = row.unwrap();
        // Whatever the manual says, this is the limit. A tail goes through its logarithm, whose own
        // rounding is |ln tail| ε.
        let budget = 32.0 + if row.slope == 0.0 { 0.0 } else { -2.0 * row.value.abs().ln() };
        for ((name, single), (_, double)) in
            errors::<f32>(&row).into_iter().zip(errors::<f64>(&row))
        {
            assert!(single < budget && double < budget, "{name}: {single}, {double} on {row:?}");
            let (points, [so_far_single, so_far_double]) = worst.entry(name).or_default();
            *points += 1;
            (*so_far_single, *so_far_double) =
                (so_far_single.max(single), so_far_double.max(double));
        }
    }
    let lines = worst.iter().map(|(name, (points, [single, double]))| {
        format!("| {name} | {points} | {} | {} |\n", single.ceil(), double.ceil())
    });
    let table: String = lines.collect();
    assert!(
        include_str!("../../../../docs/accuracy.md").replace("\r\n", "\n").contains(&table),
        "the table is now:\n{table}"
    );
}
