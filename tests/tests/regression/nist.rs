//! NIST's certified least-squares answers, with the rows in file order.

use microbayes::Forgetting;
use microbayes::basis;
use microbayes::regression::{DynamicRegression, Noise};
use microbayes_tests::reference_text;

/// The fewest correct digits among the coefficients.
fn digits(name: &str, features: impl Fn(&[f64]) -> Vec<f64>) -> f64 {
    let text = reference_text(&format!("nist/linear/{name}.dat"));
    let words = || text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let is_coefficient =
        |word: &str| word.strip_prefix('B').is_some_and(|n| n.parse::<u8>().is_ok());
    let certified: Vec<f64> = words()
        .filter(|line| line.len() == 3 && is_coefficient(line[0]))
        .map(|line| line[1].parse().unwrap())
        .collect();
    let (mut fitted, flat) = (vec![0.0; certified.len()], vec![f64::INFINITY; certified.len()]);
    let mut model =
        DynamicRegression::diagonal(&fitted, &flat, Noise::Unknown, Forgetting::None).unwrap();
    for line in words().skip(60).filter(|line| !line.is_empty()) {
        let row: Vec<f64> = line.iter().map(|word| word.parse().unwrap()).collect();
        model.observe(&features(&row[1..])[..certified.len()], row[0]).unwrap();
    }
    model.view().posterior().unwrap().mean(&mut fitted).unwrap();
    let errors = fitted.iter().zip(certified).map(|(fitted, truth)| (fitted / truth - 1.0).abs());
    -errors.fold(1e-15, f64::max).log10()
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn coefficients_have_the_certified_digits() {
    let powers = |x: &[f64]| basis::polynomial(x[0]).take(11).collect();
    let results = [
        ("Norris", digits("Norris", powers), 12.5),
        ("Pontius", digits("Pontius", powers), 12.5),
        ("NoInt1", digits("NoInt1", <[f64]>::to_vec), 12.5),
        ("Longley", digits("Longley", |x| [&[1.0], x].concat()), 12.5),
        ("Wampler1", digits("Wampler1", powers), 9.5),
        ("Filip", digits("Filip", powers), 7.5),
        ("Wampler5", digits("Wampler5", powers), 6.0),
    ];
    println!("{results:.2?}");
    assert!(results.iter().all(|(_, digits, wanted)| digits >= wanted), "{results:.2?}");
}
