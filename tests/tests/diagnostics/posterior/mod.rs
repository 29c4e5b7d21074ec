//! Agreement with R's posterior 1.4.0, whose values `generate.R` wrote.

use std::collections::HashMap;

use microbayes_diagnostics::{Chains, autocorrelation};

use crate::{fields, summarise};

fn draws_of(case: &str) -> Vec<Vec<f64>> {
    match case {
        "long" => computed(20_000, 4, 0.9, 0.0),
        "sticky" => computed(30_001, 3, 0.999, 0.0),
        "unmixed" => computed(60_000, 2, 0.5, 0.125),
        _ => {
            let lines = include_str!("draws.txt").lines().filter_map(|line| line.split_once(' '));
            let chain =
                |(_, draws): (_, &str)| draws.split(' ').map(|x| x.parse().unwrap()).collect();
            lines.filter(|(name, _)| *name == case).map(chain).collect()
        }
    }
}

fn computed(draws: usize, chains: u32, coefficient: f64, shift: f64) -> Vec<Vec<f64>> {
    const MODULUS: f64 = 2_147_483_647.0;
    let mut state = 1.0;
    let chain = |chain| {
        let mut value = 0.0;
        let step = |_| {
            state = state * 48_271.0 % MODULUS;
            value = coefficient * value + (state / MODULUS - 0.5);
            value + shift * f64::from(chain)
        };
        (0..draws).map(step).collect()
    };
    (1..=chains).map(chain).collect()
}

#[test]
fn every_statistic_of_every_case_agrees_to_1e_9() {
    let mut table = csv::Reader::from_reader(include_str!("expected.csv").as_bytes());
    let mut compared = 0;
    for row in table.deserialize::<HashMap<String, String>>() {
        let row = row.unwrap();
        let case = &row["case"];
        let draws = draws_of(case);
        let chains = Chains::new(&draws).unwrap();
        let one_by_one = [
            ("rhat", chains.rhat()),
            ("ess_bulk", chains.ess_bulk()),
            ("ess_mean", chains.ess_mean()),
            ("ess_q25", chains.ess_quantile(0.25)),
            ("ess_q50", chains.ess_quantile(0.5)),
            ("mcse_q5", chains.mcse_quantile(0.05)),
            ("mcse_q50", chains.mcse_quantile(0.5)),
            ("mcse_q95", chains.mcse_quantile(0.95)),
            ("lag_5", autocorrelation(&draws[0], 5).map(|lags| lags[5])),
        ];
        let one_by_one = one_by_one.map(|(name, value)| (name, value.ok()));
        for (name, ours) in fields(&summarise(&draws)).into_iter().chain(one_by_one) {
            let (ours, theirs) = (ours.unwrap(), row[name].parse::<f64>().unwrap());
            assert!(
                (ours - theirs).abs() <= 1e-9 * theirs.abs(),
                "{case} {name}: {ours}, not {theirs}"
            );
            compared += 1;
        }
    }
    assert_eq!(compared, 19 * 19);
}
