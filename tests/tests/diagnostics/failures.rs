//! Draws on which diagnostics are known to have gone wrong.

use microbayes_diagnostics::{Chains, Concern, Summary, Undefined};
use microbayes_tests::assert_relative;

use crate::{autoregressive, fields, mapped, summarise};

fn healthy() -> Vec<Vec<f64>> {
    autoregressive(1, 4, 1000, 0.3)
}

#[test]
fn healthy_chains_are_trusted() {
    let summary = Summary::new([("x", &healthy()[..])]);
    assert!(summary.is_trusted() && summary.warnings().is_empty(), "{summary}");
}

#[test]
fn one_chain_has_every_statistic() {
    for (name, value) in fields(&summarise(&healthy()[..1])) {
        assert!(value.is_some_and(f64::is_finite), "{name}");
    }
}

#[test]
fn a_shifted_or_wider_chain_is_flagged() {
    for change in [|x| x + 0.5, |x| x * 2.0] {
        let mut chains = healthy();
        chains[2] = mapped(&chains[2..3], change).remove(0);
        let summary = Summary::new([("gain", &chains[..])]);
        assert!(summary.parameters[0].rhat.unwrap() > 1.01);
        assert!(summary.warnings()[0].to_string().starts_with("gain: R-hat is 1.0"), "{summary}");
    }
}

#[test]
fn equal_draws_have_a_place_but_no_diagnostics() {
    let chains = vec![vec![0.1; 101]; 3];
    let summary = summarise(&chains);
    assert_eq!((summary.mean, summary.sd, summary.q5), (Some(0.1), Some(0.0), Some(0.1)));
    assert_eq!([summary.rhat, summary.ess_bulk, summary.ess_tail, summary.mcse_mean], [None; 4]);
    assert_eq!(summary.concerns, [Concern::Constant]);
    assert_eq!(Chains::new(&chains).unwrap().rhat(), Err(Undefined::Constant));
}

#[test]
fn a_stuck_chain_is_named() {
    let mut chains = healthy();
    chains[1].fill(0.0);
    assert_eq!(summarise(&chains).concerns[0].to_string(), "chain 2 is stuck at one value");
}

#[test]
fn a_chain_that_misses_a_rare_event_is_not_stuck_unless_the_others_see_it_often() {
    for (period, is_stuck) in [(600, false), (50, true)] {
        let seen: Vec<f64> = (1..=1000).map(|step| f64::from(step % period == 0)).collect();
        let concerns = summarise(&[seen.clone(), vec![0.0; 1000], seen]).concerns;
        assert_eq!(concerns.contains(&Concern::Stuck { chain: 1 }), is_stuck);
    }
}

#[test]
fn chains_stuck_in_different_places_have_an_infinite_rhat() {
    let summary = summarise(&[vec![0.1; 100], vec![0.2; 100], vec![0.7; 100]]);
    assert_eq!(summary.rhat, Some(f64::INFINITY));
    assert_eq!(summary.concerns[0], Concern::Stuck { chain: 0 });
}

#[test]
fn a_draw_that_is_not_finite_is_located_and_spoils_nothing_else() {
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let (sound, mut spoilt) = (healthy(), healthy());
        spoilt[2][16] = bad;
        let summary = Summary::new([("sound", &sound[..]), ("spoilt", &spoilt[..])]);
        assert_eq!(fields(&summary.parameters[0]), fields(&summarise(&sound)));
        assert!(fields(&summary.parameters[1]).iter().all(|(_, value)| value.is_none()));
        assert!(summary.to_string().contains("draw 17 of chain 3 is NaN or infinite"), "{summary}");
        assert_eq!(summary.worst_first(), [1, 0]);
    }
}

#[test]
fn antithetic_and_alternating_draws_have_a_capped_ess() {
    let alternating = vec![[1.0, -1.0].repeat(500); 4];
    let antithetic = autoregressive(2, 4, 1000, -0.9);
    let binary = mapped(&autoregressive(3, 4, 1000, -0.99), f64::signum);
    for chains in [alternating, antithetic, binary] {
        let summary = summarise(&chains);
        let cap = 4000.0 * 4000_f64.log10();
        assert_relative(summary.ess_bulk.unwrap(), cap, 1e-12);
        assert!(summary.ess_tail.is_some_and(|ess| ess > 0.0 && ess < cap + 1e-6));
        assert!(summary.concerns.last().unwrap().to_string().contains("capped at 14408"));
    }
}

#[test]
fn binary_draws_have_one_ess_for_bulk_and_tail() {
    // With two values, ranks and indicators are all linear in the draw.
    for threshold in [-2.0, 0.0, 2.0] {
        let chains = mapped(&healthy(), |x| f64::from(x > threshold));
        let (summary, plain) =
            (summarise(&chains), Chains::new(&chains).unwrap().ess_mean().unwrap());
        assert_relative(summary.ess_bulk.unwrap(), plain, 1e-9);
        assert_relative(summary.ess_tail.unwrap(), plain, 1e-9);
        assert_eq!(summary.concerns, []);
    }
}

#[test]
fn the_unit_does_not_matter() {
    let plain = fields(&summarise(&healthy()));
    for scale in [1e-17, 1e17, 1e-300, 1e300] {
        let scaled = fields(&summarise(&mapped(&healthy(), |x| x * scale)));
        for ((name, plain), (_, scaled)) in plain.into_iter().zip(scaled) {
            let unit = if name.starts_with("ess") || name == "rhat" { 1.0 } else { scale };
            // Rounding decides whether the two middle draws are equally far from the median.
            let tolerance = if name == "rhat" { 1e-4 } else { 1e-9 };
            assert_relative(scaled.unwrap() / unit, plain.unwrap(), tolerance);
        }
    }
}

#[test]
fn an_offset_does_not_matter() {
    let offset = 2_f64.powi(30);
    let shifted = mapped(&healthy(), |x| x + offset);
    let (far, near) = (summarise(&shifted), summarise(&mapped(&shifted, |x| x - offset)));
    assert_eq!((far.ess_bulk, far.ess_tail), (near.ess_bulk, near.ess_tail));
    assert_relative(far.sd.unwrap(), near.sd.unwrap(), 1e-9);
    assert_relative(far.mcse_mean.unwrap(), near.mcse_mean.unwrap(), 1e-9);
}

#[test]
fn unequal_chains_are_trimmed_and_that_is_said() {
    let mut chains = healthy();
    chains[1].truncate(700);
    chains[3].truncate(900);
    assert_eq!(
        Chains::new(&chains).err(),
        Some(Undefined::UnequalLengths { shortest: 700, longest: 1000 })
    );
    let summary = Summary::new([("x", &chains[..])]);
    let said = summary.warnings()[0].to_string();
    assert!(
        said.contains("first 700")
            && said.contains("300 of chain 1, 300 of chain 3, 200 of chain 4")
    );
    for chain in &mut chains {
        chain.truncate(700);
    }
    assert_eq!(summary.parameters[0], summarise(&chains));
}

#[test]
fn very_short_chains_have_no_made_up_ess() {
    for draws in 0..12 {
        let summary = summarise(&autoregressive(4, 4, draws, 0.0));
        assert_eq!([summary.ess_bulk, summary.ess_tail, summary.mcse_sd], [None; 3]);
        assert_eq!(summary.rhat.is_some(), draws >= 4);
        assert!(matches!(
            summary.concerns[..],
            [Concern::Undefined(Undefined::TooFewDraws { .. })]
        ));
    }
}
