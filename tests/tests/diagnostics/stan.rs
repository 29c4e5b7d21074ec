//! Stan's own test runs, with the answers that Stan publishes for them.

use microbayes_diagnostics::{Concern, Summary, e_bfmi};
use microbayes_io::draws::Draws;
use microbayes_io::{Options, Source};
use microbayes_tests::{assert_relative, reference_file, reference_text};

use crate::fields;

const BERNOULLI: [&str; 4] = ["bern1", "bern2", "bern3", "bern4"];

fn read(names: &[&str]) -> (Draws, Summary) {
    let open = |name| Source::open(&reference_file(&format!("stan/{name}.csv"))).unwrap();
    let draws = Draws::read(names.iter().map(open).collect(), &Options::default()).unwrap();
    let summary = Summary::new(draws.parameters.iter().map(|p| (p.name.as_str(), &p.chains[..])));
    (draws, summary)
}

fn statistic(summary: &Summary, parameter: &str, name: &str) -> f64 {
    let parameter = summary.parameters.iter().find(|p| p.name == parameter).unwrap();
    fields(parameter).iter().find(|field| field.0 == name).unwrap().1.unwrap()
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn the_bernoulli_chains_give_the_published_digits() {
    let (_, summary) = read(&BERNOULLI);
    assert!(summary.is_trusted());
    let published = reference_text("stan/bern_expected.csv");
    assert_eq!(published.lines().count(), 16);
    for line in published.lines().skip(1) {
        let [parameter, name, value, _] = line.split(',').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let (name, value) = match (parameter, name) {
            // Its published value rests on absolute deviations, where that of theta has squared ones.
            ("lp__", "mcse_sd") => (name, "0.03089"),
            (_, "rhat_rank") => ("rhat", value),
            (_, "median") => ("q50", value),
            (_, "q05") => ("q5", value),
            _ => (name, value),
        };
        // Some of the published values are cut short, not rounded.
        let last_digit = 0.1_f64.powf(value.split_once('.').unwrap().1.len() as f64);
        let ours = statistic(&summary, parameter, name);
        assert!((ours - value.parse::<f64>().unwrap()).abs() < last_digit, "{line}: {ours}");
    }
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn means_and_sds_are_those_of_stansummary() {
    let (_, summary) = read(&BERNOULLI);
    let published = reference_text("stan/cmdstan-2-35-0-stansummary.csv");
    for parameter in ["lp__", "theta"] {
        let line =
            published.lines().find(|line| line.starts_with(&format!("\"{parameter}\""))).unwrap();
        for (name, column) in [("mean", 1), ("sd", 3)] {
            let value = line.split(',').nth(column).unwrap().parse().unwrap();
            assert_relative(statistic(&summary, parameter, name), value, 1e-11);
        }
    }
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn warmup_and_thinning_leave_the_draws_of_the_header() {
    let (warmed, summary) = read(&["bernoulli_warmup"]);
    assert_eq!((summary.draws_per_chain, warmed.parameters[1].chains[0][0]), (1000, 0.222_338));
    assert_eq!(read(&["bernoulli_thin"]).1.draws_per_chain, 1000);
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn the_mixture_fails_rhat_where_stan_says() {
    let (_, summary) = read(&["mix_output.1", "mix_output.2"]);
    let unmixed = summary
        .parameters
        .iter()
        .filter(|p| matches!(p.concerns[..], [Concern::NotMixed { .. }, ..]));
    let names = unmixed.map(|p| p.name.as_str()).collect::<Vec<_>>().join(", ");
    assert!(
        reference_text("stan/mix.diagnose.txt").lines().any(|line| line.trim() == names),
        "{names}"
    );
}

#[test]
#[cfg_attr(not(reference_data), ignore = "needs MICROBAYES_REFERENCE_DATA")]
fn eight_schools_has_the_published_divergences_and_e_bfmi() {
    let transitions = &read(&["eight_schools_output"]).0.transitions[0];
    assert_eq!(transitions.divergent.iter().filter(|&&divergent| divergent).count(), 7);
    assert!(!transitions.at_max_depth.contains(&true));
    assert_eq!(format!("{:.2}", e_bfmi(&transitions.energies).unwrap()), "0.26");
}
